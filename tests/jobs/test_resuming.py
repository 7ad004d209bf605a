import contextlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import condyle
from condyle import CondyleError
from condyle._explore.grid import Grid
from condyle._explore.sweep.plan import Plan
from condyle._jobs.store import Store
from condyle._jobs.sweeping import Sweep
from condyle._joints.prism import Prism
from hills import Hill, Stop, assert_same

NEAR = {"fe": (-20, 20), "abad": (-20, 20), "lar": (-20, 20)}


def interrupted(joint, path, after=100, **options):
    hill = Hill(stop_after=after)
    with pytest.raises(Stop):
        hill.sweep(joint, path, **NEAR | options)
    return hill.swept


@settings(max_examples=20)
@given(st.sampled_from([None, "box", "grow"]), st.lists(st.integers(1, 3000), max_size=4))
def test_stopping_anywhere_changes_nothing_and_sweeps_nothing_twice(small_toe, tmp_path_factory, refine, stops):
    folder, swept = tmp_path_factory.mktemp("resume"), 0
    whole = Hill((1, 2, 0), 0.6).sweep(small_toe, folder / "whole", refine=refine, **NEAR)
    for stop in [*stops, float("inf")]:
        hill = Hill((1, 2, 0), 0.6, stop_after=stop)
        with contextlib.suppress(Stop):
            hill.sweep(small_toe, folder / "resumed", refine=refine, **NEAR)
        swept += hill.swept
    assert swept == len(whole)
    assert (folder / "resumed").read_bytes() == (folder / "whole").read_bytes()
    assert sorted(path.name for path in folder.iterdir()) == ["resumed", "whole"]


@pytest.mark.parametrize(
    "damage", [lambda tail: tail[:-5], lambda tail: tail[:-9] + b"?" * 9, lambda tail: tail + bytes(99)]
)
def test_a_torn_end_of_the_checkpoint_costs_only_its_last_chunk(small_toe, tmp_path, damage):
    interrupted(small_toe, tmp_path / "r")
    (tmp_path / "r.partial").write_bytes(damage((tmp_path / "r.partial").read_bytes()))
    between, last = interrupted(small_toe, tmp_path / "r", 1), Hill()
    assert_same(last.sweep(small_toe, tmp_path / "r", **NEAR), Hill().sweep(small_toe, **NEAR))
    assert between + last.swept < 8**3 - 50


@contextlib.contextmanager
def disk_of(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_loses_nothing_finished(small_toe, tmp_path):
    with pytest.raises(CondyleError, match=r"cannot write .*partial.*run it again"), disk_of(20_000):
        Hill().sweep(small_toe, tmp_path / "r", **NEAR)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.partial"]
    hill = Hill()
    assert_same(hill.sweep(small_toe, tmp_path / "r", **NEAR), Hill().sweep(small_toe, **NEAR))
    assert hill.swept < 8**3 - 50


def test_a_disk_too_full_for_the_result_keeps_the_whole_checkpoint(small_toe, tmp_path):
    plan = Plan(Grid(**NEAR))
    store = Store(tmp_path / "r", small_toe, plan, "compiled")
    with store.opened():
        store.append(plan.rows(Hill().sweep(small_toe, **NEAR)))
    with pytest.raises(CondyleError, match="cannot write"), disk_of(1000):
        Hill().sweep(small_toe, tmp_path / "r", **NEAR)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.partial"]
    assert len(Hill(stop_after=0).sweep(small_toe, tmp_path / "r", **NEAR)) == 8**3


def test_a_finished_sweep_is_left_alone(small_toe, tmp_path):
    first = Hill().sweep(small_toe, tmp_path / "r.csv", **NEAR)
    written = (tmp_path / "r.csv").stat()
    assert_same(Hill(stop_after=0).sweep(small_toe, tmp_path / "r.csv", **NEAR), first)
    assert (tmp_path / "r.csv").stat().st_mtime_ns == written.st_mtime_ns


@pytest.mark.parametrize("finished", [True, False])
def test_refining_carries_on_from_an_unrefined_sweep(small_toe, tmp_path, finished):
    swept = len(Hill().sweep(small_toe, tmp_path / "r", **NEAR)) if finished else interrupted(small_toe, tmp_path / "r")
    swept += interrupted(small_toe, tmp_path / "r", 600, refine="grow")
    with pytest.raises(CondyleError, match="refine grow, not box"):
        Hill().sweep(small_toe, tmp_path / "r", refine="box", **NEAR)
    hill = Hill()
    result = hill.sweep(small_toe, tmp_path / "r", refine="grow", **NEAR)
    assert_same(result, Hill().sweep(small_toe, refine="grow", **NEAR))
    assert swept + hill.swept == len(result)
    with pytest.raises(CondyleError, match="refine grow, not none"):
        Hill().sweep(small_toe, tmp_path / "r", **NEAR)


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"prism": Prism((10, 14), (0, 0), (0, 0))}, {}, "the joint changed"),
        ({"name": "other"}, {}, "joint generated_toe, not other"),
        ({"formula": "alternative"}, {}, "formula standard, not alternative"),
        ({}, {"step": 10}, "step 5, not 10"),
        ({}, {"fe": (0, 20)}, "fe -20 to 20, not 0 to 20"),
        ({}, {"engine": "bvhtree"}, "engine compiled, not bvhtree"),
    ],
)
def test_other_work_is_refused_and_kept_unless_overwritten(small_toe, tmp_path, finished, changes, options, message):
    Hill().sweep(small_toe, tmp_path / "r", **NEAR) if finished else interrupted(small_toe, tmp_path / "r")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    joint = replace(small_toe, **changes)
    with pytest.raises(CondyleError, match=message):
        Hill().sweep(joint, tmp_path / "r", **NEAR | options)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    hill = Hill((5, 0, 0))
    hill.sweep(joint, tmp_path / "r", overwrite=True, **NEAR | options)
    result = condyle.load_result(tmp_path / "r")
    assert (result.fingerprint, len(result)) == (joint.fingerprint, hill.swept)


@pytest.mark.parametrize("name", ["r", "r.partial"])
def test_a_file_of_the_users_is_never_replaced(small_toe, tmp_path, name):
    (tmp_path / name).write_text("my thesis")
    with pytest.raises(CondyleError, match="it was kept"):
        Hill().sweep(small_toe, tmp_path / "r", **NEAR)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my thesis"]


def test_a_file_that_appears_during_the_sweep_is_kept_too(small_toe, tmp_path):
    sweep = Sweep(joint=small_toe, plan=Plan(Grid(**NEAR)), output=tmp_path / "r")
    with pytest.raises(CondyleError, match="written by something else"):
        sweep.run(Hill(), lambda _: (tmp_path / "r").write_text("my thesis"))
    (tmp_path / "r").rename(tmp_path / "thesis")
    assert len(Hill(stop_after=0).sweep(small_toe, tmp_path / "r", **NEAR)) == 8**3


def test_the_joints_own_files_are_safe_even_from_overwrite(toe_file):
    joint = condyle.load_joint(toe_file)
    with pytest.raises(CondyleError, match="one of the inputs"):
        Hill().sweep(joint, joint.sources[1], overwrite=True, **NEAR)


def test_two_runs_cannot_share_an_output(small_toe, tmp_path):
    held = Store(tmp_path / "r", small_toe, Plan(Grid(**NEAR)), "compiled").opened()
    with held, pytest.raises(CondyleError, match="another sweep"):
        Hill().sweep(small_toe, tmp_path / "r", **NEAR)


def test_an_unfinished_sweep_does_not_pass_for_a_result(small_toe, tmp_path):
    interrupted(small_toe, tmp_path / "r")
    with pytest.raises(CondyleError, match="has not finished"):
        condyle.load_result(tmp_path / "r")
