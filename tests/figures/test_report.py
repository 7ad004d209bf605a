import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest

import condyle
from condyle._figures import report
from condyle._files.result_file import save_result
from condyle._joints.rigging import Rigging
from made_results import made
from shapes import rugged, slabs


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, text):
        self.text += f"{text} "


@pytest.fixture(autouse=True)
def small_images(monkeypatch):
    monkeypatch.setattr(report, "_DPI", 40)


def test_the_report_stands_alone_and_names_stay_text(cli, tmp_path):
    name = '<script>alert("x")</script>'
    save_result(made(name=name, step=10, fe=(-100, 101), abad=(-30, 31), lar=(-20, 21)), tmp_path / "r")
    (tmp_path / "fe.csv").write_text("fe\n0\n10\n-50\n100\nNaN\n")
    done = cli("report", tmp_path / "r", "-o", tmp_path / "r.html", "--poses", tmp_path / "fe.csv", "--json")
    numbers, page = json.loads(done.stdout), Page(tmp_path / "r.html")
    assert "script" not in page.tags and name in page.text
    assert len(page.links) == 2 and all(link.startswith("data:image/png;base64,") for link in page.links)
    volume = 210 * 50 * 2 * np.degrees(np.sin(np.radians(35)))
    assert (numbers["map_share"], numbers["viable"]["cell_volume"]) == (0.75, pytest.approx(volume))
    for text in (f"{volume:,.0f} deg³", "3 of 4 measured poses (75.0%)", "735 rotations every 10°", "provisional"):
        assert text in page.text
    assert "extrapolation" in page.text and "10.1038/s41467-024-44832-z" in page.text


@pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
def test_the_rig_is_described_from_the_result_and_drawn_from_its_joint(cli, tmp_path):
    rigging = Rigging(specimen="<figcaption>YPM 1", method="marked", smoothing=7, sources=("C:\\me\\a.ply", "b.ply"))
    condyle.save_joint(slabs(rigging=rigging), joint := tmp_path / "joint.toml")
    condyle.sweep(joint, tmp_path / "r", step=10, fe=(0, 20), abad=(0, 0), lar=(0, 0), workers=1)
    for more, images in (((), 2), ((joint,), 5)):
        assert cli("report", tmp_path / "r", *more, "-o", tmp_path / "r.html").returncode == 0
        page = Page(tmp_path / "r.html")
        assert re.findall(r"Figure (\d)", page.text) == [*"12345"[:images]] and len(page.links) == images
        # The boxes' patches are 8 × 8 and 4 × 2, and each distal one has 16 triangles and 15 vertices.
        assert "64 and 64 mm² on the proximal bone, and 8 and 8 mm² on the distal" in page.text
        assert "Distal medial 16 8 15" in page.text and "7 passes" in page.text
        assert "The specimen was <figcaption>YPM 1." in page.text and "from a.ply and b.ply" in page.text
        assert "[State how the frames" in page.text
    with pytest.raises(condyle.CondyleError, match="another joint"):
        condyle.report(tmp_path / "r", tmp_path / "r.html", joint=rugged(1))


def test_a_search_is_reported_without_cells(tmp_path):
    result = made(scattered=np.random.default_rng(1).normal(0, 20, (300, 3)))
    numbers = condyle.report(result, tmp_path / "r.html")
    assert numbers["viable"]["cell_volume"] is None and numbers["viable"]["alpha_volume"] > 0
    assert "after the APSE algorithm" in Page(tmp_path / "r.html").text


def test_a_result_with_nothing_viable_is_reported(tmp_path):
    numbers = condyle.report(made(lambda rotations: rotations[:, 0] * np.nan, step=60), tmp_path / "r.html")
    assert numbers["viable"]["poses"] == 0 and "No pose is viable" in Page(tmp_path / "r.html").text


def test_a_sweep_with_lar_held_says_no_3d_volume(cli, tmp_path):
    save_result(made(step=10, lar=(0, 0)), tmp_path / "r")
    done = cli("volume", tmp_path / "r")
    assert done.returncode == 0 and len(re.findall("Volume by [a-z ]+ no 3-D volume", done.stdout)) == 4
    assert json.loads(cli("volume", tmp_path / "r", "--json").stdout)["high"]["cell_volume"] is None
