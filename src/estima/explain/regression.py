"""Find effects by regressing the objective on the evaluated rows, with false findings controlled.

First an additive model is fitted. A pair is then added only if its product predicts what that
model leaves over, at a level corrected for the number of pairs.
"""

import itertools
from typing import NamedTuple

import numpy as np
lazy from scipy import stats

from estima._core.floats import TINY
from estima.explain.effects import Effects, Standing, cliques

FALSE_ALARM = 0.01
"""The chance of any false interaction, and of any false main effect."""
MOST_FEATURES = 1_500
"""In the additive model, whose time grows with their cube."""
MOST_LEVELS = 32
"""The commonest values of a category that the model tells apart."""
CANDIDATES, MOST_ROUNDS = 60, 12
"""The pairs that are tested in a round, and the rounds. More find more, in more time."""
EXACT = 1e-7
"""Residuals below this share of the costs' deviation are rounding."""
FITTING, SPARE_ROWS = 1e-5, 20
"""A fit is taken for the objective with errors so small, on so many more rows than it has terms."""
PAIRED_LEVELS = 8
"""A variable's features in a product, which has the square of that."""
PRODUCTS_A_CANDIDATE = 20
"""Products that are screened, since many can belong to one pair."""
MOST_KNOTS, ROWS_A_KNOT = 5, 12
"""Of a number's piecewise linear curve. More follow sharper bends, and leave fewer rows for tests.
"""
GRID_POINTS = 33
"""An effect is sized at so many even places in a number's range."""
LEAST_FREEDOM = 8
"""A pair is tested only if it leaves so many degrees of freedom to estimate the noise."""
LEFT_OUT_SHARE = 0.7
"""A pair that only the F test finds must cut the leave-one-out error to this share."""
LEAST_LEFT = 1e-3
"""Of 1 less a row's leverage, which is 0 where a feature fits that row alone."""
DEPENDENT, SINGULAR = 1e-10, 1e-9
"""Smaller shares of the largest eigenvalue, and of the largest singular value, are rounding."""
RIDGE, LEAST_RIDGE = 1e-11, 1e-14
"""Relative and absolute. They keep features that move together from making the fit singular."""


class Column(NamedTuple):
    """One variable's features at each row."""

    main: np.ndarray
    """Rich enough that a curved effect is not mistaken for an interaction."""
    simple: np.ndarray
    """For products: an indicator of each value, or the number itself."""
    spread: np.ndarray
    """Rows that cover its values evenly, unlike a search's own."""


def _column(values: np.ndarray, unordered: bool, knots: int) -> Column:
    levels, first, codes, counts = np.unique(
        values, return_index=True, return_inverse=True, return_counts=True
    )
    if unordered or len(levels) <= 2:
        indicators = (codes[:, None] == np.argsort(-counts, kind="stable")[1:MOST_LEVELS]) * 1.0
        return Column(indicators, indicators, first)
    scaled = (values / 2 - levels[0] / 2) / (levels[-1] / 2 - levels[0] / 2)
    grid = np.linspace(0, 1, GRID_POINTS)
    shares = np.arange(1, knots + 1) / (knots + 1)
    bends = np.unique([*shares, *np.quantile(scaled, shares)])
    main = np.column_stack([scaled, scaled**2, np.maximum(scaled[:, None] - bends, 0)])
    return Column(
        main, scaled[:, None] - np.median(scaled), np.abs(scaled[:, None] - grid).argmin(axis=0)
    )


def _new_directions(features: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """An orthonormal basis of what these features add to `basis`."""
    features = features / np.maximum(np.linalg.norm(features, axis=0), TINY)
    rest = features - basis @ (basis.T @ features)
    sizes, vectors = np.linalg.eigh(rest.T @ rest)
    kept = sizes > DEPENDENT * max(sizes.max(initial=0), 1)
    return rest @ (vectors[:, kept] / np.sqrt(sizes[kept]))


def regress(
    samples: np.ndarray, costs: np.ndarray, unordered: np.ndarray, pairable: np.ndarray
) -> tuple[Effects, list[tuple[int, int]]]:
    """The effects that the rows prove, and the pairs that they only hint at, likeliest first."""
    count, width = samples.shape
    size = np.abs(costs).max(initial=0)
    if count < 3 or not size or not (deviation := (costs / size).std()):
        return Effects([0.0] * width, [], []), []
    targets = (costs / size - (costs / size).mean()) / deviation
    knots = min(MOST_KNOTS, count // (ROWS_A_KNOT * width))
    columns = _most_promising(
        [_column(samples[:, i], unordered[i], knots) for i in range(width)], targets
    )
    mains = np.hstack([np.ones((count, 1)), *(column.main for column in columns.values())])
    pairs, suspects = _select_pairs(
        mains, {i: c for i, c in columns.items() if pairable[i]}, targets
    )
    variances, strengths, exact = _measure(columns, pairs, targets, width)
    found = [
        (a, b, float(size * deviation * s)) for (a, b), s in zip(pairs, strengths, strict=True) if s
    ]
    standing = Standing.FITTING if exact else Standing.PARTIAL
    return Effects(variances.tolist(), found, cliques(found), standing), suspects


def _most_promising(columns: list[Column], targets: np.ndarray) -> dict[int, Column]:
    """All that vary; where their features outnumber the rows, those most correlated with cost."""

    def promise(index: int) -> float:
        centred = columns[index].main - columns[index].main.mean(axis=0)
        return np.abs(targets @ centred / np.maximum(np.linalg.norm(centred, axis=0), TINY)).max()

    varying = [index for index, column in enumerate(columns) if column.main.size]
    room = min(MOST_FEATURES, len(targets) - 1)
    if sum(columns[index].main.shape[1] for index in varying) > room:
        varying.sort(key=promise, reverse=True)
        used = np.cumsum([columns[index].main.shape[1] for index in varying])
        varying = sorted(varying[: np.searchsorted(used, min(room, len(targets) // 2), "right")])
    return {index: columns[index] for index in varying}


def _product(first: Column, second: Column) -> np.ndarray:
    return (first.simple[:, :PAIRED_LEVELS, None] * second.simple[:, None, :PAIRED_LEVELS]).reshape(
        len(first.simple), -1
    )


def _select_pairs(
    mains: np.ndarray, columns: dict[int, Column], targets: np.ndarray
) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    if len(columns) < 2:
        return [], []
    level = FALSE_ALARM / (len(columns) * (len(columns) - 1) / 2)
    basis = _new_directions(mains, np.empty((len(targets), 0)))
    residuals, leverage = targets - basis @ (basis.T @ targets), (basis**2).sum(axis=1)
    pairs: list[tuple[int, int]] = []
    for _ in range(MOST_ROUNDS):
        before, candidates = len(pairs), [p for p in _screen(columns, residuals) if p not in pairs]
        for pair in candidates[:CANDIDATES]:
            added = _new_directions(_product(*(columns[i] for i in pair)), basis)
            rank, freedom = added.shape[1], len(targets) - basis.shape[1] - added.shape[1]
            if not rank or freedom < LEAST_FREEDOM or residuals.std() < EXACT:
                continue
            scores = added.T @ residuals
            left, levered = residuals - added @ scores, leverage + (added**2).sum(axis=1)
            # Many small effects show in a score test that is robust to uneven errors.
            weighted = added * (residuals / np.sqrt(np.maximum(1 - leverage, LEAST_LEFT)))[:, None]
            robust = stats.chi2.sf(scores @ np.linalg.pinv(weighted.T @ weighted) @ scores, rank)
            # One strong effect in few rows shows in an F test, if it also predicts rows left out.
            classic = stats.f.sf(
                scores @ scores / rank / max(left @ left / freedom, TINY), rank, freedom
            )
            predicts = _left_out_error(left, levered) < LEFT_OUT_SHARE * _left_out_error(
                residuals, leverage
            )
            if robust < level or (classic < level and predicts):
                pairs.append(pair)
                basis, residuals, leverage = np.hstack([basis, added]), left, levered
        if len(pairs) == before:
            break
    return pairs, [pair for pair in candidates if pair not in pairs]


def _left_out_error(residuals: np.ndarray, leverage: np.ndarray) -> float:
    return np.abs(residuals / np.maximum(1 - leverage, LEAST_LEFT)).sum()


def _screen(columns: dict[int, Column], residuals: np.ndarray) -> list[tuple[int, int]]:
    """Pairs by how well a product of their features matches the residuals; a few hundred."""
    owners = np.concatenate([[index] * column.simple.shape[1] for index, column in columns.items()])
    features = np.hstack([column.simple for column in columns.values()])
    features = features - features.mean(axis=0)
    scores = ((features.T * residuals) @ features) ** 2 / (features.T**2 @ features**2 + TINY)
    first, second = np.nonzero(owners[:, None] < owners)
    best = np.argsort(-scores[first, second])[: PRODUCTS_A_CANDIDATE * CANDIDATES]
    return list(
        dict.fromkeys(zip(owners[first[best]].tolist(), owners[second[best]].tolist(), strict=True))
    )


def _measure(
    columns: dict[int, Column], pairs: list[tuple[int, int]], targets: np.ndarray, width: int
) -> tuple[np.ndarray, list[float], bool]:
    """Fit everything at once, drop what is then not significant, and size the rest evenly.

    Also says whether that rest fits without error.
    """
    blocks = [column.main for column in columns.values()]
    blocks += [_product(columns[a], columns[b]) for a, b in pairs]
    features = np.hstack([np.ones((len(targets), 1)), *blocks])
    gram = features.T @ features
    inverse = np.linalg.inv(gram + np.diag(RIDGE * gram.diagonal() + LEAST_RIDGE))
    weights = inverse @ (features.T @ targets)
    freedom = max(len(targets) - features.shape[1], 1)
    noise = max(((targets - features @ weights) ** 2).sum() / freedom, (100 * EXACT) ** 2)
    edges = np.cumsum([1, *(block.shape[1] for block in blocks)])
    fitted = []
    for start, stop in itertools.pairwise(edges):
        own, span = weights[start:stop], slice(start, stop)
        ratio = own @ np.linalg.solve(inverse[span, span], own) / len(own) / noise
        fitted.append(own * (stats.f.sf(ratio, len(own), freedom) < FALSE_ALARM / len(blocks)))
    # Features that move together share their weight, so the significant ones are fitted again.
    kept = np.concatenate([[True], *(np.full(len(own), own.any()) for own in fitted)])
    weights = np.zeros(len(kept))
    weights[kept] = np.linalg.lstsq(features[:, kept], targets, rcond=SINGULAR)[0]
    if exact := bool(freedom >= SPARE_ROWS and (targets - features @ weights).std() < FITTING):
        fitted = [weights[start:stop] for start, stop in itertools.pairwise(edges)]
    curves = {
        i: column.main[column.spread] @ own
        for (i, column), own in zip(columns.items(), fitted, strict=False)
    }
    variances, strengths = np.zeros(width), []
    for (a, b), own in zip(pairs, fitted[len(columns) :], strict=True):
        first, second = (columns[i].simple[columns[i].spread, :PAIRED_LEVELS] for i in (a, b))
        table = first @ own.reshape(first.shape[1], -1) @ second.T
        curves[a], curves[b] = curves[a] + table.mean(axis=1), curves[b] + table.mean(axis=0)
        strengths.append(float((table - table.mean(axis=0) - table.mean(axis=1)[:, None]).std()))
        variances[[a, b]] += strengths[-1] ** 2
    for index, curve in curves.items():
        variances[index] += curve.var()
    return variances, strengths, exact
