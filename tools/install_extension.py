"""Find Blender, build the zip that fits it, install it and check that it works. Needs only Python and pip."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from build_extension import NUMPY, ROOT, BuildError, build, platform_of

MANIFEST = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
# The program, within a folder that a user may give for it.
INSIDE = ("blender.exe", "Contents/MacOS/Blender", "blender")
ASK = """
import bpy, json, os, sys, sysconfig
machine = sysconfig.get_platform() if os.name == "nt" else os.uname().machine
print("condyle=" + json.dumps([bpy.app.version, sysconfig.get_python_version(), sys.platform, machine]))
"""
CHECK = """
import bpy, json
from bl_ext.user_default import condyle
bpy.ops.condyle.load_sample(sample="toe")
raws = [condyle.score(condyle.scene_joint(), [0, 0, 0], engine=name).raw[0] for name in ("compiled", "bvhtree")]
print("condyle=" + json.dumps([condyle.__version__, *raws]))
"""


def usual_folders() -> list[Path]:
    home, programs = Path.home(), [Path(os.environ.get(key, "/")) for key in ("PROGRAMFILES", "PROGRAMFILES(X86)")]
    patterns = [
        *((each, "Blender Foundation/Blender*") for each in programs),
        *((each, "Steam/steamapps/common/Blender") for each in (*programs, home / ".local" / "share")),
        *((each, "Blender*.app") for each in (Path("/Applications"), home / "Applications")),
        *((each, "blender*") for each in (Path("/opt"), home, home / "Downloads")),
    ]
    return [found for folder, pattern in patterns for found in sorted(folder.glob(pattern))]


def program_in(folder: Path) -> str | None:
    return next((str(folder / name) for name in INSIDE if (folder / name).is_file()), None)


def find_blender(given: str | None) -> str:
    if given := given or os.environ.get("CONDYLE_BLENDER"):
        if found := program_in(Path(given)) or shutil.which(given):
            return found
        raise BuildError(f"there is no Blender at {given}")
    if found := shutil.which("blender"):
        return found
    programs = list(dict.fromkeys(filter(None, map(program_in, usual_folders()))))
    if len(programs) != 1:
        cause = "there are several Blenders:\n" + "\n".join(programs) if programs else "Blender was not found."
        raise BuildError(f"{cause}\nGive the path of the one to use: tools/run.py install PATH")
    return programs[0]


def run(blender: str, *arguments: str) -> str:
    # This Python's own settings are not for Blender's.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run([blender, *arguments], env=environment, **streams).stdout.decode(errors="replace")


def answer(blender: str, code: str, failure: str, *flags: str) -> list:
    said = run(blender, "-b", *flags, "--python-expr", code)
    if not (found := re.search(r"^condyle=(.*)", said, re.MULTILINE)):
        raise BuildError(f"{failure}. It said:\n{said[-2000:]}")
    return json.loads(found[1])


def install(blender: str) -> str:
    version, python, system, machine = answer(blender, ASK, f"{blender} did not start as Blender", "--factory-startup")
    name, least = "Blender {}.{}".format(*version), MANIFEST["blender_version_min"]
    if version < [int(part) for part in least.split(".")]:
        raise BuildError(f"{blender} is {name}, and Condyle needs {least} or later")
    if python not in NUMPY:
        raise BuildError(f"{name} has Python {python}, and Condyle can be built for {', '.join(NUMPY)}")
    print(f"Building for {name} with Python {python}, at {blender}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        archive = build(platform_of(system, machine), python, Path(folder))
        # This exits with 0 whatever happens.
        said = run(blender, "-c", "extension", "install-file", "--repo", "user_default", "--enable", str(archive))
    print("Checking it, which compiles its fast engine and takes about a minute", flush=True)
    failure = f"Condyle does not work in {name}; close Blender if it is open, and try again. Installing said:\n{said}"
    found, compiled, bvhtree = answer(blender, CHECK, failure)
    if found != MANIFEST["version"] or not abs(compiled - bvhtree) < 1e-3:
        raise BuildError(f"{failure}\nVersion {found} answered, and its two engines gave {compiled} and {bvhtree}")
    return f"Condyle {found} works in {name}. Start Blender afresh, press N in the 3D view and open the Condyle tab."


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/run.py install", description=__doc__, allow_abbrev=False)
    parser.add_argument("blender", nargs="?", metavar="PATH", help="Blender's program, or its folder or .app")
    parser.add_argument("--blender", dest="named", metavar="PATH", help="the same")
    args = parser.parse_args()
    try:
        print(install(find_blender(args.blender or args.named)))
    except (BuildError, OSError) as error:
        sys.exit(f"install: {error}")


if __name__ == "__main__":
    main()
