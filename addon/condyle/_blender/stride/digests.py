"""A digest of all that moves a foot, which tells that its animation was edited without playing it."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import bpy
import numpy as np

from ..host import keys, meshes
from ..joint import joints
from ..joint.properties import CondyleJoint
from . import strides
from .settings import CondyleStride, CondyleStrideJoint
from .writing import actions

_CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
_PLAIN = ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING")
# These change no check.
_IDLE = ("select", "active", "show_expanded", "show_strip", "smoothing", "smooth_motion", "locked", "locked_frames")


def digest_of(scene: Any, chosen: Sequence[CondyleJoint]) -> int:
    """It is the same on every frame, and when the file is opened again."""
    parts = [scene.frame_start, scene.frame_end, *_values(CondyleStride.of(scene))]
    moved = [obj for record in chosen for obj in joints.objects_of(record)]
    for record in chosen:
        settings = CondyleStrideJoint.of(record.id_data)
        attached = strides.attachments(record, chosen, meshes.current_depsgraph())
        parts += [settings.planted, *(mesh.digest for _, mesh, _ in attached)]
        moved += [settings.tip, *(obj for obj, _, _ in attached)]
    motions = []
    for obj in strides.movers_of(moved):
        owners = [obj, *(obj.pose.bones if obj.pose else ())]
        constraints = [each for owner in owners for each in owner.constraints]
        motions.append(_hashed([obj.parent_bone, str(obj.matrix_parent_inverse), *_motion(obj, owners, constraints)]))
    return _hashed([*parts, *sorted(motions)])


def _hashed(parts: list[Any]) -> int:
    digest = hashlib.sha256()
    for part in parts:
        digest.update((part if isinstance(part, bytes) else repr(part).encode()) + b"\0")
    return int.from_bytes(digest.digest()[:16])


def _motion(obj: Any, owners: list[Any], constraints: list[Any]) -> Iterator[object]:
    """Every curve, and every value that no curve sets."""
    animation = obj.animation_data
    tracks = list(animation.nla_tracks) if animation else []
    strips = keys.strips_of(obj)
    curves = [c for c in (*keys.all_curves(obj), *(animation.drivers if animation else ())) if not actions.is_score(c)]
    for curve in curves:
        yield curve.data_path, curve.mute, curve.extrapolation, curve.driver and curve.driver.expression
        yield meshes.array_of(curve.keyframe_points, "interpolation", np.int32).tobytes()
        for name in ("co", "handle_left", "handle_right"):
            yield meshes.array_of(curve.keyframe_points, name, np.float32, 2).tobytes()
        yield from (value for modifier in curve.modifiers for value in _values(modifier))
    yield from ((track.mute, track.is_solo) for track in tracks)
    yield from (value for strip in strips for value in _values(strip, skipping={"strip_time", "influence"}))
    keyed = {(curve.data_path, curve.array_index) for curve in curves}
    for owner, name in ((owner, name) for owner in owners for name in _CHANNELS):
        path = owner.path_from_id(name)
        yield from (value for index, value in enumerate(getattr(owner, name)) if (path, index) not in keyed)
    # A rig's switches and a layer's influence are custom properties.
    for owner in owners:
        for name, value in owner.items():
            path = f'{"" if owner == obj else owner.path_from_id()}["{bpy.utils.escape_identifier(name)}"]'
            if isinstance(value, int | float) and (path, 0) not in keyed and not name.startswith(actions.SCORE):
                yield value
    for each in constraints:
        start = f"{each.path_from_id()}."
        yield from _values(each, skipping={path.removeprefix(start) for path, _ in keyed if path.startswith(start)})


def _values(struct: Any, skipping: Any = ()) -> Iterator[str]:
    for each in struct.bl_rna.properties:
        if each.type in _PLAIN and not each.is_readonly and each.identifier not in (*_IDLE, *skipping):
            yield str(np.array(getattr(struct, each.identifier)).tolist())
