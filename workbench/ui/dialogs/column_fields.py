"""The rows of a form that choose the source and target columns of a TSV, CSV or TMX file."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFormLayout

from engine.core.errors import EspalierError
from engine.corpus.columns import Columns, SentenceTable
from engine.corpus.tables import ANY_COLUMNS, preview_table
from workbench.project.file_detection import is_table_file
from workbench.ui.dialogs.form import PathField
from workbench.ui.widgets.text_formatting import format_as_sentence


class ColumnFields:
    """The rows are visible only while the file is a table."""

    def __init__(self, form: QFormLayout) -> None:
        self._form, self._read_error = form, ""
        self.is_table = False
        self.source, self.target = self._boxes = QComboBox(), QComboBox()
        for caption, box in ("Source column", self.source), ("Target column", self.target):
            box.setPlaceholderText("Choose a column")
            form.addRow(caption, box)
            form.setRowVisible(box, False)

    def show_file(self, path: Path | None, columns: Columns = ANY_COLUMNS) -> None:
        """List the columns of `path` if it is a table, and choose `columns` if it has them."""
        table, self._read_error = None, ""
        try:
            if path and path.is_file() and is_table_file(path):
                table = preview_table(path, columns)
        except EspalierError as error:
            self._read_error = f"{format_as_sentence(f'cannot read {error}')}."
        self.is_table = table is not None
        for box in self._boxes:
            box.clear()
            self._form.setRowVisible(box, self.is_table)
        if table:
            self._show_table(table, columns)

    def hide_replaced_fields(self, fields: Iterable[PathField]) -> None:
        """Clear and hide `fields`, which are for the other side's file, while there is a table."""
        for field in fields:
            self._form.setRowVisible(field, not self.is_table)
            if self.is_table:
                field.edit.clear()

    def _show_table(self, table: SentenceTable, columns: Columns) -> None:
        indices = -1, -1
        with suppress(EspalierError):  # The user then chooses.
            indices = table.choose_columns(table.filter_selectors(columns))
        for box, chosen_index in zip(self._boxes, indices, strict=True):
            for index in range(len(table.names)):
                box.addItem(table.describe_column(index), table.get_selector(index))
            box.setCurrentIndex(chosen_index)

    def get_columns(self) -> Columns:
        return (
            Columns(*(box.currentData() for box in self._boxes)) if self.is_table else ANY_COLUMNS
        )

    def get_validation_error(self) -> str | None:
        if self.is_table and (None in (columns := self.get_columns()) or len(set(columns)) == 1):
            return "Choose two different columns for the source and the target."
        return self._read_error or None
