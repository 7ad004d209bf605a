"""One bone of a joint as it was given, and the same bone made fit for scoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Flags, Floats, frozen
from .._errors import CondyleError
from .._geometry.mesh import Mesh, joined
from .._geometry.proximity import nearest
from .._geometry.solid import Solid, solid_of, united
from .._geometry.topology import edges_of, flipped, slivers, welded, winding
from .._geometry.welding import check_usable
from .._limits import MAX_PATCH_FACES
from .pose import nearest_rigid

# Frames typed with four decimals pass; a scale or a shear does not.
FRAME_TOLERANCE = 1e-3
# As a share of the patch's size. It leaves room for a patch that was smoothed or remeshed apart from its bone.
OFF_BONE = 0.03
# Caps above this share of a bone's area make it a sheet, which has no inside to tell a patch's front by.
_SHEET_CAPS = 0.25
_PROBE_DEPTH = 1e-5
_PROBES_A_PIECE = 32


@dataclass(frozen=True, eq=False)
class Bone:
    """Meshes in the bone's own coordinates, and a 4×4 `frame` whose columns are X, Y, Z and the origin in them.

    `others` are the segment's other bones, which move and collide with this one. A patch may lie on any of them.
    """

    mesh: Mesh
    patches: Mapping[str, Mesh]
    frame: Floats
    others: tuple[Mesh, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "frame", frozen(self.frame))
        object.__setattr__(self, "others", tuple(self.others))

    @cached_property
    def segment(self) -> Mesh:
        """The bone with its other bones, as one mesh."""
        return joined(self.mesh, *self.others) if self.others else self.mesh

    @cached_property
    def bearing(self) -> Mesh:
        """The mesh to fit a frame to: the bone, with only those of its others that a patch lies on."""
        patches = [patch for patch in self.patches.values() if self.others and len(patch.faces)]
        stray = [(patch.vertices[~_on(self.mesh, patch.vertices, patch)], patch) for patch in patches]
        needed = [other for other in self.others if any(len(off) and _on(other, off, p).any() for off, p in stray)]
        return joined(self.mesh, *needed) if needed else self.mesh


def _on(mesh: Mesh, points: Floats, patch: Mesh) -> Flags:
    return nearest(mesh, points, OFF_BONE * patch.size)[1] >= 0


@dataclass(frozen=True, eq=False)
class FramedBone:
    """A bone in its frame's coordinates, with welded patches that face outward, medial first."""

    solid: Solid
    patches: tuple[Mesh, ...]


def in_frame(bone: Bone, role: str, names: tuple[str, ...]) -> FramedBone:
    """The bone checked, cleaned and moved into its frame. `role` is "proximal" or "distal", for messages."""
    check_frame(bone.frame, role)
    solid, patches = cleaned(bone.mesh, {name: bone.patches[name] for name in names}, role, bone.others)
    into_frame = np.linalg.inv(nearest_rigid(bone.frame))
    return FramedBone(solid.transformed(into_frame), tuple(patch.transformed(into_frame) for patch in patches.values()))


def cleaned(
    mesh: Mesh, patches: Mapping[str, Mesh], role: str, others: Sequence[Mesh] = ()
) -> tuple[Solid, dict[str, Mesh]]:
    """The solid of the bone and its others, and its patches, welded and facing outward, still in mesh coordinates."""
    named = {f"the {role} bone": mesh} | {f"other {role} bone {n}": each for n, each in enumerate(others, 1)}
    solid = united([_solid(each, label) for label, each in named.items()])
    labels = {name: f"the {role} patch" if name == "patch" else f"the {role} {name} patch" for name in patches}
    return solid, {name: _clean_patch(patch, solid, labels[name]) for name, patch in patches.items()}


def check_frame(frame: Floats, role: str) -> None:
    if frame.shape != (4, 4) or not np.isfinite(frame).all():
        raise CondyleError(f"the {role} frame must be 4 rows of 4 finite numbers")
    if not np.allclose(frame[3], (0, 0, 0, 1), rtol=0, atol=1e-6):
        raise CondyleError(f"the {role} frame's last row must be 0, 0, 0, 1; the origin goes in the last column")
    axes = frame[:3, :3]
    if np.abs(axes).max() > 2 or np.abs(axes.T @ axes - np.eye(3)).max() > FRAME_TOLERANCE:
        raise CondyleError(f"the {role} frame is scaled or sheared: its axes must be orthonormal")
    if np.linalg.det(axes) < 0:
        raise CondyleError(f"the {role} frame is mirrored (left-handed): reverse one of its axes")


def _solid(mesh: Mesh, label: str) -> Solid:
    check_usable(mesh, label)
    if (solid := solid_of(mesh)) is None:
        raise CondyleError(f"{label} has only zero-area faces")
    return solid


def _clean_patch(patch: Mesh, solid: Solid, label: str) -> Mesh:
    check_usable(patch, label)
    patch = welded(patch)
    patch = patch.subset(~slivers(patch))
    if not len(patch.faces):
        raise CondyleError(f"{label} is empty: it has only zero-area faces")
    if len(patch.faces) > MAX_PATCH_FACES:
        raise CondyleError(
            f"{label} has {len(patch.faces):,} faces, over the limit of {MAX_PATCH_FACES:,}: decimate it"
        )
    reach = OFF_BONE * patch.size
    stray = int((nearest(solid.mesh, patch.vertices, reach)[1] < 0).sum())
    if stray:
        raise CondyleError(
            f"{label} lies off its bone: {stray} of its {len(patch.vertices)} vertices are more than {reach:.3g} "
            "from the outer surface; a patch must be in the same coordinates and unit as its bone"
        )
    return _facing_outward(patch, solid, label)


def _facing_outward(patch: Mesh, solid: Solid, label: str) -> Mesh:
    """The bone decides which side of each piece of the patch is its front, whatever either one's winding."""
    piece, against = winding(patch, edges_of(patch))
    patch = flipped(patch, against)
    stride = np.bincount(piece) // _PROBES_A_PIECE + 1
    order = np.argsort(piece, kind="stable")
    sample = order[np.arange(len(order)) % stride[piece[order]] == 0]
    feet, _ = nearest(solid.mesh, patch.triangles[sample].mean(axis=1), patch.size)
    step = _PROBE_DEPTH * patch.size * patch.face_normals[sample]
    votes = solid.contains(feet + step).astype(int) - solid.contains(feet - step)
    inward = np.bincount(piece[sample], votes, len(stride))[piece] > 0
    areas = solid.mesh.areas
    if inward.any() and areas[solid.cap].sum() > _SHEET_CAPS * areas[~solid.cap].sum():
        raise CondyleError(f"{label} faces into its bone, which is an open sheet or inside out; close the bone's mesh")
    return flipped(patch, inward)
