"""What can be seen to be wrong with a rig without scoring it. See docs/rigging.md."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from .._arrays import Floats, dot, unit
from .._errors import CondyleError
from .._geometry.curvature import convexity
from .._geometry.fits import cylinder_near, fit_sphere, principal_axes
from .._geometry.mesh import Mesh, joined
from .._joints.joint import Joint
from .._joints.rays import DEFAULT_RAYS
from .._joints.rigging import patches_digest
from .facing import bending
from .mating.cloud import Cloud
from .pivots import MORE_CONVEX, ROLES, Pivots, pivots_of, spread_evenly

# No surface with more `convexity` than this is concave. A finger's cotyles, with their ridge, have 0.03.
_HOLLOW = 0.08
# A patch is tiny below these shares of the area of its neighbour, of its convex mate, and of its concave mate.
_OF_NEIGHBOUR, _OF_CONVEX, _OF_CONCAVE = 0.2, 0.1, 0.4
# With fewer rays, one that grazes the rim moves the score by a point.
_FEW_RAYS = 20
# As shares of the radius: the root mean square of the convex surface about its curve, and of cotyles about a plane.
_OFF_CURVE, _OFF_PLANE = 0.2, 0.35
# In degrees: how far the median vertex normal may lie from the mean of those around it.
_ROUGH = 8.0
# The share of the rays that would have to move to another part of the patch for them to be spread by area.
_UNEVEN = 0.2
# Cotyles are split the wrong way when they are this much more hollow along Z than about it, in 1 / radius,
_CROSSWISE = 0.2
# and in the wrong place when the ratio of their areas is this many times the condyles'.
_LOPSIDED = 2.4
_PARTS, _PROBES = 12, 400


@dataclass(frozen=True)
class Caution:
    """Something to mend before a joint's scores are used. `kind` is for programs, and `message` says what to do."""

    kind: str
    message: str


def rig_cautions(joint: Joint) -> list[Caution]:
    """The cautions that need no engine, the gravest first."""
    pivots = pivots_of(joint)
    return [
        *_rays_from(joint, pivots),
        *_recorded(joint),
        *_small_patches(joint, pivots),
        *_split(joint, pivots),
        *_residuals(joint, pivots),
        *_meshes(joint, pivots),
    ]


def patch_label(role: str, name: str) -> str:
    return f"the {role} patch" if name == "patch" else f"the {role} {name} patch"


def vertex_areas(patch: Mesh) -> Floats:
    return np.bincount(patch.faces.ravel(), patch.areas.repeat(3)) / 3


def _rays_from(joint: Joint, pivots: Pivots) -> Iterator[Caution]:
    bulges = [convexity(joined(*bone.patches)) for bone in joint.in_frames]
    if joint.rays_from == pivots.convex and np.ptp(bulges) > MORE_CONVEX and min(bulges) < _HOLLOW:
        concave = ROLES[1 - ROLES.index(pivots.convex)]
        yield Caution(
            "rays_from",
            f"rays start from the {pivots.convex} bone, whose surface is the convex one, so they fan out and miss, "
            f'and the map is too small; set rays_from to "{concave}"',
        )


def _recorded(joint: Joint) -> Iterator[Caution]:
    if (record := joint.rigging) is None:
        return
    if record.oriented is False:
        yield Caution(
            "orientation",
            "orientation was not given, so a bone may be upside down and the signs of the angles reversed, which no "
            "score can show; say which way is dorsal, or check the frames and set `oriented = true` in [rigging]",
        )
    if record.patches_digest not in ("", patches_digest(joint.proximal.patches, joint.distal.patches)):
        yield Caution("stale_frames", "the patches have changed since the frames were fitted; fit the frames again")
    if record.scanned is not None and not joint.prism.contains(np.array(record.scanned[3:])):
        place = ", ".join(f"{length:.4g}" for length in record.scanned[3:])
        yield Caution(
            "prism", f"the pose in which the bones were scanned, at ({place}), lies outside the prism; widen the prism"
        )
    yield from (Caution("fit", message) for message in record.fit_cautions)


def _small_patches(joint: Joint, pivots: Pivots) -> Iterator[Caution]:
    areas = np.array([[patch.areas.sum() for patch in bone.patches] for bone in joint.in_frames])
    for (bone, side), area in np.ndenumerate(areas):
        role, rays = ROLES[bone], joint.rays or len(joint.in_frames[bone].patches[side].vertices)
        label, of_mate = patch_label(role, joint.patch_names[side]), area / areas[1 - bone, side]
        if (of_neighbour := area / areas[bone].max()) < _OF_NEIGHBOUR:
            fault = f"has {of_neighbour:.0%} of the area of the one beside it; mark the whole articular surface"
        elif of_mate < (_OF_CONCAVE if role == pivots.convex else _OF_CONVEX):
            fault = f"has {of_mate:.0%} of the area of its mate; mark the whole articular surface, or trim its mate"
        elif role == joint.rays_from and rays < _FEW_RAYS:
            fault = f"casts only {rays} rays, so its overlap moves in large steps; set rays to {DEFAULT_RAYS}"
        else:
            continue
        yield Caution("small_patch", f"{label} {fault}")


def _split(joint: Joint, pivots: Pivots) -> Iterator[Caution]:
    if len(joint.patch_names) < 2:
        return
    concave = 1 - ROLES.index(pivots.convex)
    socket = joined(*joint.in_frames[concave].patches)
    bend = pivots.radius * bending(Cloud(socket.triangles.mean(axis=1), socket.face_normals, socket.areas, 0))
    around = unit(np.cross([0, 0, 1], pivots.facing))
    ratios = [
        medial.areas.sum() / lateral.areas.sum() for medial, lateral in (bone.patches for bone in joint.in_frames)
    ]
    if bend[2, 2] < min(around @ bend @ around - _CROSSWISE, 0):
        yield Caution(
            "split",
            f"the {ROLES[concave]} surface is hollow along the axis of flexion and not about it, so its split may part "
            "dorsal from plantar; split it again side from side, and fit the frames again",
        )
    elif max(ratios) > _LOPSIDED * min(ratios):
        shares = " and ".join(
            f"{ratio / (1 + ratio):.0%} of the {role}" for role, ratio in zip(ROLES, ratios, strict=True)
        )
        yield Caution(
            "split",
            f"the medial patch is {shares} surface, so a split may miss its groove or ridge; "
            "move the split line, or mark the rest of the smaller patch",
        )


def residuals_of(joint: Joint, pivots: Pivots) -> dict[str, float]:
    """How far a hinge's or a ball's surfaces lie from the shapes that set its frames, as shares of the radius."""
    convex = ROLES.index(pivots.convex)
    head, socket = (joined(*joint.in_frames[bone].patches) for bone in (convex, 1 - convex))
    found = {}
    if joint.turning or joint.kind in ("ball", "hip"):
        try:
            shape = cylinder_near(head, pivots.centre, np.eye(3)[2]) if joint.turning else fit_sphere(head)
        except CondyleError:  # flat, or only a few faces
            return {}
        found[f"{pivots.convex} {type(shape).__name__.lower()}"] = shape.rms / shape.radius
        if joint.turning:
            found[f"{ROLES[1 - convex]} plane"] = float(np.sqrt(principal_axes(socket)[0][0])) / shape.radius
    return found


def _residuals(joint: Joint, pivots: Pivots) -> Iterator[Caution]:
    for name, share in residuals_of(joint, pivots).items():
        role, shape = name.split()
        if share > (_OFF_PLANE if shape == "plane" else _OFF_CURVE):
            yield Caution(
                "poor_fit",
                f"the {role} surface lies {share:.0%} of the joint's radius from its fitted {shape}, so the frames are "
                "unsure; look for a patch that runs down the shaft or over a rim, trim it, and fit the frames again",
            )


def _meshes(joint: Joint, pivots: Pivots) -> Iterator[Caution]:
    for role, bone in zip(ROLES, joint.in_frames, strict=True):
        if (angle := max(roughness(patch, pivots.radius) for patch in bone.patches)) > _ROUGH:
            yield Caution(
                "rough_mesh",
                f"the {role} surface is rough, like the staircase that voxels leave: its normals scatter by "
                f"{angle:.0f}°, which narrows the map; smooth the bone, and mark it again",
            )
        if role == joint.rays_from and not joint.rays and (share := max(map(unevenness, bone.patches))) > _UNEVEN:
            yield Caution(
                "uneven_mesh",
                f"the {role} surface is meshed unevenly: {share:.0%} of a patch's rays are crowded into its finer "
                f"part, which then counts for more than its area; set rays to {DEFAULT_RAYS}, which spreads them "
                "evenly, or remesh the bone evenly and mark it again",
            )


def roughness(patch: Mesh, radius: float) -> float:
    """The median angle, in degrees, between a vertex normal and the smooth field of normals around it.

    That field is linear in position, so neither the surface's own curve nor its rim counts as roughness.
    """
    points, normals = patch.vertices, patch.vertex_normals
    if len(points) < 2 * _FEW_RAYS:
        return 0.0
    probes = np.arange(0, len(points), len(points) // _PROBES + 1)
    reach = 0.12 * radius
    count = int(np.clip(np.pi * reach**2 * len(points) / patch.areas.sum(), 12, min(300, len(points))))
    near = cKDTree(points).query(points[probes], count)[1]
    offsets = points[near] - points[probes, None]
    offsets -= dot(offsets, (up := unit(normals[near].mean(axis=1)))[:, None])[..., None] * up[:, None]
    columns = np.concatenate([np.ones((*near.shape, 1)), offsets / radius], axis=2)
    smooth = unit((np.linalg.pinv(columns, 1e-6) @ normals[near])[:, 0])
    return float(np.degrees(np.median(np.arccos(np.clip(dot(smooth, normals[probes]), -1, 1)))))


def unevenness(patch: Mesh) -> float:
    """The share of a patch's vertices that lie in parts with more than their due by area, beyond that due."""
    if len(patch.vertices) < 8 * _PARTS:
        return 0.0
    part = cKDTree(patch.vertices[spread_evenly(patch.vertices, _PARTS)]).query(patch.vertices)[1]
    areas = np.bincount(part, vertex_areas(patch))
    return float(np.abs(np.bincount(part) / len(part) - areas / areas.sum()).sum() / 2)
