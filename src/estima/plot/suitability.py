"""Which plots suit a run."""

from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.explain.analysis import MOST_VARIABLES, is_explainable
from estima.models import LinkageTree, PrototypeTree
from estima.parts.layout import KINDS
from estima.run.result import Result
from estima.spaces import Box, Ordered
from estima.spaces.named import leaves


def numeric_columns(result: Result, anywhere: bool = False) -> list[int]:
    """Those of the best point; or, `anywhere`, of other branches too."""
    space = result.space.genotypes
    if not isinstance(space, Box):
        return []
    fits_an_axis = (space.low < space.high) & (np.maximum(-space.low, space.high) < 1e300)
    fits_an_axis &= (
        ~space.coded if anywhere or result.row is None else ~space.coded & space.active(result.row)
    )
    for leaf, columns in leaves(space):
        fits_an_axis[columns] &= not isinstance(leaf, Ordered)
    return np.flatnonzero(fits_an_axis).tolist()


def tree_of(model: Any) -> LinkageTree | None:
    tree = getattr(model, "tree", model)
    return tree if isinstance(tree, LinkageTree) else None


def _needs(result: Result) -> dict[str, tuple[bool, str]]:
    """For each plot: whether the run has what it needs, and what that is."""
    if not isinstance(result, Result):
        raise SettingError(
            f"plots take a result, as from minimize or load, not a {type(result).__name__}"
        )
    space = result.space.genotypes
    explained = (
        is_explainable(space),
        f"a space of up to {MOST_VARIABLES:,} variables, not of programs",
    )
    orders = result.feasible and space.kind == "permutation", "a feasible trial and a permutation"
    return {
        "pareto_front": (result.front is not None, "several objectives"),
        "convergence": (True, ""),
        "marginals": (space.kind in KINDS, "a space of variables, not of programs"),
        "importance": explained,
        "dependencies": explained,
        "against": explained,
        "linkage_tree": (tree_of(result.model) is not None, "the model of GOMEA or P3"),
        "normal": (
            result.feasible and len(numeric_columns(result)) >= 2,
            "a feasible trial and two reals or integers",
        ),
        "positions": orders,
        "edges": orders,
        "prototype_tree": (isinstance(result.model, PrototypeTree), "the model of PIPE"),
    }


def suitable(result: Result) -> list[str]:
    """The names of the functions in `estima.plot` that can draw this result."""
    needs = _needs(result)
    if result.x is None or result.failures >= result.nfev:
        return []
    return [name for name, (met, _) in needs.items() if met]


def require(name: str, result: Result) -> None:
    others = suitable(result)
    if not others:
        raise SettingError("there is nothing to plot: no evaluation has given a usable value")
    if name not in others:
        raise SettingError(
            f"plot.{name} needs {_needs(result)[name][1]}; this run suits {', '.join(others)}"
        )
