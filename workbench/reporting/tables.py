"""Tables of results, shared by the terminal and the window."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from engine.core.files import FilePath, write_text
from workbench.reporting.records import Record, write_records

REPORT_FORMATS = ("text", "markdown", "latex", "csv", "tsv", "jsonl")
_STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex"}
FORMATS_BY_SUFFIX = {".md": "markdown", ".tex": "latex"} | {
    f".{name}": name for name in ("csv", "tsv", "jsonl", "json", "dot")
}
_MARKUP = re.compile(r"[][\\|*_`<>&~$]")


class TextTable(NamedTuple):
    titles: Sequence[str]
    rows: Sequence[Sequence[str]]
    column_alignments: str
    """The alignment of each column: `<` for text or `>` for numbers."""

    def __str__(self) -> str:
        return self.format_as("simple")

    def format_as(self, style: str) -> str:
        """Format the table in `style`, which is one of tabulate's table formats."""
        from tabulate import tabulate

        alignments = (
            ["left" if mark == "<" else "right" for mark in self.column_alignments]
            if self.rows
            else None
        )
        rows = self.rows
        if style == "pipe":  # tabulate escapes for LaTeX, but not for Markdown.
            rows = [[_MARKUP.sub(r"\\\g<0>", cell) for cell in row] for row in rows]
        return tabulate(rows, self.titles, style, colalign=alignments, disable_numparse=True)


def write_report(
    tables: Sequence[TextTable], records: Sequence[Record], path: FilePath, output_format: str
) -> None:
    """Write `tables` to `path` if `output_format` is a table style, and `records` otherwise."""
    if output_format in _STYLES:
        texts = (table.format_as(_STYLES[output_format]) for table in tables if table.rows)
        write_text(path, "\n\n".join(texts) + "\n")
    else:
        write_records(records, list(records[0] if records else ()), path, output_format)


def format_percent(part: float, total: float) -> str:
    """Format `part` as a percentage of `total`, with three significant digits.

    >>> format_percent(0, 7), format_percent(1, 8), format_percent(1, 40_000)
    ('0%', '12.5%', '0.0025%')
    """
    return f"{100 * part / (total or 1):.3g}%"
