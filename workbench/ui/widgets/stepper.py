"""A slider that moves through numbered steps. The window's toolbar has its buttons."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QLabel, QSlider, QStyle, QWidget

from workbench.ui.widgets.controls import create_combo_box
from workbench.ui.widgets.labels import FixedHeightLabel
from workbench.ui.widgets.layouts import create_panel, create_row
from workbench.ui.widgets.theme import get_theme_colors

_STEPS_PER_SECOND = (1, 2, 5, 15, 50)
_MARK_RADIUS = 5
_MAX_MARKS = 100


class _MarkedSlider(QSlider):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.marked_steps: Sequence[int] = ()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        painter, handle_width = (
            QPainter(self),
            self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength),
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(get_theme_colors().background)
        painter.setBrush(get_theme_colors().orange)
        corners = [QPointF(x, y) * _MARK_RADIUS for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]
        for step in self.marked_steps:
            offset = QStyle.sliderPositionFromValue(
                0, self.maximum(), step, self.width() - handle_width
            )
            painter.drawPolygon(
                QPolygonF(corners).translated(offset + handle_width / 2, self.height() / 2)
            )


class Stepper(QWidget):
    """`path_names`, if given, names two alternative paths through the same steps."""

    stepped = Signal(int)
    state_changed = Signal()
    """The step, the range of steps or `is_playing` has changed."""

    can_step_over = False

    def __init__(self, *path_names: str) -> None:
        super().__init__()
        self.slider = _MarkedSlider()
        self.slider.setToolTip("Drag to any step")
        self.slider.setMaximum(0)
        self.counter = QLabel()
        self.counter.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._counter_container = FixedHeightLabel(self.counter)
        self.path_box = create_combo_box(*path_names)
        self.path_box.setToolTip("Which steps to go through (Ctrl+Shift+W)")
        self.speed = create_combo_box(*(f"{rate}/s" for rate in _STEPS_PER_SECOND))
        self.speed.setCurrentIndex(1)
        self.speed.setToolTip("Steps per second while playing")
        self._timer = QTimer(self)
        self.controls = create_row(
            self.slider, self._counter_container, self.speed, self.path_box, stretch=self.slider
        )
        create_panel(self.controls, self, margin=0)
        self.path_box.setVisible(bool(path_names))

        self.slider.valueChanged.connect(self._on_step_changed)
        self.speed.currentIndexChanged.connect(self._update_timer_interval)
        self._timer.timeout.connect(self._advance_playback)
        self._update_timer_interval()

    @property
    def step(self) -> int:
        return self.slider.value()

    @property
    def last_step(self) -> int:
        return self.slider.maximum()

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def set_step_range(self, last_step: int, step: int) -> None:
        """Set the range of steps to 0 through `last_step`, and go to `step`."""
        self.slider.blockSignals(True)
        self.slider.setMaximum(last_step)
        self.slider.setPageStep(max(last_step // 20, 1))
        self.slider.setValue(step)
        self.slider.blockSignals(False)
        self._counter_container.reserve_width(f"{last_step:,} / {last_step:,} ")
        self._on_step_changed()

    def mark_steps(self, steps: Sequence[int]) -> None:
        """Draw a mark on the slider at each of `steps`, or at one of each close group."""
        groups = np.asarray(steps, np.intp) * _MAX_MARKS // max(self.last_step, 1)
        first_indices = np.unique(groups, return_index=True)[1]
        self.slider.marked_steps = [int(steps[index]) for index in first_indices]
        self.slider.update()

    def go_to(self, step: int) -> None:
        self.pause()
        self.slider.setValue(step)

    def step_by(self, offset: int) -> None:
        self.go_to(self.step + offset)

    def step_over(self, direction: int) -> None:
        """Skip a group of steps in `direction` (1 or -1), in a subclass that `can_step_over`."""
        raise NotImplementedError

    def switch_path(self) -> None:
        self.path_box.setCurrentIndex(1 - self.path_box.currentIndex())

    def toggle_playback(self) -> None:
        if not self.is_playing and self.step == self.last_step:
            self.slider.setValue(0)
        self._set_playing(not self.is_playing)

    def pause(self) -> None:
        self._set_playing(False)

    def hideEvent(self, event: object) -> None:
        self.pause()

    def _on_step_changed(self) -> None:
        self.counter.setText(f"{self.step:,} / {self.last_step:,}")
        self.stepped.emit(self.step)
        self.state_changed.emit()

    def _set_playing(self, is_playing: bool) -> None:
        if is_playing != self.is_playing:
            (self._timer.start if is_playing else self._timer.stop)()
            self.state_changed.emit()

    def _update_timer_interval(self) -> None:
        self._timer.setInterval(1000 // _STEPS_PER_SECOND[self.speed.currentIndex()])

    def _advance_playback(self) -> None:
        self.slider.setValue(self.step + 1)
        self._set_playing(self.step < self.last_step)
