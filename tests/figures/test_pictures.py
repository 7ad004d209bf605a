"""Pictures of boxes, measured with their own scale bar."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import condyle
from condyle._figures.bones import panels
from shapes import rugged, slabs

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
POSE = [0, 0, 0, 2, 0, 0]


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"), int)


def test_the_scale_bar_measures_the_bones_and_the_patches_are_on_their_sides(tmp_path, monkeypatch):
    # With its halo, the bar's label would be drawn as outlines.
    monkeypatch.setattr(panels, "HALO", None)
    # From the dorsal side the proximal box is 16 wide, and the distal one 8.
    options = {"view": "dorsal", "axes": False, "dpi": 100}
    for name in ("a.png", "a.svg"):
        condyle.picture(slabs(), tmp_path / name, POSE, **options)
    image = pixels(tmp_path / "a.png")[:334]
    assert ">5 mm<" in (tmp_path / "a.svg").read_text("utf-8")
    bar = ndimage.binary_opening(image[290:].max(axis=2) < 128, np.ones((1, 30))).any(axis=0).sum()
    widths = (image[:280].min(axis=2) < 245).sum(axis=1)
    assert (widths.max(), widths[np.flatnonzero(widths)[-3]]) == pytest.approx((16 / 5 * bar, 8 / 5 * bar), rel=0.02)
    condyle.picture(slabs(), tmp_path / "b.png", show="patches", axes=False, dpi=100)
    red, green, blue = pixels(tmp_path / "b.png")[:230].transpose(2, 0, 1)
    medial, lateral = (red > blue + 80) & (green > blue + 80), green > red + 50
    # Seen from the distal side with dorsal up, a right limb's medial side is on the right.
    assert np.nonzero(lateral[:, :236])[1].max() <= np.nonzero(medial[:, :236])[1].min() + 1
    assert medial[:, :236].sum() / medial[:, 236:].sum() == pytest.approx(64 / 8, rel=0.1)


def test_the_caption_has_the_score_of_the_results_best_pose(cli, tmp_path):
    condyle.save_joint(slabs(name="$a$ <b>"), tmp_path / "joint.toml")
    condyle.sweep(tmp_path / "joint.toml", tmp_path / "r", step=10, fe=(0, 20), abad=(0, 0), lar=(0, 0), workers=1)
    done = cli("picture", tmp_path / "joint.toml", "--result", tmp_path / "r", "-o", tmp_path / "a.svg", "--dpi", 40)
    text = (tmp_path / "a.svg").read_text("utf-8")
    assert done.returncode == 0
    for part in ("Score 100.0, provisional", "FE 0°, ABAD 0°, LAR 0°", "30 of 30 hit", "$a$ &lt;b&gt;"):
        assert part in text
    with pytest.raises(condyle.CondyleError, match="another joint"):
        condyle.picture(rugged(1), tmp_path / "b.png", result=tmp_path / "r")


def test_a_pose_that_is_not_viable_has_no_score_or_rays(tmp_path):
    condyle.picture(slabs(), tmp_path / "a.svg", [0, 0, 0, -1, 0, 0], dpi=40)
    text = (tmp_path / "a.svg").read_text("utf-8")
    assert "Not viable" in text and "outside the prism" in text and "Ray length" not in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a pose"),
        ({"pose": [POSE, POSE]}, "one pose"),
        ({"pose": [0, 0]}, "3 or 6 numbers"),
        ({"pose": POSE, "zoom": 0}, "zoom"),
        ({"pose": POSE, "view": -np.eye(3)}, "right-handed"),
        ({"pose": POSE, "show": "patches"}, "face-on"),
    ],
)
def test_bad_requests_write_nothing(options, message, tmp_path):
    with pytest.raises(condyle.CondyleError, match=message):
        condyle.picture(slabs(), tmp_path / "a.png", **options)
    assert not any(tmp_path.iterdir())
