import xml.etree.ElementTree as ET

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

import condyle
from condyle._explore.analysis.comparison import compare
from condyle._figures import palette, style
from condyle._figures.chart import chart_of, raster_of
from condyle._figures.differences import difference_figure
from condyle._figures.maps import map_figure
from condyle._figures.orbit import Camera, Cubes
from condyle._figures.pose_map import PoseMap
from condyle._files.result_file import save_result
from made_results import hill, made


def ankle(rotations):
    return hill(rotations, (180, 0, 10))


def colours_at(figure, panel, points):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    places = figure.axes[panel].transData.transform(points).astype(int)
    return ["#" + bytes(pixels[y, x, :3]).hex() for x, y in places]


def test_a_region_across_180_is_drawn_in_one_piece_with_its_curve():
    poses = np.array([[178, 0, 10], [179, 0, 10], [-179, 0, 10], [-178, 0, 10]], dtype=float)
    with style.styled():
        figure = map_figure(PoseMap(made(ankle, step=10), poses), "fe-lar")
        found = colours_at(figure, 0, [(140, 10), (220, 10), (15, 10), (180, -40)])
    assert found[:3] == [palette.HIGH, palette.HIGH, palette.NOT_VIABLE]
    assert found[3] not in found[:3]
    assert figure.axes[0].lines[0].get_xdata().tolist() == [178, 179, 181, 182]


def test_a_partial_sweep_that_wraps_is_not_cut():
    chart = chart_of(made(ankle, fe=(150, -150), abad=(0, 10), lar=(0, 20)))
    assert chart.positions([[150, 0, 0], [-155, 0, 0]])[:, 0].tolist() == [150, 205]
    assert chart.bounds == ((147.5, -2.5, -2.5), (207.5, 7.5, 17.5))


def test_cosine_correction_halves_fe_at_abad_60():
    assert chart_of(made(step=30), cosine=True).positions([100, 60, 7]) == pytest.approx([50, 60, 7])


def test_coarse_and_fine_cells_tile_and_the_best_shows():
    points, sizes = np.array([[0.0, 0], [3, 0], [1, 1], [-1, 0]]), np.array([5.0, 1, 1, 1])
    raster = raster_of(points, sizes, np.array([50.0, 10, 90, 20]), 1000)
    expected = np.zeros((6, 5), dtype=int)
    expected[5], expected[3, 3] = [-1, -1, 1, -1, -1], 2
    assert (raster.rows.tolist(), raster.low.tolist()) == (expected.tolist(), [-2.5, -2.5])


def test_a_block_of_cubes_shows_its_surface_and_a_ray_meets_the_nearest():
    points = np.indices((2, 3, 4)).reshape(3, -1).T * 5.0
    raster = raster_of(points, np.full(24, 5.0), np.zeros(24), 1000)
    corners, _, _ = raster.faces()
    assert len(corners) == 2 * (6 + 8 + 12)
    assert (corners.min(axis=(0, 1)).tolist(), corners.max(axis=(0, 1)).tolist()) == ([-2.5] * 3, [7.5, 12.5, 17.5])
    assert points[raster.along(np.array([5.0, 10, 99]), np.array([0, 0, -1.0]))[0]].tolist() == [5, 10, 15]
    assert not len(raster.along(np.array([9.0, 10, 99]), np.array([0, 0, -1.0])))


def test_the_command_writes_each_format_and_names_stay_text(cli, tmp_path):
    name = "<b>$x_$ & y"
    save_result(made(step=15, name=name), tmp_path / "r")
    (tmp_path / "fe.csv").write_text("fe\n0\n10\n100\n170\n")
    for kind, view in (("png", "all"), ("svg", "fe-abad"), ("pdf", "3d")):
        options = "--poses", tmp_path / "fe.csv", "--view", view, "--dpi", 100
        assert cli("plot", tmp_path / "r", "-o", tmp_path / f"map.{kind}", *options).returncode == 0
    assert Image.open(tmp_path / "map.png").width == int(180 / 25.4 * 100)
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")
    texts = list(ET.parse(tmp_path / "map.svg").getroot().itertext())
    assert name in texts
    assert "Measured flexion (n = 4; 50.0% at ≥ 95)" in texts


@pytest.mark.parametrize(
    ("result", "title"),
    [
        (lambda: made(lambda rotations: rotations[:, 0] * np.nan, step=30), "no viable pose"),
        (lambda: made(fe=(0, 0), abad=(0, 0), lar=(0, 0)), "provisional"),
        (lambda: made(scattered=np.random.default_rng(1).normal(0, 20, (500, 3))), "search, 500 poses"),
        (lambda: made(fe=(0, 20), abad=(0, 20), lar=(0, 20), refine=lambda rows: rows[:, 0] < 9), "refined to 1°"),
    ],
)
def test_every_kind_of_result_is_drawn(result, title, tmp_path):
    condyle.plot(result(), tmp_path / "map.svg", dpi=40)
    assert title in (tmp_path / "map.svg").read_text("utf-8")


def test_the_difference_map_shows_which_region_is_whose():
    first, second = made(step=10), made(lambda rotations: hill(rotations, (40, 0, 0)), step=10, name="other")
    with style.styled():
        figure = difference_figure(compare(first, second))
        assert colours_at(figure, 2, [(-40, 0), (20, 0), (80, 0)]) == ["#67a9cf", "#3b3b4f", "#f1a340"]
        lower, higher = (palette.rgb(colour) for colour in colours_at(figure, 0, [(-80, 0), (120, 0)]))
    assert lower[2] > lower[0] and higher[0] > higher[2]


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [("map.jpg", (), ".png, .svg or .pdf"), ("map.png", ("--threshold", 101), "0 to 100"), ("r.png", (), "an input")],
)
def test_bad_options_are_named(cli, tmp_path, output, options, message):
    save_result(made(step=60), tmp_path / "r.png")
    done = cli("plot", tmp_path / "r.png", "-o", tmp_path / output, *options)
    assert done.returncode == 1 and message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["r.png"]


@pytest.mark.parametrize(
    ("azimuth", "elevation", "nearest"), [(0, 0, [60, 0, 0]), (180, 0, [-60, 0, 0]), (30, 90, [0, 0, 20])]
)
def test_a_click_in_the_middle_of_the_map_picks_the_cell_nearest_the_eye(azimuth, elevation, nearest):
    result = made(step=10)
    cubes = Cubes(PoseMap(result), zoomed=True)
    camera = Camera(cubes.limits, azimuth, elevation, (200, 100), (300, 300))
    assert result.rotations[cubes.pick(*camera.ray(200, 100))].tolist() == nearest
    assert cubes.pick(*camera.ray(600, 100)) is None
    corners, _ = cubes.quads(camera.octant)
    depths = corners.mean(axis=1) @ camera.octant
    assert (np.diff(depths) >= 0).all()
