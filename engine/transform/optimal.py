"""The cheapest order in which to join a rule's children, two at a time.

A set of children has a *width*: its runs in the source plus its runs in the target. Joining B and
C into A has the exponent width(A) + width(B) + width(C), and a strategy that of its costliest join
(Huang, Zhang, Gildea and Knight 2009). Trying every split of every set takes O(3ⁿ). So CKY first
finds the best strategy whose sets are contiguous on one side, and that bounds the search.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

import cython

from engine.core.lists import IntList

EXACT_RANK = 16
"""Above this rank, only sets that are contiguous on one side are tried."""

Joins = tuple[tuple[int, int], ...]
"""Node p is the child at position p of the permutation, and node n + j the result of join j."""


@lru_cache(maxsize=100_000)
def find_optimal_joins(permutation: tuple[int, ...], target_weight: int = 1) -> Joins:
    """Return the joins of minimum exponent for `permutation`.

    A run in the target counts `target_weight` times.

    >>> find_optimal_joins((0, 2, 1))
    ((1, 2), (0, 3))
    """
    rank = len(permutation)
    positions = range(rank)
    exponent, get_split = min(
        [
            _search_contiguous(permutation, order, target_weight)
            for order in (positions, sorted(positions, key=permutation.__getitem__))
        ],
        key=lambda result: result[0],
    )
    if rank <= EXACT_RANK:
        get_split = _search_exact(permutation, target_weight, exponent) or get_split
    joins: list[tuple[int, int]] = []

    def add_joins(subset: int) -> int:
        if subset.bit_count() == 1:
            return subset.bit_length() - 1
        part = get_split(subset)
        first, second = sorted([part, subset ^ part], key=lambda bits: bits & -bits)
        joins.append((add_joins(first), add_joins(second)))
        return rank + len(joins) - 1

    add_joins((1 << rank) - 1)
    return tuple(joins)


def count_runs(members: int) -> int:
    """Return the number of runs of consecutive 1 bits in the bitset `members`."""
    return (members & ~(members << 1)).bit_count()


def _search_contiguous(
    permutation: Sequence[int], order: Sequence[int], target_weight: int
) -> tuple[int, Callable[[int], int]]:
    """Return the best exponent over spans of `order`, and a function from a set to its split."""
    size: cython.int = len(order)
    targets = [0, *accumulate([1 << position for position in order])]
    sources = [0, *accumulate([1 << permutation[position] for position in order])]
    stride = size + 1
    widths, exponents, splits = IntList(stride * stride), IntList(stride * stride), {}
    for length in range(1, stride):
        for start in range(stride - length):
            end, cell = start + length, start * stride + start + length
            members = targets[end] - targets[start]
            widths.data[cell] = count_runs(
                sources[end] - sources[start]
            ) + target_weight * count_runs(members)
            for middle in range(end - 1, start, -1):
                left, right = start * stride + middle, middle * stride + end
                exponent = widths.data[cell] + widths.data[left] + widths.data[right]
                exponent = max(exponent, exponents.data[left], exponents.data[right])
                if middle == end - 1 or exponent < exponents.data[cell]:
                    exponents.data[cell], splits[members] = (
                        exponent,
                        targets[middle] - targets[start],
                    )
    return exponents.data[size], splits.__getitem__


def _search_exact(
    permutation: Sequence[int], target_weight: cython.int, bound: cython.int
) -> Callable[[int], int] | None:
    """Return a function from a set to its optimal split, or None if `bound` is not improved."""
    subset_count: cython.int = 1 << len(permutation)
    sources, widths, run_counts = (
        IntList(subset_count),
        IntList(subset_count),
        IntList(subset_count),
    )
    exponents, splits = IntList(subset_count, bound), IntList(subset_count)
    for members in range(1, subset_count):
        run_counts.data[members] = run_counts.data[members >> 1] + (1 if members & 3 == 1 else 0)
    for position, child in enumerate(permutation):
        singleton: cython.int = 1 << position
        sources.data[singleton], exponents.data[singleton] = 1 << child, 0
    for members in range(1, subset_count):
        lowest_bit = members & -members
        other_bits = members ^ lowest_bit
        source = sources.data[members] = sources.data[lowest_bit] | sources.data[other_bits]
        width = widths.data[members] = (
            run_counts.data[source] + target_weight * run_counts.data[members]
        )
        part = other_bits if width + 2 * (1 + target_weight) < bound else 0
        while part:
            complement = members ^ part
            exponent = width + widths.data[part] + widths.data[complement]
            exponent = max(exponent, exponents.data[part], exponents.data[complement])
            if exponent < exponents.data[members]:
                exponents.data[members], splits.data[members] = exponent, part
            part = (part - 1) & other_bits
    return splits.array().item if exponents.data[subset_count - 1] < bound else None
