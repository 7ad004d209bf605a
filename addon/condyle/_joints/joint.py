"""A joint: two bones with their patches and frames, the prism, and the choices of method."""

import hashlib
import math
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from .._arrays import Floats, frozen
from .._errors import CondyleError, CondyleWarning
from .bone import Bone, FramedBone, in_frame
from .conventions import medial_sign
from .pose import nearest_rigid
from .prism import Prism
from .rays import check_ray_count, rays_of
from .rigging import Rigging
from .score import METHOD_VERSION
from .tissue import Gap, Ligament, Limit, check_attachments, check_ligaments, limits_of

HINGE_KINDS = ("knee", "ankle", "mtp", "ip", "ungual", "hinge")
ONE_PAIR_KINDS = ("hip", "ball", "saddle", "planar")
CHOICES = {
    "kind": HINGE_KINDS + ONE_PAIR_KINDS,
    "side": ("right", "left"),
    "rays_from": ("distal", "proximal"),
    "viability": ("surface", "vertex"),
    "formula": ("standard", "alternative"),
}
CLIMBED = "climbed"
TWO_PATCHES = ("medial", "lateral")
ONE_PATCH = ("patch",)
# Patches whose centres are apart along Z by less than this share of their distance are not side by side.
_SIDE_BY_SIDE = 0.3


@dataclass(frozen=True)
class Calibration:
    """The largest raw found, and the fingerprint of the joint it was found for. Without one it is taken on trust.

    method: CLIMBED if `calibrate` found it, and None if a sweep or a search did.
    """

    max_raw: float
    fingerprint: str | None = None
    provisional: bool = False
    method: str | None = None

    def __post_init__(self) -> None:
        if not (math.isfinite(self.max_raw) and 0 < self.max_raw <= 5 + 1e-9):
            raise CondyleError(f"calibration: max_raw must be above 0 and at most 5, not {self.max_raw}")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Joint:
    """A joint, from `load_joint`. It never changes: `dataclasses.replace` gives one with other choices.

    Public: name, kind, side, unit, rays_from, rays, viability, formula, gap, ligaments, fingerprint and max_raw.
    `rays` is how many evenly spread rays each patch casts, or None for one from every vertex.
    """

    name: str
    kind: str
    side: str
    unit: str
    proximal: Bone
    distal: Bone
    prism: Prism
    rays_from: str = "distal"
    rays: int | None = None
    viability: str = "surface"
    formula: str = "standard"
    gap: Gap = field(default_factory=Gap)
    ligaments: tuple[Ligament, ...] = ()
    calibration: Calibration | None = None
    rigging: Rigging | None = None
    # The files it was read from, the joint file first, so that no output replaces one.
    sources: tuple[Path, ...] = field(default=())

    def __post_init__(self) -> None:
        for key, allowed in CHOICES.items():
            if getattr(self, key) not in allowed:
                raise CondyleError(f"{key} must be one of {', '.join(allowed)}, not {getattr(self, key)!r}")
        if self.rays is not None:
            check_ray_count(self.rays)
            object.__setattr__(self, "rays", int(self.rays))
        for role, bone in (("proximal", self.proximal), ("distal", self.distal)):
            if set(bone.patches) != set(self.patch_names):
                needed, given = " and ".join(self.patch_names), " and ".join(bone.patches) or "none"
                raise CondyleError(f"the {role} bone of this {self.kind} joint needs {needed}, but has {given}")
        object.__setattr__(self, "ligaments", tuple(self.ligaments))
        check_ligaments(self.ligaments)
        if self.calibration and self.calibration.fingerprint is None:
            # Trusted for this joint only, so that a copy with another formula or frame does not inherit it.
            object.__setattr__(self, "calibration", replace(self.calibration, fingerprint=self.fingerprint))

    def __repr__(self) -> str:
        return f"<Joint {self.name!r}: {self.side} {self.kind}, in {self.unit}>"

    @property
    def patch_names(self) -> tuple[str, ...]:
        one_pair = self.kind in ONE_PAIR_KINDS or (self.kind == "hinge" and "patch" in self.proximal.patches)
        return ONE_PATCH if one_pair else TWO_PATCHES

    @property
    def turning(self) -> bool:
        """Whether the prism turns with flexion, as at hinges, or is a box fixed to the proximal frame."""
        return self.kind in HINGE_KINDS

    @cached_property
    def in_frames(self) -> tuple[FramedBone, FramedBone]:
        """The proximal and the distal bone as engines take them. Raises CondyleError if either is unfit."""
        bones = in_frame(self.proximal, "proximal", self.patch_names), in_frame(self.distal, "distal", self.patch_names)
        if self.patch_names == TWO_PATCHES:
            self._check_sides(bones)
        self.check_attachments(bones)
        return bones

    def check_attachments(self, bones: tuple[FramedBone, FramedBone]) -> None:
        """Refuse an attachment that is far off its bone. `bones` are the `in_frames` of this joint, with any limits."""
        check_attachments([each.name for each in self.ligaments], self.attachments, bones, self.unit)

    @cached_property
    def limits(self) -> tuple[Limit, ...]:
        """What soft tissue asks of a viable pose: each ligament, and then the least and the largest gap if set."""
        return limits_of(self.gap, self.ligaments)

    @cached_property
    def attachments(self) -> Floats:
        """(ligaments, 2, 3): the proximal and the distal end of each, in its bone's frame."""
        frames = nearest_rigid(np.array([self.proximal.frame, self.distal.frame]))
        ends = np.reshape([(each.proximal, each.distal) for each in self.ligaments], (-1, 2, 3))
        return frozen(np.einsum("lbi,bij->lbj", ends - frames[:, :3, 3], frames[:, :3, :3]))

    def bare(self) -> "Joint":
        """The same joint without soft tissue."""
        return replace(self, gap=Gap(), ligaments=(), calibration=None) if self.limits else self

    @cached_property
    def patch_rays(self) -> tuple[tuple[Floats, Floats], ...]:
        """The (n, 3) origins and directions of the rays of each patch that casts them, in its bone's frame."""
        return tuple(rays_of(patch, self.rays) for patch in self.in_frames[self.rays_from == "distal"].patches)

    @cached_property
    def fingerprint(self) -> str:
        """Names all that a score depends on: meshes, patches, frames, prism, limits, choices and the method."""
        choices = METHOD_VERSION, self.turning, self.rays_from, self.viability, self.formula, self.prism.steps
        digest = hashlib.sha256(repr(choices if self.rays is None else (*choices, self.rays)).encode())
        numbers = [self.prism.bounds]
        for bone in (self.proximal, self.distal):
            for mesh in (bone.mesh, *(bone.patches[name] for name in self.patch_names)):
                digest.update(mesh.digest)
            numbers += [bone.frame[:3, :3].round(6), bone.frame[:3, 3]]
        others = [sorted({mesh.digest for mesh in bone.others}) for bone in (self.proximal, self.distal)]
        if self.limits or any(others):
            # No name and no order changes a score.
            bands = sorted(
                (each.wrap, _single(each.max_length, *each.proximal, *each.distal)) for each in self.ligaments
            )
            digest.update(repr((others, bands, _single(self.gap.least or 0, self.gap.most or 0))).encode())
        for values in numbers:
            digest.update((values + 0.0).astype("<f4").tobytes())
        return digest.hexdigest()[:32]

    @property
    def max_raw(self) -> float | None:
        """The calibration, or None if there is none or the joint has changed since."""
        if self.calibration is None or self.calibration.fingerprint != self.fingerprint:
            return None
        return self.calibration.max_raw

    def _check_sides(self, bones: tuple[FramedBone, FramedBone]) -> None:
        """Flexion keeps Z, so the medial patches must be at the same end of it on both bones."""
        ends = []
        for role, bone in zip(("proximal", "distal"), bones, strict=True):
            medial, lateral = bone.patches
            if medial.digest == lateral.digest and self.kind != "hinge":
                raise CondyleError(f"the {role} medial and lateral patches are the same faces")
            apart = medial.centroid - lateral.centroid
            ends.append(np.sign(apart[2]) * (abs(apart[2]) > _SIDE_BY_SIDE * np.linalg.norm(apart)))
        expected = medial_sign(self.kind, self.side)
        rule = f"on a {self.side} {self.kind} joint, medial lies towards {'+' if expected > 0 else '-'}Z"
        if ends[0] * ends[1] < 0:
            role = "proximal" if ends[0] != expected else "distal"
            raise CondyleError(f"the {role} medial and lateral patches are swapped, or that frame's Z is: {rule}")
        if ends[0] == ends[1] == -expected and self.kind != "hinge":
            message = f"{self.name}: check the side, and which patches are medial: {rule}, and here it does not"
            warnings.warn(message, CondyleWarning, stacklevel=2)


def _single(*values: float) -> bytes:
    """The values in single precision, as Blender holds them."""
    return (np.array(values) + 0.0).astype("<f4").tobytes()
