"""What a .blend file stores for checking and refining a stride. The numbers of enum items are stored: keep them."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..._explore.result import HIGH_SCORE

_LOOPS = [
    ("auto", "Detect", "Closed if the animation ends in nearly the pose that it starts in", 0),
    ("closed", "Closed", "The animation must end in the pose that it starts in", 1),
    ("open", "Open", "The animation does not repeat", 2),
]


def _property(kind: Any, name: str, description: str, **options: Any) -> Any:
    return kind(name=name, description=description, options=set(), **options)


class CondyleStride(bpy.types.PropertyGroup):
    threshold: _property(
        FloatProperty, "Threshold", "The least score that passes", default=HIGH_SCORE, min=0, max=100, precision=1
    )
    use_range: _property(BoolProperty, "Own Range", "Work on these frames, not on the scene's range")
    start: _property(IntProperty, "Start", "The first frame", default=1)
    end: _property(IntProperty, "End", "The last frame", default=60)
    loop: _property(EnumProperty, "Loop", "Whether the animation repeats", items=_LOOPS)
    use_ground: _property(BoolProperty, "Ground", "Keep the toes and what is attached to them above a level ground")
    ground: _property(FloatProperty, "Height", "The ground's place along the world's Z axis")
    ground_motion: _property(
        FloatVectorProperty,
        "Treadmill",
        "For a foot that walks on the spot: how far the ground moves along X and Y in one frame",
        size=2,
        precision=3,
    )
    smoothing: _property(
        FloatProperty,
        "Smoothing",
        "Motion that repeats faster than in this many frames is taken for jitter",
        default=8,
        min=2,
        max=40,
        precision=0,
        step=100,
    )
    locked_frames: _property(StringProperty, "Frames", "Frames that refining must leave alone, such as 1, 20-24")
    show_strip: _property(BoolProperty, "Heat Strip", "Every joint's score on every frame", default=True)


class CondyleStrideJoint(bpy.types.PropertyGroup):
    """On a joint's empty. `tip` and `planted` count only at the last joint of a toe."""

    locked: _property(BoolVectorProperty, "Lock", "Refining must leave this value alone", size=6)
    tip: PointerProperty(
        type=bpy.types.Object,
        name="Tip",
        description="An object at the toe's tip. Without one, the tip is the point farthest from the last joint",
    )
    planted: _property(
        StringProperty,
        "Planted",
        "Frames on which the tip stands still, such as 1-36, or 'none'. If empty, they are found from its motion",
    )


CLASSES = (CondyleStride, CondyleStrideJoint)
PROPERTIES = {
    "Scene.condyle_stride": PointerProperty(type=CondyleStride),
    "Object.condyle_stride": PointerProperty(type=CondyleStrideJoint),
}
