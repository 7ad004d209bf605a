"""The manual's examples that need Blender, run as written with the installed zip."""

import shutil

import condyle
from made_scans import foot_scans, write_scans
from manual.pages import ROOT, blocks, commands


def run_commands(blender, page, folder):
    """Gives the exit codes."""
    runs = [blender.run(*words[1:], cwd=folder) for words in commands(page) if words[0] == "blender"]
    for done in runs:
        assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return [done.returncode for done in runs]


def test_a_scripter_follows_the_manual(blender, tmp_path):
    (tmp_path / "script.py").write_text(blocks("scripting.md", "python")[-1])
    (tmp_path / "scans").mkdir()
    write_scans(tmp_path / "scans", foot_scans(["III_mtp"]))
    assert run_commands(blender, "scripting.md", tmp_path) == [0] * 3
    assert len((tmp_path / "scores.csv").read_text().splitlines()) > 60
    assert condyle.load_joint(tmp_path / "rigged" / "joint.toml").max_raw > 4


def test_an_animator_follows_the_manual(blender, tmp_path):
    walk = shutil.copy(ROOT / "sample_rigs" / "generated_deinonychus.blend", tmp_path / "walk.blend")
    # Two dozen frames of it are enough, and the examples lock frames up to 24.
    blender.python("import bpy; bpy.context.scene.frame_end = 24; bpy.ops.wm.save_mainfile()", walk)
    # The rough walk fails, and so do the frames of it that the example locks.
    assert run_commands(blender, "stride.md", tmp_path) == [1, 1]
    assert (tmp_path / "scores.csv").exists()
    (tips := tmp_path / "tips.csv").write_text(blocks("animation.md", "csv")[0])
    code = f"import bpy; bpy.ops.condyle.import_tracks(filepath={str(tips)!r}); assert bpy.context.scene.frame_end == 2"
    blender.python(code, tmp_path / "mended.blend")
