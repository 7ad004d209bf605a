import signal
import subprocess
import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import condyle
from condyle import CondyleError
from condyle._engines import create_engine
from condyle._explore.grid import Grid
from condyle._explore.sweep.plan import Plan
from condyle._files.checkpoint import Checkpoint
from condyle._jobs.pool import InlinePool, ProcessPool
from condyle._jobs.sweeping import Sweep
from hills import assert_same
from jobs import tasks

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")


@pytest.fixture(scope="module")
def pools():
    with closing(InlinePool()) as one, closing(ProcessPool(2)) as two, closing(ProcessPool(3)) as three:
        yield one, two, three


@settings(max_examples=12)
@given(
    step=st.sampled_from([2, 3, 7.5, 20]),
    lows=st.tuples(st.integers(-180, 180), st.integers(-20, 0), st.integers(-30, 10)),
    counts=st.tuples(st.integers(1, 5), st.integers(1, 3), st.integers(1, 3)),
    refine=st.sampled_from([None, "box", "grow"]),
)
def test_the_number_of_workers_changes_nothing(small_toe, pools, step, lows, counts, refine):
    grid = Grid(step, *((low, low + step * count) for low, count in zip(lows, counts, strict=True)))
    job = Sweep(joint=small_toe, plan=Plan(grid, refine if step <= 3 else None, 99))
    one, two, three = (replace(job).run(pool) for pool in pools)
    assert_same(one, two)
    assert_same(one, three)


def test_workers_give_the_engines_own_rows(small_toe, engine_name):
    result = condyle.sweep(small_toe, step=40, fe=(-80, 40), abad=(0, 0), lar=(-40, 40), workers=2, engine=engine_name)
    direct = create_engine(small_toe, engine_name).best([(fe, 0, lar) for fe in (-80, -40, 0) for lar in (-40, 0)])
    np.testing.assert_array_equal(result.configurations, direct.configurations)
    np.testing.assert_array_equal(result.raw, direct.raw)
    assert result.engine == engine_name
    assert result.viable.any()


def test_a_worker_keeps_its_engine_until_the_joint_changes(small_toe):
    said = []
    with closing(ProcessPool(1, said.append)) as pool:
        seen = {value for _ in range(2) for _, value in pool.run(small_toe, "compiled", [tasks.identify] * 2)}
        [(_, other)] = pool.run(replace(small_toe, name="other"), "compiled", [tasks.identify])
    assert [value[2:] for value in (*seen, other)] == [("generated_toe", "1"), ("other", "1")]
    assert said.count("hello") == 1


def test_a_dead_workers_task_runs_again_but_not_for_ever(small_toe, tmp_path):
    said = []
    with closing(ProcessPool(1, said.append)) as pool:
        [(_, value)] = pool.run(small_toe, "compiled", [partial(tasks.die_once, tmp_path / "died")])
        assert value == "lived"
        assert "exit code 3; starting another" in said[-1]
        with pytest.raises(CondyleError, match=r"exit code 3 \(tried 3 times\)"):
            list(pool.run(small_toe, "compiled", [tasks.die]))


def test_bad_input_in_a_worker_is_told_at_once(small_toe):
    with closing(ProcessPool(2)) as pool, pytest.raises(CondyleError, match=r"^no seed is viable$"):
        list(pool.run(small_toe, "compiled", [tasks.refuse]))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_to_the_same_file(command, toe_file, small_toe, pools, tmp_path, stop):
    output, checkpoint = tmp_path / "r", Checkpoint(tmp_path / "r.partial")
    line = [*command, "sweep", toe_file, "-o", output, "--step", "20", "--workers", "2"]
    restore = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as process:
        while process.poll() is None and not (checkpoint.path.exists() and len(checkpoint.read()[1])):
            time.sleep(0.01)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0
    assert not output.exists()
    kept, job = len(checkpoint.read()[1]), Sweep(joint=small_toe, plan=Plan(Grid(20)), output=output)
    resumed = replace(job)
    resumed.run(pools[1])
    assert resumed.computed == 18 * 9 * 18 - kept < 18 * 9 * 18
    replace(job, output=tmp_path / "whole").run(pools[0])
    assert output.read_bytes() == (tmp_path / "whole").read_bytes()
