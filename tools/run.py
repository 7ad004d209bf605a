"""Installs Condyle in Blender, or sets it up in .venv for its demo or its tests. It needs only Python.

python3 tools/run.py install [PATH OF BLENDER]
python3 tools/run.py demo [ARGUMENTS OF condyle demo]
python3 tools/run.py test [ARGUMENTS OF pytest]
python3 tools/run.py benchmark [ARGUMENTS OF tools/benchmark.py]
python3 tools/run.py lint
python3 tools/run.py release [--output DIR]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The linters get an environment of their own, since their stubs for bpy take the place of the real one.
TASKS = {
    "demo": (".venv", ""),
    "test": (".venv", "[test,blender,cluster]"),
    "benchmark": (".venv", "[benchmark,blender]"),
    "lint": (".venv-lint", "[lint,cluster]"),
}
# These need no environment.
SCRIPTS = {"install": "install_extension.py", "release": "build_release.py"}


def prepared(task: str) -> Path:
    """The folder of programs of an environment with what the task needs, installed again if that has changed."""
    name, extras = TASKS[task]
    folder = ROOT / name
    programs, stamp = folder / ("Scripts" if os.name == "nt" else "bin"), folder / f"{task}.ready"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    # What the tests install serves the demo too.
    stamps = [stamp, folder / "test.ready"] if task == "demo" else [stamp]
    if not any(each.exists() and each.read_text() == wanted for each in stamps):
        print(f"Installing Condyle{extras} in {folder}", file=sys.stderr, flush=True)
        if not any(folder.glob("*.ready")):
            venv.create(folder, with_pip=True)
        subprocess.run([programs / "python", "-m", "pip", "install", "-q", "-e", f".{extras}"], cwd=ROOT, check=True)
        stamp.write_text(wanted)
    return programs


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before pip can say so)
        sys.exit("Condyle needs Python 3.11 or later")
    if len(sys.argv) < 2 or sys.argv[1] not in (*TASKS, *SCRIPTS):
        sys.exit(__doc__)
    task, *arguments = sys.argv[1:]
    if task in SCRIPTS:
        return subprocess.call([sys.executable, ROOT / "tools" / SCRIPTS[task], *arguments])
    try:
        programs = prepared(task)
    except subprocess.CalledProcessError:
        sys.exit("Setting up failed: the message above says why")
    python = programs / "python"
    if task == "demo":
        return subprocess.call([python, "-m", "condyle", "demo", *arguments])
    if task == "benchmark":
        return subprocess.call([python, ROOT / "tools" / "benchmark.py", *arguments])
    if task == "test":
        # Tests differ much in length, so a worker that is done must take over from the other.
        return subprocess.call([python, "-m", "pytest", "-n", "2", "--dist", "worksteal", *arguments], cwd=ROOT)
    checks = ["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]
    return int(any([subprocess.call([programs / name, *rest], cwd=ROOT) for name, *rest in checks]))  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
