"""From a scan to one closed, outward-facing, smooth surface."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.spatial import cKDTree

from .._arrays import Flags, Ints
from .._errors import CondyleError
from .._limits import MAX_TRIANGLES
from .mesh import Mesh
from .solid import Solid, shells_of, solid_of
from .topology import components, edges_of, flipped, slivers
from .welding import check_usable, facing_inward

DEFAULT_SMOOTH = 15
# A separate shell with less than this share of the area is debris, not a fragment of the bone.
DEBRIS = 0.01
# Smoothing never changes the volume by this share.
VOLUME_KEPT = 0.01
# Taubin's pair: a step towards the neighbours, and a slightly longer one back that undoes the shrinking.
_STEPS = (0.5, -0.52)
_REPAIRS = 8


def clean_bone(mesh: Mesh, smooth: int = DEFAULT_SMOOTH, subdivide: int = 0) -> Mesh:
    """The outer shell, welded, with holes capped and facing outward.

    `smooth` counts passes of smoothing. Each `subdivide` then makes four faces of one, and so four times the rays.
    """
    check_usable(mesh)
    if smooth < 0 or subdivide < 0:
        raise CondyleError("the numbers of smoothing passes and of subdivisions cannot be negative")
    if len(mesh.faces) * 4**subdivide > MAX_TRIANGLES and subdivide:
        raise CondyleError(f"{subdivide} subdivisions would make more than {MAX_TRIANGLES:,} faces; ask for fewer")
    mesh = _closed_shell(mesh)
    mesh = smoothed(flipped(mesh, facing_inward(mesh)), smooth)
    for _ in range(subdivide):
        mesh = smoothed(subdivided(mesh), smooth)
    return mesh


def smoothed(mesh: Mesh, passes: int) -> Mesh:
    """A welded, closed mesh without its finest bumps. It stops early where a coarse mesh would lose its size."""
    neighbours, volume = _neighbour_means(mesh), _volume(mesh)
    for _ in range(passes):
        vertices = mesh.vertices
        for step in _STEPS:
            vertices = vertices + step * (neighbours @ vertices - vertices)
        smoother = Mesh(vertices, mesh.faces)
        if abs(_volume(smoother) - volume) >= VOLUME_KEPT * abs(volume):
            break
        mesh = smoother
    return mesh


def smoothed_within(mesh: Mesh, passes: int) -> Mesh:
    """A welded, open mesh smoothed in the same way, with the vertices of its border held still."""
    edges, neighbours, vertices = edges_of(mesh), _neighbour_means(mesh), mesh.vertices
    free = ~np.isin(np.arange(len(vertices)), edges.ends[edges.uses != 2])[:, None]
    for step in _STEPS * passes:
        vertices = vertices + step * free * (neighbours @ vertices - vertices)
    return Mesh(vertices, mesh.faces)


def _volume(mesh: Mesh) -> float:
    a, b, c = (mesh.vertices - mesh.vertices[0])[mesh.faces.T]
    return float(np.vdot(a, np.cross(b, c))) / 6


def stray_shells(mesh: Mesh) -> tuple[Ints, Ints]:
    """For each face of a welded mesh, its shell if that is an inner one, and if it is debris; else -1."""
    shell, solid = shells_of(mesh), solid_of(mesh)
    if solid is None:
        raise CondyleError("the mesh has only zero-area faces")
    middles = cKDTree(solid.mesh.triangles.mean(axis=1))
    distance, at = middles.query(mesh.triangles.mean(axis=1), distance_upper_bound=1e-9 * mesh.size)
    kept, small = np.isfinite(distance), np.r_[_debris(solid), False][at]
    inner = ~np.isin(shell, shell[kept]) & np.isin(shell, shell[~slivers(mesh)])
    return np.where(inner, shell, -1), np.where(small, shell, -1)


def _debris(solid: Solid) -> Flags:
    areas = np.bincount(solid.shell, solid.mesh.areas)
    return (areas < DEBRIS * areas.max())[solid.shell]


def _closed_shell(mesh: Mesh) -> Mesh:
    for _ in range(_REPAIRS):
        solid = solid_of(mesh)
        if solid is None:
            raise CondyleError("the mesh has only zero-area faces")
        mesh = solid.mesh.subset(~_debris(solid))
        edges, thin = edges_of(mesh), slivers(mesh)
        pinched = edges.uses[edges.of_face].max(axis=1) > 2
        if pinched.all() or not (pinched.any() or thin.any()):
            break
        # The next round caps the holes that this leaves.
        mesh = _parted(_relaxed(mesh, np.isin(np.arange(len(mesh.vertices)), mesh.faces[thin])).subset(~pinched))
    return mesh


def _parted(mesh: Mesh) -> Mesh:
    """Fans of faces that meet only at a vertex get a vertex each, drawn apart so that welding cannot undo it."""
    corners, (a, b) = mesh.faces.ravel(), edges_of(mesh).twins().T
    after_a, after_b = (at - at % 3 + (at + 1) % 3 for at in (a, b))
    same = corners[a] == corners[b]
    links = np.r_[np.c_[a, np.where(same, b, after_b)], np.c_[after_a, np.where(same, after_b, b)]]
    fan = components(len(corners), links)
    vertex = corners[np.unique(fan, return_index=True)[1]]
    return _relaxed(Mesh(mesh.vertices[vertex], fan), np.bincount(vertex)[vertex] > 1)


def _relaxed(mesh: Mesh, vertices: Flags) -> Mesh:
    pull = _neighbour_means(mesh) @ mesh.vertices - mesh.vertices
    return Mesh(mesh.vertices + 0.2 * pull * vertices[:, None], mesh.faces)


def _neighbour_means(mesh: Mesh) -> csr_array:
    ends, count = edges_of(mesh).ends, len(mesh.vertices)
    a, b = np.r_[ends, ends[:, ::-1]].T
    return coo_array((1 / np.bincount(a)[a], (a, b)), shape=(count, count)).tocsr()


def subdivided(mesh: Mesh) -> Mesh:
    """Four faces for each one, with no change of shape."""
    edges = edges_of(mesh)
    (a, b, c), (ab, bc, ca) = mesh.faces.T, edges.of_face.T + len(mesh.vertices)
    faces = np.r_[np.c_[a, ab, ca], np.c_[b, bc, ab], np.c_[c, ca, bc], np.c_[ab, bc, ca]]
    return Mesh(np.r_[mesh.vertices, mesh.vertices[edges.ends].mean(axis=1)], faces)
