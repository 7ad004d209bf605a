"""Draws the figures of docs/results.md and docs/soft-tissue.md from generated joints."""

import warnings
from pathlib import Path

import condyle
from condyle._samples.calibrations import calibrated
from condyle._samples.hindlimb.limb import hindlimb
from condyle._samples.joints import sample_joint

IMAGES = Path(__file__).parents[1] / "docs" / "images"

if __name__ == "__main__":
    warnings.simplefilter("ignore", condyle.CondyleWarning)
    toe = calibrated(sample_joint("toe"))
    condyle.picture(toe, IMAGES / "picture.png", [30, 0, 0], dpi=130)
    condyle.gaps(toe, [[fe, fe / 10, 0] for fe in range(-30, 46, 3)], IMAGES / "gap-map.png", dpi=130)
    condyle.plot(condyle.sweep(hindlimb()[0][1], step=10), IMAGES / "limits.png", colour="limits", dpi=130)
