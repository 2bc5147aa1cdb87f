"""Loops over ragged rows that avoid the per-value index array that NumPy would need.

A row that is out of range for `starts` counts as empty. `sum_row_weights` and `select_by_key` stay
in bounds even on a corrupt file, so a filter need not wait for the checksums of a whole grammar.
"""

from __future__ import annotations

import cython

from engine.core import table, views


def compute_row_lengths(starts: views.ReadInts, rows: views.ReadInts, lengths: views.Ints) -> None:
    """Write the length of each of `rows` to `lengths`."""
    with cython.nogil:
        for index in range(len(rows)):
            row = rows[index]
            lengths[index] = starts[row + 1] - starts[row] if 0 <= row < len(starts) - 1 else 0


def gather_rows(
    values: views.ReadInts,
    starts: views.ReadInts,
    rows: views.ReadInts,
    width: cython.Py_ssize_t,
    output: views.Ints,
) -> None:
    """Concatenate `rows` into `output`. Each value occupies `width` 32-bit integers."""
    output_size: cython.Py_ssize_t = 0
    with cython.nogil:
        for index in range(len(rows)):
            if 0 <= (row := rows[index]) < len(starts) - 1:
                for offset in range(width * starts[row], width * starts[row + 1]):
                    output[output_size] = values[offset]
                    output_size += 1


def sum_row_weights(
    values: views.ReadInts, starts: views.ReadInts, weights: views.ReadInts, sums: views.Ints
) -> None:
    """Set `sums[row]` to the sum of `weights[value]` over the values of each row."""
    with cython.nogil:
        for row in range(min(len(sums), len(starts) - 1)):
            total: cython.int = 0
            for offset in range(max(starts[row], 0), min(starts[row + 1], len(values))):
                total += weights[values[offset]] if 0 <= values[offset] < len(weights) else 0
            sums[row] = total


def repeat_per_row(values: views.ReadInts, starts: views.ReadInts, output: views.Ints) -> None:
    """Fill each row of `output` with `values[row]`. NumPy's `repeat` would hold the GIL."""
    with cython.nogil:
        for row in range(min(len(values), len(starts) - 1)):
            for offset in range(max(starts[row], 0), min(starts[row + 1], len(output))):
                output[offset] = values[row]


def select_by_key(
    keys: views.ReadInts,
    starts: views.ReadInts,
    values: views.ReadFloats,
    key: cython.int,
    output: views.Floats,
) -> None:
    """Set `output[row]` to the row's value for `key`, or to its first value if `key` is -1.

    The entry of a row that has no such value is left unchanged.
    """
    size = len(values) if key < 0 else min(len(values), len(keys))
    with cython.nogil:
        for row in range(min(len(output), len(starts) - 1)):
            for offset in range(max(starts[row], 0), min(starts[row + 1], size)):
                if key < 0 or keys[offset] == key:
                    output[row] = values[offset]
                    break


def compute_row_digests(
    values: views.ReadInts, starts: views.ReadInts, digests: views.Longs
) -> None:
    """Write a 64-bit hash of each row to `digests`."""
    for row in range(len(digests)):
        digests[row] = 0
        for offset in range(starts[row], starts[row + 1]):
            digests[row] = table.extend_digest(digests[row], values[offset])
