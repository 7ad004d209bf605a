"""Regression and ANCOVA across the tips of a tree."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Floats
from .._errors import CondyleError, warn
from .._files import trees
from .._files.atomic import check_outputs
from .._files.body import specimens
from .._files.tables.table import Table, key_of, read_table, split_unit
from .._phylo import taxa
from .._phylo.ancova import Ancova, FTest, ancova, false_positive_risk
from .._phylo.comparison import Comparison
from .._phylo.dating import dated
from .._phylo.regression import regress, signal
from .._phylo.tree import Tree
from .bodies import agility_rows
from .inputs import File

_FEWEST_TAXA = 3
# After our own come the Paleobiology Database's headings, for occurrences and for taxa.
_FIRST, _LAST = ("FAD", "max_ma", "firstapp_max_ma"), ("LAD", "min_ma", "lastapp_min_ma")


def pgls(
    data: File,
    tree: File,
    *,
    x: str,
    y: str,
    group: str | None = None,
    log: str | None = None,
    lambda_: float | None = None,
    ages: File | None = None,
    root_length: float | None = None,
    to_last: bool = False,
    tree_number: int | None = None,
    drop_unmatched: bool = False,
    bands: str = "textbook",
    at: Sequence[float] | None = None,
    plot: File | None = None,
    write_tree: File | None = None,
) -> dict[str, Any]:
    """Regress the column `y` on `x` across a Newick or Nexus tree under Pagel's λ; with `group`, run phylANCOVA.

    Returns what `condyle pgls --json` prints. docs/phylogeny.md describes each option and each key.
    """
    check_outputs([plot, write_tree], [data, tree, ages])
    timed = load_tree(tree, tree_number, ages, root_length, to_last, drop_unmatched)
    comparison = compare(data, timed, x, y, group, log, lambda_, drop_unmatched, bands)
    found = summary(comparison, at)
    if plot:
        from .._figures.allometry import plot_regression

        plot_regression(Path(plot), comparison)
    if write_tree:
        trees.write_tree(Path(write_tree), comparison.tree)
    return found


def load_tree(
    path: File, number: int | None, ages: File | None, root_length: float | None, to_last: bool, drop: bool
) -> Tree:
    """The tree as written, or dated by the "equal" method from a table of first appearances."""
    tree = trees.read_tree(Path(path), number)
    if ages is None:
        if root_length is not None or to_last:
            raise CondyleError("dating the tree needs a table of ages, with the columns taxon and FAD")
        return tree
    if root_length is None:
        raise CondyleError("dating the tree needs a root length: how many Myr the root is older than the oldest taxon")
    table = read_table(ages, expect=(*specimens.NAME_COLUMNS, *_FIRST, *_LAST))
    names = specimens.names_in(table)
    # A table of ages may well cover more taxa than one tree.
    tips = {taxa.key(name) for name in tree.names}
    known = [name for name in names if taxa.key(name) in tips]
    first, last = _ages(table, _FIRST), _ages(table, _LAST) if to_last else None
    gaps = np.isnan(first if last is None else first + last) & np.isin(names, known)
    if gaps.any():
        _refuse_or_drop(f"{table.path}: no age is given for {taxa.listed(np.array(names)[gaps].tolist())}", drop)
    tree, rows = _matched(tree, names if len(known) < len(tips) else known, names, str(table.path), drop, gaps.tolist())
    return dated(tree, first[rows], root_length, None if last is None else last[rows])


def _ages(table: Table, headings: Sequence[str]) -> Floats:
    place = table.find(*headings)
    return table.numbers(headings[0] if place is None else place, unit="Ma", missing=True)


def compare(
    data: File,
    tree: Tree,
    x: str,
    y: str,
    group: str | None = None,
    log: str | None = None,
    lambda_: float | None = None,
    drop: bool = False,
    bands: str = "textbook",
) -> Comparison:
    if log not in (None, "x", "y", "both"):
        raise CondyleError(f"the logarithm can be taken of x, y or both, not {log!r}")
    if bands not in ("textbook", "evomap"):
        raise CondyleError(f"the bands are textbook or evomap, not {bands!r}")
    table = read_table(data, expect=dict.fromkeys((x, y, *([group] if group else []), *specimens.NAME_COLUMNS)))
    names, traits = specimens.names_in(table), np.array([_trait(table, column) for column in (x, y)])
    groups = np.array(table.texts(group) if group else names)
    gaps = {x: np.isnan(traits[0]), y: np.isnan(traits[1]), group or "": np.isin(groups, ("", "NA")) & bool(group)}
    for column, gap in gaps.items():
        if gap.any():
            _refuse_or_drop(f"{table.path} has no `{column}` for {taxa.listed(np.array(names)[gap].tolist())}", drop)
    tree, rows = _matched(tree, names, names, str(table.path), drop, np.any(list(gaps.values()), axis=0).tolist())
    kept, columns = [names[row] for row in rows], [(x, log in ("x", "both")), (y, log in ("y", "both"))]
    traits = traits[:, rows]
    for index in (index for index, (_, logged) in enumerate(columns) if logged):
        if (traits[index] <= 0).any():
            bad = taxa.listed(np.array(kept)[traits[index] <= 0].tolist())
            raise CondyleError(f"`{columns[index][0]}` has no logarithm, being zero or negative, for {bad}")
        traits[index] = np.log10(traits[index])
    line = regress(tree.covariance(), traits[0], traits[1], lambda_)
    tests = ancova(line, groups[rows].tolist(), kept) if group else None
    return Comparison(tree, kept, columns, line, tests, len(rows) if bands == "evomap" else line.fit.df)


def summary(comparison: Comparison, at: Sequence[float] | None = None) -> dict[str, Any]:
    line = comparison.line
    where = line.x if at is None else np.array(at, dtype=float).ravel()
    if not np.isfinite(where).all():
        raise CondyleError("the bands can be given only at finite values of x")
    bands = line.bands(where, comparison.band_df)
    columns = {"taxon": comparison.taxa, "y": line.y.tolist()} if at is None else {}
    columns |= {key: values.tolist() for key, values in ({"x": where} | vars(bands)).items()}
    signals = {"x": signal(line.pagel, line.x), "y": signal(line.pagel, line.y)}
    found = {
        "lambda": line.lambda_,
        "intercept": float(line.fit.coefficients[0]),
        "slope": float(line.fit.coefficients[1]),
        "log_likelihood": line.fit.log_likelihood,
        "se_intercept": float(line.fit.errors[0]),
        "se_slope": float(line.fit.errors[1]),
        "lambda_fixed": line.interval is None,
        "lambda_interval": line.interval and list(line.interval),
        **{axis: f"log10({name})" if log else name for axis, (name, log) in zip("xy", comparison.columns, strict=True)},
        "n": len(line.x),
        "sigma2": line.fit.sigma2,
        "r2": line.r2,
        "F": line.f,
        "p": line.p,
        "alpha": false_positive_risk(line.p),
        "signal": {
            axis: {"lambda": each.lambda_, "log_likelihood": each.log_likelihood, "p": each.p}
            for axis, each in signals.items()
        },
        "band_df": comparison.band_df,
        "bands": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
    }
    return found | (_ancova(comparison.groups) if comparison.groups else {})


def _trait(table: Table, column: str) -> Floats:
    """A table of specimens needs no columns for its whole mass and its indices: they follow from the others."""
    if not table.has(column) and specimens.is_specimens(table):
        rows = agility_rows(table)
        for name in list(rows[0])[2:]:
            if key_of(column) in (key_of(name), key_of(split_unit(name)[0])):
                return np.array([row[name] for row in rows], dtype=float)
    return table.numbers(column, unit=None, missing=True)


def _refuse_or_drop(fault: str, drop: bool) -> None:
    if not drop:
        raise CondyleError(f"{fault}. Correct this, or ask to drop unmatched taxa")
    warn(f"{fault}. These are left out", 3)


def _matched(
    tree: Tree, compared: list[str], names: list[str], table: str, drop: bool, skipped: Sequence[bool] = ()
) -> tuple[Tree, list[int]]:
    """The tree of the taxa that both have, and the row among `names` of each of its tips."""
    if fault := taxa.mismatch(tree.names, compared, table):
        _refuse_or_drop(f"taxa do not match: {fault}", drop)
    rows = {key: row for key, row in taxa.indices(names, table).items() if not (skipped and skipped[row])}
    shared = [name for name in tree.names if taxa.key(name) in rows]
    if len(shared) < _FEWEST_TAXA:
        raise CondyleError(f"the tree and {table} share {len(shared)} usable taxa, and {_FEWEST_TAXA} are the fewest")
    tree = tree.keeping(shared)
    return tree, [rows[taxa.key(name)] for name in tree.names]


def _test(test: FTest) -> dict[str, float]:
    return {
        "F": test.f,
        "p": test.p,
        "alpha": false_positive_risk(test.p),
        "df1": test.df1,
        "df2": test.df2,
        "ss_reduced": test.ss_reduced,
        "ss_full": test.ss_full,
    }


def _ancova(tests: Ancova) -> dict[str, Any]:
    count = len(tests.names)
    parallel, separate = tests.parallel.coefficients.tolist(), tests.separate.coefficients.tolist()
    return {
        "ancova_intercept": _test(tests.intercept),
        "ancova_slope": _test(tests.slope),
        "ancova_slope_only": _test(tests.slope_only),
        "ancova_both": _test(tests.both),
        "common_slope": parallel[-1],
        "groups": [
            {
                "group": name,
                "n": int((tests.member == index).sum()),
                "intercept": separate[index],
                "slope": separate[count + index],
                "parallel_intercept": parallel[index],
            }
            for index, name in enumerate(tests.names)
        ],
        "between": [
            {
                "group": contrast.group,
                "other": contrast.other,
                "difference": contrast.difference,
                "intercept": _test(contrast.intercept),
                "slope": _test(contrast.slope),
            }
            for contrast in tests.contrasts
        ],
    }
