"""The model over programs: a stochastic grammar, fitted to the best formulas so far."""

from collections.abc import Iterable

import numpy as np

from estima.spaces.programs import functions as op
from estima.spaces.programs.evaluator import find_ends

HOLE, END = -1, -2
"""In a rule's operations: a place for a subtree, and the padding."""
ROOT = op.CONSTANT
"""Stands for the parent of a whole term, since no real parent is a constant."""

RULES = {
    "* _ _": 6.0,
    "/ _ _": 5.0,
    "+ _ _": 1.5,
    "- _ _": 1.5,
    "+ * c _ _": 2.0,
    "* c _": 0.7,
    "+ c _": 1.5,
    "+ 1 _": 0.7,
    "- 1 _": 0.7,
    "+ 1 * c _": 1.0,
    "/ 1 _": 1.0,
    "/ 1 + c _": 1.0,
    "square _": 2.5,
    "square + c _": 1.0,
    "sqrt _": 1.0,
    "pow _ c": 1.5,
    "exp _": 0.5,
    "exp * c _": 2.0,
    "exp * c + c _": 0.3,
    "exp * c square + c _": 0.5,
    "log _": 0.8,
    "sin _": 1.0,
    "cos _": 1.0,
    "sin * c _": 0.4,
    "cos * c _": 0.4,
    "sin * c + c _": 0.5,
    "cos * c + c _": 0.5,
    "tanh _": 0.3,
    "tanh * c _": 0.2,
    "tanh * c + c _": 0.2,
}
"""In prefix order, with their weights before any learning. `c` is a constant to be fitted. A
function comes with the scale and the shift of its argument, so the units of a column do not matter.
"""
PRIOR_NODES = 12
"""The weights above count as so many observed nodes under each parent."""
EVEN_SHARE = 0.4
"""Of the variables' probability, this much is spread evenly."""


class Grammar:
    """A probability for each rule under each parent operation, and one for each variable."""

    def __init__(self, operations: list[int], columns: int, varying: np.ndarray) -> None:
        allowed = {*operations, *[op.SQUARE] * (op.MULTIPLY in operations)}
        rules = {text: weight for text, weight in RULES.items() if _tokens(text)[0][0] in allowed}
        for operation in sorted(allowed - {_tokens(text)[0][0] for text in rules}):
            function = op.BY_OPERATION[operation]
            rules[function.name + " _" * function.arity] = 1.0
            rules[function.name + " + c _" + " _" * (function.arity - 1)] = 0.5
        longest = max(len(text.split()) for text in rules)
        padded = [(_tokens(text) + [(END, 0.0)] * longest)[: longest + 1] for text in rules]
        self.operations = np.array(padded)[:, :, 0].astype(np.int64)
        self.values = np.array(padded)[:, :, 1].copy()
        """NaN for a constant that is yet to be drawn."""
        self._prior = np.array([*rules.values()]) / sum(rules.values())
        self.weights = np.tile(self._prior, (op.IF, 1))
        self.variables = self._even = np.isin(np.arange(columns), varying) / len(varying)

    def fit(self, operations: np.ndarray, values: np.ndarray) -> None:
        """Count which operation stands under which in these terms, and which variables they use."""
        counts, parents = np.zeros((op.IF, op.IF)), np.full(len(operations), ROOT)
        find_ends(operations, ends := np.empty_like(operations))
        inner, binary = (np.flatnonzero(operations >= least) for least in (op.NEGATE, op.ADD))
        parents[inner + 1], parents[ends[binary + 1]] = operations[inner], operations[binary]
        np.add.at(counts, (parents[inner], operations[inner]), 1)
        counts[ROOT] += counts[op.ABS]  # what stands in a factor is at the top of its term too
        counts[ROOT, op.LOG] -= counts[op.LOG, op.ABS] * (
            counts[ROOT, op.LOG] >= counts[op.LOG, op.ABS]
        )
        used = np.bincount(values[operations == op.VARIABLE].astype(int), minlength=len(self._even))
        leads = self.operations[:, 0]
        within = self._prior / np.bincount(leads, self._prior)[leads]
        observed = counts[:, leads] * within
        # At most half, or a wrong start would crowd out the rules that could mend it.
        observed /= np.maximum(observed.sum(axis=1, keepdims=True), PRIOR_NODES)
        self.weights = self._prior + observed
        self.variables = EVEN_SHARE * self._even + (1 - EVEN_SHARE) * used / used.sum()

    def thresholds(self, barred: Iterable[int]) -> np.ndarray:
        """Cumulative probabilities of the rules under each parent, without some functions."""
        allowed = ~np.isin(self.operations[:, 0], list(barred))
        sums = (self.weights * (allowed if allowed.any() else 1)).cumsum(axis=1)
        return sums / sums[:, -1:]


def _tokens(rule: str) -> list[tuple[int, float]]:
    leaves = {"_": (HOLE, 0.0), "c": (op.CONSTANT, np.nan), "1": (op.CONSTANT, 1.0)}
    return [leaves.get(word) or (op.BUILT_IN[word].operation, 0.0) for word in rule.split()]
