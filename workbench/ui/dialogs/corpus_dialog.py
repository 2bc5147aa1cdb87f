"""The dialog that asks for the files of a corpus."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QWidget,
)

from engine.corpus.columns import Columns
from workbench.project import CorpusFiles
from workbench.ui.dialogs.column_fields import ColumnFields
from workbench.ui.dialogs.form import Form


class CorpusDialog(Form):
    def __init__(
        self,
        parent: QWidget,
        files: CorpusFiles | None,
        title: str = "Open Corpus",
        verb: str = "Open",
        heading: str = "",
    ) -> None:
        super().__init__(parent, title, verb)
        self._initial_files = files
        if heading:
            self.add_heading(heading)
        self.source = self.add_file(
            "Source",
            files.source if files else None,
            "Sentences, trees, or a TSV, CSV or TMX file of pairs",
        )
        self.target = self.add_file(
            "Target",
            files.target if files else None,
            "Sentences; or trees, if the source is sentences",
            required=False,
        )
        self.columns = ColumnFields(self.form)
        self._show_columns()
        self.source.edit.textChanged.connect(self._show_columns)
        self.links = self.add_file(
            "Alignments",
            files.links if files else None,
            "Optional, such as 0-0 2-1 2-3",
            required=False,
        )
        self.sentences = self.add_file(
            "Parsed text",
            files.sentences if files else None,
            "Optional: the words of failed parses",
            required=False,
        )
        self.reverse_links = QCheckBox("The alignments give the target position first")
        self.reverse_links.setChecked(bool(files and files.reverse_links))
        self.form.addRow("", self.reverse_links)
        if files:
            for side in self.source, self.target:
                side.edit.textChanged.connect(partial(self._clear_stale_fields, files))

    def _show_columns(self) -> None:
        """Offer the columns of a table in place of the target file."""
        files, path = self._initial_files, self.source.path
        is_initial = files is not None and files.source == files.target == path
        columns = (
            Columns(files.source_column, files.target_column) if files and is_initial else Columns()
        )
        self.columns.show_file(path, columns)
        self.columns.hide_replaced_fields([self.target])

    @property
    def target_path(self) -> Path | None:
        return self.source.path if self.columns.is_table else self.target.path

    def get_validation_error(self) -> str | None:
        return (
            super().get_validation_error()
            or self.columns.get_validation_error()
            or (None if self.target_path else "Choose a file for “Target”.")
        )

    def _clear_stale_fields(self, files: CorpusFiles, _: str) -> None:
        """Clear the alignment and parsed text of `files` once both its sides have been replaced."""
        if not {self.source.path, self.target.path} & {files.source, files.target}:
            for field, old_path in (self.links, files.links), (self.sentences, files.sentences):
                if old_path and field.path == old_path:
                    field.edit.clear()
                    self.reverse_links.setChecked(False)

    def get_corpus_files(self) -> CorpusFiles:
        source, target, links = self.source.path, self.target_path, self.links.path
        assert source and target
        files = CorpusFiles(
            source, target, links, self.reverse_links.isChecked(), self.sentences.path
        )
        columns = self.columns.get_columns()
        files = replace(files, source_column=columns.source, target_column=columns.target)
        if (initial_files := self._initial_files) and (
            initial_files.source,
            initial_files.target,
        ) == (source, target):
            return replace(
                files,
                source_format=initial_files.source_format,
                target_format=initial_files.target_format,
            )
        return files
