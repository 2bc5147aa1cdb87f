"""Reads a TSV or CSV file as a table of sentences.

Spreadsheets quote their cells, whereas Tatoeba's files have quotation marks as ordinary text. A
TSV file is therefore unquoted only if all its quotation marks are as a spreadsheet writes them.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from engine.core.errors import InputError
from engine.core.files import FilePath
from engine.corpus.column_names import is_column_name, is_label
from engine.corpus.columns import Columns, Row, SentenceTable, normalize_cell

DELIMITED_SUFFIXES = ".tsv", ".csv"

_SAMPLED_ROW_COUNT = 200
_MAX_TITLE_ROW_COUNT = 10
_DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", ",": "comma"}
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:[^"]++|"")*+)"(?![^\t\n])')
_is_directive = re.compile(r"sep=.?$|#(separator|html|[a-z]+ column|columns|tags|deck):").match
"""Matches the lines with which Excel and Anki declare a file's layout."""


def has_suffix(path: FilePath, suffixes: Sequence[str]) -> bool:
    """Return whether `path` has one of `suffixes`, possibly before that of a compression."""
    return any(suffix.lower() in suffixes for suffix in Path(path).suffixes[-2:])


def find_delimiter(path: FilePath, text: str) -> str | None:
    """Return the delimiter that splits the rows of `text` most evenly, or None if none does.

    Sentences have commas too, so a file that is not named as a table must split without exception.
    """
    fractions = {}
    for delimiter in _DELIMITER_NAMES:
        widths = []
        with suppress(InputError):  # The rows before the error still show the delimiter.
            for row in islice(_parse_rows(path, text[: 1 << 18], delimiter), _SAMPLED_ROW_COUNT):
                widths.append(len(row.cells))
        counts = Counter(width for width in widths if width > 1)
        even_count = counts.total() if delimiter == "\t" else max(counts.values(), default=0)
        is_named = has_suffix(path, DELIMITED_SUFFIXES)
        if (
            is_named
            or (delimiter == "\t" and 2 * even_count > len(widths))
            or even_count == len(widths) > 2
        ):
            fractions[delimiter] = even_count / (len(widths) + 1)
    best = max(fractions, key=fractions.__getitem__, default=None)
    return best if best and fractions[best] else None


def parse_delimited(
    path: FilePath, text: str, delimiter: str, columns: Columns, is_truncated: bool = False
) -> SentenceTable:
    """Return the table in `text`, without its blank rows, its header and any title above that.

    A row that has a name of `columns` is the header.
    """
    rows = list(_parse_rows(path, text, delimiter, is_truncated))
    header_index = _find_header(rows, columns)
    header = [] if header_index is None else list(rows[header_index].cells)
    rows = rows if header_index is None else rows[header_index + 1 :]
    if not rows:
        raise InputError(path, None, "the table has no sentence pairs")
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    width = len(header) or max(widths, key=widths.__getitem__, default=1)
    for line, cells in rows:
        if any(cells[width:]):
            name = _DELIMITER_NAMES[delimiter]
            cause = (
                f"expected {width} columns, found {len(cells)}; quote a cell that contains a {name}"
            )
            raise InputError(path, line, cause)
    padding = [""] * width
    padded_rows = [Row(line, [*cells, *padding][:width]) for line, cells in rows]
    return SentenceTable(path, header or padding, padded_rows)


def _parse_rows(
    path: FilePath, text: str, delimiter: str, is_truncated: bool = False
) -> Iterator[Row]:
    is_quoted = delimiter != "\t" or _has_spreadsheet_quoting(text)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for raw_cells in reader:
            cells = list(map(normalize_cell, raw_cells))
            if any(cells) and not (line <= _MAX_TITLE_ROW_COUNT and _is_directive(cells[0])):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if not is_truncated:
            cause = f"a quoted cell is malformed ({error}); double each quotation mark inside it"
            raise InputError(path, line, cause) from None


def _has_spreadsheet_quoting(text: str) -> bool:
    if '"' not in text or '"' in (unquoted_text := _QUOTED_CELL.sub("", text)):
        return False
    cells = _QUOTED_CELL.findall(text)
    if any("\t" in cell and "\n" in cell for cell in cells):  # Two stray marks in different rows.
        return False
    quotes_all_text = not any(map(str.isalpha, unquoted_text.partition("\n")[2]))
    return quotes_all_text or all(re.search('["\t\n,;]', cell) for cell in cells)


def _find_header(rows: Sequence[Row], columns: Columns) -> int | None:
    """Return the index of the header, which can only be the first row that has several cells."""
    candidates = enumerate(rows[:_MAX_TITLE_ROW_COUNT])
    index = next((i for i, row in candidates if sum(map(bool, row.cells)) > 1), None)
    if index is None:
        return None
    cells, body = rows[index].cells, rows[index + 1 : index + _SAMPLED_ROW_COUNT]
    names = {name.casefold() for name in columns if name and not name.isdecimal()}
    if names & {cell.casefold() for cell in cells}:
        return index
    is_named = [
        is_column_name(cell) and not any(cell in row.cells[i : i + 1] for row in body[:2])
        for i, cell in enumerate(cells)
    ]
    labels_numbers = any(
        any(map(str.isalpha, cell))
        and all("".join(row.cells[i : i + 1]).isdecimal() for row in body)
        for i, cell in enumerate(cells if body else ())
    )
    has_only_labels = all(map(is_label, filter(None, cells)))
    return index if sum(is_named) > 1 or (labels_numbers and has_only_labels) else None
