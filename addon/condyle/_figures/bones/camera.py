"""Where a picture is taken from. It has no perspective, so that a scale bar is true at every depth."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..._arrays import Floats, unit
from ..._errors import CondyleError, check_choice
from ..._geometry.mesh import Mesh, joined
from ..._joints.bone import FRAME_TOLERANCE
from ..._joints.conventions import LEFTWARD_KINDS, distal_sign, medial_sign
from ..._joints.joint import Joint

VIEWS = ("oblique", "medial", "lateral", "dorsal", "plantar")
# The view's height, in sizes of the larger of the two bones' articular surfaces.
_POSE_HEIGHT, _FACE_ON_HEIGHT = 1.5, 1.25


@dataclass(frozen=True, eq=False)
class Camera:
    """`axes` has the picture's right, up and backward as rows. `height` is how much it shows, in the joint's unit."""

    centre: Floats
    axes: Floats
    height: float

    def seen(self, points: Floats) -> Floats:
        """(n, 3) points as right, up and toward the eye, from the picture's centre."""
        return (points - self.centre) @ self.axes.T


def checked_view(view: str | ArrayLike, zoom: float) -> str | Floats:
    """A view's name, or a camera's axes."""
    if not 0.01 <= zoom <= 100:
        raise CondyleError(f"zoom must be from 0.01 to 100, not {zoom:g}")
    if isinstance(view, str):
        check_choice("view", view, VIEWS)
        return view
    with suppress(TypeError, ValueError):
        axes = np.array(view, dtype=float).reshape(3, 3)
        if np.allclose(axes @ axes.T, np.eye(3), rtol=0, atol=FRAME_TOLERANCE) and np.linalg.det(axes) > 0:
            return axes
    raise CondyleError("view must be a name, or three orthonormal, right-handed rows: right, up and backward")


def pose_camera(joint: Joint, placement: Floats, view: str | Floats = "oblique", zoom: float = 1.0) -> Camera:
    """A view, in the fixed frame, of the joint with its distal bone at a 4×4 placement."""
    fixed, mobile = (joined(*bone.patches) for bone in joint.in_frames)
    both = joined(fixed, mobile.transformed(placement))
    centre = (both.vertices.min(axis=0) + both.vertices.max(axis=0)) / 2
    height = max(_POSE_HEIGHT * max(fixed.size, mobile.size), 1.2 * both.size)
    return Camera(centre, _named_axes(joint, view) if isinstance(view, str) else view, height / zoom)


def _named_axes(joint: Joint, view: str) -> Floats:
    distal = np.array([distal_sign(joint.kind, joint.side, "proximal"), 0, 0.0])
    dorsal, medial = _dorsal(joint, "proximal"), np.array([0, 0, float(medial_sign(joint.kind, joint.side))])
    backward, up = {
        "oblique": (0.1 * distal + 0.4 * dorsal - medial, dorsal),
        "medial": (medial, dorsal),
        "lateral": (-medial, dorsal),
        "dorsal": (dorsal, -distal),
        "plantar": (-dorsal, -distal),
    }[view]
    return _axes(backward, up)


def face_on_cameras(joint: Joint, patches: Sequence[Sequence[Mesh]]) -> tuple[Camera, Camera]:
    """For each bone, in its own frame: a view down the mean normal of its patches, dorsal side up, at one scale."""
    surfaces = [joined(*each) for each in patches]
    views = []
    for role, surface in zip(("proximal", "distal"), surfaces, strict=True):
        normal = surface.areas @ surface.face_normals
        # A closed surface has no mean normal.
        axes = _axes(normal if normal.any() else np.eye(3)[0], _dorsal(joint, role))
        seen = surface.vertices @ axes.T
        views.append(((seen.min(axis=0) + seen.max(axis=0)) / 2 @ axes, axes, np.ptp(seen[:, :2], axis=0).max()))
    height = _FACE_ON_HEIGHT * max(extent for *_, extent in views)
    first, second = (Camera(centre, axes, height) for centre, axes, _ in views)
    return first, second


def _dorsal(joint: Joint, role: str) -> Floats:
    forward = distal_sign(joint.kind, joint.side, role)
    return np.array([0, -forward if joint.kind in LEFTWARD_KINDS else forward, 0.0])


def _axes(backward: Floats, up: Floats) -> Floats:
    backward = unit(backward)
    # Seen along `up` itself, X is up instead.
    right = unit(np.cross(up if abs(up @ backward) < 0.95 else np.eye(3)[0], backward))
    return np.array([right, np.cross(backward, right), backward])
