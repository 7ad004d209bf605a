"""Least-squares planes, spheres, ellipsoids and cylinders. Points count by their area, so density does not matter."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.optimize import least_squares

from .._arrays import Floats, unit
from .._errors import CondyleError
from .mesh import Mesh
from .topology import welded

# A radius above this many times the surface's spread is a plane's.
_FLAT = 200
# An ellipsoid with a radius above this many times the surface's spread has its centre anywhere along that axis.
_OPEN = 8
# A profile that leaves less than this share of the cylinder's residual shows a surface of revolution.
_REVOLVED = 0.25
# One that leaves less than this still tells which of the cylinder's minima is the true one.
_GROOVED = 0.6
# A lid is flat to this share of the height, and no face of the wall looks more its way than this cosine.
_LID, _SQUARE = 1e-4, 0.8
_PROFILE_DEGREE = 10
_SEARCH_POINTS = 600
_DIRECTIONS = 120
_STARTS = 3
_NEAR = np.cos(np.radians(45))


@dataclass(frozen=True, eq=False)
class Plane:
    """A fitted plane. `axis` is the normal, on the side that the faces look to; `radius` reaches the farthest point."""

    centre: Floats
    axis: Floats
    radius: float
    rms: float


@dataclass(frozen=True, eq=False)
class Sphere:
    centre: Floats
    radius: float
    rms: float


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """A fitted ellipsoid. Its three `radii` rise, and lie along the rows of the right-handed 3×3 `axes`."""

    centre: Floats
    axes: Floats
    radii: Floats
    rms: float


@dataclass(frozen=True, eq=False)
class Cylinder:
    """A fitted cylinder. `height` is the surface's extent along `axis`, and `centre` is half way along it."""

    centre: Floats
    axis: Floats
    radius: float
    height: float
    rms: float


@dataclass(frozen=True, eq=False)
class _Cloud:
    """(n, 3) points about their mean, in units of their spread, with weights that sum to 1."""

    points: Floats
    weights: Floats

    def thinned(self) -> "_Cloud":
        if len(self.points) <= _SEARCH_POINTS:
            return self
        shares = (np.arange(_SEARCH_POINTS) + 0.5) / _SEARCH_POINTS
        chosen, counts = np.unique(np.searchsorted(np.cumsum(self.weights), shares), return_counts=True)
        return _Cloud(self.points[chosen], counts / _SEARCH_POINTS)

    def solve(self, columns: Floats, values: Floats) -> Floats:
        root = np.sqrt(self.weights)
        return np.linalg.lstsq(columns * root[:, None], values * root, rcond=1e-10)[0]


@dataclass(frozen=True, eq=False)
class _Axis:
    point: Floats
    direction: Floats
    rms: float


def principal_axes(mesh: Mesh) -> tuple[Floats, Floats]:
    """The variances of the surface, least first, and their directions as the rows of a 3×3."""
    corners, weights = mesh.triangles - mesh.centroid, mesh.areas / mesh.areas.sum()
    # A triangle's exact second moment comes from its corners and their sum.
    points = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1).reshape(-1, 3)
    variances, directions = np.linalg.eigh(points.T * weights.repeat(4) @ points / 12)
    return np.maximum(variances, 0), directions.T


def fit_plane(mesh: Mesh) -> Plane:
    mesh = _surface(mesh, "a plane", 3)
    variances, (normal, *_) = principal_axes(mesh)
    normal = normal if mesh.areas @ mesh.face_normals @ normal >= 0 else -normal
    reach = np.linalg.norm(np.cross(mesh.vertices - mesh.centroid, normal), axis=1).max()
    return Plane(mesh.centroid, normal + 0.0, float(reach), float(np.sqrt(variances[0])))


def fit_sphere(mesh: Mesh) -> Sphere:
    cloud, mean, spread = _cloud(_surface(mesh, "a sphere", 4), "a sphere")
    points, weights = cloud.points, cloud.weights

    def residuals(centre: Floats) -> Floats:
        distances = np.linalg.norm(points - centre, axis=1)
        return np.sqrt(weights) * (distances - weights @ distances)

    start = cloud.solve(np.c_[2 * points, np.ones(len(points))], (points**2).sum(axis=1))[:3]
    found = least_squares(residuals, start, xtol=1e-12, ftol=1e-12, gtol=1e-12)
    radius, rms = weights @ np.linalg.norm(points - found.x, axis=1), np.linalg.norm(found.fun)
    _check_curved(radius, "a sphere")
    return Sphere(mean + spread * found.x, float(spread * radius), float(spread * rms))


def fit_ellipsoid(mesh: Mesh) -> Ellipsoid:
    """It starts from the best sphere, and takes each point's distance from the surface to first order."""
    cloud, mean, spread = _cloud(_surface(mesh, "an ellipsoid", 9), "an ellipsoid")
    sphere, symmetric = fit_sphere(mesh), [[3, 6, 7], [6, 4, 8], [7, 8, 5]]

    def residuals(values: Floats) -> Floats:
        """`values` are the centre, and the symmetric matrix that takes the ellipsoid to the unit sphere."""
        shrunk = (cloud.points - values[:3]) @ values[symmetric]
        slopes = np.linalg.norm(unit(shrunk) @ values[symmetric], axis=1)
        return np.sqrt(cloud.weights) * (np.linalg.norm(shrunk, axis=1) - 1) / slopes

    start = np.r_[(sphere.centre - mean) / spread, np.full(3, spread / sphere.radius), np.zeros(3)]
    found = least_squares(residuals, start, xtol=1e-12, ftol=1e-12, gtol=1e-12, max_nfev=200)
    inverses, axes = np.linalg.eigh(found.x[symmetric])
    order = np.argsort(-np.abs(inverses))
    inverses, axes = np.abs(inverses[order]), axes.T[order]
    if inverses[2] * _OPEN < 1:
        raise CondyleError("cannot fit an ellipsoid: the surface does not close in every direction; take more of it")
    axes[2] = np.cross(axes[0], axes[1])
    return Ellipsoid(mean + spread * found.x[:3], axes, spread / inverses, float(spread * np.linalg.norm(found.fun)))


def fit_cylinder(mesh: Mesh, near: Floats | None = None) -> Cylinder:
    """The best cylinder, or with `near` the best whose axis is within 45° of that direction and points along it.

    A deep groove or unequal condyles would tilt it, so a surface of revolution keeps its own axis.
    """
    cloud, mean, spread = _cloud(_without_lids(_surface(mesh, "a cylinder", 6)), "a cylinder")
    near = None if near is None else unit(near)
    few = cloud.thinned()
    axis, degree = _search(few, 0, near), 0
    if len(few.points) > 5 * _PROFILE_DEGREE and axis.rms > 1e-5:
        revolved = _search(few, _PROFILE_DEGREE, near)
        if revolved.rms < _REVOLVED * axis.rms:
            axis, degree = revolved, _PROFILE_DEGREE
        elif revolved.rms < _GROOVED * axis.rms:
            axis = _search(few, 0, revolved.direction)
    axis = _refined(cloud, axis, degree, 1e-12) if np.isfinite(axis.rms) else axis
    return _cylinder(cloud, mean, spread, axis, near)


def cylinder_near(mesh: Mesh, point: Floats, direction: Floats) -> Cylinder:
    """A quick, rough fit that starts from the axis through `point` along a unit `direction`."""
    cloud, mean, spread = _cloud(_surface(mesh, "a cylinder", 6), "a cylinder")
    axis = _refined(cloud.thinned(), _Axis((point - mean) / spread, direction, np.inf), 0, 1e-4)
    return _cylinder(cloud, mean, spread, axis, direction)


def cylinder_along(mesh: Mesh, direction: Floats) -> Cylinder:
    """The best cylinder whose axis has the given unit direction."""
    cloud, mean, spread = _cloud(_surface(mesh, "a cylinder", 6), "a cylinder")
    return _cylinder(cloud, mean, spread, _guess(cloud, direction, 0), direction)


def _cylinder(cloud: _Cloud, mean: Floats, spread: float, axis: _Axis, near: Floats | None) -> Cylinder:
    heights, distances = _cylindrical(cloud, axis.point, axis.direction)
    radius = cloud.weights @ distances
    _check_curved(radius, "a cylinder")
    centre = axis.point + axis.direction * (heights.min() + heights.max()) / 2
    forward = axis.direction[np.abs(axis.direction).argmax()] if near is None else axis.direction @ near
    rms = np.sqrt(cloud.weights @ (distances - radius) ** 2)
    lengths = (float(spread * length) for length in (radius, np.ptp(heights), rms))
    return Cylinder(mean + spread * centre, np.copysign(1, forward) * axis.direction + 0.0, *lengths)


def across(direction: Floats) -> Floats:
    """(2, 3): unit vectors at right angles to a unit direction and to each other."""
    first = unit(np.cross(direction, np.eye(3)[np.abs(direction).argmin()]))
    return np.array([first, np.cross(direction, first)])


def hemisphere(count: int) -> Floats:
    """(count, 3) directions, spread evenly above z = 0."""
    height, turn = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.c_[np.sqrt(1 - height**2)[:, None] * np.c_[np.cos(turn), np.sin(turn)], height]


def _surface(mesh: Mesh, shape: str, least: int) -> Mesh:
    if not np.isfinite(mesh.vertices).all():
        raise CondyleError(f"cannot fit {shape}: the mesh has non-finite coordinates (NaN or infinity)")
    mesh = welded(mesh) if len(mesh.faces) else mesh
    mesh = mesh.subset(mesh.areas > 0)
    if not len(mesh.faces):
        raise CondyleError(f"cannot fit {shape}: the mesh has no faces with an area")
    if len(mesh.vertices) < least:
        raise CondyleError(f"cannot fit {shape} to {len(mesh.vertices)} vertices: it takes at least {least}")
    return mesh


def _without_lids(mesh: Mesh) -> Mesh:
    """The flat ends of a closed cylinder are no part of its wall."""
    facing = np.linalg.eigh(mesh.face_normals.T * mesh.areas @ mesh.face_normals)[1].T
    for direction in np.r_[principal_axes(mesh)[1], facing]:
        heights = (mesh.vertices @ direction)[mesh.faces]
        slack = _LID * np.ptp(heights)
        bottom, top = heights.max(axis=1) < heights.min() + slack, heights.min(axis=1) > heights.max() - slack
        wall = ~bottom & ~top
        # Two opposite facets of the wall are flat too, but the faces beside them are not square to them.
        if bottom.any() and top.any() and wall.any() and np.abs(mesh.face_normals[wall] @ direction).max() < _SQUARE:
            return mesh.subset(wall)
    return mesh


def _cloud(mesh: Mesh, shape: str) -> tuple[_Cloud, Floats, float]:
    """Vertices lie on the true surface, where the middles of faces sag below it."""
    weights = np.bincount(mesh.faces.ravel(), mesh.areas.repeat(3)) / (3 * mesh.areas.sum())
    mean, variances = weights @ mesh.vertices, principal_axes(mesh)[0]
    spread = float(np.sqrt(variances.sum()))
    _check_curved(np.inf if np.sqrt(variances[0]) < spread / _FLAT**2 else 0, shape)
    return _Cloud((mesh.vertices - mean) / spread, weights), mean, spread


def _check_curved(radius: float | Floats, shape: str) -> None:
    if radius > _FLAT:
        raise CondyleError(f"cannot fit {shape}: the surface is flat")


def _search(cloud: _Cloud, degree: int, near: Floats | None) -> _Axis:
    """Refines the best few of many directions: no principal axis can be trusted, since a condyle may be any width."""
    principal = np.linalg.eigh(cloud.points.T * cloud.weights @ cloud.points)[1].T
    directions = np.r_[principal, hemisphere(_DIRECTIONS) @ principal]
    if near is not None:
        directions = np.r_[[near], directions[np.abs(directions @ near) > _NEAR]]
    starts: list[_Axis] = []
    for guess in sorted((_guess(cloud, direction, degree) for direction in directions), key=lambda axis: axis.rms):
        if len(starts) < _STARTS and all(abs(guess.direction @ start.direction) < 0.9 for start in starts):
            starts.append(guess)
    found = [_refined(cloud, start, degree, 1e-5) for start in starts]
    found = [axis for axis in found if near is None or abs(axis.direction @ near) > _NEAR]
    if not found and near is not None:
        # With no minimum nearby, the direction stays as it was given.
        return _Axis(_guess(cloud, near, degree).point, near, np.inf)
    return min(found, key=lambda axis: axis.rms)


def _guess(cloud: _Cloud, direction: Floats, degree: int) -> _Axis:
    """With the direction fixed, squared distances are linear in the axis's position."""
    plane = across(direction)
    flat = cloud.points @ plane.T
    point = cloud.solve(np.c_[2 * flat, _profiles(cloud.points @ direction, degree)], (flat**2).sum(axis=1))[:2] @ plane
    return _Axis(point, direction, float(np.linalg.norm(_residuals(cloud, point, direction, degree))))


def _refined(cloud: _Cloud, start: _Axis, degree: int, tolerance: float) -> _Axis:
    plane = across(start.direction)

    def line(change: Floats) -> tuple[Floats, Floats]:
        return start.point + change[:2] @ plane, unit(start.direction + change[2:] @ plane)

    limits = {"xtol": tolerance, "ftol": tolerance, "gtol": 1e-14, "max_nfev": 60}
    found = least_squares(lambda change: _residuals(cloud, *line(change), degree), np.zeros(4), **limits)
    return _Axis(*line(found.x), float(np.linalg.norm(found.fun)))


def _residuals(cloud: _Cloud, point: Floats, direction: Floats, degree: int) -> Floats:
    """What is left of the distances from an axis after the best profile of that degree; 0 is a cylinder."""
    heights, distances = _cylindrical(cloud, point, direction)
    if not degree:
        return np.sqrt(cloud.weights) * (distances - cloud.weights @ distances)
    profiles = _profiles(heights, degree)
    return np.sqrt(cloud.weights) * (distances - profiles @ cloud.solve(profiles, distances))


def _cylindrical(cloud: _Cloud, point: Floats, direction: Floats) -> tuple[Floats, Floats]:
    offsets = cloud.points - point
    heights = offsets @ direction
    return heights, np.linalg.norm(offsets - heights[:, None] * direction, axis=1)


def _profiles(heights: Floats, degree: int) -> Floats:
    return chebvander(2 * (heights - heights.min()) / (np.ptp(heights) or 1) - 1, degree)
