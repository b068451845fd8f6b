"""The value against one variable."""

import reprlib
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.explain.explanation import Explanation
from estima.explain.variables import Variables
from estima.plot import canvas, record
from estima.plot.canvas import Axes
from estima.plot.suitability import numeric_columns, require
from estima.run.result import Result
from estima.spaces import Box

JITTER = 0.22
"""How far the dots of one choice spread to each side."""
OUTLYING, USUAL = 10, 0.95
"""Values are left out beyond so many times the distance that holds this share of them."""


def against(
    result: Result,
    ax: Axes | None = None,
    *,
    variable: Any = None,
    which: int = 0,
    explanation: Explanation | None = None,
) -> Axes:
    """Each trial's value over one `variable`: by default the one that matters most."""
    require("against", result)
    names = list(explanation.names if explanation else result.space.names)
    if variable is None:
        variable = next(iter((explanation or result.explain(which=which)).importance))
    if variable not in names:
        raise SettingError(f"variable must be one of {reprlib.repr(names)}, not {variable!r}")
    at, variables = names.index(variable), Variables(result.space)
    table, values = record.table_of(result), record.objective_of(result, which)
    rows, places = table.rows, table.ranking(which=int(which))
    places = places[record.usable(values[places])]
    places = places[:: len(places) // canvas.MOST_DOTS + 1]
    places = places[variables.space.active(rows[places])[:, at]]
    name = canvas.axis_name(variable)
    ax = canvas.prepared(ax, f"Value against {name}", name, "Value")
    if not len(places):
        return canvas.say(ax, "No trial with a value has this variable")
    gaps = np.abs(values[places] - values[places[0]])
    near = gaps <= (OUTLYING * gaps[int(USUAL * len(gaps))] or np.inf)
    if not near.all():
        ax.set_ylabel(f"Value, without the worst {1 - near.mean():.1%}")
    rows, values, space = rows[places[near]], values[places[near]], variables.space
    if isinstance(space, Box) and at in numeric_columns(result, anywhere=True):
        across = space.numbers(rows)[:, at]
        ax.set_xscale("log" if space.log[at] else "linear")
    elif variables.roles[at] == "place":
        across = variables.samples(rows)[:, at]
        ax.set_xlabel(f"Place of {name}", **canvas.PLAIN)
    else:
        _, first, codes = np.unique(rows[:, at], return_index=True, return_inverse=True)
        canvas.name_ticks(ax.xaxis, [variables.values(row)[at] for row in rows[first]])
        ax.set_xlim(-0.6, len(first) - 0.4)
        across = codes + np.random.default_rng(0).uniform(-JITTER, JITTER, len(codes))
    canvas.dots(ax, across, values, "Trials")
    canvas.star(ax, across[0], values[0], "Best")
    return ax
