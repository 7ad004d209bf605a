"""Workers share a joint's arrays, their number fits the memory, and long scoring is shared out."""

from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import condyle
from condyle._cli import main
from condyle._jobs import pool, scoring
from condyle._jobs.parcels import packed, unpacked

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")


def test_arrays_are_mapped_and_a_write_stays_private():
    fixed = np.arange(7.0)
    fixed.flags.writeable = False
    with packed({"odd": np.ones(3, np.uint8), "own": np.arange(5), "fixed": fixed, "none": np.empty(0)}) as file:
        first, second = unpacked(file.fileno()), unpacked(file.fileno())
    first["own"][0] = 9
    assert second["own"].tolist() == [0, 1, 2, 3, 4]
    assert (first["fixed"] == fixed).all()
    assert not first["fixed"].flags.writeable
    assert not first["own"].flags.owndata
    assert first["own"].ctypes.data % 64 == 0


@pytest.mark.parametrize(("gigabytes", "expected"), [(0.1, 1), (2, 4), (1000, 64)])
def test_the_default_number_of_workers_fits_the_memory(monkeypatch, gigabytes, expected):
    monkeypatch.setattr(pool, "usable_cores", lambda: 64)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=int(gigabytes * 1e9)))
    assert (pool.worker_count(None), pool.worker_count(7)) == (expected, 7)


def test_scoring_on_workers_keeps_the_order_and_shows_progress(small_toe, monkeypatch):
    monkeypatch.setattr(scoring, "_CHUNK", 200)
    rows = np.c_[np.linspace(-40, 40, 30), np.zeros((30, 2)), np.full((30, 3), np.nan)]
    rows[::3, 3:], rows[7] = small_toe.prism.translations[-1], np.nan
    seen = []
    shared = condyle.score(small_toe, rows, workers=2, progress=lambda *counts: seen.append(counts))
    alone = scoring.score_rows(condyle._engines.create_engine(small_toe, "compiled"), rows, False)
    np.testing.assert_array_equal(shared.configurations, alone.configurations)
    np.testing.assert_array_equal(shared.raw, alone.raw)
    assert len(seen) > 3
    assert seen[-1] == (30, 30)


@pytest.mark.parametrize("command", [["score", "--poses"], ["motion"]])
def test_an_unwritable_output_is_found_before_scoring(toe_file, tmp_path, monkeypatch, capsys, command):
    monkeypatch.setattr(scoring, "open_pool", None)
    (poses := tmp_path / "poses.csv").write_text("fe,abad,lar\n0,0,0\n")
    assert main([command[0], str(toe_file), *command[1:], str(poses), "-o", str(poses / "out.csv")]) == 1
    assert "cannot write" in capsys.readouterr().err
