"""A ragged array: many short rows stored as row offsets and concatenated values."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.gather import compute_row_digests, compute_row_lengths, gather_rows
from engine.core.views import Ints, Longs


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row `i` is `values[starts[i]:starts[i + 1]]`.

    >>> Ragged.from_rows([[1, 2], [], [3]]).take(np.array([2, 0])).values.tolist()
    [3, 1, 2]
    """

    starts: Ints
    values: NDArray[Any]

    @staticmethod
    def from_rows(rows: Iterable[Sequence[int]]) -> Ragged:
        rows = list(rows)
        values = np.fromiter(chain.from_iterable(rows), np.int32)
        return Ragged(compute_row_starts(np.fromiter(map(len, rows), np.int32)), values)

    @staticmethod
    def from_matrix(matrix: NDArray[Any]) -> Ragged:
        row_count, column_count = matrix.shape
        return Ragged(
            compute_row_starts(np.full(row_count, column_count, np.int32)), matrix.reshape(-1)
        )

    @staticmethod
    def concatenate(parts: Sequence[Ragged]) -> Ragged:
        """Return the rows of all `parts`, in order."""
        offsets = compute_row_starts(np.array([len(part.values) for part in parts]))
        starts = [part.starts[:-1] + offset for part, offset in zip(parts, offsets, strict=False)]
        values = np.concatenate([part.values for part in parts])
        return Ragged(np.concatenate([*starts, offsets[-1:]]), values)

    @staticmethod
    def group_indices(keys: NDArray[np.integer[Any]]) -> Ragged:
        """Return a ragged array whose row `k` lists the indices at which `keys` equals `k`."""
        indices = np.argsort(keys, kind="stable").astype(np.int32)
        return Ragged(compute_row_starts(np.bincount(keys)), indices)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, row: int) -> NDArray[Any]:
        return self.values[self.starts[row] : self.starts[row + 1]]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def row_indices(self) -> Ints:
        """The row index of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def count(self, mask: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Return the number of values in each row for which `mask` is true."""
        return np.diff(np.flatnonzero(mask).searchsorted(self.starts))

    def where(self, mask: NDArray[np.bool_]) -> Ragged:
        """Return the same rows with only the values for which `mask` is true."""
        return Ragged(compute_row_starts(self.count(mask)), self.values[mask])

    def compute_digests(self) -> Longs:
        """Return a 64-bit hash of each row."""
        compute_row_digests(self.values, self.starts, digests := np.empty(len(self), np.longlong))
        return digests

    def sort_rows(self) -> Ragged:
        """Return a copy with each row sorted. The values must be non-negative 32-bit integers."""
        keys = np.sort(self.row_indices.astype(np.int64) << 32 | self.values, kind="stable")
        return Ragged(self.starts, keys.astype(np.int32))

    def take(self, rows: NDArray[np.integer[Any]]) -> Ragged:
        """Return the given `rows`. A negative index selects an empty row.

        The values must be 32 or 64 bits wide.
        """
        rows = np.ascontiguousarray(rows, np.int32)
        compute_row_lengths(self.starts, rows, lengths := np.empty_like(rows))
        starts = compute_row_starts(lengths)
        values = np.empty(starts[-1], self.values.dtype)
        width = values.itemsize // 4
        gather_rows(self.values.view(np.int32), self.starts, rows, width, values.view(np.int32))
        return Ragged(starts, values)


def compute_row_starts(lengths: NDArray[np.integer[Any]]) -> Ints:
    """Return the offsets of rows with these `lengths`, followed by the total length."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    if lengths.sum() > np.iinfo(np.int32).max:
        raise MemoryError("a column cannot hold more than 2**31 values")
    np.cumsum(lengths, out=starts[1:], dtype=np.int32)
    return starts


def concatenate_ranges(range_starts: Ints, lengths: Ints) -> Ints:
    """Return the concatenation of `range(start, start + length)` for each start and length."""
    starts = compute_row_starts(lengths)
    return np.repeat(range_starts - starts[:-1], lengths) + np.arange(starts[-1], dtype=np.int32)
