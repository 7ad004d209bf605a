import re
import tomllib

import numpy as np
import pytest

from condyle import CondyleError, load_joint, save_joint
from condyle._files.joint_file import store_calibration
from condyle._joints.joint import Calibration
from condyle._samples.joints import sample_joint

FRAME = r"frame = \[\n(?:.*\],\n){4}\]\n"
NEW = Calibration(4.5, "abc")


@pytest.fixture
def toe():
    return sample_joint("toe", side="left", detail=0.5)


@pytest.fixture
def path(toe, tmp_path):
    save_joint(toe, tmp_path / "joint.toml")
    return tmp_path / "joint.toml"


def without(path, *patterns):
    text = path.read_text()
    for pattern in patterns:
        text, count = re.subn(pattern, "", text, count=1)
        assert count
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    "patterns", [(FRAME, FRAME, r"(?s)\[translations.*"), (FRAME,), (r"(?s)\[translations.*",), (r"y = \[.*\n",)]
)
def test_what_is_left_out_is_fitted(toe, path, patterns):
    joint = load_joint(without(path, *patterns))
    np.testing.assert_allclose(joint.proximal.frame, toe.proximal.frame, atol=0.1)
    np.testing.assert_allclose(joint.distal.frame, toe.distal.frame, atol=0.1)
    np.testing.assert_allclose(joint.prism.bounds, toe.prism.bounds, atol=0.15)
    save_joint(joint, path)
    assert load_joint(path).fingerprint == joint.fingerprint


def test_what_is_given_is_kept(toe, path):
    path.write_text(without(path, FRAME, r"y = \[.*\n").read_text().replace("steps = 7", "steps = 3"))
    joint = load_joint(path)
    assert (joint.prism.x, joint.prism.z, joint.prism.steps) == (toe.prism.x, toe.prism.z, 3)
    assert np.array_equal(joint.distal.frame, toe.distal.frame)


def test_a_misspelt_kind_is_named_before_fitting(path):
    path.write_text(without(path, FRAME).read_text().replace('"mtp"', '"mpt"'))
    with pytest.raises(CondyleError, match="kind must be one of"):
        load_joint(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_storing_a_calibration_keeps_the_rest(tmp_path, encoding, newline):
    before = "# Côté droit\nformat = 1\n\n[ calibration ] # mine\n"
    after = "# about the prism\n\n[translations]\nx = [ 1,\n  2 ]  # wide\n"
    path = tmp_path / "joint.toml"
    path.write_text(
        before + 'max_raw=4 # old\nprovisional = true\nfingerprint = "x"\n' + after, encoding, newline=newline
    )
    store_calibration(path, NEW)
    expected = before + 'max_raw=4.5 # old\nfingerprint = "abc"\n' + after
    assert path.read_bytes() == expected.replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("old", ["", "calibration = { max_raw = 3 }", "calibration.max_raw = 3\n"])
def test_a_calibration_is_added_or_replaced_in_any_spelling(tmp_path, old):
    path = tmp_path / "joint.toml"
    path.write_text(f"format = 1 # kept\n{old}")
    store_calibration(path, NEW)
    assert path.read_text().startswith("format = 1 # kept\n")
    assert tomllib.loads(path.read_text()) == {"format": 1, "calibration": {"max_raw": 4.5, "fingerprint": "abc"}}


def test_a_heading_within_a_string_is_not_taken_for_the_calibration(tmp_path):
    path = tmp_path / "joint.toml"
    path.write_text('format = 1\nname = """\n[calibration]\n"""\n')
    store_calibration(path, NEW)
    found = tomllib.loads(path.read_text())
    assert (found["name"], found["calibration"]["max_raw"]) == ("[calibration]\n", 4.5)


@pytest.mark.parametrize(("text", "message"), [("format = 2\n", "newer"), ("format = \n", "TOML")])
def test_a_file_that_cannot_be_edited_is_left_alone(tmp_path, text, message):
    path = tmp_path / "joint.toml"
    path.write_text(text)
    with pytest.raises(CondyleError, match=message):
        store_calibration(path, NEW)
    assert path.read_text() == text
