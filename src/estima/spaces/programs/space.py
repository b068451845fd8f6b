"""The space of expression trees up to a size."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from estima._core.errors import SettingError, real_number, whole_number
from estima.spaces.base import Space
from estima.spaces.programs.functions import (
    ALIASES,
    CONSTANT,
    OWN,
    VARIABLE,
    Function,
    as_functions,
)
from estima.spaces.programs.program import Program

MOST_NODES = 10_000
UNUSED = -1
LARGEST_NUMBER = 1e300
"""The width of a range between two such numbers still fits a float."""
MOST_COUNTED = 2**62
"""No run could try more trees, so a larger space counts as endless."""


class Programs(Space):
    """Trees of at most `max_size` nodes over `functions` and `terminals`.

    A terminal is a variable's name or a fixed number. `constants=(low, high)` adds random
    constants, which are first drawn from that range and may then take any finite value.

    The instructions are numbered: functions, terminals, and last the random constant. A row holds
    `max_size` instructions in prefix order, padded with -1, and then `max_size` values, which are 0
    except at random constants. So each tree has exactly one row.
    """

    kind = "programs"
    dtype = np.dtype(np.float64)
    scalar = True

    def __init__(
        self,
        functions: Any,
        terminals: Sequence[str | float] | str,
        *,
        constants: tuple[float, float] | None = None,
        max_size: int = 30,
    ) -> None:
        self.functions, self.terminals = as_functions(functions), _as_terminals(terminals)
        self.constants = None if constants is None else _as_range(constants)
        self.max_size = whole_number("max_size", max_size, 1, MOST_NODES)
        self.variables = tuple(each for each in self.terminals if isinstance(each, str))
        nodes: list[Function | str | float] = [*self.functions, *self.terminals]
        self._codes = {node: code for code, node in enumerate(nodes)}
        self.random_code = len(nodes) if self.constants else None
        """The instruction of a random constant, if there are any."""
        self.instructions = [each.name for each in self.functions] + list(map(str, self.terminals))
        """A label for each instruction."""
        if self.constants:
            nodes.append(0.0)
            self.instructions.append("constant")
        self.arities = np.array([getattr(node, "arity", 0) for node in nodes], np.int64)
        if not (self.arities == 0).any():
            raise SettingError('Programs needs a terminal, as in Programs(["+", "*"], ["x", 1])')
        self._operations, self._values = map(np.array, zip(*map(self._compile, nodes), strict=True))
        self.width = 2 * self.max_size
        self.cardinalities = np.zeros(self.width, np.int64)
        self.size = math.inf if self.constants else _count_trees(self.arities, self.max_size)

    def __repr__(self) -> str:
        constants = f", constants={self.constants}" if self.constants else ""
        lists = f"{list(self.functions)}, {list(self.terminals)}"
        return f"Programs({lists}{constants}, max_size={self.max_size})"

    def row_of(self, codes: Any, values: Any = 0.0) -> np.ndarray:
        """The row for instructions in prefix order; `values` count only at random constants."""
        row, codes = np.zeros(self.width), np.asarray(codes)
        row[: self.max_size] = UNUSED
        row[: len(codes)] = codes
        # Adding 0 turns -0.0, which has other bytes, into 0.0.
        row[self.max_size :][: len(codes)] = np.where(codes == self.random_code, values, 0.0) + 0.0
        return row

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random trees whose sizes are spread up to the limit; uniform ones would all be large."""
        rows = np.zeros((count, self.width))
        rows[:, : self.max_size] = UNUSED
        room, unfilled = rng.integers(self.max_size, size=count), np.ones(count, np.int64)
        for node in range(self.max_size):
            growing = np.flatnonzero(unfilled)
            if len(growing) == 0:
                break
            fits = self.arities <= room[growing, None]
            # The last open argument takes a function while there is room for one.
            branches = (unfilled[growing] == 1) | (rng.random(len(growing)) < 0.5)
            preferred = (self.arities > 0) == branches[:, None]
            codes = (fits * (1 + preferred + rng.random(fits.shape))).argmax(axis=1)
            rows[growing, node] = codes
            room[growing] -= self.arities[codes]
            unfilled[growing] += self.arities[codes] - 1
        if self.constants:
            drawn = rows[:, : self.max_size] == self.random_code
            rows[:, self.max_size :][drawn] = rng.uniform(*self.constants, drawn.sum())
        return rows

    def contains(self, rows: np.ndarray) -> np.ndarray:
        codes, values = rows[:, : self.max_size], rows[:, self.max_size :]
        known = (codes >= 0) & (codes < len(self.arities)) & (codes == np.floor(codes))
        steps = np.where(known, self.arities[np.where(known, codes, 0).astype(np.int64)] - 1, 0)
        unfilled = 1 + steps.cumsum(axis=1)
        placed = np.where(unfilled - steps > 0, known, codes == UNUSED)
        valued = np.where(codes == self.random_code, np.isfinite(values), values == 0)
        return (placed & valued).all(axis=1) & (unfilled[:, -1] == 0)

    def encode(self, point: Any) -> np.ndarray:
        """Takes a `Program`, or nested tuples such as `("+", "x", ("sin", 2.5))`."""
        nodes = point.nodes if isinstance(point, Program) else self._flatten(point)
        if len(nodes) > self.max_size:
            raise SettingError(f"{point!r} has {len(nodes)} nodes, and max_size is {self.max_size}")
        codes, values = [], []
        for node in nodes:
            drawn = node not in self._codes
            if drawn and not (self.constants and isinstance(node, float) and math.isfinite(node)):
                raise SettingError(f"{node!r} is not a function or terminal of {self}")
            codes.append(self._codes.get(node, self.random_code))
            values.append(node if drawn else 0.0)
        return self.row_of(codes, values)

    def decode(self, row: np.ndarray) -> Program:
        codes = row[: self.max_size].astype(np.int64)
        codes = codes[codes >= 0]
        values = self._values[codes] + row[self.max_size : self.max_size + len(codes)]
        return Program(self._operations[codes], values, self.variables, self.functions)

    def decode_batch(self, rows: np.ndarray) -> list[Program]:
        return [self.decode(row) for row in rows]

    def _compile(self, node: Function | str | float) -> tuple[int, float]:
        if isinstance(node, Function):
            return node.operation, self._codes[node] if node.operation == OWN else 0
        return (VARIABLE, self.variables.index(node)) if isinstance(node, str) else (CONSTANT, node)

    def _flatten(self, tree: Any) -> tuple[Function | str | float, ...]:
        if isinstance(tree, str | numbers.Real):
            return (tree if isinstance(tree, str) else float(tree),)
        if isinstance(tree, tuple | list) and tree and isinstance(tree[0], str):
            by_name = {function.name: function for function in self.functions}
            function = by_name.get(tree[0]) or by_name.get(ALIASES.get(tree[0], tree[0]))
            if function and function.arity == len(tree) - 1:
                return (function, *(node for each in tree[1:] for node in self._flatten(each)))
        raise SettingError(f"{tree!r} is not a Program, or a tuple like ('+', 'x', 1), of {self}")


def _as_terminals(given: Any) -> tuple[str | float, ...]:
    if isinstance(given, str):
        given = list(map(_name_or_number, given.replace(",", " ").split()))
    if not np.iterable(given):
        raise SettingError(f'terminals must be a list such as ["x", "y", 1], not {given!r}')
    terminals = tuple(
        str(each) if isinstance(each, str) else _finite("a terminal that is not a name", each)
        for each in (sorted(given, key=repr) if isinstance(given, set | frozenset) else given)
    )
    if len(set(terminals)) < len(terminals):
        raise SettingError(f"the terminals must all differ, unlike {list(terminals)}")
    return terminals


def _name_or_number(word: str) -> str | float:
    try:
        return word if word.isidentifier() else float(word)  # inf and nan are names
    except ValueError:
        return word


def _finite(name: str, value: Any) -> float:
    return (
        real_number(
            name,
            float(value) if isinstance(value, bool) else value,
            -LARGEST_NUMBER,
            LARGEST_NUMBER,
        )
        + 0
    )


def _as_range(given: Any) -> tuple[float, float]:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise SettingError(f"constants must be a range such as (0, 1), or None, not {given!r}")
    low = _finite("the low end of constants", given[0])
    return low, real_number("the high end of constants", given[1], low, LARGEST_NUMBER, above=True)


def _count_trees(arities: np.ndarray, max_size: int) -> float:
    """Count prefixes by how many arguments they leave open, until that is beyond counting."""
    prefixes, trees = {1: 1}, 0
    kinds = list(zip(*(each.tolist() for each in np.unique_counts(arities)), strict=True))
    for left in range(max_size - 1, -1, -1):
        longer: dict[int, int] = {}
        for unfilled, ways in prefixes.items():
            for arity, count in kinds:
                if (after := unfilled + arity - 1) <= left:
                    longer[after] = longer.get(after, 0) + ways * count
        trees += longer.pop(0, 0)
        if trees > MOST_COUNTED:
            return math.inf
        prefixes = longer
    return trees
