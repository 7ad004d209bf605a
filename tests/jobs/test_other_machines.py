"""Shells, disks and processes that are not as on a developer's machine."""

import errno
import json
import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from multiprocessing import Pipe, connection

import pytest

import condyle
from condyle._files.joint_file import named_files
from condyle._files.names import file_stem
from condyle._jobs import launch, pool, watching
from condyle._joints.prism import Prism
from jobs import tasks
from made_results import made
from shapes import slabs

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such thing")
ONE = {"fe": (0, 0), "abad": (0, 0), "lar": (0, 0), "workers": 1}
KERNEL = """
from condyle._engines.compiled.jit import _cache_folder, compiling, entry

@entry
def twice(number):
    return 2 * number

with compiling():
    print(twice(21), _cache_folder())
"""


@pytest.fixture
def result(tmp_path):
    condyle.sweep(slabs(), tmp_path / "a.condyle", step=5, fe=(-10, 10), abad=(-10, 10), lar=(-10, 10), workers=1)
    return tmp_path / "a.condyle"


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_is_appended_to(command, result, tmp_path, name):
    (log := tmp_path / "log").write_text("before\n")
    with log.open("a") as stream:
        subprocess.run([*command, "export", result, "-o", name], stdout=stream, check=True)
    assert log.read_text().startswith("before\nfe,abad,lar,") and len(log.read_text().splitlines()) == 2 + 4**3


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_in_a_code_page(command, result, encoding):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([*command, "volume", result], env=environment, capture_output=True, check=True)
    assert "(alpha = " in done.stdout.decode(encoding)


def run_kernel(folder, **environment):
    if not (script := folder / "kernel.py").exists():
        script.write_text(KERNEL)
    done = subprocess.run([sys.executable, script], env=os.environ | environment, capture_output=True, text=True)
    assert done.stdout.startswith("42 "), done.stderr
    return "Compiling" in done.stderr


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbc", 100)])
def test_a_damaged_cache_is_compiled_again_once(tmp_path, suffix, kept):
    run = partial(run_kernel, tmp_path, NUMBA_CACHE_DIR=str(tmp_path))
    run()
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:kept])
    assert [run(), run()] == [True, False]


def test_without_a_home_all_processes_share_one_cache(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    run = partial(run_kernel, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "kernel.py" / "a"), TMPDIR=str(temporary))
    assert [run(), run()] == [True, False]
    assert len(list(temporary.iterdir())) == 1


@posix
@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_disk_without_locks(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.warns(condyle.CondyleWarning, match="has no locks"):
        condyle.sweep(slabs(), tmp_path / "a.condyle", **ONE)
    assert condyle.load_result(tmp_path / "a.condyle").viable.tolist() == [True]


@posix
def test_a_suspended_workers_task_goes_to_another(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_PATIENCE", 1)
    said = []
    with closing(pool.ProcessPool(1, said.append)) as workers:
        [(_, value)] = workers.run(slabs(), "compiled", [partial(tasks.stop_once, tmp_path / "stopped")])
    assert value == "lived" and "was suspended" in said[-1]


def test_more_workers_than_windows_can_wait_for(monkeypatch):
    def wait(connections, timeout):
        assert len(connections) < 64
        return connection.wait(connections, timeout)

    class Worker:
        def __init__(self):
            near, self.far = Pipe()
            self.channel = launch.Channel(near)

    monkeypatch.setattr(launch, "wait", wait)
    workers = [Worker() for _ in range(70)]
    workers[-1].far.send(1)
    assert launch.ready(workers) == workers[-1:]


@pytest.mark.parametrize(
    "spelt", [r'"\\nas\scans\tibia.ply"', r'"\\\\nas\\scans\\tibia.ply"', r"'\\nas\scans\tibia.ply'"]
)
def test_a_path_on_a_network(tmp_path, spelt):
    (tmp_path / "a.toml").write_text(f"[proximal]\nbone = {spelt}\n[distal]\nother_bones = [{spelt}, {spelt}]\n")
    assert [name.replace("\\", "/") for name in named_files(tmp_path / "a.toml")] == ["//nas/scans/tibia.ply"] * 3


def test_a_pattern_that_no_shell_expanded_and_a_reserved_name(tmp_path, cli):
    for name in ("aux", "toe"):
        condyle.save_joint(slabs(name=name), tmp_path / "foot [1]" / f"{name}s" / "joint.toml")
    fixed = "--fe", 0, 0, "--abad", 0, 0, "--lar", 0, 0, "--workers", 1
    done = cli("batch", tmp_path / "foot [1]" / "*" / "joint.toml", "-o", tmp_path / "out", *fixed, "--json")
    assert [each["joint"] for each in json.loads(done.stdout)["sweeps"]] == ["aux", "toe"]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["aux_.condyle", "toe.condyle"]
    assert list(map(file_stem, ["NUL", "com1.left", "auxiliary"])) == ["NUL_", "com1_.left", "auxiliary"]


def test_a_report_in_metres_has_enough_digits(tmp_path):
    result = made(lambda angles: 4 - abs(angles[:, 0]) / 100, step=45)
    configurations = result.configurations * [1, 1, 1, 0, 0, 0] + [0, 0, 0, 0.00725, 0.00125, 1e-19]
    prism = Prism((0.005, 0.008), (-0.002, 0.002), (-0.002, 0.002))
    condyle.report(replace(result, unit="m", prism=prism, configurations=configurations), tmp_path / "a.html")
    assert "tx 0.00725 m, ty 0.00125 m, tz 0 m" in (tmp_path / "a.html").read_text("utf-8")
