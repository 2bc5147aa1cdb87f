"""The controls that override the processing of one side of a corpus."""

from PySide6.QtWidgets import QLineEdit, QWidget

from engine.text import CASINGS, TOKENIZERS, TextOptions
from workbench.ui.widgets.controls import create_combo_box
from workbench.ui.widgets.layouts import create_panel, create_row


class TextOptionsRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.language = QLineEdit(placeholderText="Detect language")
        self.language.setToolTip("A language code, such as en or zh")
        self.tokenizer = create_combo_box("Detect tokenizer", *TOKENIZERS)
        self.casing = create_combo_box("Detect casing", *CASINGS)
        create_panel(create_row(self.language, self.tokenizer, self.casing), self, margin=0)

    def get_options(self) -> TextOptions:
        """Return the choices. Raise `EspalierError` if the language is not a code."""
        tokenizer, casing = (
            box.currentText() if box.currentIndex() else None
            for box in (self.tokenizer, self.casing)
        )
        return TextOptions(self.language.text().strip().lower() or None, tokenizer, casing)
