"""The sample foot's walk: the keys of its IK targets, and the cycles that tools/build_foot.py makes of them.

The foot walks along X on the ground z = 0, in mm. The motion is made up, in the manner of a ground bird's.
"""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from .._arrays import Flags, Floats
from .._files.tables.table import read_table, write_table
from .._joints.pose import DEGREES_OF_FREEDOM
from .._stride.model import Cycle, Goals

# The last frame repeats the first, one stride further on.
FRAMES = np.arange(1, 62)
STRIDE = 640
# The first and last frame in which a toe's tip is planted, by its last joint.
PLANTED = {"II_ip2": None, "III_ip3": (1, 37), "IV_ip4": (1, 33)}
# Each joint's fe in the first frame, from which the IK starts.
STANCE = (38, 66, -8, 33, -2, -3, -1, 34, -2, -2, -2, -2)
# A frame; the position of the third metatarsal's condyles; degrees of roll, slope and yaw.
METATARSUS_KEYS = [
    (1, 0, 0, 23, 0, 34, 0),
    (6, 1, 0, 20, 0, 41, 0),
    (14, 1, 0, 20, 0.5, 54, 0),
    (22, 3, 1, 26, 3, 68, -1),
    (28, 9, 3, 50, 5, 81, -3),
    (33, 27, 4, 91, 4, 92, -3),
    (37, 66, 3, 142, 2, 97, -1),
    (42, 175, -2, 194, 0, 90, 1),
    (48, 370, -6, 190, -2, 62, 3),
    (54, 555, -3, 116, -1, 37, 2),
    (58, 626, 0, 52, 0, 32, 0.5),
    (61, STRIDE, 0, 23, 0, 34, 0),
]
# A frame and a point. The CARRIED toe's target hangs from the metatarsus, which holds its claw clear of the ground.
CARRIED = "II"
TIP_KEYS = {
    "II": [
        (1, 132, -55, 79),
        (14, 111, -53, 112),
        (26, 76, -50, 144),
        (37, 104, -55, 119),
        (43, 130, -62, 76),
        (50, 138, -68, 54),
        (61, 132, -55, 79),
    ],
    "III": [
        (1, 185.5, 0, 0.5),
        (37, 185.5, 0, 0.5),
        (42, 205, -6, 30),
        (48, 425, -18, 40),
        (54, 706, -8, 22),
        (58, 807, 0, 14),
        (61, 185.5 + STRIDE, 0, 0.5),
    ],
    "IV": [
        (1, 168.5, 60, 0.5),
        (33, 168.5, 60, 0.5),
        (37, 172, 60, 14),
        (42, 198, 36, 40),
        (48, 428, 22, 48),
        (54, 696, 42, 30),
        (58, 792, 58, 20),
        (61, 168.5 + STRIDE, 60, 0.5),
    ],
}
_PLACEMENT = ("x", "y", "z", "rx", "ry", "rz")
_FOLDER = Path(__file__).with_name("walks")


def standing() -> Floats:
    """The metatarsals' 4×4 placement in the first frame."""
    _, x, y, z, _, slope, _ = METATARSUS_KEYS[0]
    return _placements(np.array([[x, y, z, 90, slope, 0]]))[0]


def stored_cycle(name: str) -> Cycle:
    """The stored "rough" or "refined" cycle."""
    values = _read(name, DEGREES_OF_FREEDOM).reshape(len(FRAMES), -1, 6)
    return Cycle(FRAMES, _placements(_read("metatarsus", _PLACEMENT))[:, None], values)


def store_cycle(name: str, cycle: Cycle) -> None:
    """Writes a cycle into the package. Both cycles share the path of the metatarsus."""
    roots = cycle.roots[:, 0]
    turns = Rotation.from_matrix(roots[:, :3, :3]).as_euler("xzy", degrees=True)
    _write("metatarsus", _PLACEMENT, np.c_[roots[:, :3, 3], turns[:, [0, 2, 1]]])
    _write(name, DEGREES_OF_FREEDOM, cycle.configurations.reshape(-1, 6))


def goals(names: list[str]) -> Goals:
    """What the walk is refined towards, for a foot whose joints have these names."""
    return Goals(ground=0.0, loop=True, planted={names.index(name): planted(name) for name in PLANTED})


def planted(name: str) -> Flags:
    first, last = PLANTED[name] or (0, 0)
    return (first <= FRAMES) & (last >= FRAMES)


def _placements(rows: Floats) -> Floats:
    """(n, 4, 4). The turn about Y comes last, as it passes through 90°."""
    placements = np.tile(np.eye(4), (len(rows), 1, 1))
    placements[:, :3, :3] = Rotation.from_euler("xzy", rows[:, [3, 5, 4]], degrees=True).as_matrix()
    placements[:, :3, 3] = rows[:, :3]
    return placements


def _read(name: str, columns: tuple[str, ...]) -> Floats:
    table = read_table(_FOLDER / f"{name}.csv", columns)
    return np.stack([table.numbers(column, unit=None) for column in columns], axis=1)


def _write(name: str, columns: tuple[str, ...], rows: Floats) -> None:
    write_table(_FOLDER / f"{name}.csv", dict(zip(columns, rows.T.round(4) + 0.0, strict=True)))
