"""An archive is checked by its checksums and, when those have been made to fit, by its numbers."""

import hashlib
import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import condyle
from condyle._api.publishing import archives
from condyle._engines import create_engine
from condyle._explore.analysis.rescoring import rescored, sample_of
from condyle._figures import report
from condyle._files import archive_file
from condyle._files.result_file import save_result
from condyle._joints.tissue import Gap, Ligament
from made_results import made
from shapes import box, rugged, slabs

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
FOLDER = "1_CON_a"
SWEEP, JOINT = f"{FOLDER}/1_sweep.condyle", f"{FOLDER}/joint.toml"


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    joint = slabs(name="../CON é a", gap=Gap(0.5, 2.5), ligaments=(Ligament("band", (-1, 0, -8), (1, 0, -4), 7.5),))
    joint = replace(joint, distal=replace(joint.distal, others=(box([1, 5, 0], [3, 6, 1]),)))
    result = condyle.sweep(joint, step=15, fe=(-45, 60), abad=(0, 30), lar=(0, 30), workers=1)
    (folder / "fe.csv").write_text("fe\n0\n1\n30\nNaN\n")
    with pytest.MonkeyPatch.context() as patch:
        for module in (archives, report):
            patch.setattr(module, "_DPI", 30)
        condyle.archive([joint, folder / "fe.csv", result], folder / "study.zip")
    return folder / "study.zip"


@pytest.fixture
def study(packed, tmp_path):
    shutil.unpack_archive(packed, tmp_path / "elsewhere")
    return tmp_path / "elsewhere" / "study"


def sign_again(study):
    names = [line[66:] for line in (study / "SHA256SUMS").read_text().splitlines()]
    sums = (f"{hashlib.sha256((study / name).read_bytes()).hexdigest()}  {name}\n" for name in names)
    (study / "SHA256SUMS").write_text("".join(sums))


def test_it_passes_zipped_and_unpacked_and_fails_when_one_byte_of_a_mesh_changes(cli, packed, study):
    for given in (packed, study):
        found = json.loads(cli("verify", given, "--json").stdout)
        assert found["passed"] and [(each["rows"], each["rescored"]) for each in found["results"]] == [(28, 28)]
    assert json.loads((study / "archive.json").read_text())["joints"][0]["results"][SWEEP]["map_share"] == 2 / 3
    assert "could collide: 1 distal" in (study / FOLDER / "1_sweep_report.html").read_text("utf-8")
    mesh = study / FOLDER / "distal_other_1.ply"
    content = bytearray(mesh.read_bytes())
    content[content.index(b"end_header") + 17] ^= 1
    mesh.write_bytes(content)
    done = cli("verify", study)
    assert (done.returncode, done.stdout) == (1, f"Failed: {FOLDER}/distal_other_1.ply has changed\n")
    sign_again(study)
    assert "is not the joint that was archived" in condyle.verify(study)["failures"][0]


@pytest.mark.parametrize("fault", ["raw", "subscores", "gap", "worse translation", "viability"])
def test_rows_that_the_bones_do_not_give_fail(study, fault):
    result = condyle.load_result(study / SWEEP)
    row = np.nanargmin(result.raw)
    if fault == "viability":
        result.viable[row] = False
    elif fault == "worse translation":
        # The row is true to itself, but the bones have slid half off each other.
        worse = condyle.score(study / JOINT, [*result.rotations[row := result.best], 2, 3.5, 0])
        assert worse.raw[0] < 4 < result.raw[row]
        for name in ("configurations", "raw", "subscores", "gap"):
            getattr(result, name)[row] = getattr(worse, name)[0]
    else:
        getattr(result, fault)[row] -= 0.1
    save_result(result, study / SWEEP)
    sign_again(study)
    assert any("the bones give other numbers" in failure for failure in condyle.verify(study)["failures"])


def test_a_stated_number_that_the_rows_do_not_give_fails(study):
    index = json.loads((study / "archive.json").read_text())
    index["joints"][0]["results"][SWEEP]["viable"]["cell_volume"] *= 1.001
    (study / "archive.json").write_text(json.dumps(index))
    sign_again(study)
    [failure] = condyle.verify(study)["failures"]
    assert "viable cell_volume is stated as" in failure


def test_nothing_outside_the_folder_is_opened(study):
    outside = shutil.copy(mesh := study / FOLDER / "distal_bone.ply", study.parent)
    text = (study / JOINT).read_text()
    for own in ("distal_bone.ply", "distal_other_1.ply"):
        (study / JOINT).write_text(text.replace(own, "../../distal_bone.ply"))
        sign_again(study)
        with pytest.raises(condyle.CondyleError, match="not a file of the archive"):
            condyle.verify(study)
    mesh.unlink()
    mesh.symlink_to(outside)
    assert "is a link" in condyle.verify(study)["failures"][0]
    with (study / "SHA256SUMS").open("a") as sums:
        sums.write(f"{'0' * 64}  ../distal_bone.ply\n")
    with pytest.raises(condyle.CondyleError, match="inside the archive"):
        condyle.verify(study)


def test_a_zip_with_a_stray_member_or_past_a_limit_is_refused(packed, tmp_path, monkeypatch):
    with zipfile.ZipFile(copy := shutil.copy(packed, tmp_path), "a") as archive:
        archive.writestr("study/../stray.txt", "")
    with pytest.raises(condyle.CondyleError, match=r"stray\.txt"):
        condyle.verify(copy)
    monkeypatch.setattr(archive_file, "MAX_ARCHIVE_FILES", 5)
    with pytest.raises(condyle.CondyleError, match="over the limit of 5"):
        condyle.verify(packed)


def test_what_does_not_belong_together_is_not_archived(study, tmp_path):
    for items, message in (
        ([rugged(1), study / SWEEP], "none of these joints"),
        ([study / SWEEP], "needs a joint"),
        ([study / FOLDER / "motion.csv", study / JOINT], "measured poses"),
    ):
        with pytest.raises(condyle.CondyleError, match=message):
            condyle.archive(items, tmp_path / "a.zip")
    assert not (tmp_path / "a.zip").exists()


def test_only_a_guided_row_may_fall_short_of_the_best():
    result = condyle.sweep(joint := slabs(), step=2, fe=(0, 0), abad=(0, 0), lar=(0, 0), workers=1)
    worse, engine = condyle.score(joint, [0, 0, 0, 2, 3.5, 0]), create_engine(joint, "compiled")
    result = replace(result, **{name: getattr(worse, name) for name in ("configurations", "raw", "subscores", "gap")})
    guided = replace(result, settings=result.settings | {"refine_guided": True})
    results = result, guided, replace(guided, cell=np.ones(1))
    assert [rescored(each, engine, np.arange(1)).agrees for each in results] == [False, False, True]


def test_a_sample_has_the_best_and_equal_shares_of_the_rest():
    result = made(lambda angles: np.where(angles[:, 2] < 90, 4 - np.abs(angles[:, 0]) / 100, np.nan), step=15)
    rows = sample_of(result, 95, 350)
    assert len(rows) == 350 and result.best in rows
    assert (result.at_least(95)[rows].sum(), result.viable[rows].sum()) == (150, 250)
