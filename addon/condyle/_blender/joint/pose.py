"""Reading, setting and keying a joint's configuration: fe, abad, lar in degrees, then tx, ty, tz."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Euler, Matrix
from scipy.spatial import cKDTree

from ..._arrays import Floats, dot
from ..._errors import CondyleError, warn
from ..._geometry.mesh import joined
from ..._joints.conventions import FOLDED_KINDS, straight_fe
from ..._joints.pose import configurations_of, matrices, nearest_rigid, wrapped
from ..host import keys, meshes, saving
from . import armatures, building, frames, joints, quick_engines, records
from .frames import PlacedBone
from .properties import CondyleJoint

# What single precision can move a chain's matrices by, as a share of their largest number.
_NOISE = 1e-5
# Bones that are abducted or twisted further than this, in degrees, lie so by chance.
_ARTICULATED = 45
# Patches meet when this share of the distal one faces the other across less than that share of their size.
_FACING, _CLOSE = 0.2, 0.15


def configuration_of(
    record: CondyleJoint, depsgraph: Any = None, bones: tuple[PlacedBone, PlacedBone] | None = None
) -> Floats:
    """(6,), from where the two meshes are, whatever put them there. fe and lar may lie beyond ±180."""
    proximal, distal = bones or frames.both(record, depsgraph or meshes.current_depsgraph())
    fixed, mobile, relative = proximal.world_frame, distal.world_frame, np.eye(4)
    relative[:3] = fixed[:3, :3].T @ (mobile[:3] - fixed[:3] * (0, 0, 0, 1))
    # The rig's own numbers are free of rounding and of wrapping, so they are preferred while they are true.
    controls = armatures.controls_of(record)
    if controls and (channelled := _from_channels(controls, records.turning(record))):
        error = abs(channelled[1] - relative)
        reach = proximal.mesh.size + max(abs(m[:3, 3]).max() for m in (fixed, proximal.world, distal.world)) / 10
        if error[:3, :3].max() <= _NOISE and error[:3, 3].max() <= _NOISE * reach:
            return channelled[0]
    return configurations_of(relative, turning=records.turning(record))


def set_configuration(record: CondyleJoint, configuration: Sequence[float] | Floats, depsgraph: Any = None) -> None:
    values = np.array(configuration, dtype=float)
    if values.shape != (6,) or not np.isfinite(values).all():
        raise CondyleError("a configuration is six finite numbers: fe, abad, lar, tx, ty, tz")
    controls = armatures.required_controls(record)
    if record.distal.object.constraints and (own := _from_channels(controls, records.turning(record))):
        # A layer of corrections adds to the rig's own pose, so the rig takes only the change.
        values += own[0] - configuration_of(record, depsgraph)
    _remount(record, depsgraph)
    _write(record, values)


def key_configuration(record: CondyleJoint, frame: float) -> None:
    """Key the present pose."""
    controls = armatures.required_controls(record)
    set_configuration(record, configuration_of(record))
    keys.own_action(controls.rig)
    for bone, path, _ in channels(record, np.zeros((1, 6))):
        bone.keyframe_insert(path, frame=frame, group=controls.mobile.name)


def key_configurations(
    record: CondyleJoint, times: Floats, configurations: Floats, *, interpolation: str = "LINEAR"
) -> None:
    """Key (n, 6) configurations at (n,) rising frames, in the rig's action. Rows with a NaN get no key.

    Old keys between the first and the last frame go. Angles are unwrapped, so that no curve jumps at ±180.
    """
    times, values = np.asarray(times, dtype=float), np.array(configurations, dtype=float).reshape(-1, 6)
    controls, known = armatures.required_controls(record), np.isfinite(values).all(axis=1)
    if not known.any():
        raise CondyleError("there is no pose to key")
    _remount(record)
    values = values[known]
    values[:, :3] = np.unwrap(values[:, :3], period=360, axis=0)
    for bone, path, rows in channels(record, values):
        keys.key(bone, path, times[known], rows, span=times, group=controls.mobile.name, interpolation=interpolation)
    controls.rig.animation_data.action.update_tag()


def channels(record: CondyleJoint, configurations: Floats) -> list[tuple[Any, str, Floats]]:
    """For (n, 6) configurations: each pose bone, its property, and that property's (n, 3 or 4) values."""
    controls = armatures.required_controls(record)
    euler = np.radians(configurations[:, 2::-1])
    swing = euler * [0, 0, float(records.turning(record))]
    return [
        (controls.swing, *_rotations(controls.swing, swing)),
        (controls.mobile, *_rotations(controls.mobile, euler - swing)),
        (controls.mobile, "location", configurations[:, 3:] / armatures.scale_of(controls.rig)),
    ]


def build_rig(chosen: Sequence[CondyleJoint]) -> Any:
    """Rig these joints in one armature, with all that are chained to them. No bone moves."""
    chain = building.chain_of(chosen)
    before = [configuration_of(record) for record in chain]
    armature = building.build(chain)
    for record, configuration in zip(chain, before, strict=True):
        # An ankle or a knee is straight at 180°, so its flexion runs from 0 to 360.
        configuration[0] += 360 * (record.kind in FOLDED_KINDS and configuration[0] < -90)
        _write(record, configuration)
    return armature


def straight(record: CondyleJoint) -> Floats:
    """The rotation at which the limb is straight."""
    return np.array([straight_fe(record.kind), 0, 0])


def best_configuration(record: CondyleJoint, rotation: Floats) -> Floats | None:
    """With the prism's best viable translation, if it has one."""
    engine = quick_engines.for_best_translation(record, joints.joint_of(record)) or joints.engine_of(record)
    best = engine.best(np.array([rotation], dtype=float))
    return np.r_[rotation, best.configurations[0, 3:]] if best.viable[0] else None


def why_not_viable(record: CondyleJoint, rotation: Floats) -> str:
    """What leaves a rotation no translation."""
    engine = joints.engine_of(record)
    collides, *broken = engine.removers(np.array([rotation], dtype=float))[0] if engine.joint.limits else [True]
    if collides:
        return "the bones collide at each"
    labels = [limit.label for limit, own in zip(engine.joint.limits, broken, strict=True) if own]
    more = f", and so do {len(labels) - 1} more" * (len(labels) > 1)
    return f"{labels[0]} forbids all that the bones allow{more}" if labels else "the limits together forbid each"


def lies_articulated(record: CondyleJoint) -> bool:
    """Whether the bones lie as they might in life: near the prism, or with their patches close and facing."""
    joint, now = joints.joint_of(record), configuration_of(record)
    if np.abs(wrapped(now[1:3])).max() >= _ARTICULATED:
        return False
    fixed, mobile = (joined(*bone.patches) for bone in joint.in_frames)
    mobile = mobile.transformed(matrices(now, turning=joint.turning))
    gaps, nearest = cKDTree(fixed.vertices).query(mobile.vertices)
    close = (gaps < _CLOSE * min(fixed.size, mobile.size)) & (
        dot(fixed.vertex_normals[nearest], mobile.vertex_normals) < -0.5
    )
    return bool(joint.prism.widened().contains(now[3:]) or close.mean() > _FACING)


def articulate(record: CondyleJoint) -> None:
    """Pose a joint straight and viable, unless its bones lie articulated already."""
    if lies_articulated(record):
        return
    prism, rotation = joints.joint_of(record).prism, straight(record)
    # The prism's middle line is tried first, as the whole of it takes seconds on a large joint.
    line = np.tile(np.r_[rotation, prism.bounds.mean(axis=0)], (prism.steps, 1))
    line[:, 3] = np.linspace(*prism.x, prism.steps)
    scores = joints.engine_of(record).score(line)
    best = line[np.nanargmax(scores.raw)] if scores.viable.any() else best_configuration(record, rotation)
    if best is None:
        message = "the bones collide at every translation when straight; check the patches, frames and prism"
        if joints.joint_of(record).limits:
            message = f"no translation is viable when straight: {why_not_viable(record, rotation)}"
        warn(message)
    set_configuration(record, np.r_[rotation, prism.bounds.mean(axis=0)] if best is None else best)


def _write(record: CondyleJoint, configuration: Floats) -> None:
    for bone, path, rows in channels(record, configuration[None]):
        setattr(bone, path, rows[0])
    swing = armatures.required_controls(record).swing
    saving.keep_changes(swing.id_data)
    if any(swing.location):
        swing.location = (0, 0, 0)


def _remount(record: CondyleJoint, depsgraph: Any = None) -> None:
    """Hand to the rig whatever a user did to the meshes themselves, so that its numbers are true again."""
    controls, (proximal, distal) = (
        armatures.required_controls(record),
        frames.both(record, depsgraph or meshes.current_depsgraph()),
    )
    obj, mount = record.proximal.object, armatures.mount_matrix(record, proximal)
    if not armatures.is_mounted(obj, mount, proximal):
        above = armatures.mover_of(obj)
        if above is not None and armatures.controls_of(above):
            set_configuration(above, configuration_of(above, depsgraph), depsgraph)
        elif sum(child.parent_bone == obj.parent_bone for child in controls.rig.children) == 1:
            local = np.array(obj.matrix_parent_inverse @ obj.matrix_basis)
            shift = proximal.world @ np.linalg.inv(mount) @ local @ np.linalg.inv(proximal.world)
            controls.rig.matrix_world = Matrix(
                (nearest_rigid(shift) @ meshes.world_matrix(controls.rig, meshes.UNEVALUATED)).tolist()
            )
        armatures.mount(record, proximal)
    armatures.mount(record, distal)


def _from_channels(controls: armatures.Controls, turning: bool) -> tuple[Floats, Floats] | None:
    """The configuration that the pose bones' channels spell, if they spell one, and its matrix."""
    lar, abad, fe = controls.mobile.rotation_euler
    fe += controls.swing.rotation_euler.z
    if abs(abad) > math.pi / 2 or not controls.swing.rotation_mode == controls.mobile.rotation_mode == "XYZ":
        return None
    scale = math.cbrt(controls.rig.matrix_world.determinant())
    translation = controls.mobile.location * (1 if abs(scale - 1) < _NOISE else scale)
    matrix = Matrix.LocRotScale(Matrix.Rotation(fe * turning, 3, "Z") @ translation, Euler((lar, abad, fe)), None)
    angles = [round(math.degrees(angle), 4) + 0.0 for angle in (fe, abad, lar)]
    return np.array([*angles, *translation]), np.array(matrix)


def _rotations(bone: Any, eulers: Floats) -> tuple[str, Floats]:
    """XYZ Euler angles in whichever mode the pose bone is in."""
    turns = (Euler(row).to_quaternion() for row in eulers)
    return keys.rotation_of(bone), eulers if bone.rotation_mode == "XYZ" else keys.rotation_values(bone, turns)
