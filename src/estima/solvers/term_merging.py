"""Merges weighted conjunctions into tables over their maximal scopes."""

from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel

ENTRIES_PER_CONDITION = 16
"""A table is made only if it has at most so many entries for each condition that it replaces."""
LARGEST_TABLE = 2**20


class Conjunctions(NamedTuple):
    """Term t adds `weights[t]` if its variables, `offsets[t]:offsets[t + 1]`, have its values."""

    offsets: np.ndarray
    variables: np.ndarray
    values: np.ndarray
    weights: np.ndarray


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    return np.cumulative_sum(lengths, dtype=np.int64, include_initial=True)


def tidy(counts: np.ndarray, terms: Conjunctions) -> tuple[Conjunctions, float]:
    """Sort each term's variables, drop what is repeated or idle, and split off the constant."""
    offsets, variables, values, weights = terms
    owners = np.repeat(np.arange(len(weights)), np.diff(offsets))
    keys = owners * len(counts) + variables
    order = np.argsort(keys, kind="stable")
    variables, values = variables[order], values[order]
    repeats = np.flatnonzero(np.diff(keys[order]) == 0) + 1
    possible = weights != 0
    possible[owners[repeats[values[repeats] != values[repeats - 1]]]] = False
    kept = possible[owners] & (counts[variables] > 1)
    kept[repeats] = False
    lengths = np.bincount(owners[kept], minlength=len(weights))
    used = lengths > 0
    tidied = Conjunctions(offsets_of(lengths[used]), variables[kept], values[kept], weights[used])
    return tidied, float(weights[possible & ~used].sum())


def merge(counts: np.ndarray, terms: Conjunctions) -> tuple[np.ndarray, ...]:
    """The arrays of `Factors` for tidy terms."""
    offsets, variables, values, weights = terms
    lengths, own = np.diff(offsets), np.arange(len(weights))
    with np.errstate(over="ignore"):
        sizes = np.multiply.reduceat(counts[variables].astype(np.float64), offsets[:-1])
    order = np.argsort(-lengths, kind="stable")
    masks = np.bitwise_or.reduceat(1 << (variables % 63), offsets[:-1])
    lists = offsets_of(np.bincount(variables, minlength=len(counts)))
    hosts, hosted = own.copy(), np.empty((len(variables), 2), np.int64)
    candidates = order[sizes[order] <= LARGEST_TABLE]
    _find_hosts(offsets, variables, candidates, masks, lists, lists.copy(), hosted, hosts)

    load = np.bincount(hosts, lengths, len(hosts))
    tabled = (sizes <= np.minimum(ENTRIES_PER_CONDITION * load, LARGEST_TABLE))[hosts]
    hosts = np.where(tabled, hosts, own)
    leads = hosts == own
    members = np.repeat(leads, lengths)
    wanted = np.where(np.repeat(tabled, lengths), -1, values)[members]
    starts = offsets_of(np.where(tabled, sizes, lengths + 1)[leads].astype(np.int64))
    factor_of = (np.cumsum(leads) - 1)[hosts]
    scopes, scope_variables = offsets_of(lengths[leads]), variables[members]
    strides, entries = np.ones(len(wanted), np.int64), np.zeros(starts[-1])
    entries[starts[factor_of[~tabled]]] = weights[~tabled]
    factors = (scopes, scope_variables, strides, wanted, starts, entries)
    places = np.empty(int(sizes[tabled].max(initial=1)), np.int64)
    _fill(counts, *terms, np.flatnonzero(tabled), factor_of, scopes, scope_variables, strides,
          starts, entries, places)  # fmt: skip
    return factors


@kernel
def _find_hosts(
    offsets: np.ndarray,
    variables: np.ndarray,
    longest_first: np.ndarray,
    masks: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    hosted: np.ndarray,
    hosts: np.ndarray,
) -> None:
    """A term's host is an earlier host whose scope holds its own, or else the term itself.

    `hosted[begins[v]:ends[v]]` lists the hosts so far with variable v, and their masks.
    """
    for term in longest_first:
        first, last, mask = offsets[term], offsets[term + 1], masks[term]
        rarest = variables[first]
        for place in range(first, last):
            if ends[variables[place]] - begins[variables[place]] < ends[rarest] - begins[rarest]:
                rarest = variables[place]
        slot = ends[rarest]
        while slot > begins[rarest] and hosts[term] == term:
            slot -= 1
            if hosted[slot, 1] & mask == mask:
                host, matched = hosted[slot, 0], first
                for place in range(offsets[host], offsets[host + 1]):
                    if matched < last and variables[place] == variables[matched]:
                        matched += 1
                if matched == last:
                    hosts[term] = host
        if hosts[term] == term:
            for place in range(first, last):
                slot = ends[variables[place]]
                hosted[slot, 0], hosted[slot, 1] = term, mask
                ends[variables[place]] = slot + 1


@kernel
def _fill(
    counts: np.ndarray,
    offsets: np.ndarray,
    variables: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    tabled: np.ndarray,
    factor_of: np.ndarray,
    scopes: np.ndarray,
    scope_variables: np.ndarray,
    strides: np.ndarray,
    starts: np.ndarray,
    entries: np.ndarray,
    places: np.ndarray,
) -> None:
    """Add each term's weight to the entries of its table that meet its conditions."""
    for term in tabled:
        factor, condition = factor_of[term], offsets[term + 1] - 1
        corner, stride, found = starts[factor], 1, 1
        places[0] = 0
        for member in range(scopes[factor + 1] - 1, scopes[factor] - 1, -1):
            variable, strides[member] = scope_variables[member], stride
            if condition >= offsets[term] and variables[condition] == variable:
                corner += stride * values[condition]
                condition -= 1
            else:
                for place in range(found, found * counts[variable]):
                    places[place] = places[place - found] + stride
                found *= counts[variable]
            stride *= counts[variable]
        for place in range(found):
            entries[corner + places[place]] += weights[term]
