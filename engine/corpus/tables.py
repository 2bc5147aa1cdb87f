"""Reads both sides of a corpus from one TSV, CSV or TMX file."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.core.errors import InputError
from engine.core.files import FilePath, decode_entry_lines, read_bytes
from engine.corpus.columns import Columns, SentenceTable
from engine.corpus.delimited import DELIMITED_SUFFIXES, find_delimiter, has_suffix, parse_delimited
from engine.corpus.detection import TEXT, TREES, FormatHint, detect_format, is_bracketed
from engine.corpus.layout import Record
from engine.corpus.links import is_a3_comment, split_fields
from engine.corpus.readers import Records
from engine.corpus.tmx import is_tmx, parse_tmx

TABLE_SUFFIXES = (*DELIMITED_SUFFIXES, ".tmx")
ANY_COLUMNS = Columns()
UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE

_PREVIEW_BYTES = 1 << 18
_ARCHIVE_MAGICS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class TableSides:
    source: Records
    target: Records
    columns: Columns
    """The selectors of the columns that were read."""
    note: str
    """Tells the user which those are."""


def parse_table(
    path: FilePath, data: bytes, columns: Columns = ANY_COLUMNS, is_truncated: bool = False
) -> SentenceTable | None:
    """Return the table that the bytes `data` of `path` hold, or None if they are other text."""
    if data.startswith(_ARCHIVE_MAGICS):
        cause = "the file is a workbook or an archive; export or extract it as CSV, TSV or TMX"
        raise InputError(path, None, cause)
    if not (data := _convert_to_utf8(path, data, is_truncated)).strip():
        raise InputError(path, None, "the file is empty")
    if is_tmx(data) or has_suffix(path, [".tmx"]):
        return parse_tmx(path, data, is_truncated)
    if is_truncated:
        data = data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]
    if has_suffix(path, [".csv"]):  # A spreadsheet may end rows and lines in cells differently.
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = decode_entry_lines(data, path)
    first_line = next(filter(str.strip, lines), "")
    is_joined = is_a3_comment(first_line) or len(split_fields(first_line)) > 1
    if is_joined and not has_suffix(path, TABLE_SUFFIXES):
        return None
    delimiter = find_delimiter(path, text := "\n".join(lines))
    return parse_delimited(path, text, delimiter, columns, is_truncated) if delimiter else None


def preview_table(path: FilePath, columns: Columns = ANY_COLUMNS) -> SentenceTable | None:
    """Return the first rows of the table `path`, or None if it is not a table."""
    data = read_bytes(path, _PREVIEW_BYTES)
    return parse_table(path, data, columns, is_truncated=len(data) == _PREVIEW_BYTES)


def read_table(path: FilePath, columns: Columns = ANY_COLUMNS) -> SentenceTable:
    if (table := parse_table(path, read_bytes(path), columns)) is None:
        cause = "expected a TSV, CSV or TMX file of pairs; the other side needs a separate file"
        raise InputError(path, None, cause)
    return table


def extract_sides(
    table: SentenceTable, columns: Columns, hints: Sequence[FormatHint]
) -> TableSides:
    """Return the `columns` of `table`, without the translation units that lack either language."""
    indices = table.choose_columns(columns)
    rows, noun = table.rows, "language" if table.is_translation_memory else "column"
    file_name = "standard input" if str(table.path) == "-" else Path(table.path).name
    source_name, target_name = map(table.describe_column, indices)
    note = (
        f"{file_name}: the source is {noun} {source_name}, and the target is {noun} {target_name}"
    )
    if table.is_translation_memory:
        rows = [row for row in rows if all(row.cells[index] for index in indices)]
        if not rows:
            raise InputError(table.path, None, f"no unit has both {source_name} and {target_name}")
        if len(rows) < len(table.rows):
            note += f"; {len(rows):,} of {len(table.rows):,} units have both"
    source, target = (
        _create_records(table.path, [Record(row.line, row.cells[index]) for row in rows], hint)
        for index, hint in zip(indices, hints, strict=True)
    )
    return TableSides(source, target, Columns(*map(table.get_selector, indices)), note)


def _create_records(path: FilePath, records: list[Record], hint: FormatHint) -> Records:
    texts = [record.text for record in records]
    may_be_trees = hint.declared_format == TREES or is_bracketed(texts)
    return Records(path, records, detect_format(path, texts, hint) if may_be_trees else TEXT)


def _convert_to_utf8(path: FilePath, data: bytes, is_truncated: bool) -> bytes:
    """Return `data` without a byte-order mark, and as UTF-8 if that mark declares UTF-16."""
    if not data.startswith(UTF16_MARKS):
        return data.removeprefix(codecs.BOM_UTF8)
    try:
        return codecs.getincrementaldecoder("utf-16")().decode(data, not is_truncated).encode()
    except UnicodeDecodeError as error:
        line = data[: error.start].decode("utf-16", "replace").count("\n") + 1
        raise InputError(path, line, f"the UTF-16 text is damaged ({error.reason})") from None
