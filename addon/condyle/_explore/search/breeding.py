"""New poses from the viable ones known, which repel like charges. docs/search.md describes the rules."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from ..._arrays import Flags, Floats, Ints, dot, unit
from .space import Space

# A generation has four subpopulations. The first leaps along narrow passages. The second measures distance by the
# cloud's own width in each direction, and so widens it where it is thinnest. Both feel few of the charges; the other
# two feel some and many, and fill smaller gaps. The limit keeps the cost of a test level as the search grows.
_SUBPOPULATIONS, _LEAPING, _ROUND = 4, 0, 1
_FEWEST_CHARGES, _MOST_CHARGES = 48, 32_768
_NEIGHBOURS = 10
# Neighbours may be this share further off than the true ones, which makes the query several times as quick.
_SLACK = 1.0
# Parents are drawn by their rank in potential, as this power of a uniform number.
_PRESSURE = 3
_PUSH = 0.4
# A limit is closed in on by this many cuts. Parents lie near it already, so each cut is on their side of the middle.
_CUTS, _CUT = 3, 0.35
# Steps grow or shrink until this share of each subpopulation is viable.
_VIABLE_SHARES = (0.52, 0.58, 0.7, 0.72)
_GAINS = (0.25, 2.0)
# This share of offspring are mutations, which ignore their neighbours, so that no direction is ever lost.
_MUTATIONS = 0.06
# This many failed offspring double a pose's potential, so that a dead end is given up.
_PATIENCE = 24


@dataclass(frozen=True, eq=False)
class Offspring:
    """New (n, free) points, with the (n,) rows of their parents, and their subpopulations or -1 for a mutation."""

    points: Floats
    parents: Ints
    subpopulations: Ints


class Population:
    """The viable points known, and what has been learnt of breeding from them. No step is longer than `reach`."""

    def __init__(self, space: Space, random: Generator, capacity: int, reach: float) -> None:
        self._space, self._random, self._reach = space, random, reach
        self._points = np.empty((capacity, len(space.spans)))
        self._failures = np.zeros(capacity, dtype=np.float32)
        self._count = self._seen = 0
        self._gains = np.full(_SUBPOPULATIONS, 0.5)
        # Each subpopulation's poses of lowest potential so far. Random draws alone would lose a small frontier.
        self._frontiers = [np.empty(0, dtype=np.int64)] * _SUBPOPULATIONS

    def __len__(self) -> int:
        return self._count

    @property
    def points(self) -> Floats:
        return self._points[: self._count]

    def add(self, points: Floats) -> None:
        self._points[self._count : self._count + len(points)] = points
        self._count += len(points)

    def breed(self, count: int) -> Offspring:
        newest, self._seen = np.arange(self._seen, self._count), self._count
        subpopulations = np.arange(count) % _SUBPOPULATIONS
        parents, steps = self._random.integers(self._count, size=count), np.zeros((count, len(self._space.spans)))
        mutations = self._random.random(count) < (_MUTATIONS if self._count > _NEIGHBOURS + 1 else 1)
        if not mutations.all():
            most = min(self._count, _MOST_CHARGES)
            counts = np.geomspace(min(_FEWEST_CHARGES, most), most, _SUBPOPULATIONS - 1).round()
            for subpopulation, charges in enumerate([counts[0], *counts]):
                rows = np.flatnonzero(subpopulations == subpopulation)
                if len(rows):
                    parents[rows], steps[rows] = self._offspring(subpopulation, int(charges), newest, len(rows))
        steps[mutations] = self._mutation_steps(int(mutations.sum()))
        steps /= np.maximum(np.sqrt(dot(steps, steps)) / self._reach, 1)[:, None]
        subpopulations[mutations] = -1
        return Offspring(self._space.reflected(self.points[parents] + steps), parents, subpopulations)

    def learn(self, offspring: Offspring, viable: Flags) -> None:
        np.add.at(self._failures, offspring.parents[~viable], 1)
        for index, share in enumerate(_VIABLE_SHARES):
            if len(outcomes := viable[offspring.subpopulations == index]):
                self._gains[index] = np.clip(self._gains[index] * np.exp(outcomes.mean() - share), *_GAINS)

    def _offspring(self, index: int, charges: int, newest: Ints, count: int) -> tuple[Ints, Floats]:
        """The parents and the steps of `count` offspring of the subpopulation `index`."""
        random = self._random
        # A pose that has just been found gets its chance to leap, and a chance in one other subpopulation.
        newest = newest[index - 1 :: _SUBPOPULATIONS - 1] if index else newest
        rows = np.unique(np.r_[self._frontiers[index], newest, random.integers(self._count, size=count // 4 + 1)])
        charged = random.choice(self._count, charges, replace=False, shuffle=False)
        near, back = (
            self._round_neighbours(rows, charged) if index == _ROUND else (self._neighbours(rows, charged), None)
        )
        potential = (1 / np.sqrt(dot(near, near) + 1e-18)).sum(axis=1) * (1 + self._failures[rows] / _PATIENCE)
        ranked = np.argsort(potential, kind="stable")
        self._frontiers[index] = rows[ranked[: count // 4 + 1]]
        chosen = ranked[(len(rows) * random.random(count) ** _PRESSURE).astype(int)]
        lengths = self._gains[index] * random.lognormal(0, 0.7, (count, 1))
        if index != _LEAPING or len(rows) <= _NEIGHBOURS:
            steps = _steps(near[chosen], lengths, random)
            return rows[chosen], steps if back is None else np.einsum("ni,ij->nj", steps, back)
        fellows = self._neighbours(rows[chosen], random.choice(rows, min(len(rows), _FEWEST_CHARGES), replace=False))
        return rows[chosen], _leaps(np.concatenate([near[chosen], fellows], axis=1), lengths, random)

    def _neighbours(self, rows: Ints, charges: Ints) -> Floats:
        """(n, k, free): the way from each of these poses to its nearest charges."""
        space, points = self._space, self.points
        found = _nearest(points[rows], points[charges], 360.0 * space.closed)
        return space.offsets(points[charges[found]], points[rows, None])

    def _round_neighbours(self, rows: Ints, charges: Ints) -> tuple[Floats, Floats]:
        """The same in axes in which the charges scatter equally in all directions, and the matrix back from those."""
        poses, charged = (self._space.offsets(self.points[each], self.points[charges[0]]) for each in (rows, charges))
        _, widths, axes = np.linalg.svd(charged - charged.mean(axis=0), full_matrices=False)
        widths = np.maximum(widths, 1e-6 * widths[0] + 1e-12)
        poses, charged = (np.einsum("ni,ji->nj", each, axes) / widths for each in (poses, charged))
        return charged[_nearest(poses, charged, None)] - poses[:, None], widths[:, None] * axes

    def _mutation_steps(self, count: int) -> Floats:
        """Random (count, free) steps along one axis or a few, and from a thousandth to a third of the bounds."""
        random, spans = self._random, self._space.spans
        moving = random.random((count, len(spans))) < 0.2
        moving[np.arange(count), random.integers(len(spans), size=count)] = True
        return moving * spans * 10 ** random.uniform(-3, -0.5, moving.shape) * random.standard_normal(moving.shape)


def _nearest(poses: Floats, charges: Floats, periods: Floats | None) -> Ints:
    """(n, k) rows of the charges. A pose that is a charge itself does not feel its own."""
    tree = KDTree(charges, leafsize=24, balanced_tree=False, boxsize=periods)
    distances, found = tree.query(poses, _NEIGHBOURS + 1, eps=_SLACK)
    return np.where(distances[:, :1] == 0, found[:, 1:], found[:, :-1])


def _steps(near: Floats, lengths: Floats, random: Generator) -> Floats:
    """A random step, and from its end a push by the Coulomb force of the (n, k, free) charges.

    Both are mixtures of the charges' own scatter, so that they follow a narrow passage and do not hit its walls.
    """
    scatter = (near - near.mean(axis=1, keepdims=True)) / np.sqrt(near.shape[1])
    steps = lengths * np.einsum("nk,nki->ni", random.standard_normal(near.shape[:2]), scatter)
    away = steps[:, None] - near
    squares = dot(away, away) + 1e-18
    force = np.einsum("nk,nki->ni", 1 / (squares * np.sqrt(squares)), away)
    return steps + _PUSH * lengths * np.einsum("nk,nki->ni", unit(np.einsum("nki,ni->nk", scatter, force)), scatter)


def _leaps(near: Floats, lengths: Floats, random: Generator) -> Floats:
    """Onto the line of the (n, k, free) charges' longest scatter, and along it away from them.

    A pose at the end of a passage is mostly against its wall too, where any other long step would fail.
    """
    middle = near.mean(axis=1)
    scatter = (near - middle[:, None]) / np.sqrt(near.shape[1])
    axis = np.einsum("nk,nki->ni", random.standard_normal(near.shape[:2]), scatter) - middle
    for _ in range(2):
        axis = np.einsum("nk,nki->ni", unit(np.einsum("nki,ni->nk", scatter, axis)), scatter)
    along = dot(middle, unit(axis))[:, None]
    across = middle - along * unit(axis)
    return random.uniform(0.5, 1, lengths.shape) * across - np.copysign(lengths, along) * axis


class Limits:
    """Closes in on the limits of motion, by cutting the way from a parent to its failed offspring.

    Volumes and ranges end at the outermost poses, so without this they would all come out too small.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        self._inside = self._ways = np.empty((0, len(space.spans)))
        self._cuts = np.empty(0, dtype=np.int64)

    def propose(self, most: int) -> Floats:
        self._inside, self._ways, self._cuts = self._inside[:most], self._ways[:most], self._cuts[:most] + 1
        return self._inside + _CUT * self._ways

    def learn(self, viable: Flags, parents: Floats, failed: Floats) -> None:
        """`viable` is of what `propose` gave. The (n, free) parents and their failed offspring join the queue."""
        going = self._cuts < _CUTS
        ways = self._ways * np.where(viable, 1 - _CUT, _CUT)[:, None]
        self._inside = np.r_[(self._inside + _CUT * self._ways * viable[:, None])[going], parents]
        self._ways = np.r_[ways[going], self._space.offsets(failed, parents)]
        self._cuts = np.r_[self._cuts[going], np.zeros(len(parents), dtype=np.int64)]


def random_samples(space: Space, random: Generator, count: int) -> Floats:
    """Random (count, free) points. Half are uniform, and half lie nearer the straight limb on some axes."""
    points = random.random((count, len(space.spans))) * space.spans
    nearness = 10 ** np.minimum(random.uniform(-2.5, 1, points.shape), 0)
    drawn_in = space.neutral + nearness * space.offsets(points, space.neutral)
    return space.clipped(np.where(random.random((count, 1)) < 0.5, points, drawn_in))
