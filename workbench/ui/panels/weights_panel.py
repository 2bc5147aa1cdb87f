"""The sidebar's Weights panel: a slider for the weight of each feature."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QLabel, QScrollArea, QSlider, QWidget

from engine.grammar.weights import INPUT_WEIGHTS
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import PanelSpec
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.layouts import create_panel, create_row

_SLIDER_STEPS = 200
_MIN_SLIDER_RANGE = 0.5
_MAX_SLIDERS = 60
_MAX_INLINE_NAME_LENGTH = 12
"""Beside a longer name, the sidebar has no width left for a slider."""


class WeightSlider(QWidget):
    """A slider and a spin box for one weight, centered on `original_weight`."""

    moved = Signal(float)

    def __init__(self, original_weight: float) -> None:
        super().__init__()
        self._original_weight, self._step_size = (
            original_weight,
            max(2 * abs(original_weight), _MIN_SLIDER_RANGE) / _SLIDER_STEPS,
        )
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(-_SLIDER_STEPS, _SLIDER_STEPS)
        self.slider.setTickPosition(QSlider.TickPosition.TicksBelow)
        self.slider.setTickInterval(_SLIDER_STEPS)
        self.number = QDoubleSpinBox(decimals=4, minimum=-9999, maximum=9999, singleStep=0.01)
        self.number.setKeyboardTracking(False)
        self.number.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.slider.setToolTip("The original weight is in the middle")
        self.number.setToolTip("Type any weight")
        self.reset = create_action(
            self,
            f"Reset to {original_weight:g}",
            partial(self.moved.emit, original_weight),
            "",
            "restore",
        )
        create_panel(
            create_row(
                self.slider, self.number, create_tool_button(self.reset), stretch=self.slider
            ),
            self,
            0,
        )
        self.slider.valueChanged.connect(
            lambda step_count: self.moved.emit(
                round(original_weight + step_count * self._step_size, 4)
                if step_count
                else original_weight
            )
        )
        self.number.valueChanged.connect(self.moved)

    def show_weight(self, weight: float) -> None:
        for widget in self.slider, self.number:
            widget.blockSignals(True)
        step_count = round((weight - self._original_weight) / self._step_size)
        self.slider.setValue(max(-_SLIDER_STEPS, min(step_count, _SLIDER_STEPS)))
        self.number.setValue(weight)
        for widget in self.slider, self.number:
            widget.blockSignals(False)
        self.reset.setEnabled(weight != self._original_weight)


class WeightsPanel(QScrollArea):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(widgetResizable=True)
        self._session = session = context.session
        self.sliders: dict[str, WeightSlider] = {}
        self._displayed_state: object = None
        self._input_features: set[str] = set()
        session.model_state.changed.connect(self._rebuild_sliders)
        session.model_state.edits_changed.connect(self._show_weights)
        session.decode_controller.result_changed.connect(self._prepare_for_edits)
        session.decode_controller.result_changed.connect(self._show_input_features)

    def showEvent(self, event: object) -> None:
        self._prepare_for_edits()

    def _prepare_for_edits(self) -> None:
        if self.isVisible():
            self._session.decode_controller.prepare_for_edits()

    def _show_input_features(self) -> None:
        """Give the features of the current lattice or parse forest a slider."""
        result, search = (
            self._session.decode_controller.result,
            self._session.decode_controller.replay,
        )
        if result and search:
            arc_features = search.word_lattice.arc_features if search.word_lattice else ()
            names = (INPUT_WEIGHTS.keys() & result.best.features).union(*arc_features)
            if names != self._input_features:
                self._input_features = names
                self._rebuild_sliders()

    def _rebuild_sliders(self) -> None:
        session, names = self._session, self._list_feature_names()
        if (state := (names, dict(session.model_state.original_weights))) == self._displayed_state:
            self._show_weights()
            return
        self._displayed_state, self.sliders, form = state, {}, QFormLayout()
        original_weights = {**INPUT_WEIGHTS, **session.model_state.original_weights}
        if any(len(name) > _MAX_INLINE_NAME_LENGTH for name in names[:_MAX_SLIDERS]):
            form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapAllRows)
        for name in names[:_MAX_SLIDERS]:
            self.sliders[name] = WeightSlider(original_weights.get(name, 0.0))
            self.sliders[name].moved.connect(partial(session.edits.set_weight, name))
            form.addRow(QLabel(name, textFormat=Qt.TextFormat.PlainText), self.sliders[name])
        if len(names) > _MAX_SLIDERS:
            form.addRow(QLabel(f"+{len(names) - _MAX_SLIDERS:,} features"))
        (container := QWidget()).setLayout(form)
        self.setWidget(container)
        self._show_weights()

    def _list_feature_names(self) -> list[str]:
        session, edits = self._session, self._session.edits.current
        if session.grammar is None:
            return []
        names = [*session.model_state.list_feature_names(), *edits.weights, *self._input_features]
        names += [name for rule in edits.added for name in rule.features]
        original_weights = session.model_state.original_weights
        return sorted(set(names), key=lambda name: (not original_weights.get(name), name))

    def _show_weights(self) -> None:
        if set(self._list_feature_names()[:_MAX_SLIDERS]) - self.sliders.keys():
            self._rebuild_sliders()
        weights = {**INPUT_WEIGHTS, **self._session.model_state.weights}
        for name, slider in self.sliders.items():
            slider.show_weight(weights.get(name, 0.0))


PANEL = PanelSpec("weights", "Weights", "lower", WeightsPanel)
