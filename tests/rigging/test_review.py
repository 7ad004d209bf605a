import json
from dataclasses import replace

import numpy as np
import pytest

import condyle
import faulty_rigs as faults
from condyle import CondyleWarning
from condyle._joints.prism import Prism
from condyle._joints.rigging import Rigging, patches_digest
from condyle._rigging.cautions import rig_cautions
from condyle._samples.joints import sample_joint


def kinds(cautions):
    return {caution.kind for caution in cautions}


@pytest.fixture(scope="module")
def toe():
    return sample_joint("toe", detail=0.5)


def test_the_ostrich_gets_no_caution_and_a_raw_that_it_really_scores(ostrich):
    found = condyle.review(ostrich)
    assert found.cautions == ()
    # The best that is known on the 5° grid is 4.47175.
    assert found.best_raw == pytest.approx(4.47175, rel=0.015)
    assert condyle.score(ostrich, [found.best_configuration]).raw[0] == pytest.approx(found.best_raw)
    assert ostrich.prism.contains(np.array(found.best_configuration[3:]))


@pytest.mark.parametrize(
    ("name", "side"), [("toe", "left"), ("ankle", "right"), ("hip", "left"), ("shoulder", "right")]
)
def test_the_samples_get_no_caution(name, side):
    found = condyle.review(sample_joint(name, side=side, detail=0.5))
    assert found.cautions == () and found.best_raw > 4.7


@pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("split", lambda joint: faults.refitted(faults.split_along(joint, 1, 0.5))),
        ("split", lambda joint: faults.split_along(joint, 2, 0.25)),
        ("poor_fit", lambda joint: faults.down_the_shaft(joint, 25)),
        ("small_patch", lambda joint: faults.cut_down(joint, 21)),
        ("small_patch", lambda joint: faults.cut_down(joint, 100)),
        ("uneven_mesh", faults.dorsal_half_subdivided),
        ("rough_mesh", lambda joint: faults.staircase(joint, 1.3)),
        ("rays_from", lambda joint: replace(joint, rays_from="proximal")),
    ],
    ids=["dorsal from plantar", "floor", "shaft", "eaten", "cut", "subdivided", "voxels", "rays"],
)
def test_faults_of_real_bones_are_seen_without_an_engine(ostrich, kind, fault):
    assert kind in kinds(rig_cautions(fault(ostrich)))


def test_a_patch_over_its_rim_is_uncovered_and_fits_poorly(ostrich):
    assert {"uncovered_patch", "poor_fit"} <= kinds(condyle.review(faults.down_the_shaft(ostrich, 8)).cautions)


def test_a_hip_needs_rays_from_its_socket_and_all_of_that_socket():
    hip = sample_joint("hip", detail=0.5)
    (caution,) = rig_cautions(replace(hip, rays_from="distal"))
    assert caution.kind == "rays_from" and 'set rays_from to "proximal"' in caution.message
    socket = hip.proximal.patches["patch"]
    scrap = socket.subset(np.linalg.norm(socket.triangles.mean(axis=1) - socket.vertices[0], axis=1) < 4)
    assert "small_patch" in kinds(rig_cautions(replace(hip, proximal=replace(hip.proximal, patches={"patch": scrap}))))


def test_the_record_shows_stale_frames_missing_orientation_and_a_scanned_pose_outside_the_prism(toe):
    digest = patches_digest(toe.proximal.patches, toe.distal.patches)
    sound = Rigging(oriented=True, patches_digest=digest, scanned=(20, 0, 0, 11, 0, 0))
    assert rig_cautions(replace(toe, rigging=sound)) == rig_cautions(replace(toe, rigging=Rigging())) == []
    for kind, change in [
        ("orientation", {"oriented": False}),
        ("prism", {"scanned": (20, 0, 0, 11, 9, 0)}),
        ("fit", {"fit_cautions": ("look at the groove",)}),
    ]:
        assert kinds(rig_cautions(replace(toe, rigging=replace(sound, **change)))) == {kind}
    one_less = faults.cut_down(toe, len(toe.distal.patches["medial"].faces) - 1)
    assert kinds(rig_cautions(replace(one_less, rigging=sound))) == {"stale_frames"}


def test_a_prism_that_cuts_off_the_best_poses_is_named_by_its_end(toe):
    (caution,) = condyle.review(replace(toe, prism=replace(toe.prism, y=(3, 6)))).cautions
    assert caution.kind == "prism" and "beyond ty = 3" in caution.message


def test_bones_that_collide_at_every_translation_have_no_best_raw(toe):
    found = condyle.review(replace(toe, prism=Prism((0, 2), (-1, 1), (-1, 1))))
    assert (found.best_raw, found.best_configuration) == (None, None)
    assert kinds(found.cautions) == {"poor_fit", "prism"}


def test_the_command_prints_cautions_and_never_calls_a_raw_proof(toe, cli, tmp_path):
    condyle.save_joint(replace(toe, rays_from="proximal"), path := tmp_path / "joint.toml")
    found = json.loads(cli("review", path, "--json").stdout)
    assert {"rays_from", "poor_fit"} <= {caution["kind"] for caution in found["cautions"]}
    assert all(set(caution) == {"kind", "message"} for caution in found["cautions"])
    done = cli("review", path)
    assert done.returncode == 0 and "rays_from: rays start" in done.stdout and "no proof" in done.stdout


def test_a_sweep_and_a_search_repeat_the_cautions_and_keep_them_for_the_report(toe, cli, tmp_path):
    joint = replace(toe, rays_from="proximal", rigging=Rigging(oriented=False, fit_cautions=("<b>unsure</b>",)))
    condyle.save_joint(joint, path := tmp_path / "joint.toml")
    sweep = "sweep", path, "-o", tmp_path / "a.condyle", "--fe", 0, 10, "--abad", 0, 0, "--lar", 0, 0, "--workers", 1
    done = cli(*sweep, "--json", "--quiet")
    found = {caution["kind"] for caution in json.loads(done.stdout)["cautions"]}
    assert {"rays_from", "orientation", "poor_fit"} <= found and "rays start from the proximal" in done.stderr
    condyle.report(tmp_path / "a.condyle", page := tmp_path / "a.html")
    text = page.read_text(encoding="utf-8")
    assert text.count("ays start from the proximal") == 1 and "<b>unsure" not in text and "unsure" in text
    # The record is no part of the fingerprint, so the finished sweep stands, and loses only that caution.
    path.write_text(path.read_text().replace("oriented = false", "oriented = true"))
    again = cli(*sweep)
    assert "finished already" in again.stderr and "orientation" not in again.stderr and "rays start" in again.stderr
    with pytest.warns(CondyleWarning) as caught:
        condyle.search(joint, budget=300, workers=1)
    assert any("rays start from the proximal" in str(each.message) for each in caught)
