"""What a rig is made from: raw scans, the links between them, and which way round each one lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Floats, unit
from .._errors import CondyleError
from .._geometry.cleanup import clean_bone, smoothed, subdivided
from .._geometry.mesh import Mesh
from .._geometry.topology import edges_of
from .leg.sockets import head_at
from .mating.cloud import thickness
from .mating.contact import contact_of
from .mating.ends import Shell

# A scan is subdivided, at most twice and while it is small, until this many of its edges span its thickness.
_EDGES_ACROSS, _SMALL = 13, 50_000
# Dorsal and distal must be at least this far apart.
_APART = np.sin(np.radians(20))
# Bones lie end to end when the gap is under this share of the thinner one's thickness,
_GAP = 0.75
# and the distal one reaches away from the contact within this angle, by this share of its own half length.
_END_ON, _AWAY = np.cos(np.radians(55)), 0.35
# A second head at a pelvis with this share of the best one's support is the other femur's.
_RIVAL = 0.6


@dataclass(frozen=True, eq=False)
class Scan:
    """One bone as it was scanned. `dorsal` and `distal` are rough directions in the mesh's coordinates.

    On a leg bone, dorsal is cranial, and on a pelvis, distal is caudal. `source` is the name of the scan's file, for
    the record. Half a pelvis needs its `midsagittal` plane: a point on it, then its normal.
    """

    name: str
    mesh: Mesh
    dorsal: ArrayLike | None = None
    distal: ArrayLike | None = None
    source: str = ""
    midsagittal: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Link:
    """A joint of the given kind between two scans, by their places in the list.

    `end` is a point on the proximal bone's articular end, in its coordinates. It chooses among several trochleae.
    """

    proximal: int
    distal: int
    kind: str
    name: str | None = None
    end: ArrayLike | None = None


def cleaned_scan(mesh: Mesh, smooth: int) -> Shell:
    """The closed outer surface, smoothed. A coarse one is subdivided first, or a patch would be a handful of faces."""
    mesh = clean_bone(mesh, 0)
    for _ in range(2):
        edge = np.median(np.linalg.norm(np.subtract(*mesh.vertices[edges_of(mesh).ends.T]), axis=1))
        if len(mesh.faces) < _SMALL and edge * _EDGES_ACROSS > thickness(mesh):
            mesh = subdivided(mesh)
    mesh = smoothed(mesh, smooth)
    if not thickness(mesh) > 1e-3 * mesh.size:
        raise CondyleError("the mesh is a flat sheet, not a bone")
    # Blender holds single precision, so the joint keeps its fingerprint on the way through a scene.
    return Shell(Mesh(mesh.vertices.astype(np.float32), mesh.faces))


def vector(given: ArrayLike | None, label: str) -> Floats:
    try:
        values = np.array(given, dtype=float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (3,) or not np.isfinite(values).all():
        raise CondyleError(f"{label} must be three finite numbers")
    return values


def direction(given: ArrayLike | None, label: str) -> Floats:
    values = vector(given, label)
    if not values.any():
        raise CondyleError(f"{label} is 0 0 0, which points nowhere")
    return unit(values / np.abs(values).max())


def plane_of(scan: Scan) -> tuple[Floats, Floats] | None:
    """A point on the scan's midsagittal plane and its unit normal, if it has one."""
    if scan.midsagittal is None:
        return None
    values = np.ravel(np.array(scan.midsagittal, dtype=object))
    if len(values) != 6:
        raise CondyleError("a midsagittal plane is six numbers: a point on it, then its normal")
    return vector(values[:3], "the midsagittal plane's point"), direction(values[3:], "the midsagittal plane's normal")


def medial_of(distal: Floats, dorsal: Floats, side: str, name: str) -> Floats:
    """The unit vector that points medially on a bone of the given side."""
    lateral = np.cross(distal, dorsal)
    if np.linalg.norm(lateral) < _APART:
        raise CondyleError(f"the dorsal direction of {name} runs along the bone; it must point across it")
    return unit(-lateral if side == "right" else lateral)


def directions_from_clicks(
    mesh: Mesh, end_point: ArrayLike, dorsal_point: ArrayLike, dorsal_normal: ArrayLike
) -> tuple[Floats, Floats]:
    """A raw scan's distal and dorsal unit vectors, from a click on its distal end and one on its dorsal side."""
    point, normal = vector(dorsal_point, "the dorsal point"), direction(dorsal_normal, "the dorsal normal")
    distal = Shell(mesh).towards(vector(end_point, "the end point"))
    offset = point - mesh.centroid
    offset -= (offset @ distal) * distal
    # One face's normal is noisy, and points inward on a scan that is inside out.
    near = np.linalg.norm(mesh.triangles.mean(axis=1) - point, axis=1) < 0.7 * np.linalg.norm(offset)
    normals, areas = mesh.face_normals[near], mesh.areas[near]
    normal = unit((areas * np.sign(normals @ normal)) @ normals) if areas.any() else normal
    normal = np.copysign(1, normal @ offset) * (normal - (normal @ distal) * distal)
    if np.linalg.norm(normal) < _APART:
        raise CondyleError("the second click was on an end of the bone; click the dorsal side of its shaft")
    return distal, unit(unit(normal) + 0.5 * unit(offset))


def find_links(meshes: Sequence[Mesh], first: int, *, pelvis: bool = False) -> list[tuple[int, int]]:
    """The (proximal, distal) pairs of raw scans that lie end to end, as a tree from the most proximal one.

    Each toe is listed to its tip before the next. Bones that only lie side by side, or apart, are left out.
    With `pelvis`, the first is one, and takes the femur's head in its side.
    """
    bones = [Shell(clean_bone(mesh, 0)) for mesh in meshes]
    parents: dict[int, int] = {}
    offers: list[tuple[float, int, int, Floats]] = []
    newest, base = first, None
    if pelvis:
        newest, base = _femur_at(bones, first)
        parents[newest] = first
    while True:
        for other in set(range(len(bones))) - {first, *parents}:
            if found := _end_to_end(bones[newest], bones[other], base):
                offers.append((found[0], newest, other, found[1]))
        if not (offers := [offer for offer in offers if offer[2] not in parents]):
            return _toe_by_toe(parents, first)
        _, parent, newest, base = max(offers, key=lambda offer: offer[0])
        parents[newest] = parent


def _femur_at(bones: Sequence[Shell], pelvis: int) -> tuple[int, Floats]:
    """Its place, and the centre of its head."""
    heads = {at: head for at, bone in enumerate(bones) if at != pelvis and (head := head_at(bone, bones[pelvis]))}
    if not heads:
        raise CondyleError("no scan has a round head at the pelvis; move the femur into its socket, or choose Apart")
    best = max(heads, key=lambda at: heads[at].support)
    if sum(head.support > _RIVAL * heads[best].support for head in heads.values()) > 1:
        raise CondyleError("two scans have a round head at the pelvis; rig the pelvis with one leg at a time")
    return best, heads[best].centre


def _end_to_end(proximal: Shell, distal: Shell, base: Floats | None) -> tuple[float, Floats] | None:
    """How well two bones meet, and where. `base` is where the proximal one meets its own parent."""
    middles = proximal.mesh.centroid, distal.mesh.centroid
    thinner = min(proximal.thickness, distal.thickness)
    if np.linalg.norm(middles[0] - middles[1]) > (proximal.mesh.size + distal.mesh.size) * 0.6 + thinner:
        return None
    contact = contact_of(proximal, distal)
    away = middles[1] - contact.centre
    if contact.gap > _GAP * thinner or away @ contact.normal < max(
        _END_ON * np.linalg.norm(away), _AWAY * distal.mesh.size / 2
    ):
        return None
    if base is not None and (contact.centre - middles[0]) @ (middles[0] - base) < 0:
        return None
    quality = contact.area / thinner**2 * (unit(away) @ contact.normal) ** 2 * (1 - contact.gap / (_GAP * thinner))
    return float(quality), contact.centre


def _toe_by_toe(parents: dict[int, int], bone: int) -> list[tuple[int, int]]:
    children = sorted(child for child, parent in parents.items() if parent == bone)
    return [pair for child in children for pair in ((bone, child), *_toe_by_toe(parents, child))]


def default_kinds(pairs: Sequence[tuple[int, int]], first_kind: str = "mtp", *, claws: bool = True) -> list[str]:
    """A kind for each (proximal, distal) pair of a limb whose first joint is of `first_kind`.

    Down the limb come the hip, knee, ankle, MTP and IP joints. With `claws`, each toe's last IP joint is an ungual.
    """
    following = {"hip": "knee", "knee": "ankle", "ankle": "mtp", "mtp": "ip", "ip": "ip"}
    parents = {distal: proximal for proximal, distal in pairs}

    def kind(bone: int) -> str:
        return following.get(kind(parents[bone]), "hinge") if parents[bone] in parents else first_kind

    tips = set(parents) - set(parents.values())
    return ["ungual" if claws and bone in tips and kind(bone) == "ip" else kind(bone) for _, bone in pairs]


def joint_names(scans: Sequence[Scan], links: Sequence[Link]) -> list[str]:
    """Each link's own name, or else its distal bone's and its kind, such as "phalanx1_mtp". No two are alike."""
    names: list[str] = []
    for link in links:
        wanted = link.name or f"{scans[link.distal].name}_{link.kind}"
        taken = {name.casefold() for name in names}
        choices = (wanted if n == 1 else f"{wanted}_{n}" for n in range(1, len(links) + 1))
        names.append(next(name for name in choices if name.casefold() not in taken))
    return names
