"""Ways to draw a row near a parent, from what its cluster holds. All in model coordinates.

The numbers in a move bound the range from which it draws its step or its share of the variables.
The ranges are wide, since `FrontMixture` learns which moves pay.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from estima._core.random import early_places
from estima.models.discrete.linkage_tree import LinkageTree
from estima.spaces import Box, Space

MOST_LINKED_VARIABLES, MOST_LINKED_CHOICES = 2_000, 64
"""Beyond these, no linkage tree is learned: its time grows with the square of each."""
NEAR_DONORS = 0.7
"""The share of donors from a parent's own cluster. The others spread values along the front."""


@dataclass
class Pool:
    """The population's values in one part of the space."""

    space: Space
    rows: np.ndarray
    tree: LinkageTree | None = None
    trail: np.ndarray | None = None
    """The mean of the rows, lagging some generations behind."""


@dataclass
class Draw:
    """A request for one row from each of `parents`, whose `clusters` are indices of the pool."""

    pool: Pool
    parents: np.ndarray
    clusters: np.ndarray
    rng: np.random.Generator

    @cached_property
    def rows(self) -> np.ndarray:
        return self.pool.rows[self.parents]

    @property
    def lanes(self) -> np.ndarray:
        return np.arange(len(self.parents))

    def donors(self) -> np.ndarray:
        """Rows of the parents' clusters, and now and then of the whole population."""
        count, size = self.clusters.shape
        near = self.clusters[self.lanes, self.rng.integers(size, size=count)]
        far = self.rng.integers(len(self.pool.rows), size=count)
        return self.pool.rows[np.where(self.rng.random(count) < NEAR_DONORS, near, far)]

    def columns(self) -> np.ndarray:
        return self.rng.integers(self.rows.shape[1], size=len(self.rows))

    def among(self, allowed: np.ndarray) -> np.ndarray:
        """One allowed column for each row, or any where none is."""
        return (self.rng.random(allowed.shape) + allowed).argmax(axis=1)

    def some(self, low: float, high: float) -> np.ndarray:
        """A mask of at least one column a row; its share is log-uniform in the given range."""
        shares = low * (high / low) ** self.rng.random((len(self.rows), 1))
        mask = self.rng.random(self.rows.shape) < shares
        mask[self.lanes, self.columns()] = True
        return mask


Move = Callable[[Draw], np.ndarray]


def vary(samples: np.ndarray, space: Box, rng: np.random.Generator) -> np.ndarray:
    """Change a few variables of each sample: redraw a category, or move a number at any scale."""
    shape, rows = samples.shape, np.arange(len(samples))
    changed = rng.random(shape) < rng.random((len(samples), 1)) ** 3
    changed[:, space.coded] = rng.random((len(samples), space.coded.sum())) < 0.5 / space.width
    changed[rows, rng.integers(space.width, size=len(samples))] = True
    scales = np.maximum(0.4 * 0.03 ** rng.random((len(samples), 1)), space.steps(samples[0]))
    moved = (samples + scales * rng.standard_normal(shape)).clip(0, 1)
    shifts = 1 + np.floor(rng.random(shape) * (space.cardinalities - 1))
    redrawn = (samples + shifts) % np.maximum(space.cardinalities, 1)
    return np.where(changed, np.where(space.coded, redrawn, moved), samples)


def afresh(draw: Draw) -> np.ndarray:
    space = draw.pool.space
    return space.to_model(space.sample(len(draw.rows), draw.rng))


def cross(draw: Draw) -> np.ndarray:
    return np.where(draw.some(0.1, 0.6), draw.donors(), draw.rows)


def change_code(draw: Draw) -> np.ndarray:
    counts, rows = draw.pool.space.cardinalities, draw.rows
    lanes, columns = draw.some(0.1 / rows.shape[1], 2 / rows.shape[1]).nonzero()
    shifts = draw.rng.integers(1, np.maximum(counts[columns], 2))
    rows[lanes, columns] = (rows[lanes, columns] + shifts) % counts[columns]
    return rows


def exchange_codes(draw: Draw) -> np.ndarray:
    """Two unequal variables trade values, which keeps totals such as a weight about level."""
    rows, lanes, first = draw.rows, draw.lanes, draw.among(draw.rows != draw.donors())
    rows = _swapped(draw, first, draw.among(rows != rows[lanes, first, None]))
    return np.minimum(rows, draw.pool.space.cardinalities - 1)


def mix_group(draw: Draw) -> np.ndarray:
    """A group of linked variables from a donor, chosen among those in which the two differ."""
    rows, tree, donors = draw.rows, draw.pool.tree, draw.donors()
    if tree is None or not len(tree.spans):
        return cross(draw)
    starts, stops = tree.spans[:, 0], tree.spans[:, 1]
    differences = np.zeros((len(rows), len(tree.variables) + 1), np.int32)
    differences[:, 1:] = (rows != donors)[:, tree.variables].cumsum(axis=1)
    groups = draw.among(differences[:, stops] > differences[:, starts])
    places = np.full(rows.shape[1], -1)
    places[tree.variables] = np.arange(len(tree.variables))
    return np.where((starts[groups, None] <= places) & (places < stops[groups, None]), donors, rows)


def change_numbers(draw: Draw) -> np.ndarray:
    assert isinstance(draw.pool.space, Box)
    return vary(draw.rows, draw.pool.space, draw.rng)


def revive(draw: Draw) -> np.ndarray:
    """One of the variables on which the population has come to agree most, drawn uniformly."""
    rows, spreads = draw.rows, draw.pool.rows.std(axis=0)
    columns = spreads.argsort()[early_places(len(spreads), len(rows), draw.rng)]
    rows[draw.lanes, columns] = afresh(draw)[draw.lanes, columns]
    return rows


def redraw_number(draw: Draw) -> np.ndarray:
    """One variable, by a step of any length."""
    space, rows, lanes, columns = draw.pool.space, draw.rows, draw.lanes, draw.columns()
    assert isinstance(space, Box)
    scales = np.maximum(0.5 * 0.02 ** draw.rng.random(len(rows)), space.steps(rows[0])[columns])
    moved = rows[lanes, columns] + scales * draw.rng.standard_normal(len(rows))
    codes = np.floor(draw.rng.random(len(rows)) * space.cardinalities[columns])
    rows[lanes, columns] = np.where(space.coded[columns], codes, moved)
    return rows


def _numbers(draw: Draw, moved: np.ndarray) -> np.ndarray:
    assert isinstance(draw.pool.space, Box)
    return np.where(draw.pool.space.coded, draw.rows, moved)


def _deviations(draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's mean, and a draw from the centred normal with the cluster's covariance."""
    members = draw.pool.rows[draw.clusters]
    means, weights = members.mean(axis=1), draw.rng.standard_normal(draw.clusters.shape)
    noise = np.einsum("rm,rmv->rv", weights, members - means[:, None])
    return means, noise / np.sqrt(weights.shape[1])


def correlated(draw: Draw) -> np.ndarray:
    """The cluster's normal, moved part of the way to the parent or beyond it."""
    (means, noise), (pulls, scales) = _deviations(draw), draw.rng.random((2, len(draw.rows), 1))
    return _numbers(draw, means + 2 * pulls * (draw.rows - means) + 1.5 * 0.2**scales * noise)


def independent(draw: Draw) -> np.ndarray:
    """Some variables from the normals of the cluster, each on its own."""
    members = draw.pool.rows[draw.clusters]
    moved = members.mean(axis=1) + members.std(axis=1) * draw.rng.standard_normal(draw.rows.shape)
    return _numbers(draw, np.where(draw.some(0.2, 1), moved, draw.rows))


def round_about(draw: Draw) -> np.ndarray:
    """Around the cluster's mean in all directions, even those in which its rows agree."""
    members, rng = draw.pool.rows[draw.clusters], draw.rng
    spreads = np.median(members.std(axis=1), axis=1, keepdims=True)
    scales = 3 * spreads * 0.25 ** rng.random(spreads.shape)
    return _numbers(draw, members.mean(axis=1) + scales * rng.standard_normal(draw.rows.shape))


def onward(draw: Draw) -> np.ndarray:
    """Further along the way that the population has lately come."""
    pool = draw.pool
    assert pool.trail is not None
    steps = 2 * draw.rng.random((len(draw.rows), 1)) * (pool.rows.mean(axis=0) - pool.trail)
    return _numbers(draw, correlated(draw) + steps)


def outward(draw: Draw) -> np.ndarray:
    """Away from a neighbour, which follows a front that runs along no axis."""
    neighbours = draw.clusters[
        draw.lanes, draw.rng.integers(draw.clusters.shape[1], size=len(draw.rows))
    ]
    scales = draw.rng.uniform(0.3, 1.5, (len(draw.rows), 1))
    return _numbers(draw, draw.rows + scales * (draw.rows - draw.pool.rows[neighbours]))


def differential(draw: Draw) -> np.ndarray:
    """Some variables from a donor, moved by the difference of two more."""
    scales = draw.rng.uniform(0.3, 1, (len(draw.rows), 1))
    moved = draw.donors() + scales * (draw.donors() - draw.donors())
    return _numbers(draw, np.where(draw.some(0.05, 1), moved, draw.rows))


def exchange_items(draw: Draw) -> np.ndarray:
    return _swapped(draw, draw.among(draw.rows == 1), draw.among(draw.rows == 0))


def borrow_item(draw: Draw) -> np.ndarray:
    """An item that a donor has replaces one that another donor lacks."""
    rows = draw.rows.astype(np.int8)
    leaving, entering = rows * (2 - draw.donors()), (1 - rows) * (1 + draw.donors())
    return _swapped(draw, draw.among(leaving), draw.among(entering))


def cross_subsets(draw: Draw) -> np.ndarray:
    keys = draw.rng.random(draw.rows.shape) + draw.rows + draw.donors()
    return keys.argsort(axis=1).argsort(axis=1) >= (draw.rows == 0).sum(axis=1, keepdims=True)


def _swapped(draw: Draw, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    rows, lanes = draw.rows, draw.lanes
    rows[lanes, first], rows[lanes, second] = rows[lanes, second], rows[lanes, first]
    return rows


def _reversed(draw: Draw, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    low, high = np.minimum(first, second)[:, None], np.maximum(first, second)[:, None]
    places = np.arange(draw.rows.shape[1])
    places = np.where((low <= places) & (places <= high), low + high - places, places)
    return np.take_along_axis(draw.rows, places, axis=1)


def _place_of(rows: np.ndarray, items: np.ndarray) -> np.ndarray:
    return (rows == items[:, None]).argmax(axis=1)


def swap(draw: Draw) -> np.ndarray:
    return _swapped(draw, draw.columns(), draw.columns())


def reverse(draw: Draw) -> np.ndarray:
    return _reversed(draw, draw.columns(), draw.columns())


def insert(draw: Draw) -> np.ndarray:
    keys = np.tile(np.arange(draw.rows.shape[1], dtype=float), (len(draw.rows), 1))
    keys[draw.lanes, draw.columns()] = draw.rng.uniform(-1, keys.shape[1], len(keys))
    return np.take_along_axis(draw.rows, keys.argsort(axis=1), axis=1)


def borrow_position(draw: Draw) -> np.ndarray:
    donors = draw.donors()
    places = draw.among(draw.rows != donors)
    return _swapped(draw, places, _place_of(draw.rows, donors[draw.lanes, places]))


def borrow_edge(draw: Draw) -> np.ndarray:
    """A reversal joins two items that are neighbours in a donor, and not yet in the parent."""
    places = np.take_along_axis(draw.rows.argsort(axis=1), draw.donors().astype(np.intp), axis=1)
    following = np.roll(places, -1, axis=1)
    edges = draw.among(np.abs(places - following) > 1)
    low, high = np.sort([places[draw.lanes, edges], following[draw.lanes, edges]], axis=0)
    side = draw.rng.integers(2, size=len(low)) * (high > low)
    return _reversed(draw, np.minimum(low + 1 - side, high), high - side)


def borrow_order(draw: Draw) -> np.ndarray:
    """The items of a stretch take the order that they have in a donor."""
    low, high = np.sort([draw.columns(), draw.columns()], axis=0)[:, :, None]
    places = np.arange(draw.rows.shape[1])
    theirs = np.take_along_axis(draw.donors().argsort(axis=1), draw.rows.astype(np.intp), axis=1)
    keys = np.where((low <= places) & (places <= high), low + theirs / len(places), places)
    return np.take_along_axis(draw.rows, keys.argsort(axis=1), axis=1)


CODES = (change_code, exchange_codes, cross, mix_group)
NUMBERS = (
    change_numbers,
    redraw_number,
    revive,
    cross,
    correlated,
    independent,
    round_about,
    onward,
    outward,
    differential,
)
MOVES: dict[str, tuple[Move, ...]] = {
    "bits": CODES,
    "categories": CODES,
    "reals": NUMBERS,
    "integers": NUMBERS,
    "mixed": NUMBERS,
    "subset": (exchange_items, borrow_item, cross_subsets),
    "permutation": (swap, reverse, insert, borrow_position, borrow_edge, borrow_order),
}
