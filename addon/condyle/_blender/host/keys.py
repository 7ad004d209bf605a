"""The timeline, keyframes in every version of Blender's actions, and rotations in every mode."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ..._arrays import Floats
from . import meshes

LAST_FRAME = 1_048_574
# A `span` that leaves no old key.
ALL = (-math.inf, math.inf)
_ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
# The lists in `bpy.data` whose unkeyed values are kept when frames are visited.
_ANIMATED = ("objects", "armatures", "shape_keys", "meshes", "curves", "cameras", "lights", "materials", "scenes")
# A curve's path: its owner's, then a property or a custom property.
_PATH = re.compile(r'(.*?)(?:\.?(\w+)|\["((?:[^"\\]|\\.)*)"\])')


def curves_of(owner: Any) -> list[Any]:
    """The F-curves of an object's action."""
    return curves_in(owner.animation_data)


def curves_in(player: Any) -> list[Any]:
    """The F-curves that animation data or an NLA strip plays, in every version of Blender's actions."""
    if player is None or player.action is None:
        return []
    if not hasattr(player, "action_slot") or not getattr(player.action, "layers", None):
        return list(getattr(player.action, "fcurves", ()))
    strips = [strip for layer in player.action.layers for strip in layer.strips]
    bags = [strip.channelbag(player.action_slot) for strip in strips if player.action_slot]
    return [curve for bag in bags if bag for curve in bag.fcurves]


def all_curves(owner: Any) -> list[Any]:
    """The F-curves of a datablock's action and of its NLA strips."""
    return curves_of(owner) + [curve for strip in strips_of(owner) for curve in curves_in(strip)]


def strips_of(owner: Any) -> list[Any]:
    tracks = owner.animation_data.nla_tracks if owner.animation_data else ()
    return [strip for track in tracks for strip in track.strips]


def remove_curve(action: Any, curve: Any) -> None:
    strips = [strip for layer in getattr(action, "layers", ()) for strip in layer.strips]
    for holder in [bag for strip in strips for bag in strip.channelbags] or [action]:
        if curve in list(holder.fcurves):
            holder.fcurves.remove(curve)
            return


def own_action(owner: Any) -> None:
    """Give an overridden object a copy of its action, if that is in the linked file and so takes no keys."""
    animation = owner.animation_data
    if animation and animation.action and animation.action.library:
        set_action(owner, animation.action.copy())


def set_action(owner: Any, copy: Any) -> None:
    """Have an object play a copy of its action, in the same slot."""
    animation = owner.animation_data
    slot = getattr(getattr(animation, "action_slot", None), "identifier", None)
    animation.action = copy
    if slot:
        animation.action_slot = copy.slots[slot]


def key(
    owner: Any,
    name: str,
    times: Any,
    values: Floats,
    *,
    span: Any = None,
    group: str = "",
    interpolation: str = "LINEAR",
) -> None:
    """(n, channels) values of a property. Old keys within `span` go: by default, from the first time to the last."""
    own_action(owner.id_data)
    owner.keyframe_insert(name, frame=float(times[0]), group=group or owner.name)
    path, span = name if name.startswith("[") else owner.path_from_id(name), times if span is None else span
    first, last = np.min(span), np.max(span)
    for curve in (each for each in curves_of(owner.id_data) if each.data_path == path):
        points = curve.keyframe_points
        for index in reversed(range(len(points))):
            if first <= points[index].co.x <= last:
                points.remove(points[index], fast=True)
        kept = len(points)
        points.add(len(times))
        for point, time, value in zip(points[kept:], times, values[:, curve.array_index], strict=True):
            point.co, point.interpolation = (time, value), interpolation
        curve.update()


def key_turns(owner: Any, times: Any, matrices: Any, *, span: Any = None) -> None:
    """The rotations of (n, 3, 3) or (n, 4, 4) matrices."""
    turns = [Matrix(matrix.tolist()).to_quaternion() for matrix in np.array(matrices)]
    key(owner, rotation_of(owner), times, rotation_values(owner, turns), span=span)


def rotation_of(owner: Any) -> str:
    """The property that turns an object or a pose bone."""
    return _ROTATIONS.get(owner.rotation_mode, "rotation_euler")


def rotation_values(owner: Any, turns: Iterable[Any], near: Floats | None = None) -> Floats:
    """Quaternions as (n, 3 or 4) values of `rotation_of`.

    Each is nearest to the one before, and the first to `near` or else the owner's own, or keys would be joined the
    long way round.
    """
    mode, start = owner.rotation_mode, np.array(getattr(owner, rotation_of(owner)) if near is None else near)
    if mode not in _ROTATIONS:
        eulers = [Euler(start.tolist(), mode)]
        for turn in turns:
            eulers.append(turn.to_euler(mode, eulers[-1]))
        return np.array(eulers[1:])
    angle, *axis = start
    own = np.r_[math.cos(angle / 2), math.sin(angle / 2) * np.array(axis)]
    rows = [start if mode == "QUATERNION" else own]
    for turn in map(np.array, turns):
        rows.append(turn if turn @ rows[-1] >= 0 else -turn)
    return np.array(rows[1:]) if mode == "QUATERNION" else _axis_angles(np.array(rows[1:]), np.array(axis))


def _axis_angles(quaternions: Floats, axis: Floats) -> Floats:
    """(n, 4), each axis on the side of the one before. Blender's own angles wrap at 180°."""
    rows = []
    for w, vector in zip(quaternions[:, 0], quaternions[:, 1:], strict=True):
        sine = math.copysign(np.linalg.norm(vector), vector @ axis)
        axis = vector / sine if sine else axis
        rows.append((2 * math.atan2(sine, w), *axis))
    return np.array(rows)


def go_to(scene: Any, time: float) -> Any:
    """Set the scene's frame, which may be a fraction, and give the depsgraph."""
    scene.frame_set(int(time // 1), subframe=float(time % 1))
    return meshes.current_depsgraph()


@contextmanager
def keeping_frame(scene: Any) -> Iterator[dict[tuple[Any, str, int], Any]]:
    """Come back to this frame, and to values that were changed but not keyed, which any new frame would overwrite.

    It gives those values by datablock, path and index. The block may drop the ones that it keys.
    """
    frame, subframe = scene.frame_current, scene.frame_subframe
    # Keys that a script has just edited are not in the values until then.
    meshes.current_depsgraph()
    blocks = [block for kind in _ANIMATED for block in getattr(bpy.data, kind) if block.animation_data]
    before = _values({(block, each.data_path, each.array_index) for block in blocks for each in all_curves(block)})
    scene.frame_set(frame, subframe=subframe)
    unkeyed = {place: before[place] for place, value in _values(before).items() if value != before[place]}
    try:
        yield unkeyed
    finally:
        scene.frame_set(frame, subframe=subframe)
        for place, value in unkeyed.items():
            _set_value(*place, value)
        meshes.current_depsgraph()


def _values(places: Iterable[tuple[Any, str, int]]) -> dict[tuple[Any, str, int], Any]:
    found = {}
    for block, path, index in places:
        # A curve may outlive what it animated.
        with suppress(ValueError, IndexError, TypeError):
            value = block.path_resolve(path)
            found[block, path, index] = value if isinstance(value, int | float | str) else value[index]
    return found


def _set_value(block: Any, path: str, index: int, value: Any) -> None:
    if not isinstance(held := block.path_resolve(path), int | float | str):
        held[index] = value
    elif parts := _PATH.fullmatch(path):
        owner = block.path_resolve(parts[1]) if parts[1] else block
        if parts[2]:
            setattr(owner, parts[2], value)
        else:
            owner[bpy.utils.unescape_identifier(parts[3])] = value
            block.update_tag()
