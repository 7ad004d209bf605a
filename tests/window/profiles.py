"""Blender profiles with Condyle installed, apart from the developer's own."""

import filecmp
import functools
import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = "bl_ext.user_default.condyle"

_spec = importlib.util.spec_from_file_location("build_extension", ROOT / "tools" / "build_extension.py")
builder = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(builder)

CACHE = Path(os.environ.get("CONDYLE_CI_CACHE") or builder.CACHE.with_name("condyle-ci"))
_PREFERENCES = f"""
import bpy
preferences = bpy.context.preferences
assert {PACKAGE!r} in preferences.addons, "the extension was not enabled"
preferences.use_preferences_save = False
preferences.view.show_splash = False
preferences.view.show_tooltips = False
preferences.view.smooth_view = 0
preferences.view.use_save_prompt = False
preferences.inputs.mouse_double_click_time = 1
preferences.inputs.use_mouse_continuous = False
preferences.filepaths.use_auto_save_temporary_files = False
preferences.system.viewport_aa = "OFF"
preferences.system.use_overlay_smooth_wire = False
bpy.ops.wm.save_userpref()
"""


def find_blender():
    """The application that CONDYLE_BLENDER names, else the one that .ci/blender.sh installed, else None."""
    if chosen := os.environ.get("CONDYLE_BLENDER"):
        return shutil.which(chosen)
    return str(CACHE / "blender") if (CACHE / "tree.done").exists() else None


@dataclass(frozen=True)
class Profile:
    executable: str
    folder: Path

    @property
    def addon(self):
        return self.folder / "extensions" / "user_default" / "condyle"

    @property
    def environment(self):
        """Without the checkout on the path, so that only what the zip holds can be imported."""
        kept = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "BLENDER_", "WAYL"))}
        return kept | {"BLENDER_USER_RESOURCES": str(self.folder)}

    def run(self, *arguments, **options):
        """Run `blender ARGUMENTS` to its end; gives its returncode, stdout and stderr."""
        command = [self.executable, *map(str, arguments)]
        options = {"timeout": 600, "env": self.environment, "stdin": subprocess.DEVNULL} | options
        return subprocess.run(command, capture_output=True, text=True, **options)

    def python(self, code, *arguments):
        """Run Python under `blender -b ARGUMENTS` and give what it printed. An exception fails the test."""
        done = self.run("-b", *arguments, "--python-exit-code", 1, "--python-expr", code)
        assert done.returncode == 0 and "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
        return done.stdout


@functools.cache
def python_of(executable):
    with tempfile.TemporaryDirectory() as folder:
        code = "import sysconfig; print('Python=' + sysconfig.get_python_version())"
        return re.search(r"Python=(\S+)", Profile(executable, Path(folder)).python(code, "--factory-startup"))[1]


def installed_profile(executable, folder):
    """Install Condyle in a clean profile as a user does, unless another process has already done so there."""
    profile = Profile(executable, folder)
    with FileLock(f"{folder}.lock"):
        if not (folder / "ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            command = [sys.executable, ROOT / "tools" / "run.py", "install", executable]
            done = subprocess.run(command, env=profile.environment, capture_output=True, text=True)
            assert done.returncode == 0 and " works in Blender" in done.stdout, done.stdout + done.stderr
            profile.python(_PREFERENCES)
            (folder / "ready").touch()
    return profile


def quick_profile(executable):
    """This checkout's source over wheels that were unpacked once. Each checkout has a profile of its own."""
    home = CACHE / "profiles"
    home.mkdir(parents=True, exist_ok=True)
    key = _digest(executable, builder.dependencies(), (ROOT / "blender_manifest.toml").read_text(), _PREFERENCES)
    base = installed_profile(executable, home / key)
    profile = Profile(executable, home / f"{key}-{_digest(ROOT)}")
    with FileLock(f"{profile.folder}.lock"):
        if not (profile.folder / "ready").exists():
            shutil.rmtree(profile.folder, ignore_errors=True)
            shutil.copytree(base.folder, profile.folder, ignore=shutil.ignore_patterns(".local", "wheels", "ready"))
            (profile.folder / "extensions" / ".local").symlink_to(base.folder / "extensions" / ".local")
            (profile.addon / "wheels").symlink_to(base.addon / "wheels")
            (profile.folder / "ready").touch()
        _copy_source(profile.addon)
    return profile


def _digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def _copy_source(addon):
    """Unchanged files are left alone, or Numba would compile them again."""
    files = builder.package_files()
    for path in list(addon.rglob("*.py")):
        if path.relative_to(addon) not in files:
            path.unlink()
    for file in files:
        source, copy = builder.PACKAGE / file, addon / file
        if not (copy.exists() and filecmp.cmp(source, copy, shallow=False)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
