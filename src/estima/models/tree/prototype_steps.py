"""The compiled loops of the prototype tree: sampling, adapting, mutating and pruning."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.floats import EXACT_LIMIT
from estima._core.kernel import kernel
from estima._core.random import random_unit

ABSENT = -1
FRESH, ROOT = 0, 1
"""Position 0 is no part of the tree: it holds the distribution with which every position starts."""


class Positions(NamedTuple):
    """The first `used[0]` entries are in use, though pruning may have cut some off."""

    probabilities: np.ndarray
    constants: np.ndarray
    children: np.ndarray
    used: np.ndarray
    arities: np.ndarray
    random_code: int
    low: float
    high: float
    random: np.ndarray
    stack: np.ndarray
    """Scratch: the positions that still wait for an instruction."""
    path: np.ndarray
    """Scratch: the position of each node of the program that was last located."""


@kernel(forceinline=True)
def _new_constant(tree: Positions) -> float:
    return tree.low + (tree.high - tree.low) * random_unit(tree.random, 0)


@kernel
def _open_arguments(tree: Positions, position: int, code: int, waiting: int, grow: bool) -> int:
    """Stack the positions of an instruction's arguments, the first on top."""
    for argument in range(tree.arities[code] - 1, -1, -1):
        if grow and tree.children[position, argument] == ABSENT:
            child = tree.children[position, argument] = tree.used[0]
            tree.used[0] += 1
            tree.constants[child] = _new_constant(tree)
            for other in range(len(tree.arities)):
                tree.probabilities[child, other] = tree.probabilities[FRESH, other]
        tree.stack[waiting] = max(tree.children[position, argument], FRESH)
        waiting += 1
    return waiting


@kernel(steps=lambda _, rows, *__: 5 * rows.size)
def fill_rows(tree: Positions, rows: np.ndarray, threshold: float, grow: bool) -> None:
    """Depth first, among the instructions that leave room to finish the program."""
    limit = len(tree.path)
    for row in range(len(rows)):
        tree.stack[0], waiting = ROOT, np.int64(1)
        for node in range(limit):
            rows[row, node], rows[row, limit + node] = ABSENT, 0.0
            if waiting == 0:
                continue
            room, position = limit - node - waiting, tree.stack[waiting - 1]
            total = 0.0
            for code in range(len(tree.arities)):
                total += tree.probabilities[position, code] * (tree.arities[code] <= room)
            left, chosen = total * random_unit(tree.random, 0), 0
            for code in range(len(tree.arities)):
                if tree.arities[code] <= room and left >= 0:
                    left, chosen = left - tree.probabilities[position, code], code
            rows[row, node] = chosen
            if chosen == tree.random_code:
                stored = position != FRESH and tree.probabilities[position, chosen] > threshold
                rows[row, limit + node] = (
                    tree.constants[position] if stored else _new_constant(tree)
                )
            waiting = _open_arguments(tree, position, chosen, waiting - 1, grow)


@kernel(steps=lambda row, _: len(row))
def is_program(row: np.ndarray, arities: np.ndarray) -> bool:
    """Whether `locate` can follow the row. The space's full check would outlast a generation."""
    waiting = 1
    for node in range(len(row) // 2):
        if waiting:
            if not 0 <= row[node] < len(arities):
                return False
            waiting += arities[int(row[node])] - 1
    return waiting == 0


@kernel(steps=lambda _, row, __: 5 * len(row))
def locate(tree: Positions, row: np.ndarray, grow: bool) -> int:
    """Fill `path`, and return the program's size."""
    tree.stack[0], waiting, size = ROOT, np.int64(1), 0
    while waiting:
        position = tree.path[size] = tree.stack[waiting - 1]
        waiting = _open_arguments(tree, position, int(row[size]), waiting - 1, grow)
        size += 1
    return size


@kernel(steps=lambda _: 1)
def _log(probability: float) -> float:
    """Compiled, `math.log(0)` is −∞; as Python, it raises."""
    return math.log(probability) if probability > 0 else -math.inf


@kernel(steps=lambda _, row, *__: len(row))
def log_probability(tree: Positions, row: np.ndarray, size: int, moved: float) -> float:
    """Of the located program, if each of its probabilities went the share `moved` towards 1."""
    total = 0.0
    for node in range(size):
        p = tree.probabilities[tree.path[node], int(row[node])]
        total += _log(p + moved * (1 - p))
    return total


@kernel(steps=lambda _, row, *__: 100 * len(row))
def adapt(tree: Positions, row: np.ndarray, size: int, gain: float, step: float) -> None:
    """k passes of p += step·(1 − p) leave (1 − step)^k of 1 − p, so k is found by bisection."""
    before = log_probability(tree, row, size, 0.0)
    target = _log(math.exp(before) - gain * math.expm1(before))
    decay = math.log1p(-min(step, 1 - 1 / EXACT_LIMIT))
    too_few, enough = 0.0, np.ceil(-40 / decay)  # after so many passes, every p is 1
    if gain == 0 or before >= target:
        enough = 0.0
    while enough - too_few > 1:
        passes = np.floor((too_few + enough) / 2)
        if log_probability(tree, row, size, -math.expm1(passes * decay)) >= target:
            enough = passes
        else:
            too_few = passes
    moved = -math.expm1(enough * decay) if enough else 0.0
    for node in range(size):
        position, chosen = tree.path[node], int(row[node])
        for code in range(len(tree.arities)):
            p = tree.probabilities[position, code]
            tree.probabilities[position, code] = p + moved * ((code == chosen) - p)
        if chosen == tree.random_code:
            tree.constants[position] = row[len(tree.path) + node]


@kernel(steps=lambda _, size, *__: 50 * size)
def mutate(tree: Positions, size: int, probability: float, rate: float) -> None:
    chance = probability / (len(tree.arities) * math.sqrt(size))
    for node in range(size):
        p, total = tree.probabilities[tree.path[node]], 0.0
        for code in range(len(p)):
            if random_unit(tree.random, 0) < chance:
                p[code] += rate * (1 - p[code])
            total += p[code]
        for code in range(len(p)):
            p[code] /= total


@kernel(steps=lambda _, size, __: 50 * size)
def prune(tree: Positions, size: int, threshold: float) -> None:
    """Only the located positions have changed, so no others need a look."""
    for node in range(size):
        position = tree.path[node]
        for code in range(len(tree.arities)):
            if tree.probabilities[position, code] > threshold:
                for argument in range(tree.arities[code], tree.children.shape[1]):
                    tree.children[position, argument] = ABSENT
