"""Results whose scores are a formula, so that what is drawn or measured from them is known."""

from dataclasses import replace

import numpy as np

from condyle._explore.grid import Grid
from condyle._explore.result import Result
from condyle._joints.prism import Prism


def hill(rotations, centre=(0, 0, 0), radii=(60, 15, 25)):
    """Raw 4 at the centre and 95% of it on the ellipsoid of these radii; not viable far away."""
    offsets = (rotations - centre + 180) % 360 - 180
    distance = np.linalg.norm(offsets / radii, axis=1)
    return np.where((distance < 5.5) & (np.abs(offsets[:, 0]) < 140), 4 / (1 + distance**2 / 19), np.nan)


def made(raw=hill, *, refine=None, scattered=None, name="made", kind="mtp", **ranges):
    """`refine` flags the cells to split to 1°; `scattered` are the rotations of a search."""
    grid = Grid(**ranges)
    rotations = grid.rotations(grid.keys()) if scattered is None else scattered
    cell = np.full(len(rotations), grid.step if scattered is None else np.nan)
    if refine:
        split = refine(rotations)
        offsets = np.indices((grid.axes[0].ratio,) * 3).reshape(3, -1).T - grid.axes[0].ratio // 2
        fine = ((rotations[split, None] + offsets).reshape(-1, 3) + 180) % 360 - 180
        rotations, cell = np.r_[rotations[~split], fine], np.r_[cell[~split], np.ones(len(fine))]
    values = raw(rotations)
    viable = ~np.isnan(values)
    settings = {"step": grid.step, "fe": grid.fe, "abad": grid.abad, "lar": grid.lar, "refine": refine and "box"}
    return Result(
        configurations=np.c_[rotations, np.where(viable[:, None], [12.0, 1.0, 0.0], np.nan)],
        viable=viable,
        subscores=np.repeat(values[:, None] / 5, 5, axis=1),
        raw=values,
        gap=values * 0 + 1,
        engine="compiled",
        max_raw=float(np.nanmax(values)) if viable.any() else None,
        cell=cell,
        name=name,
        kind=kind,
        side="right",
        unit="mm",
        fingerprint="0" * 32,
        rays_from="distal",
        viability="surface",
        formula="standard",
        prism=Prism((9, 15), (-3, 3), (-2, 2)),
        method="sweep" if scattered is None else "search",
        settings=settings | {"refine_threshold": 85} if scattered is None else {"budget": 1000, "seed": 0},
        provisional=scattered is not None or not grid.whole,
    )


def with_shares(result, thresholds):
    """As if each of an ensemble's rigs reached 95 where the result reaches one of these thresholds."""
    share = np.mean([result.at_least(each) for each in thresholds], axis=0)
    return replace(
        result, extras={"share": share}, settings=result.settings | {"rigs": len(thresholds), "threshold": 95}
    )
