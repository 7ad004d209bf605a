"""Names what is wrong with a bone's mesh."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._arrays import Flags, Ints
from .._errors import check_choice
from .cleanup import stray_shells
from .mesh import Mesh
from .topology import Edges, components, edges_of, slivers
from .welding import Welding, facing_inward, welding_of

METRES = {"um": 1e-6, "mm": 1e-3, "cm": 1e-2, "in": 0.0254, "m": 1.0}
# In metres: from a mouse's phalanx to beyond a sauropod's femur.
PLAUSIBLE = (0.002, 3.5)
# Density is uneven when the edges of the coarsest tenth of the area are this many times the finest tenth's.
UNEVEN = 4


@dataclass(frozen=True, eq=False)
class Defect:
    """One kind of fault of a mesh. `faces` are those of the mesh as given that show it, if any."""

    kind: str
    message: str
    faces: Ints


def check_bone(mesh: Mesh, unit: str | None = None) -> list[Defect]:
    """Every defect, the gravest first. The scale is checked only with a unit."""
    if unit is not None:
        check_choice("the unit", unit, METRES)
    welding = welding_of(mesh)
    edges, (inner, loose) = edges_of(welding.mesh), stray_shells(welding.mesh)
    outer = (inner < 0) & (loose < 0)
    return [
        *_scale(welding.mesh, unit),
        *_holes(welding, edges),
        *_shells(welding, inner, "inner_shells", "inner shell", "inside the bone"),
        *_shells(welding, loose, "loose_pieces", "loose piece", "of debris outside the bone"),
        *_normals(welding, outer),
        *_non_manifold(welding, edges),
        *_bad_faces(mesh, welding),
        *_unwelded(mesh, welding),
        *_density(welding, outer),
    ]


def _scale(mesh: Mesh, unit: str | None) -> Iterator[Defect]:
    low, high = PLAUSIBLE
    if unit is None or low <= mesh.size * METRES[unit] <= high:
        return
    likely = [name for name in ("mm", "cm", "m") if low <= mesh.size * METRES[name] <= high]
    hint = f"is it in {' or '.join(likely)}?" if likely else "check its unit and scale"
    yield Defect("scale", f"implausible scale: {mesh.size:.3g} {unit} long; {hint}", np.empty(0, dtype=int))


def _holes(welding: Welding, edges: Edges) -> Iterator[Defect]:
    rim = edges.ends[edges.uses == 1]
    if len(rim):
        count = len(np.unique(components(len(welding.mesh.vertices), rim)[rim]))
        faces = welding.given(edges.uses[edges.of_face].min(axis=1) == 1)
        yield Defect("holes", f"{_counted(count, 'hole')}, with {_counted(len(rim), 'open edge')}", faces)


def _shells(welding: Welding, shell: Ints, kind: str, noun: str, where: str) -> Iterator[Defect]:
    if count := len(np.unique(shell[shell >= 0])):
        faces = welding.given(shell >= 0)
        yield Defect(kind, f"{_counted(count, noun)} {where}, with {_counted(len(faces), 'face')}", faces)


def _normals(welding: Welding, outer: Flags) -> Iterator[Defect]:
    """Only on the outer surface: a cavity's wall rightly faces into the cavity."""
    inward = facing_inward(welding.mesh) & outer
    faces = welding.given(inward)
    if inward.sum() == outer.sum():
        yield Defect("inverted_normals", "inverted normals: the bone is inside out", faces)
    elif inward.any():
        yield Defect("mixed_normals", f"mixed normals: {_counted(len(faces), 'face')} turned inward", faces)


def _non_manifold(welding: Welding, edges: Edges) -> Iterator[Defect]:
    if count := int((edges.uses > 2).sum()):
        faces = welding.given(edges.uses[edges.of_face].max(axis=1) > 2)
        yield Defect("non_manifold", f"{_counted(count, 'non-manifold edge')}, where three or more faces meet", faces)


def _bad_faces(mesh: Mesh, welding: Welding) -> Iterator[Defect]:
    repeated = welding.face_of >= 0
    repeated[np.unique(welding.face_of, return_index=True)[1]] = False
    if repeated.any():
        yield Defect("doubled_faces", _counted(repeated.sum(), "doubled face"), np.flatnonzero(repeated))
    thin = slivers(mesh) | (welding.face_of < 0)
    if thin.any():
        yield Defect("zero_area", _counted(thin.sum(), "zero-area face"), np.flatnonzero(thin))


def _unwelded(mesh: Mesh, welding: Welding) -> Iterator[Defect]:
    count = len(np.unique(mesh.faces[welding.face_of >= 0])) - len(welding.mesh.vertices)
    if count > 0:
        edges = edges_of(mesh)
        faces = np.flatnonzero(edges.uses[edges.of_face].min(axis=1) == 1)
        cause = "; no two faces are joined, as in any STL file" if edges.uses.max() == 1 else ""
        yield Defect("unwelded", _counted(count, "unwelded vertex", "unwelded vertices") + cause, faces)


def _density(welding: Welding, outer: Flags) -> Iterator[Defect]:
    """Rays start at vertices, so a finely meshed part of a patch counts for more than its area."""
    mesh, corners = welding.mesh, welding.mesh.faces.ravel()
    spacing = np.sqrt(np.bincount(corners, mesh.areas.repeat(3)) / np.bincount(corners))[mesh.faces].mean(axis=1)
    order = np.flatnonzero(outer)[np.argsort(spacing[outer])]
    fine = spacing[order[len(order) // 10]]
    coarse = spacing[order[np.searchsorted(np.cumsum(mesh.areas[order]), 0.9 * mesh.areas[order].sum())]]
    if coarse > UNEVEN * fine > 0:
        message = f"uneven density: edges differ {coarse / fine:.0f}-fold, and fine parts cast more rays; remesh it"
        yield Defect("uneven_density", message, welding.given(outer & (spacing * UNEVEN < coarse)))


def _counted(count: int | np.integer, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
