"""The form rows that select an extraction method and edit its settings."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout

from engine.extract import PRESETS, Settings
from engine.extract.settings import CHOICES, METHODS
from workbench.ui.widgets.controls import create_combo_box, create_spin_box

# Setting name -> (caption, minimum, text shown for the minimum if that value means None).
_FIELDS: dict[str, tuple[str, int, str]] = {
    "tree_binarization": ("Tree binarization", 0, ""),
    "compose": ("Minimal rules to compose", -1, "no limit"),
    "max_nodes": ("Maximum internal nodes", -1, "no limit"),
    "attach": ("Attach unaligned words", 0, ""),
    "max_length": ("Maximum phrase length", 1, ""),
    "tight": ("Tight phrases only", 0, ""),
    "max_variables": ("Maximum variables", -1, "no limit"),
    "max_words": ("Maximum words per side", -1, "no limit"),
    "max_symbols": ("Maximum source symbols", 0, "no limit"),
    "min_hole": ("Minimum words per variable", 0, "no limit"),
    "keep": ("Rules per source side", 0, "all"),
    "min_count": ("Minimum count", 0, ""),
    "smoothing": ("Smoothing", 0, ""),
}
_BASIC_FIELDS = ("tree_binarization",)
_MAX_VALUE = 10**6


class ExtractionForm:
    def __init__(self, form: QFormLayout, settings: Settings) -> None:
        self._form, self.method = form, QComboBox()
        self._presets = [settings_class() for settings_class in METHODS.values()]
        self.method.addItems([preset.title for preset in self._presets])
        for toolkit, presets in PRESETS.items():
            self._presets += presets.values()
            self.method.addItems(
                [f"{preset.title}, as in {toolkit.title()}" for preset in presets.values()]
            )
        form.addRow("Method", self.method)
        self.method.setToolTip("The rule extraction method, or a toolkit's default limits for it")
        self.advanced = QCheckBox("Advanced: show the limits")
        self.boxes = {name: _create_field(name) for name in _FIELDS}
        for name, (caption, _, _) in _FIELDS.items():
            self.boxes[name].setToolTip(caption)
            form.addRow(caption, self.boxes[name])
            if name == _BASIC_FIELDS[-1]:
                form.addRow("", self.advanced)
        self.method.currentIndexChanged.connect(lambda: self._show_values(self._preset))
        self.advanced.toggled.connect(self._update_row_visibility)
        self.show_settings(settings)

    def show_settings(self, settings: Settings) -> None:
        self.method.setCurrentIndex(list(METHODS).index(settings.method))
        self._show_values(settings)
        basic_values = {
            name: getattr(settings, name) for name in _BASIC_FIELDS if hasattr(settings, name)
        }
        self.advanced.setChecked(settings != replace(self._preset, **basic_values))

    def get_method(self) -> str:
        return self._preset.method

    def get_settings(self) -> Settings:
        return type(self._preset)(**{name: self._get_value(name) for name in vars(self._preset)})

    @property
    def _preset(self) -> Settings:
        return self._presets[self.method.currentIndex()]

    def _show_values(self, settings: Settings) -> None:
        for name, value in vars(settings).items():
            if isinstance(box := self.boxes[name], QComboBox):
                box.setCurrentText(value)
            elif isinstance(box, QCheckBox):
                box.setChecked(value)
            else:
                box.setValue(box.minimum() if value is None else value)
        self._update_row_visibility()

    def _update_row_visibility(self) -> None:
        for name, box in self.boxes.items():
            is_requested = name in _BASIC_FIELDS or self.advanced.isChecked()
            self._form.setRowVisible(box, is_requested and name in vars(self._preset))

    def _get_value(self, name: str) -> Any:
        if isinstance(box := self.boxes[name], QComboBox):
            return box.currentText()
        if isinstance(box, QCheckBox):
            return box.isChecked()
        return None if box.specialValueText() and box.value() == box.minimum() else box.value()


def _create_field(name: str) -> Any:
    if name in CHOICES:
        return create_combo_box(*CHOICES[name])
    if name == "min_count":  # Counts can be fractional.
        return QDoubleSpinBox(decimals=3, maximum=_MAX_VALUE)
    _, minimum, minimum_text = _FIELDS[name]
    return QCheckBox() if name == "tight" else create_spin_box(minimum, _MAX_VALUE, minimum_text)
