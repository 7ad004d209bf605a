"""A welded mesh that remembers the faces it came from, so that results can name faces of the mesh as given."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from .._arrays import Flags, Ints
from .._errors import CondyleError
from .mesh import Mesh
from .topology import edges_of, flipped, welded, winding


@dataclass(frozen=True, eq=False)
class Welding:
    """A welded `mesh`, with each given face's index in it: shared by doubled faces, and -1 for one that collapsed."""

    mesh: Mesh
    face_of: Ints

    def given(self, faces: Flags) -> Ints:
        """The indices of the faces as given that became the flagged ones of the welded mesh."""
        return np.flatnonzero(np.r_[faces, False][self.face_of])


def welding_of(mesh: Mesh) -> Welding:
    check_usable(mesh)
    whole = welded(mesh)
    if not whole.areas.sum() > 0:
        raise CondyleError("the mesh has only zero-area faces")
    corners = cKDTree(whole.vertices).query(mesh.vertices)[1][mesh.faces]
    distance, face = cKDTree(np.sort(whole.faces, axis=1)).query(np.sort(corners, axis=1), distance_upper_bound=0.5)
    return Welding(whole, np.where(distance == 0, face, -1))


def check_usable(mesh: Mesh, label: str = "the mesh") -> None:
    if not len(mesh.faces):
        raise CondyleError(f"{label} is empty: it has no faces")
    if not np.isfinite(mesh.vertices).all():
        raise CondyleError(f"{label} has non-finite coordinates (NaN or infinity)")


def checked_faces(mesh: Mesh, faces: Ints) -> Ints:
    faces = np.asarray(faces, dtype=np.int64).ravel()
    if ((faces < 0) | (faces >= len(mesh.faces))).any():
        raise CondyleError(f"a chosen face is not in the mesh, which has {len(mesh.faces)} faces")
    return faces


def facing_inward(mesh: Mesh) -> Flags:
    """The faces of a welded mesh to reverse, so that each piece is wound one way and holds a positive volume."""
    piece, against = winding(mesh, edges_of(mesh))
    agreed, middles = flipped(mesh, against), mesh.triangles.mean(axis=1)
    areas = np.maximum(np.bincount(piece, mesh.areas), np.finfo(float).tiny)
    # From each piece's own centre, so that a hole costs little.
    centres = np.stack([np.bincount(piece, mesh.areas * x) for x in middles.T], axis=1) / areas[:, None]
    volumes = np.bincount(piece, mesh.areas * ((middles - centres[piece]) * agreed.face_normals).sum(axis=1)) / 3
    return against ^ (volumes < -1e-6 * areas**1.5)[piece]
