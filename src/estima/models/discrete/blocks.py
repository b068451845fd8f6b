"""Models with one joint table for each block of variables: given (FDA) or learned (ECGA)."""

import heapq
import math
import reprlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError, whole_number
from estima._core.kernel import kernel
from estima.models.discrete.network import MOST_ENTRIES, Network, padded
from estima.models.discrete.packed import LEAST_GAIN, LearnedNetwork, pack, pair_gains
from estima.models.structure import Link, strongest_first

MOST_BLOCK_ENTRIES = 2**20

Blocks = tuple[tuple[int, ...], ...]


class BlockNetwork(Network):
    """A block's joint table is a chain: each new member, given those drawn before it."""

    blocks: Blocks = ()
    _new_members: Sequence[list[int]] = ()

    def _arrange(self, blocks: Blocks) -> None:
        self.blocks, self._new_members = blocks, []
        parents: dict[int, list[int]] = {}
        varies = (self.cardinalities > 1).tolist()
        for block in blocks:
            drawn = [member for member in block if member in parents and varies[member]]
            self._new_members.append([member for member in block if member not in parents])
            for member in self._new_members[-1]:
                parents[member] = drawn.copy()
                drawn += [member] * varies[member]
        self._parents = padded([parents.setdefault(member, []) for member in range(self._width)])
        self._order = np.array(list(parents))

    def structure(self) -> list[Link]:
        """Blocks of two or more. A strength is the nats a row gained on independence."""
        return strongest_first(
            Link(block, sum(map(self._explained, members)))
            for block, members in zip(self.blocks, self._new_members, strict=True)
            if len(block) > 1
        )

    def table(self, block: Iterable[int]) -> np.ndarray:
        """The probability of each value of a block, with an axis for each variable, lowest first.

        Variables that an earlier block holds too are given, so each of their values sums to 1.
        """
        members = as_blocks([block])[0]
        if members not in self.blocks:
            raise SettingError(f"{members} is none of the blocks {reprlib.repr(self.blocks)}")
        values = dict(
            zip(members, np.indices(self.cardinalities[[*members]].tolist()), strict=True)
        )
        table = np.ones(values[members[0]].shape)
        for member in self._new_members[self.blocks.index(members)]:
            family = (*self.parents(member), member)
            table *= self._family(self._table, member)[tuple(map(values.__getitem__, family))]
        return table

    def _explained(self, child: int) -> float:
        return self._information(child, tuple(range(len(self.parents(child)))))


class Factorization(BlockNetwork):
    """The model of FDA: a table for each of `blocks`. Variables in no block are independent.

    Where blocks overlap, the new variables of one are drawn given those drawn already. That is
    exact if the blocks form a junction tree, and an approximation if they form loops.
    """

    def __init__(
        self, cardinalities: ArrayLike, blocks: Iterable[Any], margin: float | None = None
    ) -> None:
        super().__init__(cardinalities, margin)
        blocks = as_blocks(blocks)
        for block in blocks:
            if block[-1] >= self._width:
                raise SettingError(
                    f"the block {reprlib.repr(block)} names variable {block[-1]}, but the "
                    f"variables are 0 to {self._width - 1:,}"
                )
            if np.log2(self.cardinalities[list(block)]).sum() > math.log2(MOST_BLOCK_ENTRIES):
                raise SettingError(
                    f"the block {reprlib.repr(block)} of {len(block):,} variables needs a table "
                    f"past the limit of {MOST_BLOCK_ENTRIES:,} entries (20 bits); split it"
                )
        self._arrange(_most_overlap_first(blocks))
        self._check_entries(int(self._contexts().sum()) * self._choices)
        self._start_uniform()

    def _learn(self, columns: np.ndarray) -> None:
        """The structure is given."""


class MarginalProduct(BlockNetwork, LearnedNetwork):
    """The model of ECGA: disjoint blocks, merged greedily while the description gets shorter.

    For N rows, the description is N times the blocks' entropies, plus ln(N + 1) for each free
    probability.
    """

    def _learn(self, columns: np.ndarray) -> None:
        data = pack(columns, self.cardinalities)
        scores, gains = pair_gains(data)
        price, sizes = math.log(columns.shape[1] + 1), self.cardinalities.copy()
        most = min(MOST_BLOCK_ENTRIES, MOST_ENTRIES // (self._width * self._choices))
        for variable, row in enumerate(gains):
            row -= price * (sizes[variable] - 1) * (sizes - 1)
            row[variable] = -np.inf
        blocks = {variable: [variable] for variable in range(self._width)}
        labels, tally = columns.astype(np.uint32), np.zeros(most, np.uint32)
        bounds = gains.max(axis=1)
        while bounds[first := int(bounds.argmax())] > LEAST_GAIN:
            second = int(gains[first].argmax())
            if gains[first, second] < bounds[first]:  # its best partner has merged since
                bounds[first] = gains[first, second]
                continue
            added = (sizes[first] - 1) * (sizes[second] - 1)
            scores[first] += scores[second] + gains[first, second] + price * added
            labels[first] = labels[first] * sizes[second] + labels[second]
            sizes[first], sizes[second] = sizes[first] * sizes[second], 0
            blocks[first] += blocks.pop(second)
            # Only the pairs with the new block change.
            joint = np.full(self._width, -np.inf)
            _joint_scores(labels, sizes, first, data.terms, tally, joint)
            joint -= scores[first] + scores + price * (sizes[first] - 1) * (sizes - 1)
            gains[first] = gains[:, first] = joint
            gains[:, second] = bounds[second] = -np.inf
            bounds[first] = joint.max()
        self._arrange(tuple(sorted(tuple(sorted(block)) for block in blocks.values())))


def as_blocks(blocks: Any) -> Blocks:
    """Checked blocks, each a sorted tuple."""
    try:
        listed = [list(block) for block in blocks]
    except TypeError:
        listed = []
    if not listed or not all(listed):
        raise SettingError(
            "blocks must be lists of variables, such as [[0, 1, 2], [2, 3]], "
            f"not {reprlib.repr(blocks)}"
        )
    return tuple(
        tuple(sorted({whole_number("a variable of a block", member, 0) for member in block}))
        for block in listed
    )


def _most_overlap_first(blocks: Blocks) -> Blocks:
    """Maximum cardinality search, which finds a junction tree's order if there is one."""
    holders = defaultdict(list)
    for index, block in enumerate(blocks):
        for member in block:
            holders[member].append(index)
    overlaps, queue = [0] * len(blocks), [(0, index) for index in range(len(blocks))]
    ordered: dict[int, tuple[int, ...]] = {}
    while queue:
        _, index = heapq.heappop(queue)
        for member in ordered.setdefault(index, blocks[index]):
            for holder in holders.pop(member, ()):
                overlaps[holder] += 1
                heapq.heappush(queue, (-overlaps[holder], holder))
    return tuple(ordered.values())


@kernel
def _joint_scores(
    labels: np.ndarray,
    sizes: np.ndarray,
    block: int,
    terms: np.ndarray,
    tally: np.ndarray,
    joint: np.ndarray,
) -> None:
    """The log-likelihood of `block` joined with each other live block whose table would fit."""
    own, radix = labels[block], np.uint32(sizes[block])
    for other in range(len(sizes)):
        cells = sizes[block] * sizes[other]
        if other != block and 0 < cells <= len(tally):
            theirs, score = labels[other], -terms[len(own)]
            for index in range(len(own)):
                tally[theirs[index] * radix + own[index]] += 1
            for cell in range(cells):
                score += terms[tally[cell]]
                tally[cell] = 0
            joint[other] = score
