"""The best formula of each size and family, so that no one kind of guess crowds out the others."""

import math
from typing import NamedTuple

import numpy as np

from estima.formulas.scoring import EXACT
from estima.formulas.views import Terms
from estima.spaces.programs import functions as op

PERIODIC, EXPONENTIAL, POWERS, SUMS = 1, 2, 4, 8
LEAST_GAIN = 1e-6
"""In nats. A smaller gain is taken for the same formula, fitted again."""
UNDEFINED_COST = 1e100
"""Above any real cost, and below the price of a formula that is undefined on some row."""
ENDLESS_ROWS = 1e9
"""With so many rows, only the error counts."""
_FAMILIES = np.zeros(op.OWN, int)
_FAMILIES[[op.SIN, op.COS]] = PERIODIC
_FAMILIES[[op.EXP, op.TANH]] = EXPONENTIAL
_FAMILIES[[op.POWER, op.SQRT]] = POWERS
_FAMILIES[[op.ADD, op.SUBTRACT]] = SUMS
"""A formula's family says which of these stand inside its terms."""


class Elite(NamedTuple):
    terms: Terms
    size: int
    family: int
    error: float
    price: float

    def cost(self, rows: float) -> float:
        return self.price + rows / 2 * math.log(max(self.error, EXACT))


class Archive:
    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.cells: dict[tuple[int, int], Elite] = {}

    def offer(self, terms: Terms, size: int, error: float, price: float) -> None:
        family = int(np.bitwise_or.reduce(_FAMILIES[terms[0]]))
        new, old = Elite(terms, size, family, error, price), self.cells.get((size, family))
        if new.cost(self.rows) < (old.cost(self.rows) - LEAST_GAIN if old else UNDEFINED_COST):
            self.cells[size, family] = new

    def ranked(self, rows: float, most_nodes: float = math.inf) -> list[Elite]:
        """Best first, if there were so many rows. The fewer, the more a short formula is worth."""
        fitting = [elite for elite in self.cells.values() if elite.size <= most_nodes]
        return sorted(fitting, key=lambda elite: elite.cost(rows))

    def front(self) -> list[Elite]:
        """Those that no smaller one beats: in cost, or in error alone."""
        front: dict[int, Elite] = {}
        for rows in (self.rows, ENDLESS_ROWS):
            smallest = math.inf
            for elite in self.ranked(rows):
                if elite.size < smallest:
                    front[id(elite)], smallest = elite, elite.size
        return list(front.values())
