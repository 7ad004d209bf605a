"""Against a real scheduler and workers, started as docs/sweeps.md starts them, on loopback."""

import importlib.util
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

import condyle
from condyle import CondyleError
from condyle._explore.grid import Grid
from condyle._explore.sweep.plan import Plan
from condyle._jobs.cluster import ClusterPool, _perform
from condyle._jobs.sweeping import Sweep
from hills import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        card = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", card)
        while not (card.exists() and card.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(card.read_text())["address"]

    def start(self, *arguments, env=None):
        line = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        process = self.stack.enter_context(subprocess.Popen(line, cwd=self.folder, env=env, stderr=subprocess.DEVNULL))
        self.stack.callback(process.kill)
        return process

    def add_worker(self, env=None):
        options = "--nthreads", "1", "--no-nanny", "--local-directory", self.folder
        return self.start("worker", self.address, *options, env=env)


@pytest.fixture
def cluster(require, tmp_path):
    require(importlib.util.find_spec("distributed"), "Dask")
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


def test_a_cluster_that_loses_a_worker_gives_the_same_file_and_then_takes_many_joints(
    cluster, small_toe, tmp_path, cli
):
    from distributed import Client

    workers = [cluster.add_worker(), cluster.add_worker()]
    job = Sweep(joint=small_toe, plan=Plan(Grid(20)), output=tmp_path / "cluster")
    with (
        Client(cluster.address, set_as_default=False) as client,
        closing(ClusterPool(cluster.address, None, print)) as pool,
    ):
        client.wait_for_workers(2, timeout=120)

        def lose_a_worker(progress):
            if progress.done and workers[0].poll() is None and all(client.processing().values()):
                workers[0].kill()
                workers[0].wait()

        job.run(pool, lose_a_worker)
        assert len(client.nthreads()) == 1
    condyle.sweep(small_toe, tmp_path / "alone", step=20, workers=1)
    assert job.output.read_bytes() == (tmp_path / "alone").read_bytes()

    joints = [small_toe, replace(small_toe, name="other", formula="alternative")]
    files = [tmp_path / joint.name / "joint.toml" for joint in joints]
    for joint, file in zip(joints, files, strict=True):
        condyle.save_joint(joint, file)
    run = cli("batch", *files, "-o", tmp_path / "all", "--step", 90, "--scheduler", cluster.address)
    assert run.returncode == 0, run.stderr
    for joint in joints:
        result = condyle.load_result(tmp_path / "all" / f"{joint.name}.condyle")
        assert_same(result, condyle.sweep(joint, step=90, workers=1))
    box = {"fe": (-5, 5), "abad": (0, 5), "lar": (0, 5), "refine": True, "guided": True}
    assert_same(condyle.sweep(small_toe, scheduler=cluster.address, **box), condyle.sweep(small_toe, workers=1, **box))


def test_a_cluster_without_workers_or_without_its_scheduler_is_a_message(cluster, small_toe, toe_file, tmp_path, cli):
    run = cli("sweep", toe_file, "-o", tmp_path / "r", "--step", 90, "--scheduler", cluster.address, "--wait", 0)
    assert run.returncode == 1
    assert "has had no workers" in run.stderr
    assert not (tmp_path / "r").exists()
    pool = ClusterPool(cluster.address, None, lambda _: cluster.scheduler.kill())
    with closing(pool), pytest.raises(CondyleError, match=r"connection to the Dask scheduler .* was lost"):
        Sweep(joint=small_toe, plan=Plan(Grid(90))).run(pool)


def test_a_worker_that_cannot_import_condyle_is_a_message(cluster, small_toe, tmp_path):
    (tmp_path / "condyle.py").write_text("raise ImportError('not installed')")
    cluster.add_worker(os.environ | {"PYTHONPATH": str(tmp_path)})
    with pytest.raises(CondyleError, match=r"needs Condyle .* installed"):
        condyle.sweep(small_toe, step=90, scheduler=cluster.address, wait=60)


def test_a_worker_with_another_condyle_refuses():
    with pytest.raises(CondyleError, match="install the same"):
        _perform(("0.0.0", 1), "", b"", b"")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"scheduler": " "}, "address is empty"), ({"scheduler": "tcp://127.0.0.1:0", "workers": 2}, "not both")],
)
def test_unusable_choices_are_refused_before_any_connection(small_toe, options, message):
    with pytest.raises(CondyleError, match=message):
        condyle.sweep(small_toe, **options)


def test_a_search_on_a_cluster_is_the_search_of_one_worker(cluster, small_toe):
    cluster.add_worker()
    assert_same(
        *(condyle.search(small_toe, budget=400, **how) for how in ({"scheduler": cluster.address}, {"workers": 1}))
    )


def test_an_ensemble_on_a_cluster_gives_the_same_file(cluster, small_toe, tmp_path):
    cluster.add_worker()
    swept = condyle.sweep(small_toe, step=10, fe=(-20, 20), abad=(0, 0), lar=(0, 20), workers=1)
    condyle.uncertainty(small_toe, swept, tmp_path / "cluster", rigs=3, scheduler=cluster.address)
    condyle.uncertainty(small_toe, swept, tmp_path / "here", rigs=3, workers=1)
    assert (tmp_path / "cluster").read_bytes() == (tmp_path / "here").read_bytes()
