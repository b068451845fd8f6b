"""The outcome of a comparison: as numbers, text, a CSV file and a plot."""

import csv
import math
import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.stats import binom

from estima._core.spreadsheets import as_text
from estima.plot import canvas

TAIL = 0.025
"""On each side of the median's 95% interval."""
REACHED = 1e-8
"""A run that ends this near to the goal is a success; relative, for a goal beyond 1."""


class Run(NamedTuple):
    problem: str
    algorithm: str
    seed: int
    fun: float
    nfev: int
    seconds: float
    curve_nfev: np.ndarray
    curve_fun: np.ndarray


class Summary(NamedTuple):
    problem: str
    algorithm: str
    runs: int
    median: float
    low: float
    high: float
    """With `low`, an interval of at least 95% for the median; with under 6 runs, the range."""
    success: float
    """The share of runs that reached the problem's bound, or else the best that any run found."""
    nfev: float


@dataclass(frozen=True, repr=False)
class Comparison:
    runs: list[Run]
    goals: dict[str, tuple[bool, float | None]]
    """For each problem: whether it is maximised, and its bound."""
    budget: int
    interrupted: bool = False

    def _groups(self) -> dict[tuple[str, str], list[Run]]:
        groups: dict[tuple[str, str], list[Run]] = {}
        for run in self.runs:
            groups.setdefault((run.problem, run.algorithm), []).append(run)
        return groups

    def _costs(self, problem: str, values: Any) -> np.ndarray:
        costs = np.array(values, float) * (-1 if self.goals[problem][0] else 1)
        return np.where(np.isnan(costs), math.inf, costs)

    @property
    def summary(self) -> list[Summary]:
        rows = []
        for (problem, algorithm), runs in self._groups().items():
            maximize, bound = self.goals[problem]
            reached = [run.fun for run in self.runs if run.problem == problem]
            goal = self._costs(problem, reached if bound is None else [bound]).min()
            costs = np.sort(self._costs(problem, [run.fun for run in runs]))
            sign = -1 if maximize else 1
            outside = max(int(binom.ppf(TAIL, len(runs), 0.5)) - 1, 0)
            low, high = sorted(sign * costs[[outside, -1 - outside]])
            success = np.mean(costs < math.inf) and np.mean(
                costs <= goal + REACHED * max(1, abs(goal))
            )
            numbers = (
                sign * np.median(costs),
                low,
                high,
                success,
                np.median([run.nfev for run in runs]),
            )
            rows.append(Summary(problem, algorithm, len(runs), *map(float, numbers)))
        return rows

    def __repr__(self) -> str:
        lines = [
            ["problem", "algorithm", "runs", "median", "95% interval", "success", "evaluations"]
        ]
        for row in self.summary:
            numbers = [
                f"{row.median:.6g}",
                f"{row.low:.6g} to {row.high:.6g}",
                f"{row.success:.0%}",
            ]
            lines.append([*row[:2], str(row.runs), *numbers, f"{row.nfev:,.0f}"])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        text = "\n".join(
            "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines
        )
        return text + "\nInterrupted: some runs are missing." * self.interrupted

    def to_csv(self, path: str | os.PathLike) -> None:
        """One line for each run."""
        with open(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(Run._fields[:6])
            writer.writerows(
                (as_text(run.problem), as_text(run.algorithm), *run[2:6]) for run in self.runs
            )

    def _last(self, problem: str) -> int:
        return max([2, *(run.nfev for run in self.runs if run.problem == problem)])

    def plot(self) -> Any:
        """A Matplotlib figure: for each problem, the median best value with its quartiles."""
        across = min(3, len(self.goals))
        down = math.ceil(len(self.goals) / across)
        figure = canvas.figure((4.6 * across, 3.4 * down))
        panels = {
            name: figure.add_subplot(down, across, place + 1)
            for place, name in enumerate(self.goals)
        }
        for (problem, algorithm), runs in self._groups().items():
            grid = np.unique(np.geomspace(1, self._last(problem), 300).round())
            curves = [
                np.append(np.nan, r.curve_fun)[np.searchsorted(r.curve_nfev, grid, "right")]
                for r in runs
            ]
            # A run that has no value yet ranks last, as in the summary.
            costs = self._costs(problem, curves)
            quartiles = np.quantile(costs, [0.25, 0.5, 0.75], axis=0, method="nearest")
            low, middle, high = -quartiles if self.goals[problem][0] else quartiles
            (line,) = panels[problem].step(grid, middle, where="post", label=algorithm)
            panels[problem].fill_between(
                grid, low, high, step="post", alpha=0.2, color=line.get_color()
            )
        for name, panel in panels.items():
            panel.set(xlabel="evaluations", ylabel="best value")
            canvas.log_count_ticks(panel, self._last(name))
            panel.set_title(name, parse_math=False)
            legend = panel.legend(panel.lines, [str(line.get_label()) for line in panel.lines])
            for text in legend.get_texts():
                text.set_parse_math(False)
        return figure
