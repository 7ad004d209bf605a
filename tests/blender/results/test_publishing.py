import zipfile

import bpy
import pytest

import condyle
from blender.scenes import add
from condyle._api.publishing import archives
from condyle._blender.joint import live, pose
from condyle._blender.joint.gaps import maps
from condyle._blender.joint.showing import readout
from shapes import slabs


def test_the_live_map_follows_the_pose():
    record = add(slabs(rays=300))
    for configuration, area in (([0, 0, 0, 1.5, 0, 0], 8), ([0, 0, 0, 2, 3.5, 0], 5)):
        pose.set_configuration(record, configuration)
        state = live.state_of(record)
        assert maps.of_pose(record, state).areas[..., 0].ravel() == pytest.approx([area] * 4, rel=0.08)
        assert readout.figures(state)[-1] == ("Mean gap (mm)", f"{configuration[3]:g}")
    pose.set_configuration(record, [0, 0, 0, -1, 0, 0])
    assert maps.of_pose(record, live.state_of(record)) is None


def test_an_animation_is_mapped_until_the_joint_changes(fresh_scene, tmp_path):
    record = add(slabs())
    pose.key_configurations(record, [1, 2], [[0, 0, 0, 2, -1, 0], [0, 0, 0, 1.25, 1, 0]])
    fresh_scene.frame_end = 2
    fresh_scene.frame_set(1)
    bpy.ops.condyle.map_gaps()
    found = maps.shown(record, live.state_of(record), fresh_scene.condyle_display.gaps)
    assert found.areas[0, :, 0] == pytest.approx([12, 12], rel=0.03) and fresh_scene.frame_current == 1
    bpy.ops.condyle.save_gap_map(filepath=str(tmp_path / "g.svg"))
    bpy.ops.condyle.save_picture(filepath=str(tmp_path / "p.svg"), view="medial")
    assert "2 frames" in (tmp_path / "g.svg").read_text("utf-8")
    assert "Translation (2, −1, 0) mm" in (tmp_path / "p.svg").read_text("utf-8")
    record.rays_from = "proximal"
    with pytest.raises(RuntimeError, match="ap the motion first"):
        bpy.ops.condyle.save_gap_map(filepath=str(tmp_path / "g.svg"))


def test_the_scene_is_archived_with_its_specimen(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_DPI", 30)
    add(slabs())
    bpy.ops.condyle.name_specimen(specimen=" YPM 1 ")
    bpy.ops.condyle.save_archive(filepath=str(tmp_path / "a.zip"))
    assert condyle.verify(tmp_path / "a.zip")["passed"]
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert 'specimen = "YPM 1"' in archive.read("a/1_boxes/joint.toml").decode()
