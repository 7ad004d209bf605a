import json
from dataclasses import replace

import numpy as np
import pytest

from condyle import CondyleError, load_joint, save_joint
from condyle._files.joint_file import store_calibration
from condyle._joints.joint import Calibration
from condyle._joints.rigging import Rigging, patches_digest
from shapes import slabs

RECORD = Rigging(
    method="mated",
    condyle_version="1.2.3",
    specimen='Émeu "B" \\ 12',
    sources=["left tibia.stl", "talus.ply"],
    smoothing=0,
    dorsal=np.array([[0, 1, 0], [1, 0, 0.5]]),
    oriented=False,
    residuals={"proximal cylinder": np.float64(0.04)},
    scanned=np.array([170, 1, -2, 20.5, 0, 1e-7]),
    patches_digest="abc",
    fit_cautions=("the groove is faint",),
)


def test_the_record_survives_json_and_the_joint_file_and_leaves_the_fingerprint_alone(tmp_path):
    assert Rigging(**json.loads(json.dumps(RECORD.table()))) == RECORD
    path = tmp_path / "joint.toml"
    save_joint(replace(slabs(), rigging=RECORD), path)
    store_calibration(path, Calibration(4.0))
    joint = load_joint(path)
    assert joint.rigging == RECORD and joint.rigging.oriented is False and joint.rigging.smoothing == 0
    assert joint.fingerprint == slabs().fingerprint and joint.max_raw == 4


def test_a_joint_without_a_record_is_written_without_the_table(tmp_path):
    save_joint(slabs(), tmp_path / "joint.toml")
    assert "rigging" not in (tmp_path / "joint.toml").read_text()
    assert load_joint(tmp_path / "joint.toml").rigging is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("speciman = 'A'", "did you mean `specimen`"),
        ("specimen = 1234", "`specimen` in .rigging. must be text in quotes"),
        ("oriented = 'yes'", "true or false"),
        ("scanned = [1, 2, 3]", "6 numbers"),
        ("scanned = [1, 2, 3, 4, 5, nan]", "6 numbers"),
        ("dorsal = [0, 1, 0]", "rows of 3 numbers"),
    ],
)
def test_a_mistyped_record_is_named(tmp_path, line, message):
    path = tmp_path / "joint.toml"
    save_joint(slabs(), path)
    path.write_text(f"{path.read_text()}\n[rigging]\n{line}\n")
    with pytest.raises(CondyleError, match=message):
        load_joint(path)


def test_the_digest_follows_faces_and_names():
    upper, lower = slabs().proximal.patches, slabs().distal.patches
    same = patches_digest(upper, lower)
    assert patches_digest(dict(reversed(upper.items())), lower) == same
    assert patches_digest({"medial": upper["lateral"], "lateral": upper["medial"]}, lower) != same
    assert patches_digest(upper, {**lower, "medial": lower["medial"].subset(np.arange(3))}) != same
