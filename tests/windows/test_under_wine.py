"""Condyle in Python for Windows, under Wine, which .ci/windows.sh installs."""

import json
import os
import subprocess
import time

import numpy as np
import psutil
import pytest

import condyle
from condyle._files.checkpoint import Checkpoint
from window.profiles import CACHE, ROOT, builder

HOME = CACHE / "windows"
SWEEP = "--step", 6, "--fe", -60, 60, "--abad", -30, 30, "--lar", -48, 48
IN_BLENDER = """
import sys
import bpy
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
from bl_ext.user_default import condyle
try:
    bpy.ops.condyle.load_sample(sample="toe")
    joint = condyle.scene_joint()
    condyle.save_joint(joint, "joint.toml")
    # The other test compiles the kernels, which takes minutes here.
    condyle.sweep(joint, "toe.condyle", step=20, fe=(0, 40), abad=(0, 0), lar=(0, 0), workers=2, engine="bvhtree")
    import numba
    print(numba.njit(lambda x: 2 * x)(21), sys.platform, numba.__file__)
finally:
    bpy.ops.preferences.addon_disable(module=condyle.__name__)
"""


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture
def start(require, tmp_path):
    """start(ARGUMENTS) starts Python. Wine takes only pipes for its standard streams."""
    require((HOME / "done").exists(), "Wine (run .ci/windows.sh)")
    environment = os.environ | {"PYTHONPATH": ";".join(map(on_windows, (ROOT / "addon", HOME / "libraries")))}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def started(*arguments, **more):
        command = [HOME / "wine", HOME / "python" / "python.exe", *map(str, arguments)]
        return subprocess.Popen(command, cwd=tmp_path, env=environment | more, **pipes)

    return started


def finished(process):
    try:
        printed, said = process.communicate(timeout=900)
    finally:
        process.kill()
    assert process.returncode == 0 and b"Traceback" not in said, said.decode("cp1252", "replace")
    return printed.decode("cp1252")


def assert_same_sweep(path, joint, within=1e-9):
    found = condyle.load_result(path)
    rows = np.random.default_rng(0).permutation(len(found))[:2000]
    np.testing.assert_allclose(found.raw[rows], condyle.score(joint, found.rotations[rows]).raw, atol=within)
    assert found.viable[rows].any()


@pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
def test_the_demo_then_piped_output_then_a_killed_sweep(start, tmp_path):
    assert "Map: " in finished(start("-m", "condyle", "demo", "-o", "d é", "--workers", 2))
    [result], joint = (tmp_path / "d é").glob("*.condyle"), next((tmp_path / "d é").rglob("*.toml"))
    assert_same_sweep(result, joint)
    assert "deg³ (alpha = " in finished(start("-m", "condyle", "volume", on_windows(result)))

    sweep = "-m", "condyle", "sweep", on_windows(joint), "-o", "a.condyle", *SWEEP, "--workers", 2, "--json"
    killed, partial = start(*sweep), tmp_path / "a.condyle.partial"
    while not (partial.exists() and partial.stat().st_size > 5000):
        assert killed.poll() is None, killed.communicate()
        time.sleep(0.01)
    killed.kill()
    killed.communicate(timeout=60)
    assert 0 < len(Checkpoint(partial).read()[1]) < 20 * 10 * 16
    assert json.loads(finished(start(*sweep)))["rotations"] == 20 * 10 * 16
    assert_same_sweep(tmp_path / "a.condyle", joint)
    assert not [
        each
        for each in psutil.process_iter(["cwd", "name"])
        if each.info == {"cwd": str(tmp_path), "name": "python.exe"}
    ]


@pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
def test_the_zip_installs_in_the_bpy_wheel_and_sweeps(start, tmp_path):
    archive = builder.build("windows-x64", "3.11", tmp_path)
    (tmp_path / "profile").mkdir()
    (tmp_path / "script.py").write_text(IN_BLENDER)
    only_bpy = {"PYTHONPATH": "", "BLENDER_USER_RESOURCES": on_windows(tmp_path / "profile")}
    printed = finished(start("script.py", on_windows(archive), **only_bpy))
    assert f"42 win32 {on_windows(tmp_path / 'profile')}" in printed
    assert_same_sweep(tmp_path / "toe.condyle", tmp_path / "joint.toml", within=1e-4)
