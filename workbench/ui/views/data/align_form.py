"""The form for a training method and its settings."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QSpinBox, QWidget

from engine.core.errors import EspalierError
from workbench.aligning import CHOICES, METHODS, PRIORS, Learning
from workbench.ui.widgets.controls import create_combo_box, create_spin_box

_FIELDS = {
    "model": ("Model", "eflomal samples; the others are trained by EM"),
    "symmetrization": ("Symmetrization", "How the alignments of the two directions are combined"),
    "estimator": ("Estimator", "Variational Bayes, or plain EM"),
    "prior": ("Prior", "A smaller prior penalizes rare pairs of words or phrases more"),
    "longest_phrase": ("Maximum phrase length", "In words, on each side"),
    "tree_binarization": ("Binarize trees", "Smaller rules give each pair more derivations"),
    "corrects_size": ("Correct for size", "Plain EM favours a few large rules"),
    "rounds": ("Iterations", "The number of EM iterations"),
    "max_length": ("Maximum sentence length", "A longer pair keeps its original alignment"),
    "seed": ("Seed", "The same seed gives the same result"),
}


class AlignForm(QWidget):
    """The settings of `method`, a combo box that the caller lays out."""

    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self.method = create_combo_box(*(method.title for method in METHODS.values()))
        self.method.setToolTip("What to learn: word alignments, or the binarization of trees")
        self.boxes = {name: _create_field(name) for name in _FIELDS}
        for name, (caption, tool_tip) in _FIELDS.items():
            self.boxes[name].setToolTip(tool_tip)
            self._form.addRow(caption, self.boxes[name])
        self.method.currentIndexChanged.connect(self._reset_to_defaults)
        for name in "model", "estimator":
            self.boxes[name].currentIndexChanged.connect(self._update_row_visibility)
        self._reset_to_defaults()

    def get_settings(self) -> Learning:
        return Learning(
            self._method_name,
            **{name: self._get_value(name) for name in self._get_active_settings()},
        )

    @property
    def _method_name(self) -> str:
        return list(METHODS)[self.method.currentIndex()]

    def _reset_to_defaults(self) -> None:
        method = METHODS[self._method_name]
        self.boxes["rounds"].setValue(method.rounds)
        self.boxes["max_length"].setValue(method.max_length)
        self._update_row_visibility()

    def _get_active_settings(self) -> list[str]:
        return Learning(
            self._method_name, **{n: self._get_value(n) for n in ("model", "estimator")}
        ).active_settings

    def _update_row_visibility(self) -> None:
        active_settings = self._get_active_settings()
        for name, box in self.boxes.items():
            self._form.setRowVisible(box, name in active_settings)

    def _get_value(self, name: str) -> Any:
        box = self.boxes[name]
        if not isinstance(box, QComboBox):
            return box.value() if isinstance(box, QSpinBox) else box.isChecked()
        try:
            return float(box.currentText()) if name == "prior" else box.currentText()
        except ValueError:
            raise EspalierError("the prior must be a number, such as 0.01 or 1e-9") from None


def format_title(settings: Learning) -> str:
    """Return the method's title, followed by each non-default value in `settings`."""
    method = METHODS[settings.method]
    defaults = Learning(settings.method, method.rounds, method.max_length)
    changed = {
        name: value
        for name in settings.active_settings
        if (value := getattr(settings, name)) != getattr(defaults, name)
    }
    details = (
        value if isinstance(value, str) else f"{_FIELDS[name][0].lower()} {value}"
        for name, value in changed.items()
    )
    return ", ".join([method.title, *details])


def _create_field(name: str) -> Any:
    default = getattr(Learning, name)
    if name == "corrects_size":
        (check_box := QCheckBox()).setChecked(default)
        return check_box
    if name == "prior" or name in CHOICES:
        box = create_combo_box(*CHOICES.get(name, [f"{prior:g}" for prior in PRIORS if prior]))
        box.setEditable(name == "prior")
        box.setCurrentText(str(default))
        return box
    spin_box = create_spin_box(0, 10**9) if name == "seed" else create_spin_box(1, 1000)
    spin_box.setValue(default or 0)
    return spin_box
