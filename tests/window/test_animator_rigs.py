"""Rigify's rigs, and the layer's part of the panel, in the Blender application."""

import json
from pathlib import Path

from window.profiles import PACKAGE

START = f"""
import importlib, json, sys, bpy, numpy
sys.path.append({str(Path(__file__).parents[1] / "blender")!r})
import animators
module = lambda name: importlib.import_module({PACKAGE!r} + "." + name)
bpy.data.batch_remove(list(bpy.data.objects))
toe, scene = animators.add_toe(module), bpy.context.scene
"""
RIGIFY = f"""
condyle = importlib.import_module({PACKAGE!r})
fingerprints = lambda: [condyle.scene_joint(r.id_data.name).fingerprint for r in toe]
parented = fingerprints()
rig, names = animators.rigify(toe)
for bind, obj, name in zip((animators.hang, animators.hang, animators.skin), animators.bones_of(toe), names):
    bind(obj, rig, name)
animators.twist(rig.pose.bones["bone 2"])
found = {{"connected": rig.data.bones[names[2]].use_connect, "same": fingerprints() == parented}}
rig.data.bones[names[2]].bbone_segments = 8
try:
    condyle.check_stride()
except condyle.CondyleError as error:
    found["bendy"] = str(error)
rig.data.bones[names[2]].bbone_segments = 1
found["failing"] = condyle.check_stride()["failing_frames"]
for kind in ("layer", "action"):
    found[kind] = condyle.refine_stride(write_as=kind, workers=1)["faults"]
    before = animators.vertices(toe[1].distal.object)
    rig.pose.bones["bone 2"].rotation_quaternion = (1, 0, 0, 0.05)
    found[kind + " moves"] = float(numpy.abs(animators.vertices(toe[1].distal.object) - before).max())
    scene.frame_set(1)
print("found=" + json.dumps(found))
"""


def test_rigifys_deform_bones_are_checked_and_mended_as_generated(blender):
    found = json.loads(blender.python(START + RIGIFY).partition("found=")[2].splitlines()[0])
    assert found["connected"] and found["same"]
    assert "'DEF-bone 2' is a Bendy Bone" in found["bendy"]
    assert 5 in found["failing"] and 1 not in found["failing"]
    assert found["layer"] == found["action"] == []
    assert found["layer moves"] > 2


def test_the_panel_writes_a_layer_where_controls_drive_the_foot(window):
    window.run(START + "rig = animators.own_rig(toe); animators.add_ik(rig); bpy.ops.object.mode_set(mode='POSE')")
    window.run("before, checks = animators.inventory(), module('_blender.stride.checks'); bpy.ops.ed.undo_push()")
    window.open_tab()
    window.open_panel("Stride", alone=True)
    window.click("Refine Stride")
    window.wait("bool(checks.last(scene) and checks.last(scene).audit)", timeout=300)
    assert "All 9 frames pass" in " ".join(window.texts())
    assert window.run("'own corrections' in scene.objects, rig.animation_data is None, rig.mode") == [
        True,
        True,
        "POSE",
    ]
    window.click("condyle.remove_layer")
    assert window.run("animators.inventory() == before")
