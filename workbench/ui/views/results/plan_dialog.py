"""The dialog that selects an experiment's systems, decoders, binarizations, beams and limits."""

from collections.abc import Container, Mapping
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QWidget

from engine.core.errors import EspalierError
from engine.search import DECODERS
from engine.search.decoders import DEFAULT_PHRASE_DECODER, choose_decoder, list_comparable_decoders
from engine.transform.schemes import FOR_DECODING, SCHEMES
from workbench.experiments import Plan
from workbench.experiments.files import get_system_name
from workbench.experiments.running import BINARIZATION_PLAN, parse_numbers
from workbench.session.session import Session
from workbench.ui.dialogs.form import Form
from workbench.ui.widgets.controls import (
    create_action,
    create_combo_box,
    create_spin_box,
    create_tool_button,
)
from workbench.ui.widgets.layouts import create_column, create_row
from workbench.ui.widgets.prompts import prompt_for_input_file
from workbench.ui.widgets.text_formatting import format_as_sentence, format_tool_tip

COMPARE_DECODERS, COMPARE_BINARIZATIONS = "Compare decoders", "Compare binarizations"
_SENTENCE_COUNTS = {COMPARE_DECODERS: 100, COMPARE_BINARIZATIONS: 20}
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class CheckList(QListWidget):
    """A click anywhere on an item toggles it. `tool_tips` maps each name to its tool tip."""

    def __init__(self, tool_tips: Mapping[str, str], visible_row_count: int) -> None:
        super().__init__()
        self.items_by_name: dict[str, QListWidgetItem] = {}
        self._visible_row_count = visible_row_count
        for name, tool_tip in tool_tips.items():
            self.add_item(name, name, tool_tip)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def checked_names(self) -> list[str]:
        return [
            name
            for name, item in self.items_by_name.items()
            if item.checkState() == _CHECKED and item.flags() & Qt.ItemFlag.ItemIsEnabled
        ]

    def add_item(self, name: str, text: str, tool_tip: str) -> None:
        if name not in self.items_by_name:
            self.items_by_name[name] = item = QListWidgetItem(text, self)
            item.setToolTip(format_tool_tip(tool_tip))
            item.setCheckState(_UNCHECKED)

    def set_checked_names(self, names: Container[str]) -> None:
        for name, item in self.items_by_name.items():
            item.setCheckState(_CHECKED if name in names else _UNCHECKED)

    def sizeHint(self) -> QSize:
        line_height = self.fontMetrics().height()
        row_height = max(self.sizeHintForRow(0), line_height)
        height = self._visible_row_count * row_height + 2 * self.frameWidth()
        return QSize(max(self.sizeHintForColumn(0), 0) + line_height, height)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.position().toPoint())
        state = item.checkState() if item else None
        super().mouseReleaseEvent(event)  # Qt toggles only on a click on the check box.
        is_enabled = item and item.flags() & Qt.ItemFlag.ItemIsEnabled
        if item and is_enabled and event.button() == Qt.MouseButton.LeftButton:
            item.setCheckState(_UNCHECKED if state == _CHECKED else _CHECKED)


class PlanDialog(Form):
    """It is kept between experiments, so that the next one starts from the last one's settings."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "New Experiment", "Run")
        self._session = session
        self._default_decoder: str | None = None
        self.preset = create_combo_box(*_SENTENCE_COUNTS)
        self.preset.setToolTip("A comparison that fills in the fields below")
        self.systems = CheckList({}, 3)
        self.add_system = create_action(self, "&Add a System…", self._prompt_for_system, "", "plus")
        self.decoders = CheckList({name: item.summary for name, item in DECODERS.items()}, 13)
        self.schemes = CheckList({name: SCHEMES[name].summary for name in FOR_DECODING}, 12)
        self.beams = QLineEdit(placeholderText="defaults")
        self.beams.setToolTip("Such as 10, 100. If empty: 0.1, 0.3 and 1 times each default.")
        self.distortion_limits = QLineEdit(placeholderText="as in Decode")
        self.distortion_limits.setToolTip("For the phrase-based decoders, such as 0, 3, 6")
        self.sentence_count = create_spin_box(1, 10**6)
        self.sentence_count.setToolTip("How many inputs to decode, from the first")
        self.sentence_count.setToolTip("The number of inputs to translate, from the first")
        fields = QFormLayout()
        fields.addRow("Preset", self.preset)
        fields.addRow("Beams", self.beams)
        fields.addRow("Distortion limits", self.distortion_limits)
        fields.addRow("Sentences", self.sentence_count)
        add_button = create_tool_button(self.add_system, with_text=True)
        settings = create_column(
            "Other systems, run beside this one", self.systems, create_row(add_button, None)
        )
        settings.insertLayout(0, fields)
        self.form.addRow(
            create_row(
                settings,
                create_column("Decoders", self.decoders),
                create_column("Binarizations", self.schemes),
            )
        )
        session.model_state.changed.connect(self._update_decoders)
        self.systems.itemChanged.connect(self._update_decoders)
        self.preset.textActivated.connect(self.apply_preset)
        self._update_decoders()
        self.apply_preset(COMPARE_DECODERS)

    @property
    def other_projects(self) -> list[Path]:
        return list(map(Path, self.systems.checked_names))

    def apply_preset(self, name: str) -> None:
        self.preset.setCurrentText(name)
        plan = BINARIZATION_PLAN if name == COMPARE_BINARIZATIONS else Plan(schemes=["none"])
        self.schemes.set_checked_names(plan.schemes)
        self.beams.setText(", ".join(map(str, plan.beams)))
        self.sentence_count.setValue(_SENTENCE_COUNTS[name])
        self._check_preset_decoders()

    def get_plan(self) -> Plan:
        if not self.decoders.checked_names:
            raise EspalierError("select at least one decoder")
        beams = parse_numbers(self.beams.text(), "beams")
        limits = parse_numbers(self.distortion_limits.text(), "distortion limits")
        return Plan(self.decoders.checked_names, self.schemes.checked_names, beams, limits)

    def get_validation_error(self) -> str | None:
        try:
            self.get_plan()
        except EspalierError as error:
            return f"{format_as_sentence(str(error))}."
        return None

    def _prompt_for_system(self) -> None:
        prompt_for_input_file(self, "Add a System's Project", self._add_system)

    def _add_system(self, path: Path) -> None:
        self.systems.add_item(str(path), get_system_name(path), str(path))
        self.systems.set_checked_names([*self.systems.checked_names, str(path)])
        # The added system may be phrase-based.
        self.decoders.set_checked_names([*self.decoders.checked_names, DEFAULT_PHRASE_DECODER])

    def _check_preset_decoders(self) -> None:
        if default := self._default_decoder:
            compares_decoders = self.preset.currentText() == COMPARE_DECODERS
            names = list_comparable_decoders(default) if compares_decoders else [default]
            self.decoders.set_checked_names(names)

    def _update_decoders(self) -> None:
        if (grammar := self._session.grammar) is None:
            return
        for name, item in self.decoders.items_by_name.items():
            error = (
                None
                if self.other_projects
                else DECODERS[name].get_validation_error(
                    grammar, self._session.model_state.features
                )
            )
            enabled = Qt.ItemFlag.ItemIsEnabled
            item.setFlags(item.flags() & ~enabled if error else item.flags() | enabled)
            item.setToolTip(format_tool_tip(format_as_sentence(error or DECODERS[name].summary)))
        default = choose_decoder(
            None, self._session.model.lm is not None, grammar, self._session.model_state.features
        ).name
        if default != self._default_decoder:
            self._default_decoder = default
            self._check_preset_decoders()
