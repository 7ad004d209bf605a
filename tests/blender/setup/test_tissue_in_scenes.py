"""Soft tissue and other bones in a scene: stored without loss, edited, scaled, and honoured by the live score."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from blender import scenes
from condyle import CondyleError, Gap, Ligament, load_joint
from condyle._blender.host import meshes
from condyle._blender.joint import joints, live, pose
from condyle._blender.joint.showing import readout
from condyle._blender.joint.tissue import segments
from condyle._blender.stride import strides
from condyle._joints.joint import Calibration
from shapes import box, slabs

BANDS = (Ligament("medial", (-1, 0, -8), (1, 0, -4), 6.1), Ligament("dorsal", (-2, 8, 0), (2, 4, 0), 12.3, wrap=True))
# It reaches from the distal box into the proximal one when their faces are under 1.5 apart.
SPLINT = box([-1.5, 5, 0], [3, 6, 1])


def full():
    joint = slabs(gap=Gap(0.3, 2.7), ligaments=BANDS)
    return replace(joint, distal=replace(joint.distal, others=(SPLINT,)), calibration=Calibration(5.0))


def causes_at(record, x, y=0):
    pose.set_configuration(record, [0, 0, 0, x, y, 0])
    return readout.causes(live.state_of(record))


def test_they_survive_import_posing_saving_and_export(tmp_path):
    record = scenes.add(joint := full())
    pose.set_configuration(record, [33, 7, -21, 2.9, 0.3, 0.1])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.condyle.export_joint(filepath=str(tmp_path / "joint.toml"))
    again = load_joint(tmp_path / "joint.toml")
    assert (again.fingerprint, again.ligaments, again.gap, again.max_raw) == (joint.fingerprint, BANDS, joint.gap, 5)
    assert scenes.active().version == 2


def test_the_readout_says_what_forbids_a_pose():
    record = scenes.add(full())
    assert causes_at(record, 2) == []
    assert causes_at(record, 1) == ["The bones interpenetrate"]
    # The medial band spans 4 along Z, and 2 more than the gap along X.
    assert causes_at(record, 3) == ["medial is too long: 6.403 > 6.1 mm", "The gap is too wide: 3 > 2.7 mm"]
    fields, collider = bpy.context.scene.condyle_tissue, joints.engine_of(record)._collider
    fields.max_length, fields.most = 6.5, 0
    state = live.state_of(record)
    assert (state.viable, state.calibration, joints.engine_of(record)._collider) == (True, "stale", collider)
    fields.least, fields.most = 2, 1
    with pytest.raises(CondyleError, match="the least gap, 2, is above the largest, 1"):
        live.state_of(record)


def test_they_follow_a_scaled_and_mirrored_rig_with_its_calibration(tmp_path):
    record = scenes.add(full())
    record.proximal.object.parent.scale = (-2, 2, 2)
    record.side = "left"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    joint = joints.joint_of(record := scenes.active())
    assert (joint.gap.most, joint.ligaments[0].max_length, joint.max_raw) == pytest.approx((5.4, 12.2, 5))
    assert causes_at(record, -6)[0] == "medial is too long: 12.81 > 12.2 mm"
    assert causes_at(record, -2) == ["The bones interpenetrate"]


def test_a_ligament_is_added_at_a_strain_and_set_again_from_another_pose(tmp_path):
    record, ops = scenes.add(slabs()), bpy.ops.condyle
    pose.set_configuration(record, [0, 0, 0, 2, 0, 0])
    ops.add_ligament(proximal=(-1, 0, -8), distal=(2, 0, -4), strain=10, wrap=False)
    (band,) = joints.joint_of(record).ligaments
    np.testing.assert_allclose([*band.distal, band.max_length], [0, 0, -4, 5.5], atol=1e-5)
    before = record.tissue
    with pytest.raises(RuntimeError, match="attachment of the ligament far is 92 mm off its bone"):
        ops.add_ligament(name="far", proximal=(-1, 0, -100), distal=(2, 0, -4))
    assert record.tissue == before
    pose.set_configuration(record, [0, 0, 0, 1, 0, 0])
    ops.strain_ligaments()
    assert joints.joint_of(record).ligaments[0].max_length == pytest.approx(1.2 * 20**0.5)
    table = "name,proximal_x,proximal_y,proximal_z,distal_x,distal_y,distal_z\nlateral,-2,0,8,0,0,4\n"
    (tmp_path / "t.csv").write_text(table)
    ops.import_ligaments(filepath=str(tmp_path / "t.csv"), strain=50)
    ops.remove_ligament()
    assert [(each.name, each.max_length) for each in joints.joint_of(record).ligaments] == [("lateral", 7.5)]


def test_a_parented_mesh_is_offered_and_counts_once_included():
    record, scene = scenes.add(slabs()), bpy.context.scene
    splint = meshes.create_object(bpy.context.collection, "splint", SPLINT)
    splint.parent = record.distal.object
    assert (segments.uncounted(scene, record, "distal"), causes_at(record, 1)) == ([splint], [])
    bpy.ops.condyle.include_bone(role="distal", name="splint")
    assert (segments.uncounted(scene, record, "distal"), causes_at(record, 1)) == ([], ["The bones interpenetrate"])
    for frame, height in ((1, 0), (3, 1)):
        splint.location.z = height
        splint.keyframe_insert("location", frame=frame)
    with pytest.raises(CondyleError, match="on frame 2, the bones of the distal segment of boxes move apart"):
        strides.read(scene, [record], np.arange(1, 4))
    bpy.ops.condyle.exclude_bone(role="distal", index=0)
    assert (causes_at(record, 1), record.version) == ([], 1)


def test_tissue_on_a_bone_of_another_shape_is_refused_until_kept():
    record = scenes.add(slabs(ligaments=BANDS))
    for vertex in record.proximal.object.data.vertices:
        vertex.co = np.multiply(vertex.co, (2, 1.3, 1.2)) + np.array([0.5, 0, 0])
    record.proximal.object.data.update()
    bone = joints.frames.placed(record, "proximal", meshes.current_depsgraph())
    joints.frames.store(record, bone, np.eye(4))
    with pytest.raises(CondyleError, match="changed shape since the soft tissue was set"):
        joints.joint_of(record)
    bpy.ops.condyle.settle_tissue(keep=True)
    assert joints.joint_of(record).ligaments == BANDS
