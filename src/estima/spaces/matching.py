"""Carry rows from one space to another, by the names and values of their variables."""

from itertools import starmap
from typing import NamedTuple

import numpy as np

from estima.spaces.arrangements import Permutation, Subset
from estima.spaces.base import Space
from estima.spaces.description import choice_texts, describe
from estima.spaces.discrete import Bits, Categories
from estima.spaces.named import leaves
from estima.spaces.numeric import Integers, Reals
from estima.spaces.ordered import Ordered
from estima.spaces.simplex import Simplex

LISTED = Bits | Categories | Ordered


class Part(NamedTuple):
    """A space that is not a dict, and its columns in the whole."""

    space: Space
    columns: np.ndarray


class Matching:
    """Column `sources[i]` of the old space is the same variable as `targets[i]` of the new."""

    def __init__(self, old: Space, new: Space) -> None:
        self.old, self.new = old.genotypes, new.genotypes
        old_names, new_names = old.names, new.names
        earlier = {old_names[part.columns[0]]: part for part in starmap(Part, leaves(old))}
        self._pairs: list[tuple[Part, Part]] = []
        sources, targets = [], []
        for part in starmap(Part, leaves(new)):
            source = earlier.get(new_names[part.columns[0]])
            if source and _alike(source.space, part.space):
                self._pairs.append((source, part))
                sources += source.columns[: part.space.width].tolist()
                targets += part.columns[: source.space.width].tolist()
        self.sources, self.targets = np.array(sources, int), np.array(targets, int)

    def carry(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The nearest rows of the new space. What the old rows do not say is drawn at random."""
        carried = self.new.sample(len(rows), rng)
        for (old, sources), (new, targets) in self._pairs:
            given, cells = rows[:, sources], carried[:, targets]
            count = min(old.width, new.width)
            if isinstance(new, Permutation):  # the shared items keep their order
                cells[cells < count] = given[given < count]
            elif isinstance(new, Subset):
                claims = 0.5 + rng.random(cells.shape) / 2
                claims[:, :count] += 2.0 * given[:, :count] - 1
                cells = (-claims).argsort(axis=1).argsort(axis=1) < new.k
            elif isinstance(new, Reals | Integers) and isinstance(old, Reals | Integers):
                numbers = new.numbers(cells)
                numbers[:, :count] = old.numbers(given)[:, :count]
                cells = np.where(new.whole, new.cells(numbers).round(), numbers)
                cells = cells.clip(new.low, new.high) + 0.0
            elif isinstance(new, Simplex):
                cells[:, :count] = given[:, :count]
            else:
                codes = _new_codes(old, new)[given[:, :count].astype(int)]
                cells[:, :count] = np.where(codes < 0, cells[:, :count], codes)
            carried[:, targets] = cells
        self.new.settle(carried)
        return carried


def _alike(old: Space, new: Space) -> bool:
    if (old.shape or ())[1:] != (new.shape or ())[1:]:
        return False
    if isinstance(old, LISTED) and isinstance(new, LISTED):
        return bool((_new_codes(old, new) >= 0).any())
    if isinstance(old, Reals | Integers):
        return isinstance(new, Reals | Integers)
    return isinstance(old, Permutation | Subset | Simplex) and type(old) is type(new)


def _new_codes(old: Space, new: Space) -> np.ndarray:
    """For each old code, the new code of the same choice, or −1."""
    codes = {text: code for code, text in enumerate(choice_texts(describe(new)))}
    return np.array([codes.get(text, -1) for text in choice_texts(describe(old))])
