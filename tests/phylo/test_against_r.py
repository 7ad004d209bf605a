"""Every table that R computed for the ammonites, within the tolerances stated with them."""

import csv
import json

import numpy as np
import pytest

import condyle
from condyle._api.phylogeny import load_tree
from condyle._files.trees import read_tree

TREES = ("tree_fossil", "tree_ultrametric")


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "ammonites"


def expected(folder, name, tree):
    with (folder / f"expected_{name}.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["tree"] == tree]
    assert rows
    return rows


def fit(folder, tree, **options):
    return condyle.pgls(folder / "data.csv", folder / f"{tree}.nwk", x="x", y="y", **options)


@pytest.mark.parametrize("tree", TREES)
def test_regression_matches_caper(folder, tree):
    for row in expected(folder, "pgls", tree):
        free = row["lambda_mode"] == "ML"
        runs = [(fit(folder, tree, lambda_=float(row["lambda"])), 1e-8)] + [(fit(folder, tree), 1e-4)] * free
        for found, tolerance in runs:
            for key in ("lambda", "intercept", "slope", "se_intercept", "se_slope", "r2"):
                assert found[key] == pytest.approx(float(row[key]), abs=tolerance), key
            assert found["log_likelihood"] == pytest.approx(float(row["logLik"]), abs=tolerance)
            assert [found["sigma2"], found["F"]] == pytest.approx([float(row["sigma2"]), float(row["F"])], tolerance)
        if free:
            ends = [None if row[key] == "NA" else float(row[key]) for key in ("lambda_lo95", "lambda_hi95")]
            assert found["lambda_interval"] == pytest.approx(ends, abs=1e-3)


@pytest.mark.parametrize("tree", TREES)
def test_signal_matches_phytools(folder, tree):
    signal = fit(folder, tree)["signal"]
    for row in expected(folder, "signal", tree):
        wanted = [float(row[f"phytools_{key}"]) for key in ("lambda", "logLik", "p")]
        assert list(signal[row["trait"]].values()) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(("bands", "suffix"), [("evomap", ""), ("textbook", "_df_n_minus_2")])
@pytest.mark.parametrize("tree", TREES)
def test_bands_match_evomap(folder, tree, bands, suffix):
    for row in expected(folder, "intervals", tree):
        (band,) = fit(folder, tree, lambda_=float(row["lambda"]), bands=bands, at=[float(row["x"])])["bands"]
        found = [band["fitted"], band["se_mean"], band["se_prediction"], *band["confidence"], *band["prediction"]]
        keys = ["yhat", "se_mean", "se_pred", *(key + suffix for key in ("ci_lo", "ci_hi", "pi_lo", "pi_hi"))]
        assert found == pytest.approx([float(row[key]) for key in keys], abs=1e-8)


@pytest.mark.parametrize("tree", TREES)
def test_ancova_matches_evomap(folder, tree):
    tests = {
        ("single", "intercepts"): "ancova_intercept",
        ("intercepts", "both"): "ancova_slope",
        ("single", "slopes"): "ancova_slope_only",
        ("single", "both"): "ancova_both",
    }
    for row in expected(folder, "ancova", tree):
        test = fit(folder, tree, lambda_=float(row["lambda"]), group=row["grouping"])[
            tests[row["reduced"], row["full"]]
        ]
        for key in ("ss_reduced", "ss_full", "F", "df1", "df2", "p"):
            assert test[key] == pytest.approx(float(row[key]), abs=1e-8), key


@pytest.mark.parametrize("tree", TREES)
def test_command_estimates_lambda_then_tests_groups(cli, folder, tree):
    arguments = ("pgls", folder / "data.csv", folder / f"{tree}.nwk", "--x", "x", "--y", "y", "--group", "group3")
    found = json.loads(cli(*arguments, "--json").stdout)
    rows = {(r["reduced"], r["full"]): r for r in expected(folder, "ancova", tree)[::-1] if r["grouping"] == "group3"}
    for key, models in (("ancova_intercept", ("single", "intercepts")), ("ancova_slope", ("intercepts", "both"))):
        assert [found[key]["F"], found[key]["p"]] == pytest.approx([float(rows[models][k]) for k in "Fp"], abs=1e-4)
    assert "slopes among groups" in cli(*arguments).stdout


def test_one_group_against_the_rest_is_the_test_of_two_groups(folder):
    row = next(r for r in expected(folder, "ancova", TREES[0]) if r["lambda"] == "1" and r["full"] == "intercepts")
    with (folder / "data.csv").open() as stream:
        name = next(r["group3"] for r in csv.DictReader(stream) if r["group2"] != "other")
    between = fit(folder, TREES[0], lambda_=1, group="group3")["between"]
    (contrast,) = (each for each in between if each["group"] == name and each["other"] is None)
    assert contrast["intercept"]["F"] == pytest.approx(float(row["F"]), abs=1e-8)


@pytest.mark.parametrize("name", ["strap", "paleotree", "strap_to_LAD"])
def test_dated_trees_match(folder, name):
    found = load_tree(folder / "equal_topology.nwk", None, folder / "equal_ages.csv", 2, name.endswith("LAD"), False)
    wanted = read_tree(folder / f"equal_expected_{name}.nwk")
    order = [wanted.names.index(tip) for tip in found.names]
    np.testing.assert_allclose(found.covariance(), wanted.covariance()[np.ix_(order, order)], rtol=0, atol=1e-8)
