import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import condyle
from condyle import CondyleError
from condyle._explore.result import result_of
from condyle._files.result_file import header_of, save_result
from hills import Hill, assert_same


@pytest.fixture
def saved(small_toe, tmp_path):
    Hill().sweep(small_toe, tmp_path / "result.anything", step=30)
    return tmp_path / "result.anything"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)


def npy(values):
    np.save(stream := io.BytesIO(), values, allow_pickle=True)
    return stream.getvalue()


def test_numpy_and_json_alone_read_the_file_and_find_every_setting(saved, small_toe):
    with np.load(saved, allow_pickle=False) as archive:
        header = json.loads(archive["condyle.json"])
        assert archive["configurations"].shape == (864, 6)
    expected = {"format": 1, "name": "generated_toe", "kind": "mtp", "side": "right", "unit": "mm", "max_raw": 4}
    expected |= {"engine": "compiled", "method_version": 1, "condyle_version": condyle.__version__}
    expected |= {"fingerprint": small_toe.fingerprint, "viability": "surface", "formula": "standard"}
    assert expected.items() <= header.items()
    assert {"step": 30, "fe": [-180, 180], "refine": None}.items() <= header["settings"].items()
    assert condyle.load_result(saved).prism == small_toe.prism


def test_scattered_poses_with_further_arrays_come_back_as_they_were(small_toe, tmp_path):
    scores = Hill().best(np.random.default_rng(0).uniform(-60, 60, (50, 3)))
    more = {"extras": {"history": np.arange(12).reshape(4, 3)}, "notes": {"stopped": "budget"}}
    result = result_of(small_toe, scores, method="search", settings={"seed": 3}, provisional=True, **more)
    save_result(result, tmp_path / "r")
    loaded = condyle.load_result(str(tmp_path / "r"))
    assert_same(loaded, result)
    assert (header_of(loaded), loaded.grid) == (header_of(result), None)
    np.testing.assert_array_equal(loaded.extras["history"], more["extras"]["history"])


def test_the_version_is_checked_before_anything_else(saved):
    rewrite(saved, "condyle.json", lambda _: '{"format": 3}')
    with pytest.raises(CondyleError, match="format 3 is newer"):
        condyle.load_result(saved)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("raw.npy", lambda _: npy(np.array([{}] * 864, dtype=object))),
        ("raw.npy", lambda _: npy(np.zeros(3))),
        ("raw.npy", lambda _: npy(np.full(864, np.nan))),
        ("raw.npy", lambda content: content.replace(b"(864,), }        ", b"(86400000000,), }")),
        ("condyle.json", lambda _: "[]"),
        ("condyle.json", lambda content: content.replace(b'"mm"', b"7")),
        ("condyle.json", lambda content: content.replace(b'"step"', b'"pets"')),
    ],
)
def test_a_pickle_or_a_wrong_member_is_refused(saved, name, change):
    rewrite(saved, name, change)
    with pytest.raises(CondyleError, match=r"result\.anything: it is damaged"):
        condyle.load_result(saved)


def test_a_cut_off_or_altered_file_never_gives_other_numbers(saved):
    content, sound = saved.read_bytes(), condyle.load_result(saved)
    for place in range(0, len(content), 97):
        saved.write_bytes(content[:place])
        with pytest.raises(CondyleError):
            condyle.load_result(saved)
        saved.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            loaded = condyle.load_result(saved)
        except CondyleError:
            continue
        assert_same(loaded, sound)


def test_the_best_row_reaches_100_whatever_its_raw(saved):
    result = condyle.load_result(saved)
    for scale in np.linspace(0.5, 1.2, 50):
        assert replace(result, raw=result.raw * scale, max_raw=4 * scale).at_least(100).sum() == 1
