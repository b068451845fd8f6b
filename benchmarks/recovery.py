"""Data from a known law, and whether a fitted formula recovers it."""

import ast
import zlib
from typing import NamedTuple

import numpy as np

ROWS, TEST_ROWS = 500, 2_000
MOST_UNEXPLAINED, MOST_UNEXPLAINED_WITH_NOISE = 1e-10, 1e-3
MOST_SIZE = 2
"""Times the law's own: a long approximation does not count."""


class Law(NamedTuple):
    name: str
    text: str  # as SymPy reads it
    usual_range: tuple[float, float]
    other_ranges: dict[str, tuple[float, float]]

    def variables(self):
        import sympy

        return sorted(map(str, sympy.sympify(self.text).free_symbols))

    def size(self):
        """Nodes as written, with each constant part folded to one, and a square as two nodes."""
        return _size(ast.parse(self.text, mode="eval").body, self.variables())

    def data(self, noise=0.0, seed=0):
        """X, y, test X and test y. `noise` is a share of y's root mean square, as in SRBench.

        Test ranges are 50% wider, but a positive variable stays above half its least value. Test
        rows have no noise, and are dropped where the law is undefined or ten times beyond all
        that it was in training.
        """
        import sympy

        names, rng = self.variables(), np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        function = sympy.lambdify(names, sympy.sympify(self.text), "numpy")
        ranges = [self.other_ranges.get(name, self.usual_range) for name in names]
        low, high = np.array(ranges, float).T
        X, reach = rng.uniform(low, high, (ROWS, len(names))), (high - low) / 4
        least = np.where(low >= 0, np.maximum(low - reach, low / 2), low - reach)
        test = rng.uniform(least, high + reach, (TEST_ROWS, len(names)))
        with np.errstate(all="ignore"):
            y, truth = function(*X.T), function(*test.T)
        kept = np.abs(truth) <= 10 * np.abs(y).max()
        return X, y + rng.normal(0, noise * np.sqrt(np.mean(y**2)), ROWS), test[kept], truth[kept]

    def is_recovered(self, noise, predicted, truth, size):
        """By a formula of this size that predicts these values on the test rows."""
        with np.errstate(all="ignore"):
            unexplained = np.mean((np.asarray(predicted, float) - truth) ** 2) / truth.var()
        most = MOST_UNEXPLAINED_WITH_NOISE if noise else MOST_UNEXPLAINED
        return unexplained < most and size <= MOST_SIZE * self.size()


def _size(node, names):
    if not any(isinstance(part, ast.Name) and part.id in names for part in ast.walk(node)):
        return 1
    match node:
        case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=2)):
            return 1 + _size(node.left, names)
        case ast.BinOp():
            return 1 + _size(node.left, names) + _size(node.right, names)
        case ast.Call():
            return 1 + _size(node.args[0], names)
        case ast.UnaryOp():
            return 1 + _size(node.operand, names)
    return 1
