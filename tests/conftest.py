import os
import subprocess
import sys
from pathlib import Path

# Two test processes fill the machine, and BLAS would give each a thread for every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

import condyle
from bpy_wheel import bpy_works
from condyle._cli import main
from condyle._samples.joints import sample_joint

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
# Commands and workers that tests start run this checkout, whatever is installed.
os.environ["PYTHONPATH"] = str(ROOT / "addon")


def pytest_collection_modifyitems(items):
    """The two under Wine take minutes each. At the end of the run they would leave a worker idle."""
    items.sort(key=lambda item: item.path.parent.name != "windows")


def _require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


@pytest.fixture(scope="session")
def require():
    """require(present, what) skips a test when something is missing, and fails it in CI."""
    return _require


@pytest.fixture(scope="session")
def shared_data():
    _require((SHARED / "data").is_dir(), "../shared, with the real bones,")
    return SHARED / "data"


@pytest.fixture(scope="session")
def ostrich(shared_data):
    return condyle.load_joint(shared_data / "ostrich_mtp" / "joint.toml")


@pytest.fixture(scope="session", params=["compiled", "bvhtree"])
def engine_name(request):
    if request.param == "bvhtree":
        _require(bpy_works(), "the bpy wheel")
    return request.param


@pytest.fixture
def cli(capsys):
    """Runs a command in this process; gives its returncode, stdout and stderr."""

    def run(*args):
        capsys.readouterr()
        code = main([str(arg) for arg in args])
        return subprocess.CompletedProcess(args, code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def command():
    """The start of a command line that runs `condyle` in a process of its own."""
    return [sys.executable, "-m", "condyle"]


@pytest.fixture(scope="session")
def small_toe():
    return sample_joint("toe", detail=0.5)


@pytest.fixture
def toe_file(small_toe, tmp_path):
    condyle.save_joint(small_toe, tmp_path / "toe" / "joint.toml")
    return tmp_path / "toe" / "joint.toml"
