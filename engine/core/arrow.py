"""Conversion of ragged arrays to Arrow string arrays, for vectorized text formatting.

Importing Arrow is slow, so no module that decodes imports this one.
"""

from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.files import FORMULA_STARTS
from engine.core.views import Ints

_WRITE_CHUNK_BYTES = 1 << 18


def cast_to_strings(values: object) -> pa.Array:
    """Convert `values` to strings. A number gets the shortest form that round-trips."""
    return pa.array(values).cast(pa.string())


def concatenate(*parts: pa.Array | str, between: str = "") -> pa.Array:
    """Concatenate `parts` element by element, with the separator `between`."""
    operands = (
        make_string_scalar(part) if isinstance(part, str) else part for part in (*parts, between)
    )
    return pc.binary_join_element_wise(*operands)


def make_string_scalar(text: str) -> pa.Scalar:
    """Return `text` as a typed scalar, which avoids Arrow's slow type inference."""
    return pa.scalar(text, pa.string())


def escape_tsv_cells(texts: pa.Array) -> pa.Array:
    """Escape `texts` as TSV cells, with CSV quoting where it is needed.

    A leading space prevents a spreadsheet from evaluating a cell as a formula.
    """
    texts = pc.replace_substring_regex(texts, f"^[{FORMULA_STARTS}]", r" \0")
    quoted = concatenate('"', pc.replace_substring(texts, '"', '""'), '"')
    return pc.if_else(pc.match_substring(texts, '"'), quoted, texts)


def join_rows(starts: Ints, strings: pa.Array, separator: str) -> pa.Array:
    """Return one string per row of the ragged array (`starts`, `strings`), using `separator`."""
    return pc.binary_join(pa.ListArray.from_arrays(starts, strings), separator)


def write_lines(lines: pa.Array, stream: BinaryIO) -> None:
    if len(lines):
        text = join_rows(np.array([0, len(lines)], np.int32), lines, "\n")
        data = memoryview(text[0].as_buffer())
        # Write in chunks, because no signal is handled during a call to a slow compressor.
        for start in range(0, len(data), _WRITE_CHUNK_BYTES):
            stream.write(data[start : start + _WRITE_CHUNK_BYTES])
        stream.write(b"\n")
