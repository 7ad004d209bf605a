"""Tables of ligaments, on flat faces and on a human knee."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import condyle
from condyle import CondyleError, CondyleWarning
from condyle._engines import create_engine
from condyle._files.meshes.mesh_file import read_mesh
from condyle._joints.bone import Bone
from condyle._joints.pose import configurations_of
from condyle._joints.prism import Prism
from shapes import joint_of, slabs

HEADER = "name,proximal_x,proximal_y,proximal_z,distal_x,distal_y,distal_z"


def test_a_row_takes_its_own_length_or_a_strain_over_its_slack_or_reference_one(cli, tmp_path):
    condyle.save_joint(slabs(ligaments=[condyle.Ligament("a", (0, 0, 0), (0, 0, 0), 1)]), tmp_path / "joint.toml")
    rows = ("a,-1,0,-8,0,0,-4,0.7,,yes", "b,-1,0,-8,0,0,-4,,6,", "c,-1,0,-8,0,0,-4,,,0")
    (tmp_path / "t.csv").write_text("\n".join([f"{HEADER},max_length (cm),slack_length,wrap", *rows]))
    files = tmp_path / "joint.toml", tmp_path / "t.csv", "-o", tmp_path / "new.toml"
    assert "b has no `max_length`; give one, or a strain" in cli("ligaments", *files).stderr
    assert "c has no `slack_length`; give one, or a reference pose" in cli("ligaments", *files, "--strain", 10).stderr
    assert "3 ligaments, 1 wrapped" in cli("ligaments", *files, "--strain", 10, "--reference", 0, 0, 0, 2, 0, 0).stdout
    found = condyle.load_joint(tmp_path / "new.toml").ligaments
    assert [each.max_length for each in found] == pytest.approx([7, 6.6, 5.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER},max_length\na,0,0,0,0,0,0,-1", "line 2: `max_length` must be above 0"),
        (f"{HEADER},max_length,wrap\na,0,0,0,0,0,0,1,maybe", "line 2: `wrap` must be 1 or 0"),
        (f"{HEADER},max_length\na,0,0,0,0,0,0,1\na,0,0,0,0,0,0,1", "two ligaments are named a"),
        (f"{HEADER},max_length\na,0,0,0,0,0,1004,1", "distal attachment of the ligament a is 1e.03 mm off its bone"),
        ("name,x,y,z,max_length\na,0,0,0,1", "needs the columns `proximal_x`"),
    ],
)
def test_a_faulty_table_gets_one_message(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(CondyleError, match=message):
        condyle.add_ligaments(slabs(), tmp_path / "t.csv")


def test_a_knees_ligaments_at_a_fifth_over_their_slack_length_forbid_no_measured_frame(shared_data):
    folder = shared_data / "human_knee"
    femur, tibia, plateau = (read_mesh(folder / f"{name}.ply") for name in ("femur_surface", "tibia", "tibia_surface"))
    bones = Bone(femur, {"patch": femur}, np.eye(4)), Bone(tibia, {"patch": plateau}, np.eye(4))
    knee = joint_of(*bones, kind="saddle", unit="m", prism=Prism(*[(-0.01, 0.01)] * 3))
    with pytest.warns(CondyleWarning, match="`femur_x` comes first, so it is taken to be on the proximal bone"):
        knee = condyle.add_ligaments(knee, folder / "ligaments.csv", strain=20, wrap=False)
    runs = (
        [np.loadtxt(folder / f"{run}_{bone}.tra", delimiter=",").reshape(-1, 4, 4) for bone in ("femur", "tibia")]
        for run in ("passive", "elastic", "inertia")
    )
    poses = configurations_of(np.concatenate([np.linalg.inv(a) @ b for a, b in runs]), turning=False)
    engine = create_engine(knee, "compiled")
    verdicts = engine.verdicts(poses)
    assert (verdicts.broken.shape, verdicts.broken.any()) == ((180, 55), False)
    # The data's own notes give this range.
    with (folder / "ligaments.csv").open() as stream:
        shares = verdicts.lengths / [float(row["slack_length"]) for row in csv.DictReader(stream)]
    assert (shares.min(), shares.max()) == pytest.approx((0.68, 1.15), abs=0.005)
    tighter = replace(knee, ligaments=[replace(each, max_length=each.max_length / 1.1) for each in knee.ligaments])
    assert engine.with_limits_of(tighter).verdicts(poses).broken.any()


def test_a_row_of_totals_is_pointed_out(tmp_path):
    (tmp_path / "t.csv").write_text(f"{HEADER},max_length\n👩\u200d🔬,0,0,0,0,0,0,1\nTotal,0,0,0,0,0,0,1", "utf-8")
    with pytest.warns(CondyleWarning, match="line 3: `Total` is read as a ligament"):
        condyle.add_ligaments(slabs(), tmp_path / "t.csv")
