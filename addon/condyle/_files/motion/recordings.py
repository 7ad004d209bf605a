"""Reading the poses of one joint from the files of a recording, whichever program wrote them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..._arrays import Floats, Ints
from ..._errors import CondyleError, CondyleWarning
from ..._joints.joint import Joint
from ..._joints.pose import angles_of, configurations_of, nearest_rigid
from ..tables import units
from ..tables.layout import keys_of
from ..tables.table import Table
from . import opensim
from .poses import Poses, is_pose_heading, poses_of, read_motion_table
from .tracks import Track, holds_tracks, is_matrix_heading, tracks_of

_LIKELY_UNITS = ("mm", "cm", "m", "in", "um")
# As shares of the prism's reach: bones this little outside it are articulated, and this far outside are not.
_NEAR, _APART = 0.1, 0.5
# A tracker that repeats a matrix exactly for this many frames is holding it, not measuring it.
_HELD = 3


def read_motion(
    joint: Joint,
    paths: Sequence[Path],
    *,
    proximal: str | None = None,
    distal: str | None = None,
    name: str | None = None,
    unit: str | None = None,
    frames: tuple[int, int] | None = None,
    axes: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Poses:
    """Read a joint's poses. `unit` is for translations that state none; `frames` are the first and last kept.

    `axes` and `columns` are for a table of angles, as in `poses_of`.
    """
    tables = [_table(path, columns or {}) for path in paths]
    unit = unit or opensim.length_unit(tables, joint.unit)
    scale = units.factor(unit, joint.unit)
    if scale is None:
        raise CondyleError(f"motion in `{unit}` cannot be turned into the joint's unit, `{joint.unit}`")
    if angles := [table for table in tables if columns or not holds_tracks(table)]:
        if len(tables) > 1 or proximal or distal:
            raise CondyleError(f"{angles[0].path} holds a joint's angles, so it takes no second file and no bodies")
        poses = poses_of(angles[0], unit=unit, turning=joint.turning, name=name, axes=axes, columns=columns)
        kept = _kept(poses.frames, frames)
        poses = replace(poses, configurations=poses.configurations[kept], frames=poses.frames[kept]).scaled(scale)
        _check_unit(joint, unit, poses.configurations[poses.translated, 3:], np.zeros(3))
    else:
        if name:
            raise CondyleError(
                f"{paths[0]} holds the matrices of bodies: name the proximal and distal one, not a joint"
            )
        if axes:
            raise CondyleError(f"{paths[0]} holds the matrices of bodies, which leave no doubt about the axes")
        pair = _pair([tracks_of(table, unit) for table in tables], proximal, distal)
        poses = _poses(joint, pair, unit, scale, frames)
    if not poses.present.any():
        raise CondyleError(f"every frame of {' and '.join(map(str, paths))} is missing")
    return poses


def _table(path: Path, columns: Mapping[str, str]) -> Table:
    chosen = {key for heading in columns.values() for key in keys_of(heading)}

    def known(key: str) -> bool:
        return is_matrix_heading(key) or is_pose_heading(key) or key in chosen

    return read_motion_table(path, known, headerless=True)


def _kept(numbers: Ints, frames: tuple[int, int] | None) -> Ints:
    kept = np.flatnonzero((numbers >= frames[0]) & (numbers <= frames[1])) if frames else np.arange(len(numbers))
    if frames and not len(kept):
        raise CondyleError(
            f"no frame is from {frames[0]} to {frames[1]}: they run from {numbers.min()} to {numbers.max()}"
        )
    return kept


def _pair(files: list[list[Track]], proximal: str | None, distal: str | None) -> tuple[Track, Track]:
    tracks = [track for file in files for track in file]
    if len(tracks) == 1:
        hint = ". If these are a joint's angles, they need a header such as fe,abad,lar" * tracks[0].by_angles
        raise CondyleError(
            f"{tracks[0].path} holds one body, and a joint needs two: give the other bone's file too{hint}"
        )
    first, second = _named(files[0], tracks, proximal), _named(files[-1], tracks, distal)
    if len(tracks) == 2:
        first = first or next(track for track in tracks if track is not second)
        second = second or next(track for track in tracks if track is not first)
        if len(files) == 1 and not (proximal or distal):
            _warn(f"{first.path}: body {first.name} is taken as proximal and {second.name} as distal; name them if not")
    elif len(files) == 2:
        first, second = (
            first or (files[0][0] if len(files[0]) == 1 else None),
            second or (files[1][0] if len(files[1]) == 1 else None),
        )
    if first is None or second is None:
        raise CondyleError(f"name the proximal and the distal body among {', '.join(track.name for track in tracks)}")
    if first is second:
        raise CondyleError(f"the proximal and the distal body are both {first.name}")
    return first, second


def _named(own: list[Track], tracks: list[Track], name: str | None) -> Track | None:
    """Find a track by name. Two files may use the same names, so each bone's own file comes first."""
    if not name:
        return None
    for same in (str, str.casefold):
        for track in (*own, *tracks):
            if same(track.name) == same(name):
                return track
    raise CondyleError(f"there is no body `{name}`; the bodies are {', '.join(track.name for track in tracks)}")


def _poses(joint: Joint, pair: tuple[Track, Track], unit: str, scale: float, frames: tuple[int, int] | None) -> Poses:
    numbers, worlds = _aligned(*pair)
    kept = _kept(numbers, frames)
    numbers, worlds = numbers[kept], worlds[:, kept]
    _check_held(numbers, worlds)
    if all(track.by_angles for track in pair):
        _check_degrees(pair[0].path, worlds)
    worlds[..., :3, 3] *= scale
    present = ~np.isnan(worlds[:, :, 0, 0]).any(axis=0)
    relative = np.linalg.inv(worlds[0, present]) @ worlds[1, present]
    fixed, mobile = np.linalg.inv(nearest_rigid(joint.proximal.frame)), nearest_rigid(joint.distal.frame)
    configurations = np.full((len(numbers), 6), np.nan)
    configurations[present] = configurations_of(fixed @ relative @ mobile, turning=joint.turning)
    if not all(track.placed for track in pair):
        _warn(f"{pair[0].path} places centres of mass, not the meshes, so only its rotations are used")
        return Poses(configurations * np.repeat([1, np.nan], 3), numbers, 3, numbered=True, layout="matrices")
    relative[:, :3, 3] = 0
    unmoved = configurations_of(fixed @ relative @ mobile, turning=joint.turning)[:, 3:]
    _check_unit(joint, unit, configurations[present, 3:], unmoved)
    return Poses(configurations, numbers, 6, numbered=True, layout="matrices")


def _aligned(first: Track, second: Track) -> tuple[Ints, Floats]:
    """Return the frames that either track has, and both tracks' (2, n, 4, 4) matrices at those frames."""
    if not (first.numbered and second.numbered):
        if len(first.frames) != len(second.frames):
            raise CondyleError(
                f"{first.path} has {len(first.frames):,} frames and {second.path} has {len(second.frames):,}; "
                "without a Frame column in both, they cannot be matched"
            )
        numbers = first.frames if first.numbered else second.frames
        first, second = replace(first, frames=numbers), replace(second, frames=numbers)
    numbers = np.union1d(first.frames, second.frames)
    worlds = np.full((2, len(numbers), 4, 4), np.nan)
    for world, track in zip(worlds, (first, second), strict=True):
        values, counts = np.unique(track.frames, return_counts=True)
        if counts.max() > 1:
            raise CondyleError(f"{track.path} has frame {values[counts.argmax()]} more than once")
        world[np.searchsorted(numbers, track.frames)] = track.matrices
    return numbers, worlds


def _check_degrees(path: Path, worlds: Floats) -> None:
    """Autoscoper can save radians too, and does not say which it did."""
    if 0 < np.nan_to_num(np.abs(angles_of(worlds[..., :3, :3]))).max() <= 2 * np.pi:
        _warn(f"{path}: its angles are read as degrees, but are small enough for radians; if so, save it in degrees")


def _check_held(numbers: Ints, worlds: Floats) -> None:
    """Warn of frames that Autoscoper did not track, in which it repeats the nearest tracked matrix."""
    start, end = 0, len(numbers) - 1
    for world in worlds:
        moves = np.flatnonzero((world[1:] != world[:-1]).any(axis=(1, 2)))
        if len(moves):
            start = max(start, int(moves[0]) * bool(moves[0] >= _HELD))
            end = min(end, int(moves[-1]) + 1) if len(numbers) - 2 - moves[-1] >= _HELD else end
    if start < end and end - start + 1 < len(numbers):
        _warn(
            f"both bones move only from frame {numbers[start]} to {numbers[end]}: outside those a matrix repeats "
            "exactly, as in untracked frames. They are counted unless you choose a range of frames"
        )


def _check_unit(joint: Joint, unit: str, translations: Floats, unmoved: Floats) -> None:
    """Warn if the bones are not articulated, and of a unit in which they would be.

    `unmoved` are the translations that remain when those in the files are zero.
    """
    low, high = joint.prism.bounds
    reach = float(np.linalg.norm(np.maximum(np.abs(low), np.abs(high))))

    def outside(factor: float) -> float:
        points = unmoved + factor * (translations - unmoved)
        return float(np.median(np.linalg.norm(points - np.clip(points, low, high), axis=1)))

    if not len(translations) or outside(1) <= _NEAR * reach:
        return
    apart = outside(1) > _APART * reach
    # Where both meshes have their origin at the joint, shrinking always seems to help, so it needs more evidence.
    factors = {other: size for other in _LIKELY_UNITS if (size := units.factor(other, unit)) and (apart or size > 1)}
    misses = {other: max(outside(size), _NEAR * reach / 4) for other, size in factors.items()}
    likely = min(factors, key=lambda other: (misses[other], abs(np.log(factors[other]))), default=None)
    found = f"the measured translations lie about {outside(1):.3g} {joint.unit} outside the joint's prism"
    if likely and misses[likely] <= min(outside(1) / 4, _APART * reach):
        _warn(f"{found}, and fit it when multiplied by {factors[likely]:g}: if the motion is in {likely}, set its unit")
    elif apart:
        _warn(f"{found}: check the unit, which bone is proximal, and that these are the meshes that were tracked")


def _warn(message: str) -> None:
    warnings.warn(message, CondyleWarning, stacklevel=4)
