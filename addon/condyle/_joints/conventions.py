"""Where the axes point on each kind of joint and on each limb, and the default prism. See docs/conventions.md."""

import numpy as np

from .._arrays import Floats, unit
from .prism import Prism

# The default prism: x and y in radii of the cylinder, z in its heights.
REACH = (0.95, 1.55)
SLIDE = 0.3
DRIFT = 0.15
# At saddle and planar joints, in radii of the larger patch: along the surface, and away from it.
GLIDE = 0.5
CLEARANCE = 0.3
# These are folded through themselves at fe = 0, so their useful range runs across ±180.
FOLDED_KINDS = ("ankle", "knee")
# These extend backwards, so +Z is the animal's left. At all others it is the animal's right.
LEFTWARD_KINDS = ("ankle", "hip")


def straight_fe(kind: str) -> float:
    """The flexion at which the limb is straight. At a hip, the femur then points ventrally."""
    return 180.0 if kind in FOLDED_KINDS else 90.0 if kind == "hip" else 0.0


def distal_sign(kind: str, side: str, role: str) -> int:
    """1 where the frame's +X points distally along its own bone, or cranially on a pelvis, else -1."""
    return (1 if side == "right" else -1) * (-1 if kind in FOLDED_KINDS and role == "proximal" else 1)


def medial_sign(kind: str, side: str) -> int:
    """1 where +Z points medially, else -1."""
    return 1 if (kind in LEFTWARD_KINDS) == (side == "right") else -1


def anatomical_frame(kind: str, side: str, role: str, origin: Floats, distal: Floats, medial: Floats) -> Floats:
    """The 4×4 frame whose Z lies along `medial`, with X as near to the line of `distal` as that allows."""
    z = medial_sign(kind, side) * unit(medial)
    x = distal_sign(kind, side, role) * unit(distal - (distal @ z) * z)
    return np.r_[np.c_[x, np.cross(z, x), z, origin], [[0, 0, 0, 1]]] + 0.0


def default_prism(radius: float, height: float, side: str) -> Prism:
    near, far = (share * radius * (1 if side == "right" else -1) for share in REACH)
    return Prism((near, far), (-SLIDE * radius, SLIDE * radius), (-DRIFT * height, DRIFT * height))


def flipped_frame(frame: Floats, axis: str) -> Floats:
    """The frame after half a turn about its own "x", "y" or "z", which reverses the other two."""
    return frame * [*(1 if name == axis else -1 for name in "xyz"), 1] + 0.0
