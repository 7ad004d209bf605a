"""What 0.2.0 wrote still opens whole. write_stored_2.py made these files, and they are never written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import condyle
from release.write_stored_2 import ENDS, GUIDED

STORED = Path(__file__).parent / "stored" / "0.2.0"
pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")


def test_a_joint_keeps_its_rays_tissue_and_calibration():
    joint = condyle.load_joint(STORED / "joint" / "joint.toml")
    assert (joint.rays, joint.gap, joint.ligaments) == (
        40,
        condyle.Gap(0.5, 2.5),
        (condyle.Ligament("band", *ENDS, 6, True),),
    )
    assert (len(joint.distal.others), joint.rigging.specimen, joint.calibration.method) == (1, "none", "climbed")
    # Flat, parallel faces: every subscore is 1.
    assert joint.max_raw == pytest.approx(5)


@pytest.mark.parametrize(("name", "rows"), [("guided", 25 * 25), ("ensemble", 5 * 5)])
def test_results_of_format_2(name, rows):
    with np.load(STORED / f"{name}.condyle") as archive:
        assert json.loads(archive["condyle.json"])["format"] == 2
    result, joint = condyle.load_result(STORED / f"{name}.condyle"), condyle.load_joint(STORED / "joint" / "joint.toml")
    assert (len(result), result.rays, len(result.limits), result.fingerprint) == (rows, 40, 3, joint.fingerprint)
    assert (result.share is not None) == (name == "ensemble")
    tilts = np.degrees(np.arccos(np.cos(np.radians(result.rotations[result.viable, :2])).prod(axis=1)))
    np.testing.assert_allclose(result.subscores[result.viable, 3], 1 - tilts / 90, atol=1e-6)
    np.testing.assert_allclose(
        condyle.score(joint, result.configurations[result.viable]).raw, result.raw[result.viable]
    )


def test_a_guided_checkpoint_resumes(tmp_path):
    folder, done = shutil.copytree(STORED, tmp_path / "stored"), []
    joint, output = folder / "joint" / "joint.toml", folder / "unfinished.condyle"
    result = condyle.sweep(joint, output, workers=1, progress=lambda count, _: done.append(count), **GUIDED)
    assert done[0] >= 20
    np.testing.assert_allclose(result.raw, condyle.load_result(folder / "guided.condyle").raw, atol=1e-9)


def test_an_archive_passes_its_check():
    assert condyle.verify(STORED / "archive.zip")["passed"]
