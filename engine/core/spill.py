"""Tables that are too large for memory, stored in unnamed temporary files.

A *table* maps each column name to an array or a `Ragged`. A row's digest assigns it to one of
`BUCKET_COUNT` buckets, and a *part* is a range of buckets, so rows with equal digests are always in
the same part.
"""

import mmap
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from itertools import pairwise
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.operating_system import release_pages
from engine.core.ragged import Ragged, compute_row_starts
from engine.core.views import Ints

BUCKET_COUNT = 1024

Table = dict[str, Any]


class BucketedTable(NamedTuple):
    table: Table
    """The rows, stably sorted by bucket."""
    starts: Ints

    @staticmethod
    def from_table(table: Table, digests: NDArray[Any]) -> BucketedTable:
        """Sort the rows of `table` into buckets by their `digests`."""
        buckets = (digests >> 32 & BUCKET_COUNT - 1).astype(np.int16)
        starts = compute_row_starts(np.bincount(buckets, minlength=BUCKET_COUNT))
        return BucketedTable(take_rows(table, np.argsort(buckets, kind="stable")), starts)


def take_rows(table: Table, rows: NDArray[Any]) -> Table:
    return {name: column.take(rows) for name, column in table.items()}


class _Segment(NamedTuple):
    """One column of one batch, stored at byte `offset` of the file."""

    offset: int
    dtype: np.dtype[Any]
    starts: Ints
    """The offset at which each bucket starts."""


class Spill:
    """A table on disk. Any number of threads may read it after the last call to `add`."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._read_lock = threading.Lock()
        self._values: dict[str, list[_Segment]] = defaultdict(list)
        self._lengths: dict[str, list[_Segment]] = defaultdict(list)
        self._bucket_sizes = np.zeros(BUCKET_COUNT, np.int64)

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return int(self._bucket_sizes.sum())

    def add(self, rows: BucketedTable) -> None:
        self._bucket_sizes += np.diff(starts := rows.starts)
        for name, column in rows.table.items():
            if isinstance(column, Ragged):
                self._lengths[name].append(self._write_segment(column.lengths, starts))
                self._values[name].append(self._write_segment(column.values, column.starts[starts]))
            else:
                self._values[name].append(self._write_segment(column, starts))
        self._file.flush()

    def partition_buckets(self, rows_per_part: int) -> list[range]:
        """Partition the buckets into non-empty ranges of about `rows_per_part` rows."""
        ends = self._bucket_sizes.cumsum()
        boundaries = (
            ends.searchsorted(np.linspace(0, len(self), -(-len(self) // rows_per_part) + 1)[1:]) + 1
        )
        distinct_boundaries = boundaries[
            np.unique(ends[boundaries - 1], return_index=True)[1]
        ].tolist()
        return [range(*bounds) for bounds in pairwise([0, *distinct_boundaries])]

    def read(self, part: range, names: Iterable[str] | None = None) -> Table:
        """Return the rows in the buckets of `part`, with the columns `names` or else all."""
        table: Table = {
            name: self._read_segments(self._values[name], part) for name in names or self._values
        }
        for name in table.keys() & self._lengths:
            table[name] = Ragged(
                compute_row_starts(self._read_segments(self._lengths[name], part)), table[name]
            )
        return table

    def _write_segment(self, array: NDArray[Any], starts: Ints) -> _Segment:
        segment = _Segment(self._file.tell(), array.dtype, starts)
        self._file.write(array.data)
        return segment

    def _read_segments(self, segments: list[_Segment], part: range) -> NDArray[Any]:
        spans = [
            (segment.starts.item(part.start), segment.starts.item(part.stop))
            for segment in segments
        ]
        array, offset = np.empty(sum(end - start for start, end in spans), segments[0].dtype), 0
        for segment, (start, end) in zip(segments, spans, strict=True):
            destination, offset = array[offset : offset + end - start], offset + end - start
            with self._read_lock:
                self._file.seek(segment.offset + start * array.itemsize)
                self._file.readinto(destination.view(np.uint8).data)
        return array


def concatenate_on_disk(chunks: Iterable[Sequence[Ragged]]) -> list[Ragged]:
    """Concatenate each column of `chunks` in temporary files, and return them memory-mapped."""
    with ExitStack() as stack:
        columns: dict[int, _ColumnWriter] = defaultdict(
            lambda: stack.enter_context(closing(_ColumnWriter()))
        )
        for chunk in chunks:
            for column_index, rows in enumerate(chunk):
                columns[column_index].append(rows)
        return [column.map_rows() for column in columns.values()]


def release_mapped_pages(array: NDArray[Any]) -> None:
    """If `array` is memory-mapped, release the mapping's pages from resident memory."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    if isinstance(owner, mmap.mmap):
        release_pages(owner)


class _ColumnWriter:
    def __init__(self) -> None:
        self._starts, self._values = (tempfile.TemporaryFile() for _ in range(2))  # noqa: SIM115
        self._size = 0

    def close(self) -> None:
        self._starts.close()
        self._values.close()

    def append(self, rows: Ragged) -> None:
        offset, self._size = compute_row_starts(np.array([self._size, len(rows.values)])).tolist()[
            1:
        ]
        self._starts.write((rows.starts[:-1] + offset).data)
        self._values.write(rows.values.data)
        self._dtype = rows.values.dtype

    def map_rows(self) -> Ragged:
        self._starts.write(np.int32(self._size).tobytes())
        self._values.write(bytes(self._dtype.itemsize))  # An empty file cannot be mapped.
        return Ragged(
            _map_array(self._starts, np.int32), _map_array(self._values, self._dtype)[:-1]
        )


def _map_array(file: IO[bytes], dtype: Any) -> NDArray[Any]:
    file.flush()
    return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), dtype)
