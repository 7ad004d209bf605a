"""A small foot of two toes with two joints each, along +X with Z up, and cycles for it."""

from dataclasses import replace
from functools import cache

import numpy as np

from condyle._engines import create_engine
from condyle._joints.bone import Bone
from condyle._joints.conventions import anatomical_frame, default_prism
from condyle._joints.joint import Calibration, Joint
from condyle._samples.long_bone import CELL, LongBone, Trochlea, generate
from condyle._stride.model import Cycle, foot_of

RADIUS, SEAT, PHALANX, APART = 10, 11.6, 50, 30
_END = Trochlea(radius=RADIUS, width=21)
# The generator's bones have Y dorsal.
UPRIGHT = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def shift(x=0.0, y=0.0, z=0.0):
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


@cache
def made_foot():
    """Joints a1, a2, b1, b2. Toe a starts at the origin, and toe b at y = -APART."""
    shape = generate(LongBone(PHALANX, _END, _END, waist=0.6), 2 * CELL * RADIUS)
    joints, max_raw = [], None
    for toe, across in (("a", 0), ("b", APART)):
        meshes = [shape.mesh.transformed(UPRIGHT @ shift(PHALANX * at, 0, across)) for at in (-1, 0, 1)]
        for at in (0, 1):
            bones = []
            for role, mesh, faces, x in (
                ("proximal", meshes[at], shape.condyles, 0),
                ("distal", meshes[at + 1], shape.cotyles, SEAT),
            ):
                origin = np.array([PHALANX * at + x, 0, across])
                frame = anatomical_frame("ip", "right", role, origin, np.array([1.0, 0, 0]), np.array([0, 0, -1.0]))
                bones.append(Bone(mesh, {name: mesh.subset(each) for name, each in faces.items()}, UPRIGHT @ frame))
            choices = {"kind": "ip", "side": "right", "unit": "mm", "prism": default_prism(9.3, 17.7, "right")}
            joint = Joint(name=f"{toe}{at + 1}", proximal=bones[0], distal=bones[1], **choices)
            if max_raw is None:
                rotations = np.outer(range(-40, 41, 10), [1, 0, 0])
                max_raw = float(np.nanmax(create_engine(joint, "compiled").best(rotations).raw))
            joints.append(replace(joint, calibration=Calibration(max_raw)))
    return foot_of(joints)


def straight(count=13):
    poses = np.tile([0, 0, 0, SEAT, 0, 0.0], (count, 4, 1))
    return Cycle(np.arange(1, count + 1), np.tile(np.eye(4), (count, 1, 1, 1)), poses)


def waving(count=25, twist=0.0):
    """A loop in which every joint flexes by ±25°, and b2 twists by up to `twist` degrees halfway through."""
    cycle, phase = straight(count), np.linspace(0, 2 * np.pi, count)
    cycle.configurations[..., 0] = 25 * np.sin(phase)[:, None]
    cycle.configurations[:, 3, 2] = twist * np.sin(phase / 2) ** 4
    return cycle


def noisy(cycle, seed=7, degrees=4.0, length=0.5):
    noise = np.random.default_rng(seed).normal(size=cycle.configurations.shape) * np.repeat([degrees, length], 3)
    return replace(cycle, configurations=cycle.configurations + noise)
