"""The rigs of an ensemble: a joint with its patches' rims moved and their surfaces smoothed, and how frames follow."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ..._arrays import Floats
from ..._errors import CondyleError, CondyleWarning, naming
from ..._explore.sweep.ensemble import LEVEL, WAVE
from ..._geometry.cleanup import smoothed_within
from ..._geometry.mesh import Mesh
from ..._joints.bone import OFF_BONE, Bone, cleaned
from ..._joints.joint import Joint
from ..anatomy import Anatomy
from ..frames import fit_frames
from ..pivots import ROLES, pivots_of
from .ground import Ground, edge_length, grounds_of

# A rim's wander is the sum of this many plane waves, each about as long as its bone's patches are wide.
_WAVES = 12
# In root mean squares: the furthest that a rim wanders from its level.
_FURTHEST = 2.5
# However far its rim moves in, a patch keeps this share of its area.
_KEPT = 0.25
# A frame's axes after no turn, and after half a turn about each. A fit to one patch cannot tell these apart.
_HALF_TURNS = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])


class Variants:
    """Makes the rigs of an `EnsemblePlan`, from its `rim`, `seed` and `choices`. No rig depends on another.

    The attribute `rim` is the root mean square of a rim's move, in the joint's unit.
    """

    def __init__(self, joint: Joint, rim: float, seed: int, choices: Floats) -> None:
        self._joint, self._seed, self._choices = joint, seed, choices
        self.rim = rim / 100 * pivots_of(joint).radius
        self._grounds = []
        for role in ROLES:
            bone = getattr(joint, role)
            solid, patches = cleaned(
                bone.mesh, {name: bone.patches[name] for name in joint.patch_names}, role, bone.others
            )
            self._grounds.append(grounds_of(solid, patches, (LEVEL + _FURTHEST * WAVE) * self.rim))

    def rig(self, number: int) -> Joint:
        """The rig of this number, in the original's frames and prism. Number 0 is the original."""
        if not number:
            return self._joint
        bones: dict[str, Any] = {role: self._bone(number, which) for which, role in enumerate(ROLES)}
        rig = replace(self._joint, **bones, calibration=None, rigging=None)
        with _quietly(), naming(f"rig {number + 1} of the ensemble"):
            rig.in_frames  # noqa: B018 (checked now, so that a message names the rig)
        return rig

    def numbers(self) -> dict[str, Any]:
        """How far the patches' areas and their fitted frames move among all the rigs, in JSON's types."""
        rigs = [self.rig(number) for number in range(len(self._choices))]
        areas = np.array([[patch.areas.sum() for bone in rig.in_frames for patch in bone.patches] for rig in rigs])
        areas /= areas[0]
        return {
            "rim": self.rim,
            "edge": max(edge_length(patch) for bone in self._joint.in_frames for patch in bone.patches),
            "areas": [float(areas.min()), float(areas.max())],
            "frames": _frame_moves(rigs),
        }

    def _bone(self, number: int, which: int) -> Bone:
        bone, choices = getattr(self._joint, ROLES[which]), self._choices[number]
        random = np.random.default_rng([self._seed, number, which])
        size = max(patch.size for patch in self._joint.in_frames[which].patches)
        # In the bone's frame, so that the coordinates of its scan play no part.
        waves = bone.frame[:3, :3] @ random.normal(0, 2 * np.pi / size / 3**0.5, (3, _WAVES))
        phases = random.uniform(0, 2 * np.pi, _WAVES)
        patches: dict[str, Mesh] = {}
        for ground in self._grounds[which]:
            middles = ground.mesh.triangles.mean(axis=1) - bone.frame[:3, 3]
            wander = np.cos(middles @ waves + phases).sum(axis=1) * (2 / _WAVES) ** 0.5
            moves = self.rim * (choices[which] + WAVE * wander.clip(-_FURTHEST, _FURTHEST))
            patches |= _moved(ground, moves, int(choices[2]))
        return replace(bone, patches=patches)


def _moved(ground: Ground, moves: Floats, passes: int) -> dict[str, Mesh]:
    """The ground's patches, smoothed, with each rim moved out by the distance given at each face."""
    mesh, patches = ground.mesh, {}
    shifts = smoothed_within(mesh, passes).vertices - mesh.vertices
    lengths = np.linalg.norm(shifts, axis=1, keepdims=True)
    for name, distances in ground.distances.items():
        chosen = distances < moves
        order = np.argsort(distances, kind="stable")
        areas = mesh.areas[order]
        chosen[order[np.cumsum(areas) - areas < _KEPT * mesh.areas[ground.faces[name]].sum()]] = True
        # Smoothing would lift a coarse patch off its bone, which stays as it is.
        most = OFF_BONE / 3 * mesh.subset(chosen).size
        patches[name] = Mesh(mesh.vertices + shifts * most / np.maximum(lengths, most), mesh.faces).subset(chosen)
    return patches


def _frame_moves(rigs: Sequence[Joint]) -> dict[str, dict[str, float]] | None:
    """The largest angle and shift from the frames fitted to the first rig to those fitted to another."""
    try:
        with _quietly():
            pairs = [(rig.proximal, rig.distal) for rig in rigs]
            bones = [[Anatomy(bone.bearing, bone.patches, earlier=bone.frame) for bone in pair] for pair in pairs]
            fits = [fit_frames(rigs[0].kind, rigs[0].side, proximal, distal) for proximal, distal in bones]
    except CondyleError:
        return None
    moves = {}
    for role in ROLES:
        frames = np.array([getattr(fit, role) for fit in fits])
        traces = ((frames[:, :3, :3] * frames[0, :3, :3]).sum(axis=1) @ _HALF_TURNS.T).max(axis=1)
        moves[role] = {
            "angle": round(float(np.degrees(np.arccos(np.clip((traces.min() - 1) / 2, -1, 1)))), 4),
            "shift": float(f"{np.linalg.norm(frames[:, :3, 3] - frames[0, :3, 3], axis=1).max():.5g}"),
        }
    return moves


@contextmanager
def _quietly() -> Iterator[None]:
    """What a variant would be warned of, the original has been warned of already."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CondyleWarning)
        yield
