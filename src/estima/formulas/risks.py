"""What makes a formula a bad guess between or beyond its rows, however well it fits them."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima.formulas.bench import Bench, run
from estima.formulas.scoring import is_factor, is_plain
from estima.spaces.programs import functions as op

SAFE, DOUBTFUL, RISKY, UNDEFINED = range(4)
"""Doubtful: an angle with no fitted frequency and less than a period, or trouble just beyond the
rows. Risky: a pole among the rows, or a period that they do not show."""
RISK_PRICE, RISK_PRICE_A_ROW = 8.0, 2.0
"""In nats. Only a fit with a fiftieth of the error can pay that, however many rows there are."""
CONVINCING = 0.1
"""Below this share of the variance, an error lowers the price of a doubt in proportion."""
BLOW_UP = 5.0
"""A quotient or an exponential that grows this much just beyond the rows is not to be trusted."""
LEAST_TURNS = 0.9
"""A wave is safe where the rows span this share of its period."""
VALUES_A_TURN, SPARE_VALUES = 4, 6
"""A period is shown by so many different values in each, and so many more."""
UNDEFINED_PRICE = 1e300
"""Above every other price, but finite, so that costs can still be subtracted."""
_PARTIAL = (op.DIVIDE, op.LOG, op.SQRT, op.EXP, op.POWER)


class Surroundings(NamedTuple):
    probes: np.ndarray
    """Made-up rows between and just outside the real ones, by column."""
    distinct: np.ndarray
    """How many different values each column has."""
    signed: bool
    """Whether the target changes its sign, so that a factor may."""
    largest: np.ndarray
    """Scratch space: each node's largest magnitude on the rows."""


@kernel(forceinline=True)
def risk_price(risk: int, error: float, rows: float) -> float:
    if risk == DOUBTFUL:
        return (RISK_PRICE + RISK_PRICE_A_ROW * rows) * min(1.0, error / CONVINCING)
    return (
        0.0
        if risk == SAFE
        else RISK_PRICE + RISK_PRICE_A_ROW * rows + (risk > RISKY) * UNDEFINED_PRICE
    )


@kernel
def risk_of(
    bench: Bench, around: Surroundings, operations: np.ndarray, values: np.ndarray, beyond: bool
) -> int:
    """Of the terms on the tape, which it overwrites if it looks `beyond` the rows."""
    risk, partial = SAFE, False
    for probing in range(1 + beyond):
        if probing and not partial:
            break
        rows = min(len(bench.roots), around.probes.shape[1]) if probing else len(bench.roots)
        if probing:
            run(bench, operations, values, around.probes, rows)
        for node in range(len(operations)):
            operation = operations[node]
            if not probing and (operation == op.SIN or operation == op.COS):
                risk = max(risk, _of_a_wave(bench, around, operations, values, node + 1))
            if operation not in _PARTIAL:
                continue
            partial, factor = True, is_factor(operations, node)
            critical = bench.ends[node + 1] if operation == op.DIVIDE else node + 2 * factor
            results, signs = bench.tape[node], bench.tape[critical]
            finite, positive, largest = 0, 0, 0.0
            for row in range(rows):
                finite += abs(results[row]) < math.inf
                positive += signs[row] > 0
                largest = max(largest, abs(results[row]))
            pole = 0 < positive < rows and (
                operation == op.DIVIDE or (factor and not around.signed)
            )
            if not probing:
                risk = max(risk, UNDEFINED * (finite < rows), RISKY * pole)
                around.largest[node] = largest
            elif finite < rows or pole or largest > BLOW_UP * around.largest[node]:
                risk = max(risk, DOUBTFUL)
    return risk


@kernel(forceinline=True)
def _of_a_wave(
    bench: Bench, around: Surroundings, operations: np.ndarray, values: np.ndarray, angle: int
) -> int:
    low, high, distinct, fitted = math.inf, -math.inf, 0, False
    for value in bench.tape[angle]:
        low, high = min(low, value), max(high, value)
    for node in range(angle, bench.ends[angle]):
        fitted |= operations[node] == op.CONSTANT and not is_plain(values[node])
        if operations[node] == op.VARIABLE:
            distinct = max(distinct, around.distinct[int(values[node])])
    turns = (high - low) / (2 * math.pi)
    if not VALUES_A_TURN * turns + SPARE_VALUES <= min(distinct, len(bench.roots)):
        return RISKY
    return SAFE if turns >= LEAST_TURNS else RISKY if fitted else DOUBTFUL
