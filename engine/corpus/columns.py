"""A table of sentences, and the choice of its source and target columns.

A column is selected by its number, by its header or by its language. Without a selector, the
headers decide, or else the columns that hold neither IDs nor attributions.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import NamedTuple

from engine.core.errors import InputError
from engine.core.files import FilePath, normalize_text, split_words
from engine.corpus.column_names import find_language, find_role

_SAMPLED_ROW_COUNT = 1000
_MAX_EXAMPLE_LENGTH = 30
_ROLES = "source", "target"
_is_metadata = re.compile(
    r"([\W\d_]|(?<=\d)[eET](?=[-+\d]))*$|https?://\S+$|CC[- 0].*Attribution|tatoeba\.org #"
).match


class Columns(NamedTuple):
    """The selectors of a table's columns. None leaves the choice to the table's content."""

    source: str | None = None
    target: str | None = None


class Row(NamedTuple):
    line: int
    cells: Sequence[str]


@dataclass(frozen=True)
class SentenceTable:
    path: FilePath
    names: Sequence[str]
    """Each column's header or language code, which is empty if the file has none."""
    rows: Sequence[Row]
    """Each has one cell for each of `names`."""
    is_translation_memory: bool = False
    source_language: str | None = None
    """The language that a translation memory declares as its source."""

    def get_selector(self, index: int) -> str:
        name = self.names[index]
        is_usable = name and not name.isdecimal() and self.names.count(name) == 1
        return name if is_usable else str(index + 1)

    def describe_column(self, index: int) -> str:
        """Return the column's selector with the start of its first text."""
        text = next((row.cells[index] for row in self.rows if row.cells[index]), "")
        example = shorten(text, _MAX_EXAMPLE_LENGTH, placeholder="…").removeprefix("…")
        return f"{self.get_selector(index)} (“{example or text[:_MAX_EXAMPLE_LENGTH]}”)"

    def list_text_columns(self) -> list[int]:
        """Return the indices of the columns that may hold sentences."""
        indices = range(len(self.names))
        if self.is_translation_memory:
            return list(indices)
        sample = self.rows[:_SAMPLED_ROW_COUNT]
        return [
            index
            for index in indices
            if find_role(self.names[index]) != "metadata"
            and _is_text([row.cells[index] for row in sample if row.cells[index]])
        ]

    def find_columns(self, selector: str) -> list[int]:
        """Return the indices of the columns that `selector` matches best."""
        if selector.isdecimal():
            return [int(selector) - 1] if 1 <= int(selector) <= len(self.names) else []
        key = _normalize_name(selector)
        if exact := [i for i, name in enumerate(self.names) if _normalize_name(name) == key]:
            return exact
        language = find_language(selector)
        matches = [
            i for i, name in enumerate(self.names) if language and find_language(name) == language
        ]
        if "-" in key:  # A region matches the bare language, but not another region.
            return [index for index in matches if "-" not in _normalize_name(self.names[index])]
        return matches

    def filter_selectors(self, columns: Columns) -> Columns:
        """Return `columns` without the selectors that do not match exactly one column of text."""
        matches = [[index] for index in self.list_text_columns()]
        return Columns(*(s if s and self.find_columns(s) in matches else None for s in columns))

    def choose_columns(self, columns: Columns) -> tuple[int, int]:
        """Return the source's and the target's index. Raise `InputError` if either is ambiguous."""
        source, target = (
            None if selector is None else self._resolve_selector(selector, role)
            for selector, role in zip(columns, _ROLES, strict=True)
        )
        if source is None or target is None:
            source, target = self._complete_choice(source, target)
        if source == target:
            raise self._create_error("the source and the target are the same column")
        return source, target

    def _resolve_selector(self, selector: str, role: str) -> int:
        if len(indices := self.find_columns(selector)) != 1:
            count = "several columns match" if indices else "no column matches"
            raise self._create_error(f"{count} {selector!r}, which is given for the {role}")
        return indices[0]

    def _complete_choice(self, source: int | None, target: int | None) -> tuple[int, int]:
        text_columns = self.list_text_columns()
        roles = {index: find_role(self.names[index]) for index in text_columns}
        by_role = [index for role in _ROLES for index in text_columns if roles[index] == role]
        by_language = [index for index in text_columns if find_language(self.names[index])]
        given = {source, target} - {None}
        for candidates in by_role, text_columns, by_language:
            remaining = [index for index in candidates if index not in given]
            if len(remaining) + len(given) != 2:
                continue
            declared = self.find_columns(self.source_language or "")
            remaining.sort(
                key=lambda i: (roles[i] == "target", roles[i] != "source", i not in declared)
            )
            return (
                remaining[0] if source is None else source,
                remaining[-1] if target is None else target,
            )
        raise self._create_error("cannot determine which columns are the source and the target")

    def _create_error(self, cause: str) -> InputError:
        choices = ", ".join(map(self.describe_column, range(len(self.names))))
        remedy = f"choose two of {choices} (--source-column and --target-column)"
        return InputError(self.path, None, f"{cause}; {remedy}")


def normalize_cell(text: str) -> str:
    """Return `text` on one line, and without the byte-order mark that pasting can leave."""
    return " ".join(split_words(text.lstrip("\ufeff")))


def _normalize_name(name: str) -> str:
    return normalize_text(name).strip().casefold().replace("_", "-")


def _is_text(cells: Sequence[str]) -> bool:
    is_constant = len(cells) > 3 and len(set(cells)) == 1
    return not is_constant and 2 * sum(not _is_metadata(cell) for cell in cells) > len(cells)
