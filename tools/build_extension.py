"""Build Condyle's Blender extension: one offline zip for each platform and Python. Needs only Python and pip."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from email import message_from_bytes
from pathlib import Path
from typing import NamedTuple

try:
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name
except ImportError:
    from pip._vendor.packaging.requirements import Requirement
    from pip._vendor.packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "addon" / "condyle"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "condyle-wheels"


class Platform(NamedTuple):
    tags: list[str]
    sys_platform: str
    system: str
    machine: str


def _linux(machine: str) -> Platform:
    # Blender asks for glibc 2.28, and pip does not infer the older tags from that one.
    tags = [f"manylinux_2_{minor}_{machine}" for minor in range(28, 16, -1)]
    return Platform([*tags, f"manylinux2014_{machine}"], "linux", "Linux", machine)


PLATFORMS = {
    "linux-x64": _linux("x86_64"),
    "linux-arm64": _linux("aarch64"),
    "windows-x64": Platform(["win_amd64"], "win32", "Windows", "AMD64"),
    "macos-arm64": Platform(["macosx_12_0_arm64"], "darwin", "Darwin", "arm64"),
    "macos-x64": Platform(["macosx_11_0_x86_64"], "darwin", "Darwin", "x86_64"),
}
# The oldest and newest NumPy found beside Blender with this Python. Every bundled wheel must accept both.
# Only Linux distributions build Blender with 3.12 or 3.14.
NUMPY = {
    "3.11": ("1.24.3", "1.26.4"),
    "3.12": ("1.26.4", "2.2.4"),
    "3.13": ("2.2.4", "2.5.5"),
    "3.14": ("2.3.4", "2.5.5"),
}
# Blender left Intel Macs before it took up Python 3.13.
RELEASED = [
    *((platform, "3.11") for platform in ("linux-x64", "windows-x64", "macos-arm64", "macos-x64")),
    *((platform, "3.13") for platform in ("linux-x64", "windows-x64", "macos-arm64")),
]


class BuildError(Exception):
    pass


def dependencies() -> list[str]:
    """The project's own, without NumPy: a second copy would hide Blender's from every other add-on."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return [line for line in project["dependencies"] if _name(line) != "numpy"]


def package_files() -> list[Path]:
    """The package's files, relative to it."""
    files = (path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*")) if path.is_file())
    return [path for path in files if not any(part.startswith((".", "__pycache__")) for part in path.parts)]


def wheels(platform: str, python: str, cache: Path = CACHE) -> list[Path]:
    """The wheels to bundle. They are fetched again only when what is asked for changes."""
    request = json.dumps([dependencies(), NUMPY[python], PLATFORMS[platform]])
    folder = cache / f"{platform}-py{python}-{hashlib.sha256(request.encode()).hexdigest()[:12]}"
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as draft:
            chosen = Path(draft, "chosen")
            chosen.mkdir()
            for wheel in _resolve(platform, python, Path(draft)):
                wheel.rename(chosen / wheel.name)
            try:
                chosen.rename(folder)
            except OSError:
                if not folder.is_dir():  # Otherwise another build got there first.
                    raise
    return sorted(folder.glob("*.whl"))


def _resolve(platform: str, python: str, scratch: Path) -> list[Path]:
    """pip judges markers by the machine that it runs on, so follow the requirements as the target would."""
    asked = [*dependencies(), f"numpy=={NUMPY[python][0]}"]
    while True:
        fetched = _download(asked, platform, python, Path(tempfile.mkdtemp(dir=scratch)))
        needed, missing = {}, []
        pending = [Requirement(line) for line in dependencies()]
        pending = [each for each in pending if _applies(each, platform, python, set())]
        seen = set()
        while pending:
            requirement = pending.pop()
            name = canonicalize_name(requirement.name)
            if name == "numpy":
                if not all(version in requirement.specifier for version in NUMPY[python]):
                    raise BuildError(f"a wheel needs {requirement}, but Blender has {' to '.join(NUMPY[python])}")
            elif name not in fetched or fetched[name].name.split("-")[1] not in requirement.specifier:
                requirement.marker = None
                missing.append(str(requirement))
            elif (key := (name, *sorted(requirement.extras))) not in seen:
                seen.add(key)
                needed[name] = fetched[name]
                below = _requirements(fetched[name])
                pending += [each for each in below if _applies(each, platform, python, requirement.extras)]
        if not missing:
            return list(needed.values())
        if set(missing) <= set(asked):
            raise BuildError(f"pip fetched no wheel for {', '.join(missing)}")
        asked += missing


def _download(requirements: list[str], platform: str, python: str, folder: Path) -> dict[str, Path]:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", f"--dest={folder}"]
    command += ["--implementation=cp", f"--python-version={python}"]
    command += [f"--platform={tag}" for tag in PLATFORMS[platform].tags]
    if subprocess.run([*command, *requirements], stdout=sys.stderr).returncode:
        raise BuildError(f"pip could not fetch the wheels for {platform} and Python {python}")
    return {canonicalize_name(wheel.name.split("-")[0]): wheel for wheel in folder.glob("*.whl")}


def _name(line: str) -> str:
    return canonicalize_name(Requirement(line).name)


def _requirements(wheel: Path) -> list[Requirement]:
    with zipfile.ZipFile(wheel) as archive:
        name = next(n for n in archive.namelist() if n.endswith(".dist-info/METADATA") and n.count("/") == 1)
        return [Requirement(line) for line in message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])]


def _applies(requirement: Requirement, platform: str, python: str, extras: set[str]) -> bool:
    target = PLATFORMS[platform]
    environment = {
        "os_name": "nt" if target.system == "Windows" else "posix",
        "sys_platform": target.sys_platform,
        "platform_system": target.system,
        "platform_machine": target.machine,
        "python_version": python,
        "python_full_version": f"{python}.5",
    }
    marker = requirement.marker
    return marker is None or any(marker.evaluate(environment | {"extra": extra}) for extra in {"", *extras})


def build(platform: str, python: str, output: Path, cache: Path = CACHE) -> Path:
    """Write the zip for one platform and Python into the folder `output`."""
    manifest = (ROOT / "blender_manifest.toml").read_text("utf-8")
    bundled = {f"wheels/{wheel.name}": wheel for wheel in wheels(platform, python, cache)}
    listed = json.dumps([f"./{name}" for name in bundled], indent=2)
    path = output / f"condyle-{tomllib.loads(manifest)['version']}-{platform}-py{python}.zip"
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as scratch:
        draft = Path(scratch, path.name)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("blender_manifest.toml", f'platforms = ["{platform}"]\nwheels = {listed}\n\n{manifest}')
            archive.write(ROOT / "LICENSE", "LICENSE")
            for file in package_files():
                archive.write(PACKAGE / file, file.as_posix())
            for name, wheel in bundled.items():
                archive.write(wheel, name, zipfile.ZIP_STORED)
        draft.replace(path)
    return path


def this_platform() -> str:
    return platform_of(sys.platform, sysconfig.get_platform() if os.name == "nt" else os.uname().machine)


def platform_of(system: str, machine: str) -> str:
    for key, platform in PLATFORMS.items():
        if (platform.sys_platform, platform.machine.lower()) == (system, machine.removeprefix("win-")):
            return key
    raise BuildError(f"no extension can be built for {machine}; the platforms are {', '.join(PLATFORMS)}")


def targets(platform: str, python: str | None) -> list[tuple[str, str]]:
    """By default this Python, if a release from blender.org has it; else each that those have."""
    released, own = [each for each in RELEASED if each[0] == platform], (platform, sysconfig.get_python_version())
    if python:
        return [(platform, python)]
    if not released and own[1] not in NUMPY:
        raise BuildError(f"no Blender is known with Python {own[1]}; give --python")
    return [own] if own in released or not released else released


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="DIR", help="default: dist")
    parser.add_argument("--all", action="store_true", help="build for every Blender of blender.org")
    parser.add_argument("--platform", choices=PLATFORMS, help="default: this one")
    parser.add_argument("--python", choices=NUMPY, help="the version of Python in Blender; default: blender.org's")
    parser.add_argument("--cache", type=Path, default=CACHE, metavar="DIR", help=f"for wheels; default: {CACHE}")
    args = parser.parse_args()
    if args.all and (args.platform or args.python):
        parser.error("--all goes with neither --platform nor --python")
    try:
        for target in RELEASED if args.all else targets(args.platform or this_platform(), args.python):
            print(build(*target, args.output, args.cache), flush=True)
    except (BuildError, OSError) as error:
        sys.exit(f"build_extension: {error}")


if __name__ == "__main__":
    main()
