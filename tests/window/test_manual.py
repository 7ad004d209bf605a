"""The manual's examples that need Blender, run as written with the installed zip."""

import shutil

import pytest

import condyle
from made_scans import foot_scans, write_scans
from manual.inputs import POSES
from manual.pages import blocks, commands


def run_commands(blender, page, folder):
    """Gives the exit codes. Installing and building are the work of the `blender` fixture."""
    codes = []
    for words in commands(page):
        if words[0] == "condyle" or (words[0] == "blender" and "install-file" not in words):
            done = blender.run(*(words[1:] if words[0] == "blender" else ["-c", *words]), cwd=folder)
            assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
            codes.append(done.returncode)
    return codes


def run_script(blender, code, folder, *blend):
    (folder / "example.py").write_text(f"import bpy\n{code}")
    done = blender.run("-b", *blend, "--python-exit-code", 1, "-P", "example.py", cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def foot(blender, tmp_path_factory):
    """The .blend file that the first example of foot.md writes."""
    folder = tmp_path_factory.mktemp("foot")
    assert run_commands(blender, "foot.md", folder) == [0, 0]
    assert len((folder / "scores.csv").read_text().splitlines()) > 60
    return next(folder.glob("foot/*.blend"))


def test_a_scripter_follows_install_and_the_tutorial(blender, foot, tmp_path):
    shutil.copy(foot, tmp_path / "foot.blend")
    (tmp_path / "poses.csv").write_text(POSES)
    script, finder = blocks("install.md", "python")
    (tmp_path / "script.py").write_text(script)
    assert run_commands(blender, "install.md", tmp_path) == [0] * 4
    assert len((tmp_path / "scores.csv").read_text().splitlines()) == 3
    run_script(blender, finder + "condyle.scene_joint\n" + blocks("tutorial.md", "python")[0], tmp_path)
    assert condyle.load_joint(tmp_path / "ankle" / "joint.toml").kind == "ankle"
    (tmp_path / "scans").mkdir()
    write_scans(tmp_path / "scans", foot_scans(["III_mtp"]))
    run_script(
        blender, finder + blocks("tutorial.md", "python")[1] + "assert condyle.scene_joint().max_raw > 4", tmp_path
    )


def test_an_animator_follows_stride_and_foot(blender, foot, tmp_path):
    shutil.copy(foot, tmp_path / "walk.blend")
    # Two dozen frames of it are enough, and the examples lock frames up to 24.
    blender.python("import bpy; bpy.context.scene.frame_end = 24; bpy.ops.wm.save_mainfile()", tmp_path / "walk.blend")
    # The rough walk fails, and so do the frames of it that the example locks.
    assert run_commands(blender, "stride.md", tmp_path) == [1, 1]
    assert (tmp_path / "mended.blend").exists()
    (tmp_path / "scores.csv").unlink()
    run_script(blender, blocks("stride.md", "python")[0], tmp_path, "mended.blend")
    assert (tmp_path / "scores.csv").exists()
    (tmp_path / "tips.csv").write_text(blocks("foot.md", "csv")[0])
    code = "bpy.ops.condyle.remove_ik()\n" + blocks("foot.md", "python")[0] + "assert bpy.context.scene.frame_end == 2"
    run_script(blender, code, tmp_path, "walk.blend")
