"""What a calibration survives: moving a bone with its frame, mirroring the joint, and scaling it evenly.

Each leaves every ray's hit and angle as it was, and multiplies all lengths and translations by one number. So the
largest raw is the same, although the fingerprint is not.
"""

from dataclasses import replace

import numpy as np

from .._arrays import Floats
from .._geometry.mesh import Mesh
from .bone import Bone
from .joint import Joint
from .pose import nearest_rigid
from .prism import Prism
from .rigging import Rigging

# How far single precision may move a point, as a share of its distance from its frame plus the size of the patches.
TOLERANCE = 5e-5


def with_calibration_of(joint: Joint, original: Joint) -> Joint:
    """Give the joint the original's calibration, if that is current and the two are similar. Else it stays as it is."""
    if original.calibration is None or original.max_raw is None or not are_similar(joint, original):
        return joint
    return replace(joint, calibration=replace(original.calibration, fingerprint=joint.fingerprint))


def are_similar(joint: Joint, original: Joint) -> bool:
    """Tell whether one number takes the original's prism and limits, and each point in its frame, to the joint's.

    That number is negative for a mirror. Vertices are compared in their order, and all else must be the same.
    """
    if _parts(joint) != _parts(original):
        return False
    pairs = list(zip(_meshes(joint), _meshes(original), strict=True))
    if not all(_same_faces(new, old) for (new, _), (old, _) in pairs):
        return False
    # Whatever else a fingerprint covers, such as the formula, is compared through it.
    shape = replace(joint, proximal=original.proximal, distal=original.distal, prism=original.prism)
    shape = replace(shape, gap=original.gap, ligaments=original.ligaments)
    if shape.fingerprint != original.fingerprint or joint.prism.steps != original.prism.steps:
        return False
    new, old = (np.concatenate([_in_frame(*each) for each in side]) for side in zip(*pairs, strict=True))
    scale = float(np.vdot(new, old) / np.vdot(old, old))
    size = min(patch.size for bone in (joint.proximal, joint.distal) for patch in bone.patches.values())
    lengths = [[limit.length for limit in each.limits] for each in (joint, original)]
    if not np.allclose(lengths[0], abs(scale) * np.array(lengths[1]), rtol=TOLERANCE, atol=0):
        return False
    new, old = np.r_[new, joint.attachments.reshape(-1, 3)], np.r_[old, original.attachments.reshape(-1, 3)]
    new, old = np.r_[new, joint.prism.bounds], np.r_[scale * old, np.sort(scale * original.prism.bounds, axis=0)]
    return bool((np.linalg.norm(new - old, axis=1) <= TOLERANCE * (np.linalg.norm(new, axis=1) + size)).all())


def mirrored(joint: Joint, proximal: tuple[Mesh, Floats], distal: tuple[Mesh, Floats]) -> Joint:
    """Make the joint of the other limb, which keeps its calibration if it has a current one.

    Each bone is given as its mirrored mesh, which joints may share, and the 4×4 reflection that made that.
    """
    bones = [
        Bone(
            mesh,
            {name: patch.transformed(matrix) for name, patch in bone.patches.items()},
            _frame(bone, matrix),
            tuple(other.transformed(matrix) for other in bone.others),
        )
        for bone, (mesh, matrix) in ((joint.proximal, proximal), (joint.distal, distal))
    ]
    x, y, z = ((-high, -low) for low, high in (joint.prism.x, joint.prism.y, joint.prism.z))
    other = replace(
        joint,
        side="left" if joint.side == "right" else "right",
        proximal=bones[0],
        distal=bones[1],
        prism=Prism(x, y, z, joint.prism.steps),
        ligaments=tuple(each.moved(proximal[1], distal[1]) for each in joint.ligaments),
        calibration=None,
        # Its scans and its pose are not this joint's, but a doubt about its orientation is.
        rigging=Rigging(oriented=False) if joint.rigging and joint.rigging.oriented is False else None,
        sources=(),
    )
    return with_calibration_of(other, joint)


def _frame(bone: Bone, reflection: Floats) -> Floats:
    """All three axes are reversed, which keeps the frame right-handed and every angle's sign."""
    return reflection @ bone.frame * (-1, -1, -1, 1) + 0.0


def _parts(joint: Joint) -> tuple[object, ...]:
    """What the joint is made of, whatever its size."""
    others = len(joint.proximal.others), len(joint.distal.others)
    return joint.patch_names, others, [limit.kind for limit in joint.limits]


def _meshes(joint: Joint) -> list[tuple[Mesh, Floats]]:
    """List every mesh of the joint with its bone's frame."""
    return [
        (mesh, bone.frame)
        for bone in (joint.proximal, joint.distal)
        for mesh in (bone.mesh, *bone.others, *(bone.patches[name] for name in joint.patch_names))
    ]


def _same_faces(new: Mesh, old: Mesh) -> bool:
    return len(new.vertices) == len(old.vertices) and Mesh(old.vertices, new.faces).digest == old.digest


def _in_frame(mesh: Mesh, frame: Floats) -> Floats:
    rigid = nearest_rigid(frame)
    return (mesh.vertices - rigid[:3, 3]) @ rigid[:3, :3]
