import json

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import condyle
from condyle import CondyleError, CondyleWarning
from condyle._files.trees import read_tree
from condyle._phylo.ancova import false_positive_risk

TREE = "(((U._maritimus:1,B:2):1,(C:1,D:0):2,E:2):1,((F:1,G:3):1,H:1):2,I:4);"
NAMES = ["U. maritimus", *"BCDEFGHI"]
X = np.array([1.0, 2.5, 3, 4.2, 5, 6.1, 7, 8.4, 9])
Y = np.array([2.0, 2.2, 4.1, 3.9, 4.4, 7.5, 7.1, 9.9, 8.2])
GROUPS = "aabbcabcc"


@pytest.fixture
def files(tmp_path):
    def write(names=NAMES, x=X, y=Y, groups=GROUPS, tree=TREE):
        rows = [",".join(map(str, row)) for row in zip(names, x, y, groups, range(90, 0, -3), strict=False)]
        (tmp_path / "data.csv").write_text("\n".join(["taxon,x,y,group,FAD", *reversed(rows)]))
        (tmp_path / "tree.nwk").write_text(tree)
        return tmp_path / "data.csv", tmp_path / "tree.nwk"

    return write


def test_false_positive_risk():
    assert false_positive_risk(0.05) == pytest.approx(0.28935, abs=1e-6)
    assert false_positive_risk(0.001) == pytest.approx(0.018431, abs=1e-6)
    assert [false_positive_risk(p) for p in (0, 0.4, 1)] == [0, 0.5, 0.5]


def test_pairs_of_groups_are_t_tests_in_the_whole_model(files):
    data, tree = files()
    found = condyle.pgls(data, tree, x="x", y="y", group="group", lambda_=1)
    inverse = np.linalg.inv(read_tree(tree).covariance())
    member = np.array([[group == name for name in "abc"] for group in GROUPS], dtype=float)
    for what, design, start in (("intercept", np.c_[member, X], 0), ("slope", np.c_[member, member * X[:, None]], 3)):
        unscaled = np.linalg.inv(design.T @ inverse @ design)
        beta, df = unscaled @ design.T @ inverse @ Y, 9 - design.shape[1]
        residuals, contrast = Y - design @ beta, np.zeros(len(beta))
        contrast[[start, start + 2]] = 1, -1
        t = contrast @ beta / np.sqrt(residuals @ inverse @ residuals / df * contrast @ unscaled @ contrast)
        (pair,) = (each for each in found["between"] if (each["group"], each["other"]) == ("a", "c"))
        assert [pair[what]["F"], pair[what]["p"]] == pytest.approx([t**2, 2 * stats.t.sf(abs(t), df)])
        assert what == "slope" or pair["difference"] == pytest.approx(contrast @ beta)


def test_star_tree_gives_ordinary_least_squares(files):
    star = "(" + ",".join(f"'{name}':2" for name in NAMES) + ");"
    with pytest.warns(CondyleWarning, match="lambda has no effect"):
        found = condyle.pgls(*files(tree=star), x="x", y="y", log="both")
    line = stats.linregress(np.log10(X), np.log10(Y))
    assert [found[key] for key in ("slope", "se_slope", "p")] == pytest.approx([line.slope, line.stderr, line.pvalue])


@pytest.mark.parametrize("change", [{"names": NAMES[:-1]}, {"y": [*Y[:-1], "NA"]}, {"names": [*NAMES[:-1], "J"]}])
def test_dropping_a_taxon_equals_a_tree_without_it(files, change):
    wanted = condyle.pgls(*files(names=NAMES[:-1], tree=TREE.replace(",I:4", "")), x="x", y="y")
    with pytest.warns(CondyleWarning, match=r"I\. These are left out"):
        assert condyle.pgls(*files(**change), x="x", y="y", drop_unmatched=True) == wanted


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"names": NAMES[:-1]}, {}, r"in the tree but not in \S+data.csv: I\."),
        ({"names": ["U. maritimis", *NAMES[1:]]}, {}, r"not in the tree: U. maritimis \(is it U._maritimus\?\)"),
        ({"names": [*NAMES[:-1], "B"]}, {}, "B twice"),
        ({"y": [*Y[:-1], ""]}, {}, "no `y` for I"),
        ({"groups": "aaaabbbbc"}, {"group": "group"}, "group c has only one member, I"),
        ({"groups": "a" * 9}, {"group": "group"}, "two groups or more"),
        ({"groups": "aabbbbbbb", "x": [1, 1, *X[2:]]}, {"group": "group"}, "group a has the same x"),
        ({"x": [3] * 9}, {}, "same x"),
        ({"y": 2 * X + 1}, {}, "exactly on a line"),
        ({"x": X - 1}, {"log": "x"}, "no logarithm.*U. maritimus"),
        ({}, {"lambda_": 1.2}, "from 0 to 1"),
        ({}, {"root_length": 1}, "table of ages"),
        ({"tree": TREE.replace("C:1", "C:0")}, {}, "singular: C and D"),
    ],
)
def test_bad_input_names_its_cause(files, change, options, cause):
    with pytest.raises(CondyleError, match=cause):
        condyle.pgls(*files(**change), x="x", y="y", **options)


def test_command_dates_plots_and_writes_the_tree(cli, files, tmp_path):
    data, tree = files()
    columns = ("--x", "x", "--y", "y", "--group", "group", "--json")
    outputs = ("--write-tree", tmp_path / "dated.nwk", "--plot", tmp_path / "plot.png")
    first = cli("pgls", data, tree, *columns, "--ages", data, "--root-length", 5, *outputs)
    assert read_tree(tmp_path / "dated.nwk").covariance().diagonal() == pytest.approx(5 + 3 * np.arange(9))
    assert json.loads(cli("pgls", data, tmp_path / "dated.nwk", *columns).stdout) == json.loads(first.stdout)
    colours = {colour for _, colour in Image.open(tmp_path / "plot.png").convert("RGB").getcolors(1 << 20)}
    assert {(0, 114, 178), (213, 94, 0), (0, 158, 115)} <= colours
    assert "one of the inputs" in cli("pgls", data, tree, *columns, "--write-tree", tree).stderr
