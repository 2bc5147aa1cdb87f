"""Converts blocks of TSV and of JSON lines to native notation, one column at a time."""

import io
import json
import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from engine.core.arrow import cast_to_strings, concatenate, make_string_scalar, write_lines
from engine.grammar.dialects.table_fields import FIELDS
from engine.grammar.dialects.text import LineError

_TEXT_SCHEMA = pa.schema({name: pa.string() for name in ("source", "target", "links")})
_BLANK_LINE = re.compile(rb"^[ \t]*\n", re.MULTILINE)


class TsvRewriter:
    """Converts TSV with a header line. A row may omit trailing cells, and may use CSV quoting."""

    def __init__(self) -> None:
        self._column_names: list[str] = []

    def __call__(self, block: bytes) -> bytes:
        lines = block.decode().split("\n")[:-1]
        if not self._column_names:
            header_index = next((index for index, line in enumerate(lines) if line.strip()), 0)
            self._column_names = [
                name.lower() if name.lower() in FIELDS else name
                for name in (cell.strip(' "') for cell in lines[header_index].strip().split("\t"))
            ]
            if not {"source", "target"} <= set(self._column_names):
                raise LineError(
                    header_index, "expected a header with source and target, separated by tabs"
                )
            if len(set(self._column_names)) < len(self._column_names):
                raise LineError(header_index, "two columns have the same name")
            lines[header_index] = ""
        column_count = len(self._column_names)
        padded = concatenate(pa.array(lines, pa.string()), "\t" * column_count)
        rows = pc.split_pattern(padded, "\t", max_splits=column_count)
        _reject_lines(
            pc.match_substring_regex(pc.list_element(rows, column_count), r"\S"),
            "the row has more cells than the header",
        )
        cells = {
            name: _unquote_cells(pc.list_element(rows, index))
            for index, name in enumerate(self._column_names)
        }
        # A column with no digits in it is an annotation, not a feature.
        feature_columns = {
            name: column
            for name, column in cells.items()
            if name not in FIELDS and pc.any(pc.match_substring_regex(column, "[0-9]")).as_py()
        }
        return _format_native_lines(cells, feature_columns, len(lines))


def rewrite_json(block: bytes) -> bytes:
    parse_options = pyarrow.json.ParseOptions(explicit_schema=_TEXT_SCHEMA)
    read_options = pyarrow.json.ReadOptions(use_threads=False, block_size=4 * len(block) + 1)
    try:
        table = pyarrow.json.read_json(io.BytesIO(block), read_options, parse_options)
        if len(table) != block.count(b"\n"):  # Arrow skips blank lines.
            table = pyarrow.json.read_json(
                io.BytesIO(_BLANK_LINE.sub(b"{}\n", block)), read_options, parse_options
            )
    except pa.ArrowInvalid as error:
        cause, _, row = str(error).partition(" in row ")
        # Arrow reads past the end of an invalid line, and may report a later one.
        invalid_lines = (
            index
            for index, line in enumerate(block.split(b"\n"))
            if line.strip() and not _is_json(line)
        )
        raise LineError(
            next(invalid_lines, int(row or 0)), f"the line is not a rule in JSON: {cause}"
        ) from None
    if unknown := [name for name in table.column_names if name not in FIELDS]:
        line = pc.index(table[unknown[0]].is_valid(), True).as_py()
        raise LineError(max(line, 0), f"expected only {', '.join(FIELDS)}; found {unknown[0]}")
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    feature_columns = {}
    try:
        if "features" in columns and pa.types.is_struct(struct_type := columns["features"].type):
            feature_columns = dict(
                zip(
                    [field.name for field in struct_type],
                    columns.pop("features").flatten(),
                    strict=True,
                )
            )
        if "counts" in columns and pa.types.is_list(columns["counts"].type):
            columns["counts"] = pc.binary_join(columns["counts"].cast(pa.list_(pa.string())), " ")
        texts, feature_columns = (
            {
                name: cast_to_strings(column).fill_null(make_string_scalar(""))
                for name, column in group.items()
            }
            for group in (columns, feature_columns)
        )
    except pa.ArrowException:
        raise LineError(
            0, "features must be an object of numbers, and counts a list of numbers"
        ) from None
    return _format_native_lines(texts, feature_columns, len(table))


def _is_json(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except ValueError:
        return False


def _format_native_lines(
    cells: Mapping[str, pa.Array], feature_columns: Mapping[str, pa.Array], row_count: int
) -> bytes:
    empty = pa.repeat(make_string_scalar(""), row_count)
    source, target, other_features, counts, links, probability = (
        cells.get(name, empty) for name in FIELDS
    )
    features = [probability, " ", other_features]
    for name, values in feature_columns.items():
        if not name or re.search(r"\s", name):
            raise LineError(0, f"{name!r} cannot be the name of a feature")
        features.append(
            pc.if_else(pc.equal(values, empty), empty, concatenate(f" {name}=", values))
        )
    fields = [source, target, concatenate(*features), counts, links]
    joined_fields = concatenate(*fields, between=" ")
    text = joined_fields.buffers()[2].to_pybytes()
    if any(character in text for character in (b"#", b"%", b"|", b"\n", b"\r")):
        has_reserved_text = pc.match_substring_regex(
            joined_fields, r"^\s*[%#]|[\r\n]|\s(#|\|\|\|\s)"
        )
        _reject_lines(
            has_reserved_text,
            'a field contains a line break, or a bare ||| or #; write such a word as "#1"',
        )
    is_blank = pc.ascii_is_space(joined_fields)
    stream = io.BytesIO()
    write_lines(pc.if_else(is_blank, empty, concatenate(*fields, between=" ||| ")), stream)
    return stream.getvalue()


def _unquote_cells(cells: pa.Array) -> pa.Array:
    is_quoted = pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"'))
    if pc.any(is_quoted).as_py():
        unquoted = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
        cells = pc.if_else(is_quoted, unquoted, cells)
    return pc.ascii_trim(cells, " ")


def _reject_lines(is_invalid: pa.Array, cause: str) -> None:
    """Raise `LineError` with `cause` for the first line for which `is_invalid` is true."""
    if (line := pc.index(is_invalid, True).as_py()) >= 0:
        raise LineError(line, cause)
