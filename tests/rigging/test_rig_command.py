"""`condyle rig` and `condyle.rig`, from scans on disk to joint files."""

import json
import pickle

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import condyle
from condyle._api.rigging.rigs import FailedJoint, Link, Scan, rig_bones
from condyle._files.meshes.mesh_file import read_mesh, write_ply
from condyle._geometry.mesh import Mesh, joined
from condyle._samples.joints import sample_joint

pytestmark = pytest.mark.filterwarnings("ignore:.*provisional")
TOE = ("--kind", "mtp", "--side", "right", "--unit", "mm")
DORSAL, DISTAL = ("--dorsal", "-6e-17", 1, 0), ("--distal", 1, 0, 0)


def placement(rotation=(0, 0, 0), shift=(0, 0, 0)):
    return np.r_[np.c_[Rotation.from_rotvec(rotation, degrees=True).as_matrix(), shift], [[0, 0, 0, 1]]]


def degrees_apart(a, b):
    return np.degrees(Rotation.from_matrix(a[:3, :3].T @ b[:3, :3]).magnitude())


@pytest.fixture(scope="module")
def toe():
    return sample_joint("toe", detail=0.5)


@pytest.fixture
def scans(toe, tmp_path):
    """A metatarsal, and a phalanx that is plantarflexed by 30°."""
    paths = tmp_path / "metatarsal.stl", tmp_path / "phalanx.ply"
    trimesh.Trimesh(toe.proximal.mesh.vertices, toe.proximal.mesh.faces).export(paths[0])
    write_ply(paths[1], toe.distal.mesh.transformed(placement((0, 0, -30))))
    return paths


def test_articulated_scans_keep_their_pose_and_score_at_once(scans, tmp_path, cli):
    done = cli("rig", *scans, "-o", tmp_path / "out", *TOE, *DORSAL, "--json")
    (row,) = json.loads(done.stdout)["joints"]
    assert (done.returncode, row["name"], row["cautions"]) == (0, "phalanx_mtp", [])
    joint = condyle.load_joint(row["file"])
    assert joint.max_raw == row["best_raw"]
    assert (joint.rigging.sources, joint.rigging.oriented) == (("metatarsal.stl", "phalanx.ply"), True)
    np.testing.assert_allclose(joint.rigging.scanned[:3], (-30, 0, 0), atol=3)
    assert joint.prism.contains(np.array(joint.rigging.scanned[3:]))
    assert condyle.score(joint, [joint.rigging.scanned]).score[0] > 95


def test_no_file_is_replaced_unasked(scans, tmp_path, cli):
    mine = tmp_path / "phalanx_mtp" / "joint.toml"
    mine.parent.mkdir()
    mine.write_text("my own work")
    done = cli("rig", *scans, "-o", tmp_path, *TOE, *DORSAL)
    assert (done.returncode, mine.read_text()) == (0, "my own work")
    assert "was kept" in done.stderr
    cli("rig", *scans, "-o", tmp_path, *TOE, *DORSAL, "--overwrite")
    assert condyle.load_joint(mine).fingerprint == condyle.load_joint(tmp_path / "phalanx_mtp_2/joint.toml").fingerprint


def test_a_joint_that_fails_loses_no_other(scans, toe, tmp_path, cli):
    write_ply(tmp_path / "sheet.ply", Mesh(np.eye(3), [[0, 1, 2]]))
    write_ply(scans[1], toe.distal.mesh)
    arguments = *TOE, "--kind", "ip", *DORSAL * 3, *DISTAL * 3, "--json"
    done = cli("rig", *scans, tmp_path / "sheet.ply", "-o", tmp_path / "out", *arguments)
    first, second = json.loads(done.stdout)["joints"]
    assert (done.returncode, second["file"], second["cautions"][0]["kind"]) == (1, None, "failed")
    assert "sheet_ip could not be rigged: sheet:" in done.stderr
    assert degrees_apart(condyle.load_joint(first["file"]).distal.frame, toe.distal.frame) < 4


def test_toes_on_one_metatarsus_share_it(toe):
    beside = placement(shift=(-4, 0, 30))
    meshes = joined(toe.proximal.mesh, toe.proximal.mesh.transformed(beside)), toe.distal.mesh
    scans = [
        Scan("metatarsus", meshes[0], (0, 1, 0)),
        Scan("toe", meshes[1]),
        Scan("toe", meshes[1].transformed(beside)),
    ]
    steps = []
    rigged = rig_bones(
        scans, [Link(0, 1, "mtp"), Link(0, 2, "mtp")], "right", "mm", placed=True, progress=lambda *at: steps.append(at)
    )
    first, second = pickle.loads(pickle.dumps(rigged))
    assert not isinstance(first, FailedJoint)
    assert (first.name, second.name, steps[-1]) == ("toe_mtp", "toe_mtp_2", (7, 7))
    assert first.joint.proximal.mesh is second.joint.proximal.mesh
    np.testing.assert_allclose(second.joint.proximal.frame[:3, 3], beside[:3, 3], atol=0.7)
    patch = second.joint.distal.mesh.subset(second.faces["distal"]["medial"])
    assert patch.digest == second.joint.distal.patches["medial"].digest


def test_scans_that_lie_apart_are_shown_straight_and_seated():
    ankle = sample_joint("ankle", detail=0.5)
    meshes = ankle.proximal.mesh, ankle.distal.mesh.transformed(placement(shift=(0, 500, 0)))
    scans = [Scan("bone", mesh, (0, 1, 0), (1, 0, 0)) for mesh in meshes]
    (rigged,) = rig_bones(scans, [Link(0, 1, "ankle")], "right", "mm", placed=False)
    assert (rigged.articulated, rigged.joint.rigging.scanned, abs(rigged.configuration[0])) == (False, None, 180)
    assert condyle.score(rigged.joint, [rigged.configuration]).score[0] > 95


def test_a_ball_joint_casts_rays_from_its_socket():
    hip = sample_joint("hip", detail=0.5)
    scans = [Scan("pelvis", hip.proximal.mesh, (0, 1, 0)), Scan("femur", hip.distal.mesh)]
    (rigged,) = rig_bones(scans, [Link(0, 1, "ball")], "right", "mm", placed=True)
    assert (rigged.joint.rays_from, rigged.articulated) == ("proximal", True)
    np.testing.assert_allclose(rigged.joint.distal.frame[:3, 3], 0, atol=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*DORSAL, "--kind", "ip"), "2 meshes need 1, not 2"),
        ((*DORSAL, *DORSAL), "2 dorsal and 0 distal directions do not suit 2 meshes"),
        (("--dorsal", 0, 0, 0), "points nowhere"),
        (("--dorsal", "nan", 0, 0), "three finite numbers"),
        (("--dorsal", 1, 0, 0), "runs along the bone"),
        (("--dorsal", 1, 0.1, 0, *DORSAL, *DISTAL * 2), "dorsal direction of metatarsal runs along the bone"),
        ((*DORSAL, "--side", "both"), "side must be one of right, left"),
        ((*DORSAL, "--unit", "cubits"), "unit must be one of"),
        ((*DORSAL, "--smooth", -1), "smooth must be"),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_written(arguments, cause, scans, tmp_path, cli):
    done = cli("rig", *scans, "-o", tmp_path / "out", *TOE, *arguments)
    assert done.returncode == 1
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_links_must_form_a_tree(toe):
    scans = [Scan("bone", toe.distal.mesh, (0, 1, 0))] * 3
    for pairs in ([(0, 1), (1, 0)], [(0, 2), (1, 2)], [(0, 0)]):
        with pytest.raises(condyle.CondyleError, match="must form a tree"):
            rig_bones(scans, [Link(*pair, "ip") for pair in pairs], "right", "mm", placed=True)


def test_the_ostrich_mtp_rigged_afresh_has_its_files_frames(ostrich, shared_data):
    paths = [shared_data / "ostrich_mtp" / f"{role}_bone.ply" for role in ("proximal", "distal")]
    directions = {"dorsal": [(1, 0, 0), (0, 1, 0)], "distal": [(0, -1, 0), (1, 0, 0)]}
    (rig,) = condyle.rig(paths, kind="mtp", side="right", unit="mm", **directions)
    assert degrees_apart(rig.joint.proximal.frame, ostrich.proximal.frame) < 5
    assert degrees_apart(rig.joint.distal.frame, ostrich.distal.frame) < 15


def test_a_human_ankle_has_the_authors_facet_and_scores_as_it_was_scanned(shared_data):
    paths = [shared_data / "human_ankles" / f"L04_{bone}.ply" for bone in ("tibia", "talus")]
    (rig,) = condyle.rig(paths, kind="ankle", side="left", unit="mm", dorsal=(0, -1, 0))
    tibia, patch = read_mesh(paths[0]), joined(*rig.joint.proximal.patches.values())
    covered = np.isin(tibia.faces, np.loadtxt(shared_data / "human_ankles/L04_tibia_covered.txt")).sum(axis=1) >= 2
    nearest = trimesh.PointCloud(tibia.triangles.mean(axis=1)).kdtree.query(patch.triangles.mean(axis=1))[1]
    marked = np.isin(np.arange(len(covered)), nearest)
    assert tibia.areas[marked & covered].sum() / tibia.areas[marked | covered].sum() >= 0.6
    assert rig.joint.rays_from == "proximal"
    assert condyle.score(rig.joint, [rig.joint.rigging.scanned]).score[0] >= 85


def test_a_claw_that_was_cut_from_its_phalanx_gets_a_caution(shared_data):
    paths = [shared_data / "ostrich_leg" / f"phalanx{number}.ply" for number in (3, 4)]
    (rig,) = condyle.rig(paths, kind="ungual", side="right", unit="mm", dorsal=(0, 0, 1))
    assert any("too irregular" in caution.message for caution in rig.cautions)
