"""The `condyle` command, which `blender -c condyle` shares."""

import argparse
import atexit
import gc
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from .._errors import CondyleError, CondyleWarning, say
from .._version import VERSION
from . import commands, shell

_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: object, **options: object) -> None:
        # An abbreviation that works today would break when a later flag begins the same way.
        super().__init__(*args, allow_abbrev=False, **options)  # type: ignore[arg-type, misc]

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def build_parser(command: str = "") -> argparse.ArgumentParser:
    """With every command, or with `command` alone if it has a module of its own, which is quicker."""
    parser = _Parser(prog="condyle", description="Tell from bones alone how an animal moved its joints.")
    parser.add_argument("--version", action="version", version=f"condyle {VERSION}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [command] if command in names else names:
        import_module(f"{commands.__name__}.{name}").add(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code. A handler is `args.run`, and returns a code or None."""
    if argv is None:
        argv = sys.argv[1:]
        _collect_seldom()
    shell.print_any_character()
    try:
        args = build_parser(*argv[:1]).parse_args(shell.expanded(argv))
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", CondyleWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            return args.run(args) or 0
    except CondyleError as error:
        say(str(error))
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        say("this machine ran out of memory")
    except KeyboardInterrupt:
        say("interrupted")
        return _INTERRUPTED
    return 1


def _collect_seldom() -> None:
    """SciPy and Numba make many objects and no garbage. Searching those as they load and at exit takes 0.5 s."""
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # The bpy wheel shuts Blender down as its module is collected.
    if "bpy" not in sys.modules:
        gc.freeze()
