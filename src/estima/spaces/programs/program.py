"""A program: the point of a `Programs` space, and the formula of a regression."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.spaces.programs import latex, notation
from estima.spaces.programs.evaluator import BLOCK, run_program
from estima.spaces.programs.frames import in_order_of
from estima.spaces.programs.functions import BY_OPERATION, CONSTANT, OWN, VARIABLE, Function


class Program:
    """An expression tree that can be called, printed and exported to SymPy.

    Its nodes are in prefix order. A node's value is a constant, or an index into `names` for a
    variable, or into `functions` for a user's function.
    """

    def __init__(
        self, operations: Any, values: Any, names: Sequence[str], functions: Sequence[Function] = ()
    ) -> None:
        self.operations, self.values = np.array(operations, np.int64), np.array(values, np.float64)
        self.names, self.functions = tuple(names), tuple(functions)

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.operations)

    def __len__(self) -> int:
        return self.size

    @property
    def nodes(self) -> tuple[Function | str | float, ...]:
        """In prefix order: functions, the names of variables, and constants."""
        return tuple(map(self._node, self.operations.tolist(), self.values.tolist(), strict=True))

    @property
    def variables(self) -> tuple[str, ...]:
        """The names that it uses."""
        used = np.unique(self.values[self.operations == VARIABLE])
        return tuple(self.names[int(index)] for index in used)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Program) and self.nodes == other.nodes

    def __hash__(self) -> int:
        return hash(self.operations.tobytes())

    def __str__(self) -> str:
        return self.fold(notation.leaf_text, notation.call_text)[0]

    def __repr__(self) -> str:
        return f"Program({self})"

    def to_latex(self) -> str:
        """For mathematics mode, without dollar signs."""
        return self.fold(latex.leaf, latex.call)[0]

    def to_sympy(self) -> Any:
        """A SymPy expression, with a `Symbol` for each name. No text is parsed."""
        return self.fold(notation.sympy_leaf, notation.sympy_call)

    def fold[Folded](
        self,
        leaf: Callable[[str | float], Folded],
        call: Callable[[Function, list[Folded]], Folded],
    ) -> Folded:
        """Combine the tree from its leaves up."""
        stack: list[Folded] = []
        for node in reversed(self.nodes):
            if isinstance(node, Function):
                stack.append(call(node, [stack.pop() for _ in range(node.arity)]))
            else:
                stack.append(leaf(node))
        return stack[0]

    def __call__(self, /, *by_position: Any, **by_name: Any) -> Any:
        """A float for numbers, and an array for arrays, which are broadcast together."""
        if by_name or len(by_position) != len(self.names):
            by_position = self._in_order(by_position, by_name)
        try:
            columns = np.array(by_position, np.float64, order="C")
        except ValueError:
            columns = np.array(np.broadcast_arrays(*by_position), np.float64, order="C")
        shape = columns.shape[1:]
        if OWN in self.operations.tolist():
            results = self._with_own_functions(columns)
        else:
            results = self._run(columns.reshape(len(columns), columns[:1].size if shape else 1))
        return results.reshape(shape) if shape else results.item()

    def on_table(self, table: Any) -> np.ndarray:
        """One result for each row of a table with a column for each of `names`.

        A data frame that has those names is read by name.
        """
        table = np.asarray(in_order_of(self.names, table), np.float64)
        if table.ndim != 2 or table.shape[1] != len(self.names):
            raise SettingError(
                f"the table must have shape (rows, {len(self.names)}), not {table.shape}"
            )
        if OWN in self.operations:
            return self._with_own_functions(table.T)
        results, step = np.empty(len(table)), 16 * BLOCK
        used = np.unique(self.values[self.operations == VARIABLE]).astype(int)
        for start in range(0, len(table), step):
            block = table[start : start + step]
            columns = np.empty(block.shape[::-1])
            columns[used] = block.T[used]
            results[start : start + step] = self._run(columns)
        return results

    def _node(self, operation: int, value: float) -> Function | str | float:
        if operation == CONSTANT:
            return value
        if operation == VARIABLE:
            return self.names[int(value)]
        return self.functions[int(value)] if operation == OWN else BY_OPERATION[operation]

    def _in_order(self, by_position: tuple[Any, ...], by_name: dict[str, Any]) -> tuple[Any, ...]:
        """Variables that the program does not use can be left out of a call by name."""
        given = dict(zip(self.names, by_position, strict=False))
        unexpected = by_name.keys() - self.names[len(by_position) :]
        needed = self.names if by_position and not by_name else self.variables
        given |= by_name
        if unexpected or len(by_position) > len(self.names) or needed - given.keys():
            received = ", ".join([f"{len(by_position)} by position", *by_name])
            raise SettingError(f"the program takes ({', '.join(self.names)}), and got {received}")
        return tuple(given.get(name, 0.0) for name in self.names)

    def _run(self, columns: np.ndarray) -> np.ndarray:
        results, ends = np.empty(columns.shape[1]), np.empty_like(self.operations)
        tape = np.empty((len(ends), min(BLOCK, len(results) + 1)))
        run_program(self.operations, self.values, ends, columns, tape, results)
        return results

    def _with_own_functions(self, columns: np.ndarray) -> np.ndarray:
        """Node by node, since compiled code cannot call Python."""
        shape, inputs = columns.shape[1:], dict(zip(self.names, columns, strict=True))

        def leaf(node: str | float) -> np.ndarray:
            return np.array(inputs[node]) if isinstance(node, str) else np.full(shape, node)

        def call(function: Function, arguments: list[np.ndarray]) -> np.ndarray:
            if function.call is not None:
                return np.full(shape, function.call(*(each[()] for each in arguments)), np.float64)
            step = Program(
                [function.operation] + [VARIABLE] * function.arity, [0, *range(function.arity)], ()
            )
            return step._run(np.array([each.ravel() for each in arguments])).reshape(shape)

        with np.errstate(all="ignore"):
            return self.fold(leaf, call)
