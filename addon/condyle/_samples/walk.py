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
# By joint, the first and last frame on which its tip is planted, or the pad at the far end of its bone.
PLANTED = {
    "II_ip2": None,
    **{"III_mtp": (1, 19), "III_ip1": (1, 23), "III_ip2": (1, 27), "III_ip3": (1, 38)},
    **{"IV_ip1": (1, 16), "IV_ip2": (1, 21), "IV_ip3": (1, 25), "IV_ip4": (1, 34)},
}
# The CARRIED toe's target hangs from the metatarsus, which holds its claw clear of the ground.
CARRIED = "II"
# Its joints' fe in the first frame, and its target's keys: a frame and a place.
CARRIED_STANCE = {"II_mtp": 38, "II_ip1": 66, "II_ip2": -8}
CARRIED_KEYS = [
    (1, 132, -55, 79),
    (14, 111, -53, 112),
    (26, 76, -50, 144),
    (37, 104, -55, 119),
    (43, 130, -62, 76),
    (50, 138, -68, 54),
    (61, 132, -55, 79),
]
_PLACEMENT = ("x", "y", "z", "rx", "ry", "rz")
_FOLDER = Path(__file__).with_name("walks")


def keyed(*columns: str) -> Floats:
    """(keys, columns) of the IK rig's keys.

    frame; x, y, z: the third metatarsal's condyles; roll, slope, yaw: the metatarsus, in degrees.
    III_x and so on: a toe's tip. III_mtp and so on: the fe that a joint's IK starts from, which gives the toe its curl.
    """
    return _read("keys", columns)


def stance(name: str) -> float:
    """A joint's fe in the first frame, in which the IK rig is built."""
    return float(CARRIED_STANCE[name] if name in CARRIED_STANCE else keyed(name)[0, 0])


def standing() -> Floats:
    """The metatarsals' 4×4 placement in the first frame."""
    x, y, z, slope = keyed("x", "y", "z", "slope")[0]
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
