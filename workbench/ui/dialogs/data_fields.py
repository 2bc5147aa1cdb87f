"""The rows of the Train dialog for further language models and for the limits on pairs."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtWidgets import QDoubleSpinBox

from engine.corpus.pairs import MAX_WORDS
from workbench.project import DataSettings
from workbench.training.selection import DEFAULT_MAX_LENGTH_RATIO, DEFAULT_MAX_SENTENCE_LENGTH
from workbench.ui.dialogs.form import Form, PathField


class PathList:
    """Rows of optional files. Filling in the last row adds another."""

    def __init__(self, dialog: Form, caption: str, paths: Sequence[Path], hint: str) -> None:
        self._dialog = dialog
        self._add_file = partial(dialog.add_file, caption, hint=hint, required=False)
        self.fields: list[PathField] = [self._add_file(path) for path in (*paths, None)]
        self.fields[-1].edit.textChanged.connect(self._add_row)

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(field.path for field in self.fields if field.path)

    def _add_row(self) -> None:
        if self.fields[-1].path:
            form, field = self._dialog.form, self._add_file(None)
            label, last_field = form.labelForField(field), self.fields[-1]
            last_index = cast("tuple[int, object]", form.getWidgetPosition(last_field))[0]
            form.takeRow(field)
            form.insertRow(last_index + 1, label, field)
            self._dialog.setTabOrder(self.fields[-1].edit, field.edit)
            field.edit.textChanged.connect(self._add_row)
            self.fields.append(field)


class LimitFields:
    """The value below each box's range selects the default, which depends on the corpus."""

    def __init__(self, dialog: Form, previous: DataSettings) -> None:
        length, ratio = previous.max_sentence_length, previous.max_length_ratio
        self.length = dialog.add_number(
            "Maximum sentence length", -1 if length is None else length, -1, 10**6
        )
        self.show_default_length(has_characters=False)
        self.ratio = QDoubleSpinBox(decimals=2)
        self.ratio.setRange(-1, 10**6)
        self.ratio.setSpecialValueText(f"{DEFAULT_MAX_LENGTH_RATIO:g} for unaligned text")
        self.ratio.setValue(-1 if ratio is None else ratio)
        dialog.form.addRow("Maximum length ratio", self.ratio)
        for box in self.length, self.ratio:
            box.setToolTip("Pairs above this limit are left out. 0 is no limit.")

    def show_default_length(self, *, has_characters: bool) -> None:
        word_text = f"{DEFAULT_MAX_SENTENCE_LENGTH} for unaligned text"
        self.length.setSpecialValueText(
            f"{MAX_WORDS:,} characters" if has_characters else word_text
        )

    def get_limits(self) -> tuple[int | None, float | None]:
        length, ratio = self.length.value(), self.ratio.value()
        return None if length < 0 else length, None if ratio < 0 else ratio
