import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

import condyle
import machine_parts
from condyle import CondyleError
from condyle._engines import create_engine
from condyle._engines.base import BaseEngine
from condyle._explore.analysis.coupling import coupling_of
from condyle._explore.analysis.regions import alpha_shape
from condyle._joints.joint import Calibration
from condyle._samples.joints import sample_joint
from hills import Stop

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
UNTURNED = {"fe": (0, 0), "abad": (0, 0), "lar": (0, 0)}


def search(joint, *output, **options):
    return condyle.search(joint, *output, **{"workers": 1} | options)


@pytest.fixture(scope="module")
def rooms():
    return machine_parts.two_rooms()


@pytest.fixture
def tests_made(monkeypatch):
    """Every batch of configurations that reaches an engine in this process."""
    made, score = [], BaseEngine.score
    monkeypatch.setattr(BaseEngine, "score", lambda self, rows, **how: made.append(rows) or score(self, rows, **how))
    return made


def test_a_screw_gives_its_pitch_and_a_hundred_times_the_poses_of_a_grid():
    joint = machine_parts.screw()
    result = search(joint, budget=5**6)
    assert 360 / coupling_of(result).pairs["fe", "tz"].slope == pytest.approx(machine_parts.PITCH, rel=0.03)
    # Every axis has its neutral value, which gives the grid its best chance.
    turn = np.linspace(-144, 144, 5)
    axes = turn, turn / 2, turn, *np.linspace(*joint.prism.bounds, 5).T
    on_grid = create_engine(joint, "compiled").viable(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 6)).sum()
    assert len(result) >= 100 * on_grid > 0


def test_a_ball_in_a_cone_has_the_volume_of_its_solid_angle():
    result = search(machine_parts.ball_in_cone(35), budget=40_000)
    exact = 2 * np.pi * (1 - np.cos(np.radians(35))) * np.degrees(1) ** 2 * 360
    assert alpha_shape(result, result.viable).volume == pytest.approx(exact, rel=0.05)


def test_restarts_find_and_fill_a_second_island(rooms):
    options = {"budget": 3000, "start": [0, 0, 0, 2, -9, 0], **UNTURNED}
    ty = search(rooms, **options).configurations[:, 4]
    ends = [ty.min(), ty[ty < 0].max(), ty[ty > 0].min(), ty.max()]
    np.testing.assert_allclose(ends, [-10, -4, 4, 4.5], atol=0.1)
    assert search(rooms, restarts=False, climb=False, **options).configurations[:, 4].max() < -4


def test_the_ostrich_is_mostly_viable_and_beats_the_grid(ostrich, shared_data):
    result = search(ostrich, budget=64_000)
    assert len(result) >= result.notes["tested"] / 2
    assert result.raw.max() >= 4.47175
    known = np.genfromtxt(shared_data / "ostrich_mtp" / "expected_rotations.csv", delimiter=",", names=True)
    viable = np.c_[known["fe"], known["abad"], known["lar"]][np.isfinite(known["raw"])]
    # A tenth of the benchmark's budget, so its 10° become 10° times the cube root of ten.
    distances, _ = KDTree((result.rotations + 180) % 360, boxsize=360).query((viable + 180) % 360)
    assert (distances <= 21.5).mean() >= 0.95


@pytest.mark.parametrize("budget", [1, 7, 49, 333, 2500])
def test_it_keeps_to_its_budget_bounds_and_prism(rooms, tests_made, budget):
    result = search(rooms, budget=budget, fe=(170, -160), abad=(0, 0), lar=(0, 0), tx=(2, 9), ty=(-30, -6))
    made = np.concatenate(tests_made)
    assert len(result) == result.notes["viable"] <= len(made) == result.notes["tested"] <= budget
    assert rooms.prism.contains(made[:, 3:]).all()
    assert ((made[:, 0] >= 170) & (made[:, 0] < 180) | (made[:, 0] >= -180) & (made[:, 0] <= -160)).all()
    assert not made[:, 1:3].any()
    assert budget < 100 or np.ptp(result.rotations[:, 0]) > 350


def test_it_stops_when_coverage_does(rooms):
    result = search(rooms, budget=100_000, tx=(2, 2), tz=(0, 0), climb=False, **UNTURNED)
    assert result.notes["stopped"] == "coverage"
    assert result.notes["tested"] < 20_000


def test_workers_and_interruptions_change_no_byte(rooms, tmp_path, tests_made):
    whole, shared, stopped = (tmp_path / f"{name}.condyle" for name in "abc")
    tested = search(rooms, whole, budget=3000, seed=5).notes["tested"]
    search(rooms, shared, budget=3000, seed=5, workers=2)
    tests_made.clear()
    for stop in (20, 1400, 2800):

        def interrupt(done, total, stop=stop):
            if done >= stop:
                raise Stop

        with pytest.raises(Stop):
            search(rooms, stopped, budget=3000, seed=5, progress=interrupt)
    with pytest.raises(CondyleError, match="other settings: seed 5, not 6"):
        search(rooms, stopped, budget=3000, seed=6)
    search(rooms, stopped, budget=3000, seed=5)
    assert whole.read_bytes() == shared.read_bytes() == stopped.read_bytes()
    assert sum(map(len, tests_made)) == tested


def test_criteria_hold_on_either_engine(rooms, engine_name):
    # An unturned cube is tx - 1 above the floor, so a gap of 0.15 leaves it tx from 1.1 to 1.15.
    result = search(rooms, budget=500, max_gap=0.15, min_overlap=1, engine=engine_name, **UNTURNED)
    assert result.configurations[:, 3].max() == pytest.approx(1.147, abs=0.0031)


def test_it_climbs_to_seeds_that_meet_a_least_score():
    joint = replace(sample_joint("toe", detail=0.5), calibration=Calibration(4.8))
    result = search(joint, budget=3000, min_score=97, fe=(30, 60))
    assert len(result) > 300
    assert result.raw.min() >= 0.97 * 4.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--ty", -2, 2], "no viable seed among the poses tried within the bounds (300 tested: in 300 the bones"),
        (["--max-gap", 0], "the gap is over 0"),
        (["--tx", 7, 8], "the bounds exclude every pose: tx from 7 to 8 lies outside the prism"),
        (["--tz", 1, -1], "the bounds exclude every pose"),
        (["--min-score", 90], "needs a current calibration"),
        (["--min-overlap", 50], "from 0 to 1"),
        (["--budget", 0], "budget must be"),
        (["--start", "wall.csv"], "no viable seed among the starting poses"),
        (["--start", "wall.csv", "--ty", -9, -8], "outside the bounds"),
    ],
)
def test_nothing_to_search_is_one_message_and_no_file(rooms, cli, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    condyle.save_joint(rooms, "joint.toml")
    (tmp_path / "wall.csv").write_text("fe,abad,lar,tx,ty,tz\n0,0,0,2,0,0\n")
    done = cli("search", "joint.toml", "-o", "out/r.condyle", "--budget", 300, "--workers", 1, "--quiet", *options)
    assert done.returncode == 1
    assert message in done.stderr.splitlines()[-1]
    assert not list(tmp_path.glob("out/*"))


def test_its_result_serves_every_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    condyle.save_joint(sample_joint("shoulder", detail=0.5), "joint.toml")
    options = "--budget", 4000, "--min-overlap", 0.8, "--max-gap", 1.2, "--workers", 1, "--calibrate", "--json"
    found = json.loads(cli("search", "joint.toml", "-o", "r", *options).stdout)
    assert condyle.load_joint("joint.toml").max_raw == found["best"]["raw"]
    assert cli("export", "r", "-o", "r.csv").returncode == 0
    rows = np.genfromtxt("r.csv", delimiter=",", names=True)
    assert len(rows) == found["viable"]
    again = condyle.score(condyle.load_joint("joint.toml"), [list(row)[:6] for row in rows[:200]])
    np.testing.assert_allclose(again.raw, rows["raw"][:200], atol=1e-6)
    freedom = json.loads(cli("coupling", "r", "--json", "-o", "ranges.csv").stdout)["freedom"]
    assert freedom["ty"]["fe"] < freedom["ty"]["lar"]
    assert json.loads(cli("report", "r", "-o", "r.html", "--json").stdout)["viable"]["alpha_volume"] > 0
    page = (tmp_path / "r.html").read_text()
    assert all(text in page for text in ("<h2>Convergence", "<h2>Coupling", f"tested {found['tested']:,} conf"))
    assert cli("plot", "r", "-o", "c.svg", "--view", "convergence").returncode == 0
    assert "Configurations tested" in (tmp_path / "c.svg").read_text()
