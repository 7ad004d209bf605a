"""What a .blend file stores for checking and refining a stride. The numbers of enum items are stored: keep them."""

import bpy

from ..._explore.result import HIGH_SCORE
from ..host import fields, file_state

LOOPS = [
    ("auto", "Detect", "Closed if the animation ends in nearly the pose that it starts in", 0),
    ("closed", "Closed", "The animation must end in the pose that it starts in", 1),
    ("open", "Open", "The animation does not repeat", 2),
]


class CondyleStride(fields.Group):
    attached_as = "Scene.condyle_stride"
    threshold = fields.number(
        "Threshold", "The least score that passes", default=HIGH_SCORE, min=0, max=100, precision=1
    )
    use_range = fields.flag("Own Range", "Work on these frames, not on the scene's range")
    start = fields.integer("Start", "The first frame", default=1)
    end = fields.integer("End", "The last frame", default=60)
    loop = fields.choice("Loop", "Whether the animation repeats", items=LOOPS)
    use_ground = fields.flag("Ground", "Keep the toes and what is attached to them above a level ground")
    ground = fields.number("Height", "The ground's place along the world's Z axis")
    ground_motion = fields.numbers(
        "Treadmill",
        "For a foot that walks on the spot: how far the ground moves along X and Y in one frame",
        size=2,
        precision=3,
    )
    smoothing = fields.number(
        "Smoothing",
        "A correction comes and goes over about this many frames. With Smooth Motion, faster motion is removed",
        default=8,
        min=2,
        max=40,
        precision=0,
        step=100,
    )
    smooth_motion = fields.flag(
        "Smooth Motion", "Refining also smooths your own motion, on every frame, whether it passes or not"
    )
    locked_frames = fields.text(
        "Frames", "Frames that refining must leave alone, such as 1, 20-24", update=file_state.note_edit
    )
    show_strip = fields.flag("Heat Strip", "Every joint's score on every frame", default=True)


class CondyleStrideJoint(fields.Group):
    """On a joint's empty. `tip` counts only at the last joint of a toe. At the others, `planted` is for a pad."""

    attached_as, overridable = "Object.condyle_stride", True
    locked = fields.flags("Lock", "Refining must leave this value alone", size=6)
    tip = fields.pointer(
        bpy.types.Object,
        "Tip",
        "An object at the toe's tip. Without one, the tip is the point farthest from the last joint",
    )
    planted = fields.text(
        "Planted",
        "Frames on which the toe's tip, or the pad at the far end of this joint's bone, stands still, such as 1-36, "
        "or 'none'. If empty, they are found from its motion",
        update=file_state.note_edit,
    )
