import os
import signal
import time

import numpy as np

import condyle
from bpy_wheel import bpy_works
from condyle._api.background import Comparing, Sweeping
from condyle._explore.grid import Grid
from condyle._explore.sweep.plan import Plan
from condyle._jobs.background import Entry, Queue, State
from condyle._jobs.progress import Progress
from hills import Hill
from jobs import tasks

LINE = {"fe": (-4, 4), "abad": (0, 0), "lar": (0, 0)}


def poll_until(queue, condition):
    while queue.busy and not condition():
        queue.poll()
        time.sleep(0.01)


def test_the_queue_goes_on_past_an_entry_whose_process_is_killed(small_toe, tmp_path):
    for name, peak in (("a", 0), ("b", 5)):
        Hill((peak, 0, 0), width=2.1).sweep(small_toe, tmp_path / name, fe=(-40, 40), abad=(0, 0), lar=(0, 0))
    queue = Queue()
    queue.entries += [Entry("idle", tasks.idle), Entry("next", Comparing(tmp_path / "a", tmp_path / "b", tmp_path))]
    idle, comparison = queue.entries
    poll_until(queue, lambda: idle.message.isdigit())
    assert comparison.state is State.WAITING
    os.kill(int(idle.message), signal.SIGKILL)
    poll_until(queue, lambda: False)
    assert (idle.state, comparison.state) == (State.FAILED, State.DONE)
    assert "killed" in idle.message
    assert "66.7%" in comparison.outcome.findings[1]
    assert comparison.outcome.figure.read_bytes()[1:4] == b"PNG"


def test_refinement_builds_on_the_plain_sweep_and_a_variation_on_both(small_toe, tmp_path, require):
    require(bpy_works(), "the bpy wheel")
    plain = Sweeping(small_toe, Plan(Grid(2, **LINE)), "compiled", 1, tmp_path)
    condyle.sweep(small_toe, plain.output, step=2, workers=1, **LINE)
    news = []
    outcome = Sweeping(small_toe, Plan(Grid(2, **LINE), "box"), "compiled", 1, tmp_path, "formula")(news.append)
    assert next(each for each in news if isinstance(each, Progress)) == Progress("refine", 0, 4)
    assert not next(each for each in news if isinstance(each, condyle.Result)).complete
    refined, varied = (condyle.load_result(path) for path in (outcome.result, outcome.figure.with_suffix(".condyle")))
    assert (refined.formula, varied.formula) == ("standard", "alternative")
    np.testing.assert_array_equal(varied.rotations[:, 0], range(-4, 4))
