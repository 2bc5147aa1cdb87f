"""The dialog that asks which of NLTK's corpora to import."""

from pathlib import Path

from PySide6.QtWidgets import (
    QWidget,
)

from engine.corpus.nltk_corpora import INSTALL_COMMAND
from workbench.ui.dialogs.form import Form, PathField
from workbench.ui.widgets.controls import create_combo_box


class ImportDialog(Form):
    def __init__(self, parent: QWidget, installed: dict[str, list[str]]) -> None:
        super().__init__(parent, "Import an NLTK Corpus", "Import")
        self._corpora = [
            (name, file) for name, files in installed.items() for file in files or [""]
        ]
        self.corpus = create_combo_box(
            *(f"{name} {file or '(trees)'}" for name, file in self._corpora)
        )
        self.directory_field = PathField(
            None, "Where to write it as plain files", is_directory=True
        )
        self.form.addRow("Corpus", self.corpus)
        self.form.addRow("Directory", self.directory_field)
        if not installed:
            self.go.setEnabled(False)
            self.message.setText(
                f"NLTK has no aligned or parsed corpus here. Try: {INSTALL_COMMAND}"
            )

    def get_validation_error(self) -> str | None:
        return None if self.directory_field.path else "Choose a directory."

    def get_choice(self) -> tuple[str, str | None, Path | None]:
        name, file = self._corpora[self.corpus.currentIndex()]
        return name, file or None, self.directory_field.path
