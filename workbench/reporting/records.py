"""Rows of results, as TSV, CSV or JSON lines."""

import codecs
import csv
import json
from collections.abc import Iterable, Sequence
from typing import Any

from engine.core.files import FORMULA_STARTS, FilePath, open_output
from engine.grammar.weights import format_exp_score, round_score

RECORD_FORMATS = ("tsv", "jsonl")

Record = dict[str, Any]


class _NumberText(str):
    """The text of a number that a float may be too small or too large for."""


def build_weight_fields(prefix: str, score: float | None) -> Record:
    if score is None:
        return {f"{prefix}weight": None, f"{prefix}score": None}
    return {
        f"{prefix}weight": _NumberText(format_exp_score(score)),
        f"{prefix}score": round_score(score),
    }


def write_records(
    records: Iterable[Record], columns: Sequence[str], path: FilePath, output_format: str
) -> int:
    """Write `records` to `path`, and return their count. TSV and CSV have only `columns`."""
    count = 0
    with open_output(path) as stream:
        text_stream = codecs.getwriter("utf-8")(stream)
        csv_writer = csv.writer(
            text_stream, csv.excel if output_format == "csv" else csv.excel_tab, lineterminator="\n"
        )
        if output_format != "jsonl":
            csv_writer.writerow(columns)
        for count, record in enumerate(records, 1):  # noqa: B007
            if output_format != "jsonl":
                csv_writer.writerow(_escape_formula(record[column]) for column in columns)
            else:
                fields = ", ".join(
                    f'"{key}": {_format_json_value(value)}' for key, value in record.items()
                )
                text_stream.write(f"{{{fields}}}\n")
    return count


def _format_json_value(value: object) -> str:
    return value if isinstance(value, _NumberText) else json.dumps(value, ensure_ascii=False)


def _escape_formula(value: object) -> object:
    return (
        f" {value}" if isinstance(value, str) and value.startswith(tuple(FORMULA_STARTS)) else value
    )
