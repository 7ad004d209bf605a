"""The generated hindlimb in a scene: bones, joints, ligaments and the IK rig."""

from math import radians
from pathlib import Path
from typing import Any

import numpy as np
from mathutils import Euler

from ..._samples.hindlimb.limb import ABOUT, NAME, NOTICE, crouch, hindlimb
from ..host import base
from ..joint import armatures, importing, joints, pose, records, view
from ..joint.display import CondyleDisplay
from . import foot_sample, ik_rigs


class CONDYLE_OT_load_hindlimb(base.Operator):
    """Add a generated hindlimb from pelvis to claw, with ligaments and an IK rig"""

    bl_idname, bl_label = "condyle.load_hindlimb", "Generated Hindlimb"

    def run(self, context: Any) -> str:
        load(context.scene)
        return "A generated limb, and no evidence about any animal. Drag the knee's sliders, or see Stride > IK Rig"


def save(path: Path) -> None:
    foot_sample.save_alone(path, NAME, ABOUT, load)


def load(scene: Any) -> None:
    """Its sliders move it, until an IK target is chosen."""
    added = importing.add_joints(scene, NAME, *hindlimb(), seat=False)
    for record, configuration in zip(added, crouch(), strict=True):
        record.id_data["about"] = NOTICE
        pose.set_configuration(record, configuration)
    foot_sample.paint_bones([obj for record in added for obj in joints.objects_of(record)])
    ik_rigs.build(armatures.required_controls(added[0]).rig).drive(False)
    CondyleDisplay.of(scene).scope = "all"
    records.activate(scene, added[1])
    view.look(np.array([110, 0, 200]), 330, np.array(Euler((radians(82), 0, radians(20))).to_matrix()))
