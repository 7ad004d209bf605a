"""The built-in joints. All are generated: none is a scan, or has the measurements of a real animal."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from .._arrays import Floats
from .._errors import CondyleError
from .._geometry.mesh import Mesh, joined
from .._joints.bone import Bone
from .._joints.conventions import anatomical_frame
from .._joints.joint import CHOICES, Joint
from .._joints.prism import Prism
from . import girdles
from .long_bone import CELL, LongBone, Trochlea, generate, prism_for
from .surfaces import on_lattice

DETAILS = (0.5, 4.0)
_DISTAL = np.array([1.0, 0.0, 0.0])


@dataclass(frozen=True)
class Sample:
    """A built-in joint, whose `build` takes the joint's name, side and detail."""

    label: str
    description: str
    build: Callable[[str, str, float], Joint]


def hinge_joint(kind: str, proximal: LongBone, distal: LongBone, name: str, side: str, detail: float) -> Joint:
    """Two bones in one space, in mm, articulated and straight, with the condyles' axis through the origin.

    The frames follow from the construction, so they are a check on the fitted ones.
    """
    cell = CELL * proximal.condyles.radius / detail
    upper, lower = generate(proximal, cell), generate(distal, cell)
    mirror = 1.0 if side == "right" else -1.0
    meshes = _placed(upper.mesh, -proximal.length, mirror), _placed(lower.mesh, 0, mirror)
    condyles = {key: meshes[0].subset(faces) for key, faces in upper.condyles.items()}
    cotyles = {key: meshes[1].subset(faces) for key, faces in lower.cotyles.items()}

    def frame(role: str, origin: Floats) -> Floats:
        return anatomical_frame(kind, side, role, origin, _DISTAL, np.array([0, 0, -mirror]))

    # Rounded, so that the last bits of a sum cannot reach the fingerprint.
    seat = (joined(*cotyles.values()).centroid * _DISTAL).round(2)
    return Joint(
        name=name,
        kind=kind,
        side=side,
        unit="mm",
        proximal=Bone(meshes[0], condyles, frame("proximal", np.zeros(3))),
        distal=Bone(meshes[1], cotyles, frame("distal", seat)),
        prism=prism_for(joined(*condyles.values()), side),
    )


def one_pair_joint(kind: str, pair: girdles.Pair, name: str, side: str, detail: float) -> Joint:
    """A girdle and a limb bone in one space, in mm, articulated in their zero pose."""
    mirror = 1.0 if side == "right" else -1.0
    bones = []
    for role, part in (("proximal", pair.girdle), ("distal", pair.limb)):
        mesh, articular = part.generate(pair.cell / detail)
        mesh = _placed(mesh, 0, mirror)
        frame = anatomical_frame(kind, side, role, np.zeros(3), _DISTAL, np.array([0, 0, -mirror]))
        bones.append(Bone(mesh, {"patch": mesh.subset(articular)}, frame))
    x, y, z = ((mirror * low, mirror * high) for low, high in pair.box)
    return Joint(
        name=name,
        kind=kind,
        side=side,
        unit="mm",
        proximal=bones[0],
        distal=bones[1],
        prism=Prism(x, y, z),
        rays_from=pair.rays_from,
    )


def _placed(mesh: Mesh, shift: float, mirror: float) -> Mesh:
    return on_lattice(mesh.transformed(np.array([[1, 0, 0, shift], [0, 1, 0, 0], [0, 0, mirror, 0], [0, 0, 0, 1]])))


_MTP = Trochlea(radius=10, width=21)
_ANKLE = Trochlea(radius=12, width=28, groove=0.26, arc=(-95, 150))

SAMPLES = {
    "toe": Sample(
        "Toe",
        "A generated metatarsophalangeal joint",
        partial(
            hinge_joint,
            "mtp",
            LongBone(95, Trochlea(11.5, 26, groove=0.1), _MTP, waist=0.54),
            LongBone(62, _MTP, Trochlea(7.5, 16.5), waist=0.6, bow=0.2),
        ),
    ),
    "ankle": Sample(
        "Ankle",
        "A generated bird-like ankle, straight at a flexion-extension of 180°",
        partial(
            hinge_joint,
            "ankle",
            LongBone(150, Trochlea(14, 30, groove=0.1), _ANKLE, waist=0.47, bow=0.1, neck=-0.36),
            LongBone(120, _ANKLE, Trochlea(9, 22), waist=0.48, bow=-0.12),
        ),
    ),
    "hip": Sample("Hip", "A generated ball-and-socket hip", partial(one_pair_joint, "ball", girdles.HIP)),
    "shoulder": Sample(
        "Shoulder",
        "A generated screw-shaped shoulder, whose head slides along its socket as it turns",
        partial(one_pair_joint, "saddle", girdles.SHOULDER),
    ),
}


@lru_cache(maxsize=8)
def sample_joint(name: str, *, side: str = "right", detail: float = 1.0) -> Joint:
    """The named sample. Edges are as long as 1 / `detail`, so 0.5 gives a quarter of the faces and rays."""
    if name not in SAMPLES:
        raise CondyleError(f"there is no sample joint {name!r}; the samples are {', '.join(SAMPLES)}")
    if side not in CHOICES["side"]:
        raise CondyleError(f"side must be right or left, not {side!r}")
    if not DETAILS[0] <= detail <= DETAILS[1]:
        raise CondyleError(f"detail must be from {DETAILS[0]:g} to {DETAILS[1]:g}, not {detail}")
    return SAMPLES[name].build(f"generated_{name}", side, detail)
