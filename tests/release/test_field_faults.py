"""Inputs that trip tools of this kind, taken the whole way from files to a command's output."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import condyle
from condyle._files.meshes.mesh_file import read_mesh, write_ply
from condyle._geometry.mesh import Mesh
from condyle._samples.joints import sample_joint
from release.write_stored import REFINED, SEARCH
from shapes import slabs

STORED = Path(__file__).parent / "stored" / "5e6f315"


def unframed_file(folder, unit, factor=1, shift=0):
    """The toe's meshes alone, so that the frames and the prism are fitted."""
    folder.mkdir()
    joint, lines = sample_joint("toe", detail=0.5), ["format = 1", 'kind = "mtp"', 'side = "right"', f'unit = "{unit}"']
    for role, bone in (("proximal", joint.proximal), ("distal", joint.distal)):
        lines.append(f"[{role}]")
        for key, mesh in {"bone": bone.mesh, **bone.patches}.items():
            write_ply(folder / f"{role}_{key}.ply", Mesh(mesh.vertices * factor + shift, mesh.faces))
            lines.append(f'{key} = "{role}_{key}.ply"')
    (folder / "joint.toml").write_text("\n".join(lines))
    return condyle.load_joint(folder / "joint.toml")


@pytest.mark.parametrize(("unit", "factor", "shift"), [("m", 0.001, 0), ("mm", 1, 1000), ("m", 0.001, 1000)])
def test_fitted_frames_give_the_same_raw_in_any_unit_and_place(tmp_path, unit, factor, shift):
    rotations = [[0, 0, 0], [30, 5, 10], [-40, -8, 3]]
    home = condyle.score(unframed_file(tmp_path / "home", "mm"), rotations)
    away = condyle.score(unframed_file(tmp_path / "away", unit, factor, shift), rotations)
    assert home.raw.min() > 3
    np.testing.assert_allclose(away.raw, home.raw, rtol=0, atol=1e-5)
    np.testing.assert_allclose(away.configurations[:, 3:] / factor, home.configurations[:, 3:], rtol=0, atol=1e-4)


def test_one_row_with_a_decimal_comma_is_scored_as_its_number(cli, tmp_path):
    condyle.save_joint(slabs(), tmp_path / "joint.toml")
    (tmp_path / "in.csv").write_text("FE;ABAD;LAR\n10,5;0;0", encoding="utf-8-sig")
    done = cli("score", tmp_path / "joint.toml", "--poses", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    assert done.returncode == 0, done.stderr
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    # Flat faces tilted by fe lose only congruence, on both sides.
    assert (float(row["fe"]), float(row["raw"])) == pytest.approx((10.5, 5 - 2 * 10.5 / 90), abs=1e-5)


@pytest.mark.parametrize("mesh", ["distal_medial.ply", "proximal_bone.ply"])
@pytest.mark.parametrize(
    ("run", "name", "settings"),
    [(condyle.sweep, "unfinished_sweep.condyle", REFINED), (condyle.search, "unfinished_search.condyle", SEARCH)],
)
def test_no_run_resumes_after_a_mesh_file_was_edited(tmp_path, mesh, run, name, settings):
    folder = shutil.copytree(STORED, tmp_path / "stored")
    old = read_mesh(folder / "hinge" / mesh)
    write_ply(folder / "hinge" / mesh, Mesh(old.vertices + 0.001, old.faces))
    with pytest.raises(condyle.CondyleError, match="before the joint changed"):
        run(folder / "hinge" / "joint.toml", folder / name, workers=1, **settings)
    assert (folder / f"{name}.partial").read_bytes() == (STORED / f"{name}.partial").read_bytes()
    assert not (folder / name).exists()
