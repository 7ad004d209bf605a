"""Grows an articular patch from one face, until the curvature changes.

Two changes stop it: a rim, where the surface turns sharply away, and a neck, where condyles leave their cylinder
(or a head its sphere) for the shaft. A deep socket ends where it leaves its sphere, and other hollows where they
cease to face the mating bone, if that is given. Lengths count in the bone's thickness, so unit and density do not
matter.
"""

from dataclasses import dataclass

import numpy as np

from .._arrays import Flags, Floats, Ints, dot, unit
from .._errors import CondyleError
from .._geometry.cleanup import clean_bone, stray_shells
from .._geometry.curvature import convexity, curvatures
from .._geometry.fits import cylinder_near, fit_sphere, principal_axes
from .._geometry.mesh import Mesh
from .._geometry.topology import components, edges_of, flipped
from .._geometry.welding import checked_faces, facing_inward, welding_of
from .facing import off_mate
from .mating.cloud import Cloud
from .mating.contact import contact_of
from .mating.ends import Shell
from .quadrics import best_ball
from .rolling import Roller, find_roller

DEFAULT_TOLERANCE = 0.5
# Limits at the default tolerance, which grow in step with it.
# The curvature of a rim, in 1 / thickness. Condyles are curved themselves, so theirs has to be sharper.
_RIM, _CONDYLE_RIM = 2.0, 4.0
# On condyles: how far a face may be from the radius, and from the profile across the groove, in radii;
_GROOVE, _BULGE = 0.55, 0.22
# and how far its normal may lean along the arc, or out to the side.
_LEAN, _SIDEWAYS = np.radians(30), np.radians(45)
# In a hollow: how far a normal may lean away from the middle, or turn in any direction.
_OUTWARD, _BACKWARDS = np.radians(40), np.radians(100)
# In thicknesses: the blur of curvatures, the spot that a click vouches for, the surroundings that tell
# a hollow from condyles, and a first guess at the condyles' radius.
_BLUR, _SPOT, _AROUND, _RADIUS = 0.16, 0.8, 2.0, 1.8
# In those radii: the ball that condyles are looked for in, and the distance from the click over which faces fade.
_BALL, _FADE = 2.0, 1.5
_SAMPLE, _SLICES, _REFITS = 500, 12, 4
# Condyles curve by more than this, in 1 / thickness, nearly everywhere within this many thicknesses of a click.
_CURVED, _FLOOR = 0.3, 1.2
# The radii that a socket may have, in thicknesses, and the least solid angle of one, in steradians.
_SOCKETS, _SOCKET = np.geomspace(1, 5, 12), 0.45
# Its mean normal is shorter than this: a hemisphere's is 0.5, and a cotyle's over 0.8.
_DEEP = 0.7
# A gap inside a patch is filled when it has less than this share of the patch's area.
_GAP = 0.08
# A mate is no guide when the gap to it is over this share of the thinner bone's diameter.
_APART = 0.5


@dataclass(frozen=True, eq=False)
class _Reach:
    """The faces around one seed, the tolerance that admits each, and (n, 2) links between neighbours among them."""

    faces: Ints
    costs: Floats
    links: Ints
    areas: Floats
    seed: int


class Grower:
    """Make one for a mesh and keep it. The first `grow` from a face fits a shape; later ones are quick."""

    def __init__(self, mesh: Mesh) -> None:
        self._given, self._welding = mesh, welding_of(mesh)
        self._outer = stray_shells(self._welding.mesh)[0] < 0
        outer = self._welding.mesh.subset(self._outer)
        self._mesh = flipped(outer, facing_inward(outer))
        self._middles = self._mesh.triangles.mean(axis=1)
        self._links = edges_of(self._mesh).twins() // 3
        # Twice the volume over the area: a rod's radius. The floor is for a mesh that is only a sheet.
        depth = np.average(dot(self._middles - outer.centroid, self._mesh.face_normals), weights=outer.areas)
        self._thickness = max(2 * float(depth) / 3, outer.size / 200)
        bends, self._normals = curvatures(self._mesh, _BLUR * self._thickness)
        self._sharpness = bends[:, 0] * self._thickness
        variances, axes = principal_axes(outer)
        self._shaft = axes[2] * (variances[2] > 2 * variances[1])
        self._last: tuple[int, Mesh | None, _Reach] | None = None
        self._mated: tuple[Mesh, Floats | None] | None = None

    def grow(self, face: int, tolerance: float = DEFAULT_TOLERANCE, mate: Mesh | None = None) -> Ints:
        """The faces of the patch around `face`, in one piece. A tolerance nearer 1 reaches further.

        `mate` is the joint's other bone, in this one's coordinates. If the two lie articulated or nearly so, a concave
        surface is taken as far as it faces the mate, ridge and all. Otherwise the mate makes no difference.
        """
        if not 0 <= tolerance <= 1:
            raise CondyleError(f"the tolerance must be from 0 to 1, not {tolerance}")
        if self._last is None or self._last[0] != face or not _same(self._last[1], mate):
            self._last = face, mate, self._reach(self._seed(face), mate)
        reach = self._last[2]
        inside = _evened(_filled(_flood(reach.costs <= tolerance, reach.links, reach.seed), reach), reach)
        chosen = np.zeros(len(self._outer), dtype=bool)
        chosen[np.flatnonzero(self._outer)[reach.faces[inside]]] = True
        return self._welding.given(chosen)

    def _seed(self, face: int) -> int:
        place = self._welding.face_of[checked_faces(self._given, np.array([face]))[0]]
        if place < 0:
            raise CondyleError("that face has no area; choose another")
        if not self._outer[place]:
            raise CondyleError("that face is on a shell inside the bone; choose one on the outer surface")
        return int(self._outer[:place].sum())

    def _reach(self, clicked: int, mate: Mesh | None) -> _Reach:
        distances = np.linalg.norm(self._middles - self._middles[clicked], axis=1) / self._thickness
        seed, shares = self._shares(clicked, distances, mate)
        costs = DEFAULT_TOLERANCE * shares
        near = distances <= distances[_flood(costs <= 1, self._links, seed)].max() + 1
        place = np.cumsum(near) - 1
        links = place[self._links[near[self._links].all(axis=1)]]
        return _Reach(np.flatnonzero(near), costs[near], links, self._mesh.areas[near], int(place[seed]))

    def _off_mate(self, mate: Mesh) -> Floats | None:
        if self._mated is None or not _same(self._mated[0], mate):
            bones = Shell(self._mesh), Shell(clean_bone(mate, 0))
            # A sheet has no thickness to measure a gap by.
            least = min(bone.thickness for bone in bones)
            near = least > 0 and (contact := contact_of(*bones)).gap < _APART * least
            self._mated = mate, off_mate(*bones, contact) if near else None
        return self._mated[1]

    def _shares(self, clicked: int, distances: Floats, mate: Mesh | None) -> tuple[int, Floats]:
        """The face to grow from, and how far each face is from continuing its surface; 1 is the limit."""
        # Clicks are seldom exact, so one on a rim moves to the nearest face that is clear of it.
        clear = (self._sharpness < 0.8 * _RIM) & (distances < 1) & (self._normals @ self._normals[clicked] > 0.5)
        seed = int(np.where(clear, distances, np.inf).argmin()) if clear.any() else clicked
        if (shares := self._off_socket(seed, distances)) is not None:
            return seed, shares
        shares = None if mate is None else self._off_mate(mate)
        if shares is not None and (mated := (shares < 0.8) & (distances < _SPOT)).any():
            return int(np.where(mated, distances, np.inf).argmin()), shares
        # Well short of a rim, since the bone beyond a weak one would make any hollow seem to bulge.
        gentle = self._sharpness < max(0.6 * _RIM, 1.25 * self._sharpness[seed])
        facing = self._normals @ self._normals[seed] > 0.5
        around = _flood((distances < _AROUND) & facing & gentle, self._links, seed)
        # A small hollow with a rounded rim bulges too, but condyles alone are curved all over.
        curved = np.quantile(self._sharpness[around & (distances <= distances[seed] + _FLOOR)], 0.2)
        if curved > _CURVED and convexity(self._mesh.subset(around)) > 0:
            return seed, self._off_condyles(seed, distances)
        return seed, self._off_hollow(seed, around)

    def _off_socket(self, seed: int, distances: Floats) -> Floats | None:
        """How far each face is from continuing a deep, round socket, if the seed lies in one; 1 is the limit."""
        balls = []
        for radius in _SOCKETS * self._thickness:
            faces = np.flatnonzero(distances * self._thickness < 2.3 * radius)
            stride = len(faces) // (4 * _SAMPLE) + 1
            faces = faces[::stride]
            cloud = Cloud(self._middles[faces], self._normals[faces], stride * self._mesh.areas[faces], 0)
            ball = best_ball(cloud, np.array([-radius]), self._middles[seed] + radius * self._normals[seed], 0.9)
            areas = cloud.areas * ball.voters(cloud)
            if ball.support > _SOCKET and np.linalg.norm(areas @ cloud.normals) < _DEEP * areas.sum():
                balls.append(ball)
        if not balls:
            return None
        ball = max(balls, key=lambda each: each.support)
        centre, radius = ball.centre, -ball.radius
        for _ in range(_REFITS):
            inward = centre - self._middles
            lengths = np.linalg.norm(inward, axis=1)
            shares = np.maximum(np.abs(lengths / radius - 1) / _BULGE, _angles(self._normals, unit(inward)) / _OUTWARD)
            if not (weights := self._mesh.areas * np.maximum(1 - shares**2, 0)).any():
                return None
            radius = float(np.average(lengths, weights=weights))
            centre = np.average(self._middles + radius * (unit(inward) + self._normals) / 2, axis=0, weights=weights)
        return shares if shares[seed] < 1.25 else None

    def _off_hollow(self, seed: int, region: Flags) -> Floats:
        """How far each face is from continuing a hollow or flat surface; 1 is the limit."""
        for refit in range(_REFITS):
            patch = self._mesh.subset(region)
            up, offsets = unit(patch.areas @ patch.face_normals), self._middles - patch.centroid
            outward = unit(offsets - np.outer(offsets @ up, up))
            leans = np.arctan2(dot(self._normals, outward), np.abs(self._normals @ up))
            found = np.max([self._sharpness / _RIM, leans / _OUTWARD, _angles(self._normals, up) / _BACKWARDS], axis=0)
            # A refit that loses the clicked face has followed something else.
            if refit and found[seed] > 1:
                break
            shares, region = found, _flood(found <= 1, self._links, seed)
        return shares

    def _off_condyles(self, seed: int, distances: Floats) -> Floats:
        """How far each face is from continuing a round surface; 1 is the limit."""
        roller, region = self._first_roller(seed, distances), None
        # The clicked spot is articular, whatever the fit says.
        trust = 1 - 0.6 * np.exp(-((distances / _SPOT) ** 2))
        for refits_left in range(_REFITS, -1, -1):
            shares = np.maximum(self._sharpness / _CONDYLE_RIM, trust * self._off_roller(roller, region))
            region = _flood(shares <= 1, self._links, seed)
            try:
                roller = _refitted(roller, self._mesh.subset(region)) if refits_left else roller
            except CondyleError:  # flat, or only a few faces
                break
        return shares

    def _first_roller(self, seed: int, distances: Floats) -> Roller:
        radius = _RADIUS * self._thickness
        centre = self._middles[seed] - radius * self._normals[seed]
        ball = np.linalg.norm(self._middles - centre, axis=1) < _BALL * radius
        faces = np.flatnonzero(_flood(ball & (self._sharpness < _RIM), self._links, seed))
        faces = faces[:: len(faces) // _SAMPLE + 1]
        weights = self._mesh.areas[faces] * np.exp(-distances[faces] / (_FADE * _RADIUS))
        return find_roller(self._middles[faces], self._normals[faces], weights, centre, radius, self._shaft)

    def _off_roller(self, roller: Roller, region: Flags | None) -> Floats:
        offsets = self._middles - roller.centre
        heights, tilts = offsets @ roller.axis, np.clip(self._normals @ roller.axis, -1, 1)
        radial, normals = offsets - np.outer(heights, roller.axis), self._normals - np.outer(tilts, roller.axis)
        radii = np.linalg.norm(radial, axis=1) / roller.radius
        shares = [np.abs(radii - 1) / _GROOVE, _angles(unit(normals), unit(radial)) / _LEAN]
        if region is None:
            return np.max([*shares, np.abs(np.arcsin(tilts)) / _SIDEWAYS], axis=0)
        # The walls of a groove look inward, and may be steep.
        sideways = np.arcsin(tilts) * np.sign(heights) / _SIDEWAYS
        return np.max([*shares, sideways, np.abs(radii - _profile(heights, radii, region)) / _BULGE], axis=0)


def _same(a: Mesh | None, b: Mesh | None) -> bool:
    if a is None or b is None:
        return a is b
    return np.array_equal(a.vertices, b.vertices) and np.array_equal(a.faces, b.faces)


def _refitted(roller: Roller, patch: Mesh) -> Roller:
    if not roller.axis.any():
        sphere = fit_sphere(patch)
        return Roller(sphere.centre, roller.axis, sphere.radius)
    cylinder = cylinder_near(patch, roller.centre, roller.axis)
    return Roller(cylinder.centre, cylinder.axis, cylinder.radius)


def _profile(heights: Floats, distances: Floats, region: Flags) -> Floats:
    """The region's median distance from the axis, at each face's place along it."""
    if not heights.any():
        return np.ones(len(heights))
    order = np.flatnonzero(region)[np.argsort(heights[region])]
    slices = np.array_split(order, min(_SLICES, len(order)))
    places, medians = ([np.median(values[each]) for each in slices] for values in (heights, distances))
    return np.interp(heights, places, medians)


def _angles(a: Floats, b: Floats) -> Floats:
    return np.arccos(np.clip(dot(a, b), -1, 1))


def _flood(allowed: Flags, links: Ints, seed: int) -> Flags:
    allowed = allowed.copy()
    allowed[seed] = True
    piece = components(len(allowed), links[allowed[links].all(axis=1)])
    return piece == piece[seed]


def _filled(inside: Flags, reach: _Reach) -> Flags:
    """With its pits and scratches: the pieces that it surrounds."""
    piece = components(len(inside), reach.links[~inside[reach.links].any(axis=1)])
    open_ended = np.bincount(piece, np.bincount(reach.links.ravel(), minlength=len(inside)) < 3) > 0
    return inside | (~open_ended & (np.bincount(piece, reach.areas) < _GAP * reach.areas[inside].sum()))[piece]


def _evened(inside: Flags, reach: _Reach) -> Flags:
    """Without the saw teeth of its rim: notches are filled, then spikes are dropped."""
    a, b = np.r_[reach.links, reach.links[:, ::-1]].T
    inside = inside | (np.bincount(a, inside[b], len(inside)) >= 2)
    return _flood(inside & (np.bincount(a, ~inside[b], len(inside)) < 2), reach.links, reach.seed)
