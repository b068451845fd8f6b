"""From a run's evaluations to its explanation."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.explain.confirmation import confirm
from estima.explain.effects import Effects
from estima.explain.explanation import Explanation
from estima.explain.regression import regress
from estima.spaces import Box, Mapped, Named, Space

LARGEST_COST = 1e150
"""Its square still fits a float."""
MOST_ROWS = 4_096
MOST_VARIABLES = 100_000
KINDS = ("bits", "categories", "reals", "integers", "mixed", "permutation", "subset", "composite")


def explain(
    space: Space,
    rows: np.ndarray,
    costs: np.ndarray,
    best: np.ndarray | None,
    measured: Effects | None,
    evaluate: Callable[[np.ndarray], float] | None = None,
    budget: int = 0,
) -> Explanation:
    """`measured` holds the effects of terms that are known exactly, if there are any."""
    genotypes = space.genotypes
    if genotypes.kind not in KINDS or space.width > MOST_VARIABLES:
        raise SettingError(
            f"only spaces of up to {MOST_VARIABLES:,} named or numbered variables can be explained"
        )
    usable = np.flatnonzero(np.abs(costs) < LARGEST_COST)
    elite = usable[costs[usable].argsort(kind="stable")[: max(3, min(len(usable) // 20, 50))]]
    rng = np.random.default_rng(0)
    if len(usable) > MOST_ROWS:  # the first rows lie far apart, and tell the most
        later = rng.choice(usable[MOST_ROWS // 2 :], MOST_ROWS // 2, replace=False)
        usable = np.concatenate([usable[: MOST_ROWS // 2], later])
    leaves = list(_leaves(space, 0))
    kinds = np.concatenate([_roles(leaf) for leaf, _ in leaves])
    nfev, basis = 0, "the objective's terms, known or measured exactly."
    if (effects := measured) is None:
        samples = _by_variable(leaves, genotypes.to_model(rows[usable]))
        pairable = kinds != "place"
        effects, suspects = regress(
            samples, costs[usable], np.isin(kinds, ["code", "item"]), pairable
        )
        basis = f"a regression on {len(usable):,} evaluations; a weak effect may have escaped it."
        if evaluate and budget and not np.isin(kinds, ["place", "item"]).any():
            effects, nfev = confirm(effects, suspects, rows[usable], evaluate, budget, rng)
            basis += f" {nfev:,} more tested the pairs."
    names: Any = space.names
    shown = np.ones(space.width, bool) if best is None else genotypes.active(best)
    variances = np.array(effects.variances) * shown
    matters = variances > 1e-14 * variances.max()
    shares = variances * matters / (variances.sum() or 1)
    settled = {}
    if best is not None and len(elite):
        samples = _by_variable(leaves, genotypes.to_model(np.vstack([best, rows[elite]])))
        close = np.abs(samples[1:] - samples[0]) <= np.where(kinds == "number", 0.02, 0)
        values = [value for leaf, span in leaves for value in _values(leaf, best[span])]
        settled = {
            names[i]: values[i] for i in np.flatnonzero(matters & (close.mean(axis=0) >= 0.8))
        }
    return Explanation(
        importance={
            names[i]: float(shares[i]) for i in np.argsort(-shares, kind="stable") if shown[i]
        },
        interactions=[
            (names[a], names[b], size)
            for a, b, size in sorted(effects.pairs, key=lambda pair: -pair[2])
            if shown[a] and shown[b]
        ],
        settled=settled,
        free=[names[i] for i in np.flatnonzero(shown & ~matters)],
        groups=[
            tuple(names[i] for i in group) for group in effects.groups if shown[[*group]].all()
        ],
        basis=basis,
        nfev=nfev,
        space=space,
        names=names,
    )


def _leaves(space: Space, start: int) -> Iterator[tuple[Space, slice]]:
    if isinstance(space, Mapped):
        yield from _leaves(space.space, start)
    elif isinstance(space, Named):
        for part, span in space.parts.values():
            yield from _leaves(part, start + span.start)
    else:
        yield space, slice(start, start + space.width)


def _roles(leaf: Space) -> list[str]:
    role = (
        "number"
        if isinstance(leaf, Box)
        else {"permutation": "place", "subset": "item"}.get(leaf.kind, "code")
    )
    return [role] * leaf.width


def _by_variable(leaves: list[tuple[Space, slice]], samples: np.ndarray) -> np.ndarray:
    """The variables of a permutation are its items, and their values are their places."""
    samples = samples.astype(np.float32 if samples.dtype.kind == "u" else float)
    for leaf, span in leaves:
        if leaf.kind == "permutation":
            samples[:, span] = samples[:, span].argsort(axis=1)
    return samples


def _values(leaf: Space, row: np.ndarray) -> list[Any]:
    if leaf.kind in ("permutation", "subset"):
        return (row.argsort() if leaf.kind == "permutation" else row.astype(int)).tolist()
    point = leaf.decode(row.astype(leaf.dtype))
    return [point] if leaf.scalar else point.ravel().tolist()
