"""Scenes that trip add-ons of this kind: scaled frame objects, far or tiny bones, no saved file, a newer Blender."""

import json
import os
import subprocess
import sys

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import condyle
from blender import scenes
from blender.scenes import POSE
from condyle._blender.host import file_state
from condyle._blender.joint import pose

IN_THE_NEWER = """
import json, sys
import bpy, condyle
from condyle._blender.joint import live, records

condyle.register()
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
state = live.state_of(records.required(bpy.context.scene))
found = [bpy.app.version[0], sorted(bpy.data.objects.keys()), state.joint.fingerprint, state.raw]
print("found:", json.dumps([*found, list(state.configuration)]))
"""


def test_with_frame_objects_at_scale_5_a_translation_of_1_moves_the_bone_by_1():
    joint = scenes.toe()
    record = scenes.by_hand(joint)
    fixed, mobile = (scenes.empty_at(bone.frame @ np.diag([5, 5, 5, 1])) for bone in (joint.proximal, joint.distal))
    bpy.ops.condyle.take_frames(proximal=fixed.name, distal=mobile.name)
    pose.set_configuration(record, [0, 0, 0, 12, 0, 0])
    before = scenes.world_vertices(record.distal.object)
    record.id_data.condyle_pose.translation[0] += 1
    moved = scenes.world_vertices(record.distal.object) - before
    assert np.abs(moved - joint.proximal.frame[:3, 0]).max() < 1e-3


@pytest.mark.parametrize(("scale", "shift"), [(0.001, 0), (1, 1000)])
def test_bones_in_metres_or_far_from_the_origin_keep_their_raw(scale, shift):
    joint, place = scenes.toe(), Matrix.Translation([shift] * 3) @ Matrix.Scale(scale, 4)
    record = scenes.by_hand(joint)
    for obj in (record.proximal.object, record.distal.object):
        obj.matrix_world = place
    fixed, mobile = (scenes.empty_at(np.array(place) @ bone.frame) for bone in (joint.proximal, joint.distal))
    bpy.ops.condyle.take_frames(proximal=fixed.name, distal=mobile.name)
    pose.set_configuration(record, np.multiply(POSE, [1, 1, 1, scale, scale, scale]))
    assert scenes.shown_raw(record) == pytest.approx(scenes.raw_of(joint, POSE), abs=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_DATA_HOME keeps it out of the developer's own results")
def test_a_scene_that_was_never_saved_sweeps_with_no_folder_chosen(fresh_scene, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    scenes.add()
    settings = fresh_scene.condyle_sweep
    settings.step, settings.workers, settings.limited = 30, 1, True
    settings.fe, settings.abad, settings.lar = (0, 60), (0, 0), (0, 0)
    assert not (bpy.data.filepath or settings.folder)
    try:
        bpy.ops.condyle.sweep()
    finally:
        file_state.close()
    result = condyle.load_result(*(tmp_path / "condyle" / "results").glob("*.condyle"))
    assert result.rotations.tolist() == [[0, 0, 0], [30, 0, 0]] and result.viable.all()


@pytest.mark.skipif(bpy.app.version >= (5, 0), reason="this is the newer Blender")
def test_a_joint_fitted_in_blender_4_opens_the_same_in_5(require, tmp_path):
    newer = os.environ.get("CONDYLE_BPY5_PYTHON")
    require(newer, "the bpy 5 wheel (source .ci/blender.sh)")
    record = scenes.by_hand(scenes.toe())
    bpy.ops.condyle.fit_frames()
    pose.set_configuration(record, POSE)
    joint = condyle.scene_joint()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"), copy=True)
    done = subprocess.run([newer, "-c", IN_THE_NEWER, tmp_path / "rig.blend"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    version, names, fingerprint, raw, configuration = json.loads(done.stdout.split("found:")[1].splitlines()[0])
    assert (version, names, fingerprint) == (5, sorted(bpy.data.objects.keys()), joint.fingerprint)
    assert configuration == pytest.approx(POSE, abs=1e-4)
    assert raw == pytest.approx(scenes.raw_of(joint, POSE), abs=1e-4)
