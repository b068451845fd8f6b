"""A normal model over two variables, in the user's units."""

import reprlib
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.models.real.normal import Normal, square_root
from estima.models.real.normal_mixture import NormalMixture
from estima.plot import canvas, record
from estima.plot.canvas import Axes
from estima.plot.suitability import numeric_columns, require
from estima.run.result import Result
from estima.spaces import Box, Reals

Parts = list[tuple[np.ndarray, ...]]
"""Each component's mean and covariance, in the unit square."""


def normal(result: Result, ax: Axes | None = None, *, variables: Any = None) -> Axes:
    """Contours at one and two standard deviations, over two `variables`: by default the first.

    Where the result has no normal model, one is fitted to its best evaluations.
    """
    require("normal", result)
    space, columns = result.space.genotypes, _columns(result, variables)
    assert isinstance(space, Box)
    title, parts = _components(result, space, columns)
    ax = canvas.prepared(ax, title, *(canvas.axis_name(result.space.names[i]) for i in columns))
    plane, log = canvas.plane_of(space, columns), space.log[columns]
    best = space.numbers(record.best_row(result))[columns]
    seen = [plane.to_model(best[None]), *draw_contours(ax, plane, parts)]
    low, high = (plane.from_model(end(np.vstack(seen), axis=0)) for end in (np.min, np.max))
    points = space.numbers(_having(record.table_of(result).rows, space, columns))[:, columns]
    near = points[((low <= points) & (points <= high)).all(axis=1)]
    canvas.dots(ax, near[:, 0], near[:, 1], "Evaluations")
    canvas.star(ax, best[0], best[1], "Best point" if result.front is None else "On the front")
    for set_scale, wanted in zip(
        (ax.set_xscale, ax.set_yscale), log & (high > 3 * low), strict=True
    ):
        set_scale("log" if wanted else "linear")
    if ax.get_xscale() == "linear":
        ax.locator_params("x", nbins=6)
    ax.legend(loc="best", fontsize=9)
    return ax


def draw_contours(ax: Axes, plane: Reals, parts: Parts) -> list[np.ndarray]:
    """Returns outlines, in the unit square, that leave room around them."""
    angles = np.linspace(0, 2 * np.pi, 121)
    circle, outlines = np.column_stack([np.cos(angles), np.sin(angles)]), []
    for index, (mean, covariance) in enumerate(parts):
        offsets = circle @ square_root(covariance).T
        outlines.append(mean + 3.5 * offsets)
        for radius in (1, 2):
            name = "1 and 2 standard deviations" if (index, radius) == (0, 1) else None
            contour = plane.from_model(mean + radius * offsets)
            ax.fill(*contour.T, fc=(canvas.BLUE, 0.15), ec=canvas.BLUE, label=name, zorder=2)
    return outlines


def components_of(model: Any, columns: list[int]) -> Parts:
    """None, unless it is a normal or a mixture."""
    if isinstance(model, NormalMixture):
        return [_marginal(model.components[at], columns) for at in np.flatnonzero(model.weights)]
    return [_marginal(model, columns)] if isinstance(model, Normal) else []


def _having(rows: np.ndarray, space: Box, columns: list[int]) -> np.ndarray:
    return rows[space.active(rows)[:, columns].all(axis=1)]


def _columns(result: Result, variables: Any) -> list[int]:
    names = result.space.names
    numeric = {names[column]: column for column in numeric_columns(result)}
    if variables is None:
        return list(numeric.values())[:2]
    try:
        first, second = (numeric[name] for name in variables)
        if first != second:
            return [first, second]
    except KeyError, TypeError, ValueError:
        pass
    raise SettingError(f"variables must be two of {reprlib.repr([*numeric])}, not {variables!r}")


def _components(result: Result, space: Box, columns: list[int]) -> tuple[str, Parts]:
    """With a title."""
    if parts := components_of(result.model, columns):
        mixed = isinstance(result.model, NormalMixture)
        return "The mixture of normals" if mixed else "The normal model", parts
    units = space.to_model(_having(record.elite_rows(result), space, columns))
    mean = units.mean(axis=0)
    rounding = np.diag(space.steps(mean)[columns] ** 2 / 12)  # an integer owns a stretch
    title = f"A normal fitted to the best {len(units):,} evaluations"
    return title, [(mean[columns], np.cov(units[:, columns].T, bias=True) + rounding)]


def _marginal(model: Normal, columns: list[int]) -> tuple[np.ndarray, ...]:
    factor = model.factor[columns]
    return model.mean[columns], np.diag(factor**2) if factor.ndim == 1 else factor @ factor.T
