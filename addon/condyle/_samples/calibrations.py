"""The samples' calibrations, which tools/build_samples.py and tools/build_foot.py store in calibrations.toml."""

import tomllib
from dataclasses import replace
from pathlib import Path

from .._joints.joint import Calibration, Joint

TABLE = Path(__file__).with_name("calibrations.toml")


def calibrated(joint: Joint) -> Joint:
    """The joint with the calibration stored under its name, if there is one. It may be stale."""
    found = tomllib.loads(TABLE.read_text(encoding="utf-8")).get(joint.name)
    return replace(joint, calibration=Calibration(**found)) if found else joint
