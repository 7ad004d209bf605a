import pytest

from condyle._samples.calibrations import calibrated
from condyle._samples.hindlimb.limb import hindlimb
from condyle._samples.joints import SAMPLES, sample_joint


@pytest.mark.parametrize("name", [*SAMPLES, "hindlimb"])
def test_every_sample_has_a_whole_and_current_calibration(name):
    for joint in hindlimb()[0] if name == "hindlimb" else [calibrated(sample_joint(name))]:
        assert joint.max_raw and not joint.calibration.provisional, "run tools/build_samples.py"
