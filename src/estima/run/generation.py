"""One generation of an EDA, whole: what it sampled, what it selected, and what it learned."""

import html
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from estima.models.permutation.histograms import PositionTable
from estima.models.real.normal import Normal
from estima.spaces import Categories, Space
from estima.spaces.columns import point_columns

MOST_LINES, MOST_COLUMNS, MOST_CHOICES = 40, 30, 12
"""In the table. The attributes hold everything."""
CELL_STYLE = 'style="padding:0.15em 0.6em;text-align:right"'


@dataclass(frozen=True, eq=False, repr=False)
class Generation:
    """What `on_generation` gets. Print it, or leave it last in a notebook's cell, for its table."""

    number: int
    """Counted from 1, through any restarts."""
    space: Space
    rows: np.ndarray
    """The population: the new samples, and any survivors."""
    values: np.ndarray
    """The objective's value for each row; NaN where it failed or broke a constraint."""
    selected: np.ndarray
    """The indices of the rows that the model learned from. Tournaments may repeat one."""
    before: Any
    """A copy of the model before it learned."""
    after: Any
    """A copy of the model after it learned."""
    maximize: bool

    @property
    def points(self) -> list[Any]:
        """The rows as the objective got them."""
        return [self.space.decode(row) for row in self.rows]

    @property
    def ranking(self) -> np.ndarray:
        """The indices of the rows, best first."""
        return np.argsort(-self.values if self.maximize else self.values, kind="stable")

    def table(self) -> list[list[str]]:
        """Lines of text cells: a header, the points from best to worst, and the two models."""
        order = self.ranking
        columns = self._columns(self.rows[order[:MOST_LINES]])
        names = list(map(str, columns))
        counts = np.bincount(self.selected, minlength=len(order))
        lines = [["", *names, "value"]]
        for place, index in enumerate(order[:MOST_LINES]):
            mark = {0: "", 1: "selected"}.get(counts[index], f"selected {counts[index]}×")
            cells = (column[place] for column in columns.values())
            lines.append([mark, *map(_text, cells), f"{self.values[index]:.6g}"])
        if len(order) > MOST_LINES:
            lines.append([f"{len(order) - MOST_LINES:,} more", *[""] * len(names), ""])
        for when, model in (("before", self.before), ("after", self.after)):
            for meaning, numbers in self.marginals(model).items():
                lines.append([f"{meaning} {when}", *map(_text, numbers[: len(names)]), ""])
        return lines

    def marginals(self, model: Any) -> dict[str, np.ndarray]:
        """What `before` or `after` says of each variable alone, under headings such as "P(1)"."""
        space = self.space.genotypes
        if isinstance(model, Normal):
            means = np.ravel([*self._columns(space.from_model(model.mean[None])).values()])
            return {"mean": means, "deviation / range": model.deviations}
        coded = space.kind in ("bits", "subset", "categories") or isinstance(model, PositionTable)
        if not coded or not type(model).__module__.startswith("estima."):
            return {}  # a user's summary may mean anything
        summary = model.summary()
        labels = space.choices if isinstance(space, Categories) else range(MOST_CHOICES)
        if summary.ndim == 1:
            return {f"P({labels[1]})": summary}
        shown = zip(labels, summary.T[:MOST_CHOICES], strict=False)
        return {f"P({label})": shares for label, shares in shown}

    def _columns(self, rows: np.ndarray) -> dict[Any, Any]:
        """By variable. A subset has a bit for each item, as its model does."""
        space = self.space.genotypes
        if space.kind == "programs":
            return {"program": space.decode_batch(rows)}
        columns = (
            dict(enumerate(rows.T)) if space.kind == "subset" else point_columns(space, rows, None)
        )
        return dict(itertools.islice(columns.items(), MOST_COLUMNS))

    def _title(self) -> str:
        cut = self.space.width > MOST_COLUMNS and self.space.kind != "programs"
        shown = f"; the first {MOST_COLUMNS} of {self.space.width:,} variables" * cut
        counts = f"{len(self.rows):,} points, {len(self.selected):,} selected"
        return f"Generation {self.number}: {counts}{shown}"

    def __repr__(self) -> str:
        lines = self.table()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        texts = ("  ".join(map(str.rjust, line, widths, strict=True)).rstrip() for line in lines)
        return "\n".join([self._title(), *texts])

    def _repr_html_(self) -> str:
        lines = []
        for number, line in enumerate(self.table()):
            tag = "td" if number else "th"
            shade = ' style="background:#e0701a30"' * line[0].startswith("selected")
            cells = "".join(f"<{tag} {CELL_STYLE}>{html.escape(cell)}</{tag}>" for cell in line)
            lines.append(f"<tr{shade}>{cells}</tr>")
        # The classes keep a notebook from reading dollar signs as mathematics.
        start = '<table class="dataframe tex2jax_ignore mathjax_ignore">'
        return f"{start}<caption>{self._title()}</caption>{''.join(lines)}</table>"


def _text(cell: Any) -> str:
    return f"{cell:.3g}" if isinstance(cell, float) else str(cell)
