"""A trie over the tokens of all source sides, in three arrays that can be memory-mapped.

A state's arcs are contiguous, sorted by token. States are numbered depth first, so that traversing
one side stays within a few cache lines.
"""

from __future__ import annotations

import cython
import numpy as np
from numpy.typing import NDArray

from engine.core import views
from engine.core.lists import IntList
from engine.core.ragged import Ragged

_MAX_INSERTION_SORT_SIZE = cython.declare(cython.int, 48)
"""Up to this many sides, insertion sort is faster than a call to NumPy."""

# The record of a group: a range of `order`, the length of its common prefix, and its arc.
_START = cython.declare(cython.const[cython.int], 0)
_END = cython.declare(cython.const[cython.int], 1)
_DEPTH = cython.declare(cython.const[cython.int], 2)
_ARC = cython.declare(cython.const[cython.int], 3)
_GROUP_SIZE = cython.declare(cython.const[cython.int], 4)

# A sort key is `token << _SIDE_BITS | side`.
_SIDE_BITS = cython.declare(cython.const[cython.int], 32)
_SIDE_MASK = cython.declare(cython.const[cython.int], 0x7FFFFFFF)


class Trie:
    """State 0 is the root. The arc that completes source side `n` leads to `~n`."""

    def __init__(self, starts: object, tokens: object, targets: object) -> None:
        self.arrays = (np.asarray(starts), np.asarray(tokens), np.asarray(targets))
        self.starts, self.tokens, self.targets = self.arrays

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Trie, self.arrays

    def step(self, state: cython.int, token: cython.int) -> cython.int:
        """Return the state that `token` leads to from `state`, or 0 if there is no such arc."""
        low, high = self.starts[state], self.starts[state + 1]
        while low < high:
            middle = (low + high) >> 1
            if self.tokens[middle] == token:
                return self.targets[middle]
            if self.tokens[middle] < token:
                low = middle + 1
            else:
                high = middle
        return 0


def build_trie(sides: Ragged) -> tuple[Trie, views.Ints, views.Ints]:
    """Build the trie of `sides`, giving the distinct ones ids in order of first appearance.

    Return the trie, the first row of `sides` that has each id, and each row's id.
    """
    builder = _TrieBuilder(sides)
    builder.build_states()
    first_equal_rows = builder.first_equal_rows.array()
    is_first = first_equal_rows == np.arange(len(sides), dtype=np.int32)
    first_rows, side_ids = (
        np.flatnonzero(is_first),
        (is_first.cumsum(dtype=np.int32) - 1)[first_equal_rows],
    )
    targets = builder.targets.array()
    is_final_arc = targets < 0
    targets[is_final_arc] = ~side_ids[~targets[is_final_arc]]
    trie = Trie(builder.starts.array(), builder.tokens.array(), targets)
    return trie, first_rows.astype(np.int32), side_ids


@cython.final
@cython.cclass
class _TrieBuilder:
    """An MSD radix sort, which creates a state wherever it splits a group of sides.

    `groups` is a stack of records: start and end in `order`, depth, and incoming arc.
    """

    side_starts: views.ReadInts
    side_tokens: views.ReadInts
    order: IntList
    groups: IntList
    keys: views.Longs
    key_buffer: NDArray[np.longlong]
    first_equal_rows: IntList
    starts: IntList
    tokens: IntList
    targets: IntList

    def __init__(self, sides: Ragged) -> None:
        self.side_starts, self.side_tokens = sides.starts, sides.values
        self.order, self.groups = IntList(capacity=len(sides)), IntList()
        self.keys = self.key_buffer = np.empty(len(sides), np.longlong)
        for side in range(len(sides)):
            self.order.append(side)
        self.first_equal_rows = IntList(len(sides))
        self.starts, self.tokens, self.targets = [
            IntList(capacity=len(sides.values)) for _ in range(3)
        ]

    @cython.cfunc
    def build_states(self) -> None:
        self.split_group(0, self.order.size, 0)
        while self.groups.size:
            self.groups.size -= _GROUP_SIZE
            top = self.groups.size
            start, end = self.groups.data[top + _START], self.groups.data[top + _END]
            depth, arc = self.groups.data[top + _DEPTH], self.groups.data[top + _ARC]
            side = self.order.data[start]
            if self.side_starts[side] + depth < self.side_starts[side + 1]:
                self.targets.data[arc] = self.starts.size
                self.split_group(start, end, depth)
                continue
            self.targets.data[arc] = ~side
            for index in range(start, end):
                self.first_equal_rows.data[self.order.data[index]] = side
        self.starts.append(self.tokens.size)

    @cython.cfunc
    def split_group(self, start: cython.int, end: cython.int, depth: cython.int) -> None:
        """Add the state of `order[start:end]`, equal up to `depth`, and push a group per arc."""
        self.starts.append(self.tokens.size)
        self.sort_group(start, end, depth)
        while start < end:
            token, group = self.keys[start] >> _SIDE_BITS, self.groups.reserve(_GROUP_SIZE)
            self.groups.data[group + _START] = start
            while start < end and self.keys[start] >> _SIDE_BITS == token:
                start += 1
            self.groups.data[group + _END], self.groups.data[group + _DEPTH] = start, depth + 1
            self.groups.data[group + _ARC] = self.tokens.append(token)
            self.targets.append(0)

    @cython.cfunc
    def sort_group(self, start: cython.int, end: cython.int, depth: cython.int) -> cython.int:
        """Sort `order[start:end]` by the token at `depth`, kept in the upper 32 bits of `keys`."""
        is_sorted: cython.bint = True
        for index in range(start, end):
            side, insert_index = self.order.data[index], index
            token: cython.longlong = self.side_tokens[self.side_starts[side] + depth]
            key = token << _SIDE_BITS | side
            while insert_index > start and self.keys[insert_index - 1] > key:
                is_sorted = False
                if end - start > _MAX_INSERTION_SORT_SIZE:
                    break
                self.keys[insert_index] = self.keys[insert_index - 1]
                insert_index -= 1
            self.keys[insert_index] = key
        if not is_sorted and end - start > _MAX_INSERTION_SORT_SIZE:
            self.key_buffer[start:end].sort()
        for index in range(start, start if is_sorted else end):
            self.order.data[index] = self.keys[index] & _SIDE_MASK
        return 0
