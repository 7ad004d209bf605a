import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import condyle
from condyle._files.result_file import save_result
from condyle._rigging.review import rig_record
from condyle._samples.joints import hinge_joint
from condyle._samples.long_bone import LongBone, Trochlea
from made_results import hill, made

BOX = {"fe": (-90, 95), "abad": (-30, 35), "lar": (-50, 55)}
NONE = (0, 0, 0)


def turned(joint, role, turn):
    matrix, bone = np.eye(4), getattr(joint, role)
    matrix[:3, :3] = Rotation.from_rotvec(turn, degrees=True).as_matrix()
    return replace(joint, **{role: replace(bone, frame=bone.frame @ matrix)})


def seen(fixed=NONE, mobile=NONE, *, centre=(0, 0, 0), radii=(60, 8, 25), name="made", **options):
    """One thin hill, as frames that are turned by these rotation vectors see it."""
    first, second = Rotation.from_rotvec([fixed, mobile], degrees=True)

    def raw(rotations):
        poses = first * Rotation.from_euler("ZYX", rotations, degrees=True) * second.inv()
        return hill(poses.as_euler("ZYX", degrees=True), centre, radii)

    result = made(raw, name=name, **BOX | options)
    return replace(result, max_raw=4.0, fingerprint=repr((fixed, mobile, centre, radii)))


def with_rig(result, joint):
    return replace(result, notes={"rig": rig_record(joint).note()})


def turn_of(found, frame, specimen=1):
    turn = found["specimens"][specimen]["alignment"][frame]
    return turn["degrees"] * np.array(turn["axis"] or NONE)


@pytest.mark.parametrize(("fixed", "mobile"), [(NONE, (0, 7, 0)), ((7, 0, 0), NONE), ((2, -3, 6), (-6, 2, 3))])
def test_the_same_bones_are_aligned_by_their_frames(small_toe, fixed, mobile):
    other = turned(turned(small_toe, "proximal", fixed), "distal", mobile)
    found = condyle.compare(with_rig(seen(), small_toe), with_rig(seen(fixed, mobile), other), align=True)
    assert found["specimens"][1]["alignment"]["method"] == "exact"
    assert np.r_[turn_of(found, "fixed"), turn_of(found, "mobile")] == pytest.approx(fixed + mobile, abs=1e-3)
    assert found["overlap"] > 0.97 and found["overlap_unaligned"] < 0.7
    # The ellipsoid's own volume and width, whichever frames it was swept in.
    for region in (*found["specimens"], found["shared"]):
        assert region["cell_volume"] == pytest.approx(4 / 3 * np.pi * 60 * 8 * 25, rel=0.03)
        assert region["ranges"]["abad"]["high"] == pytest.approx(8, abs=5 / 3)


@pytest.mark.parametrize(("fixed", "mobile"), [(NONE, (0, 7, 0)), ((0, -7, 0), NONE), ((5, 5, 0), (-4, 3, 0))])
def test_other_bones_are_aligned_by_their_maps(fixed, mobile):
    found = condyle.compare(seen(), seen(fixed, mobile), align=True)
    assert found["specimens"][1]["alignment"]["method"] == "searched" and found["overlap"] > 0.95
    assert np.r_[turn_of(found, "fixed"), turn_of(found, "mobile")] == pytest.approx(fixed + mobile, abs=0.7)


def test_an_ankle_is_aligned_across_the_seam_with_another_step_and_refinement():
    ankle = {"centre": (180, 0, 0), "kind": "ankle", "fe": (-180, 180)}
    fine = seen(NONE, (0, 7, 0), **ankle, step=7, refine=lambda r: hill(r, (180, 7, 0), (70, 16, 35)) > 3.8)
    with pytest.warns(condyle.CondyleWarning, match="steps differ"):
        found = condyle.compare(seen(**ankle), fine, align=True)
    # Two equal ellipsoids, d of a radius apart, share 1 - 3d/4 + d³/16 of each.
    common = 1 - 3 / 4 * (7 / 8) + (7 / 8) ** 3 / 16
    assert found["overlap_unaligned"] == pytest.approx(common / (2 - common), abs=0.03)
    assert found["overlap"] > 0.88 and turn_of(found, "mobile") == pytest.approx((0, 7, 0), abs=0.7)
    assert [found["shared"]["ranges"]["fe"][end] for end in ("low", "high")] == pytest.approx([120, 240], abs=3)


def test_no_turn_makes_a_small_region_a_large_one():
    # One ellipsoid inside another of twice its width and twice its height.
    found = condyle.compare(seen(), seen(radii=(60, 16, 50), lar=(-70, 75)), align=True)
    assert found["overlap"] == pytest.approx(0.25, abs=0.02)
    assert np.abs([turn_of(found, frame) for frame in ("fixed", "mobile")]).max() < 1


def test_the_search_is_bounded_and_says_so():
    wide = {"abad": (-60, 65), "radii": (20, 15, 20)}
    with pytest.warns(condyle.CondyleWarning, match="limit of 15°"):
        found = condyle.compare(seen(**wide), seen(centre=(0, 40, 0), **wide), align=True)
    assert all(np.linalg.norm(turn_of(found, frame)) < 15.01 for frame in ("fixed", "mobile"))
    assert found["overlap"] < 0.5


def test_a_second_rig_of_other_bones_is_aligned_through_the_first(small_toe):
    third = with_rig(seen((0, 5, 0), (6, 0, 0)), turned(small_toe, "distal", (6, 0, 0)))
    found = condyle.compare(seen(), with_rig(seen((0, 5, 0)), small_toe), third, align=True)
    assert turn_of(found, "fixed", 2) == pytest.approx(turn_of(found, "fixed", 1), abs=1e-3)
    assert turn_of(found, "mobile", 2) == pytest.approx((6, 0, 0), abs=0.7) and found["overlaps"][1][2] > 0.97


def test_three_specimens_give_a_table_their_overlaps_and_one_figure(cli, tmp_path):
    def block(low, high):
        return lambda r: np.where((r[:, 0] >= low) & (r[:, 0] < high) & (r[:, 1] == 0) & (r[:, 2] == 0), 4.0, 1.0)

    for file, ends, name, side in (
        ("a", (0, 40), "=toe", "right"),
        ("b", (10, 60), "=toe", "left"),
        ("c", (30, 50), "$c$", "left"),
    ):
        save_result(replace(made(block(*ends), name=name, step=10, **BOX), side=side), tmp_path / file)
    files = [tmp_path / name for name in "abc"]
    run = cli("compare", *files, "-o", tmp_path / "all.svg", "--table", tmp_path / "all.csv", "--json")
    found = json.loads(run.stdout)
    assert found["overlap"] == pytest.approx(1 / 6)
    assert np.array(found["overlaps"]) == pytest.approx(np.array([[1, 0.5, 0.2], [0.5, 1, 0.4], [0.2, 0.4, 1]]))
    assert found["shared"]["cell_volume"] == pytest.approx(100 * 2 * np.degrees(np.sin(np.radians(5))))
    with (tmp_path / "all.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    assert [(row["fe_low"], row["fe_high"]) for row in rows] == [("0", "30"), ("10", "50"), ("30", "40"), ("30", "30")]
    assert not rows[0]["name"].startswith("=") and "=toe (left)" in (tmp_path / "all.svg").read_text("utf-8")
    assert "share 16.7% of their union" in cli("compare", *files).stdout
    assert condyle.compare(*files[:2]) == json.loads(cli("compare", *files[:2], "--json").stdout)


def test_regions_that_share_nothing_are_still_drawn(tmp_path):
    apart = [seen(centre=(fe, 0, 0), radii=(10, 8, 10), step=10) for fe in (-50, 0, 50)]
    found = condyle.compare(*apart, output=tmp_path / "apart.png")
    assert (found["overlap"], found["shared"]) == (0, {"cell_volume": 0, "ranges": {}})
    low = [replace(each, max_raw=5.0) for each in apart]
    assert condyle.compare(*low, output=tmp_path / "none.png")["overlap"] is None


def test_a_region_that_leaves_another_sweep_is_named():
    with pytest.warns(condyle.CondyleWarning, match=r"\d+% of the high-scoring region of wide lies"):
        condyle.compare(seen(name="wide"), seen(fe=(0, 95)), align=True)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: [], "from 2 to 100 results, not 1"),
        (lambda: [seen(lar=(0, 0))], "all three angles"),
        (lambda: [replace(seen(), max_raw=5.0, fingerprint="")], "nothing to align"),
        (lambda: [made(scattered=np.zeros((3, 3)))], "only sweeps"),
        (lambda: [replace(seen(), notes={"rig": {"proximal": 1}})], "damaged record"),
    ],
)
def test_what_cannot_be_aligned_is_refused(other, message):
    with pytest.raises(condyle.CondyleError, match=message):
        condyle.compare(seen(), *other(), align=True)


@pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
def test_a_frame_of_the_ostrich_turned_by_7_degrees_is_found_and_undone(cli, ostrich, tmp_path):
    for name, joint in (("a", ostrich), ("b", turned(ostrich, "distal", (0, 7, 0)))):
        condyle.sweep(joint, tmp_path / name, fe=(-25, 30), abad=(-15, 25), lar=(-20, 25), workers=1)
    found = json.loads(cli("compare", tmp_path / "a", tmp_path / "b", "--align", "--json").stdout)
    assert found["overlap"] >= 0.8 and found["overlap_unaligned"] < 0.5
    assert "mobile frame 7.0° about +Y" in cli("compare", tmp_path / "a", tmp_path / "b", "--align").stdout


@pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
def test_two_generated_joints_of_different_shape_stay_different():
    def toe(**shape):
        end, other = Trochlea(radius=10, width=21, **shape), Trochlea(9, 20)
        joint = hinge_joint("mtp", LongBone(50, other, end), LongBone(40, end, other), "toe", "right", 0.4)
        return condyle.sweep(joint, step=10, fe=(-90, 100), abad=(-20, 30), lar=(-40, 50), workers=1)

    found = condyle.compare(toe(groove=0.3), toe(groove=0.05), align=True)
    assert found["specimens"][1]["alignment"]["method"] == "searched" and found["overlap"] < 0.6
