from dataclasses import replace

import bpy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from condyle._blender.joint import importing, joints, pose, records
from condyle._blender.results import measured, pose_map
from condyle._files.result_file import save_result
from condyle._samples.joints import sample_joint
from made_results import made


@pytest.fixture(scope="module")
def toe():
    return sample_joint("toe", detail=0.5)


@pytest.fixture
def record(fresh_scene, toe):
    return importing.add_joints(fresh_scene, "toe", [toe], seat=False)[0]


@pytest.fixture
def opened(record, tmp_path):
    result = made(step=10, fe=(-60, 60), abad=(-20, 20), lar=(-20, 20))
    save_result(replace(result, fingerprint=joints.joint_of(record).fingerprint), tmp_path / "r.condyle")
    bpy.ops.condyle.open_result(filepath=str(tmp_path / "r.condyle"))
    return tmp_path / "r.condyle"


def test_a_result_poses_its_joint_and_is_remembered(record, opened, tmp_path):
    bpy.ops.condyle.pose_at_best_cell()
    assert pose.configuration_of(record) == pytest.approx([0, 0, 0, 12, 1, 0], abs=1e-5)
    assert joints.joint_of(record).max_raw == 4
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert pose_map.shown() is None and not bpy.ops.condyle.save_figure.poll()
    assert records.required(bpy.context.scene).id_data.condyle_result == str(opened)


def test_another_joints_translations_are_not_used(fresh_scene, record):
    result = made(step=10, fe=(0, 0), abad=(0, 0), lar=(0, 0))
    result.configurations[:, 3] = 500
    pose_map.show(fresh_scene, result)
    bpy.ops.condyle.pose_at_best_cell()
    assert joints.joint_of(record).prism.contains(pose.configuration_of(record)[3:])


def test_figures_and_tables_follow_the_panel(opened, tmp_path):
    pose_map.settings().threshold = 97.3
    bpy.ops.condyle.save_figure(filepath=str(tmp_path / "a.svg"), view="fe-lar")
    bpy.ops.condyle.export_result(filepath=str(tmp_path / "a.csv"))
    assert "Score ≥ 97.3" in (tmp_path / "a.svg").read_text("utf-8")
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + 12 * 4 * 4
    with pytest.raises(RuntimeError, match="one of the inputs"):
        bpy.ops.condyle.export_result(filepath=str(opened))
    with pytest.raises(RuntimeError, match="not a Condyle result"):
        bpy.ops.condyle.open_result(filepath=str(tmp_path / "a.csv"))
    assert pose_map.shown().path == opened


def test_motion_becomes_keyframes_and_a_gap_holds(fresh_scene, record, toe, tmp_path, monkeypatch):
    monkeypatch.setattr(measured.tasks, "start", lambda *_: None)  # scoring has its own tests, and would compile
    (tmp_path / "a.csv").write_text(
        "frame,fe,abad,lar,tx,ty,tz\n5,178,1,2,12,0,1\n6,-179,3,4,13,1,0\n7,,,,,,\n8,-150,0,0,12,0,0"
    )
    bpy.ops.condyle.import_motion(filepath=str(tmp_path / "a.csv"))
    assert (fresh_scene.frame_start, fresh_scene.frame_end, fresh_scene.frame_current) == (5, 8, 5)
    for frame in (6, 7):
        fresh_scene.frame_set(frame)
        assert pose.configuration_of(record) == pytest.approx([181, 3, 4, 13, 1, 0], abs=1e-4)
    proximal, distal = (np.array(bone.object.matrix_world) for bone in (record.proximal, record.distal))
    relative = np.linalg.inv(proximal @ toe.proximal.frame) @ distal @ toe.distal.frame
    assert relative[:3, :3] == pytest.approx(
        Rotation.from_euler("ZYX", [181, 3, 4], degrees=True).as_matrix(), abs=1e-5
    )
    bpy.ops.condyle.export_motion(filepath=str(tmp_path / "b.csv"), table_layout="maya")
    assert (tmp_path / "b.csv").read_text().splitlines()[3] == "7" + ",NaN" * 6


def test_flexion_alone_keeps_the_other_five(fresh_scene, record, tmp_path):
    pose.set_configuration(record, [0, 2, 3, 12, 1, 0])
    (tmp_path / "a.csv").write_text("FE\n10,5\n20\n")
    bpy.ops.condyle.import_motion(filepath=str(tmp_path / "a.csv"))
    assert pose.configuration_of(record) == pytest.approx([10.5, 2, 3, 12, 1, 0], abs=1e-4)


def test_bad_motion_changes_nothing(record, tmp_path):
    (tmp_path / "a.csv").write_text("frame,fe\n1,10\n1,20\n")
    with pytest.raises(RuntimeError, match="Frame 1 is there more than once"):
        bpy.ops.condyle.import_motion(filepath=str(tmp_path / "a.csv"))
    assert measured.motion_of(record) is None and not bpy.data.actions


def test_a_report_is_saved_and_the_result_closed(opened, tmp_path):
    pose_map.settings().threshold = 91
    bpy.ops.condyle.save_report(filepath=str(tmp_path / "a.html"))
    assert "Score 91 and up" in (tmp_path / "a.html").read_text("utf-8")
    bpy.ops.condyle.close_result()
    assert pose_map.shown() is None and opened.is_file() and not bpy.ops.condyle.close_result.poll()


@pytest.mark.parametrize("inside", [True, False])
def test_the_last_result_is_found_after_the_project_has_moved(record, tmp_path, inside):
    project, moved = tmp_path / "project", tmp_path / "elsewhere" / "moved"
    result = (project / "maps" if inside else tmp_path) / "r.condyle"
    (project / "maps").mkdir(parents=True)
    save_result(replace(made(step=90), fingerprint=joints.joint_of(record).fingerprint), result)
    bpy.ops.condyle.open_result(filepath=str(result))
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "a.blend"))
    moved.parent.mkdir()
    project.rename(moved)
    bpy.ops.wm.open_mainfile(filepath=str(moved / "a.blend"))
    last = records.required(bpy.context.scene).id_data.condyle_result
    assert last == str(moved / "maps" / "r.condyle" if inside else result)
    assert bpy.ops.condyle.open_result(filepath=last) == {"FINISHED"}
