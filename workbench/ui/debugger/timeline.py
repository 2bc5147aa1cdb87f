"""The cursor over a recorded search."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal

from workbench.replay import Replay
from workbench.replay.history import Indices
from workbench.replay.scene import Scene
from workbench.ui.widgets.controls import create_combo_box
from workbench.ui.widgets.stepper import Stepper


class Cursor(NamedTuple):
    replay: Replay
    scene: Scene
    horizon: int
    """The time up to which the search as a whole is shown."""
    whole_search: bool
    time: int


class Timeline(Stepper):
    moved = Signal(object)
    """Emitted with a `Cursor`, or with None if no search is loaded."""
    window_requested = Signal(int)

    can_step_over = True

    def __init__(self) -> None:
        super().__init__("Best derivation", "All steps")
        self.position: Cursor | None = None
        self._replay: Replay | None = None
        self._times = np.zeros(0, np.intp)
        self.path_box.setToolTip(
            "Step through the best translation alone, or through all that the decoder tried"
        )
        self.windows = create_combo_box()
        self.windows.setToolTip(
            "This search is too long to hold at once. Hypotheses are counted and numbered within "
            "the part that is chosen here."
        )
        self.windows.hide()
        self.controls.addWidget(self.windows)
        self.windows.activated.connect(self.window_requested)
        self.stepped.connect(self._emit_cursor)
        self.path_box.currentIndexChanged.connect(self._change_path)

    def load(self, replay: Replay | None) -> None:
        self.pause()
        self._replay = replay
        window_index, window_count, *_ = replay.recording.window if replay else (0, 1)
        self.windows.clear()
        self.windows.addItems(
            [f"part {index + 1} of {window_count}" for index in range(window_count)]
        )
        self.windows.setCurrentIndex(window_index)
        self.windows.setVisible(window_count > 1)
        self._load_path(0)

    def go_to_creation_event(self, hypothesis: int) -> None:
        if self.position:
            self.go_to_time(int(self.position.replay.history.creation_times[hypothesis]))

    def go_to_time(self, time: int) -> None:
        """Go to the event at `time`, switching to the whole search if the current path lacks it."""
        if self._times[min(int(self._times.searchsorted(time)), len(self._times) - 1)] != time:
            self.path_box.setCurrentIndex(1)
        self.go_to(int(self._times.searchsorted(time)))

    def filter_times_on_path(self, times: Indices) -> Indices:
        """Return the subset of `times` that lie on the current path."""
        return np.intersect1d(times, self._times, assume_unique=True)

    def mark_times(self, times: Indices) -> None:
        """Mark on the slider the events at `times` that lie on the current path."""
        self.mark_steps(self._times.searchsorted(self.filter_times_on_path(times)))

    def step_over(self, direction: int) -> None:
        if cursor := self.position:
            self.go_to_time(cursor.replay.step_over(cursor.time, self._times, direction))

    def _change_path(self) -> None:
        self._load_path(int(self._times[self.slider.value()]) if len(self._times) else 0)

    def _load_path(self, time: int) -> None:
        replay = self._replay
        if replay is None:
            self._times = np.zeros(0, np.intp)
        else:
            self._times = (
                replay.get_all_times() if self.path_box.currentIndex() else replay.winning_times()
            )
        self.set_step_range(
            max(len(self._times) - 1, 0), max(int(self._times.searchsorted(time, "right")) - 1, 0)
        )

    def _emit_cursor(self, step: int) -> None:
        replay, self.position = self._replay, None
        if replay is not None:
            time = int(self._times[step])
            scene = replay.scene(time)
            # The winning derivation has few steps in a cell, so show the cell's final state.
            is_whole_search = bool(self.path_box.currentIndex())
            horizon = time if is_whole_search else replay.history.get_cell_end_time(scene.cell)
            self.position = Cursor(replay, scene, horizon, is_whole_search, time)
        self.moved.emit(self.position)
