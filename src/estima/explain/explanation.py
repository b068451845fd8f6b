"""The findings by the user's own names: as data, as text, and in a notebook."""

import html
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from estima._core.errors import SettingError
from estima.explain.changes import Change
from estima.spaces import Space

SHOWN = 12
"""The most entries of one finding in the text."""
MOST_NEIGHBOURS = 4_096
"""A group with more combinations is changed one variable at a time."""


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    importance: dict[Any, float]
    """Each variable's share of the effects found, largest first; 0 if it is free or unknown."""
    interactions: list[tuple[Any, Any, float]]
    """Pairs, strongest first, with the typical size of their joint effect on the objective."""
    settled: dict[Any, Any]
    """Variables that matter and on which the best points agree, with their value."""
    free: list[Any]
    """Variables that were shown not to change the best value, and never changed any other."""
    unknown: list[Any]
    """Variables with too little evidence either way, the likeliest to matter first."""
    groups: list[tuple[Any, ...]]
    """Variables that are worth changing together."""
    basis: str
    """What the findings rest on."""
    nfev: int
    """The extra evaluations that were made for them."""
    space: Space
    names: Sequence[Any]
    """Of all variables, in the space's order."""
    changes: list[Change] | None = None
    """With a budget and a start: the few changes from it that keep the gain, largest first."""
    x: Any = None
    """The start with only those changes."""
    fun: float | None = None
    """The value of `x`."""

    def renamed(self, names: Sequence[Any]) -> Explanation:
        """The same findings, with these names for the variables in their order."""
        new = dict(zip(self.names, names, strict=True))
        return replace(
            self,
            importance={new[name]: share for name, share in self.importance.items()},
            interactions=[(new[a], new[b], size) for a, b, size in self.interactions],
            settled={new[name]: value for name, value in self.settled.items()},
            free=[new[name] for name in self.free],
            unknown=[new[name] for name in self.unknown],
            changes=self.changes
            and [each._replace(name=new.get(each.name, each.name)) for each in self.changes],
            groups=[tuple(new[name] for name in group) for group in self.groups],
            names=names,
        )

    def neighbours(self, x: Any) -> Iterator[Any]:
        """The points that differ from `x` only within one group, or in one ungrouped variable."""
        space = self.space.genotypes
        if space.kind not in ("bits", "categories"):
            raise SettingError(f"neighbours need bits or categories, not {space}; use the groups")
        place, row = {name: i for i, name in enumerate(self.names)}, self.space.encode(x)
        groups = [[place[name] for name in group] for group in self.groups]
        groups = [
            group
            for group in groups
            if math.prod(space.cardinalities[group].tolist()) <= MOST_NEIGHBOURS
        ]
        groups += [[i] for i in sorted(set(place.values()).difference(*groups))]
        for group in groups:
            for codes in itertools.product(*map(range, space.cardinalities[group])):
                if (row[group] != codes).any():
                    neighbour = row.copy()
                    neighbour[group] = codes
                    yield self.space.decode(neighbour)

    def sections(self) -> dict[str, str]:
        """The heading and text of each finding."""
        needed = {}
        if self.changes is not None:
            listed = _listed(list(map(_said, self.changes))) if self.changes else "none"
            needed["Needed changes"] = f"{listed}; these give {self.fun:.6g}"
        return needed | {
            "Matter": _listed(
                [
                    f"{name} ({share:.0%})" if share >= 0.1 else f"{name} ({share:.1%})"
                    for name, share in self.importance.items()
                    if share
                ]
            ),
            "Interact": _listed([f"{a} with {b} ({size:.3g})" for a, b, size in self.interactions]),
            "Settled": _listed(
                [f"{name} = {_short(value)}" for name, value in self.settled.items()]
            ),
            "Free": _listed(list(map(str, self.free))),
            "Unknown": _listed(list(map(str, self.unknown))) if self.unknown else "none",
            "Basis": self.basis,
        }

    def __repr__(self) -> str:
        return "\n".join(f"{heading}: {text}" for heading, text in self.sections().items())

    def _repr_html_(self) -> str:
        cell = '<tr><th style="text-align:left">{}</th><td style="text-align:left">{}</td></tr>'
        rows = (
            cell.format(heading, html.escape(text)) for heading, text in self.sections().items()
        )
        # The classes keep a notebook from reading dollar signs as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


def _said(change: Change) -> str:
    share = "" if change.share is None else f" ({change.share:.0%} of the gain)"
    return f"{change.name} from {_short(change.before)} to {_short(change.after)}{share}"


def _short(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _listed(items: list[str]) -> str:
    more = f", and {len(items) - SHOWN:,} more" if len(items) > SHOWN else ""
    return ", ".join(items[:SHOWN]) + more if items else "nothing found"
