"""A development set that is one TSV, CSV or TMX file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import InputError
from engine.core.files import FilePath, write_lines
from engine.corpus.columns import Columns
from engine.corpus.detection import NO_HINT
from engine.corpus.tables import ANY_COLUMNS, extract_sides, read_table

SPLIT_FILES = "development.source", "development.target"


class DevelopmentTable(NamedTuple):
    pairs: list[tuple[str, str]]
    note: str

    def write(self, directory: Path) -> list[Path]:
        """Write the input and the references to `directory`, and return their paths."""
        paths = [directory / name for name in SPLIT_FILES]
        for side, path in enumerate(paths):
            write_lines(path, (pair[side] for pair in self.pairs))
        return paths


def read_development_table(
    path: FilePath, columns: Columns = ANY_COLUMNS, fallbacks: Sequence[Columns] = ()
) -> DevelopmentTable:
    """Return the complete pairs of the table `path`.

    Without `columns`, the first of `fallbacks` that the table has is used.
    """
    table = read_table(path, columns if any(columns) else next(iter(fallbacks), columns))
    usable = (
        selectors for selectors in fallbacks if table.filter_selectors(selectors) == selectors
    )
    columns = columns if any(columns) else next(filter(any, usable), columns)
    sides = extract_sides(table, columns, (NO_HINT, NO_HINT))
    records = zip(sides.source.records, sides.target.records, strict=True)
    pairs = [
        (source.text, target.text) for source, target in records if source.text and target.text
    ]
    if not pairs:
        raise InputError(path, None, "no row has both a source and a target")
    note = sides.note
    if empty_count := len(sides.source) - len(pairs):
        note += f"; left out {empty_count:,} with an empty side"
    return DevelopmentTable(pairs, note)
