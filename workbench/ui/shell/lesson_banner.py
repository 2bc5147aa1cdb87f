"""The banner that leads through a lesson, or through the notes of the open project."""

import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

from workbench.project import get_project_file, read_project
from workbench.project.lessons import Lesson, LessonStep, read_lessons
from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.widgets.controls import create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_panel, create_row
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_SENTENCE_BOUNDARY = re.compile(r"(?<=[.!?])\s+(?=[A-Z“])|\n+")
_RETRY_INTERVAL_MS = 30


class LessonBanner(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context, self._session = context, context.session
        self._lesson: Lesson | None = None
        self._steps: Sequence[LessonStep] = ()
        self._step_index = 0
        self.text, self.counter = create_label(wrap=True), QLabel()
        # A bookmark can be reached only once the example has loaded and been decoded.
        self._retry_timer = QTimer(self, interval=_RETRY_INTERVAL_MS)
        self._retry_timer.timeout.connect(self._go_to_bookmark)
        self._add_actions()
        back, forward, close = context.get_actions("lesson.back", "lesson.next", "lesson.close")
        self.next_button = create_tool_button(forward, with_text=True)
        buttons = create_tool_button(back), self.next_button, create_tool_button(close)
        layout = create_row(self.text, self.counter, *buttons, stretch=self.text)
        create_panel(layout, self, margin=2)
        layout.setContentsMargins(10, 2, 4, 2)
        self._session.project_state.opened.connect(self._on_project_opened)
        self.hide()

    @property
    def is_waiting(self) -> bool:
        return self._retry_timer.isActive()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = get_theme_colors()
        QPainter(self).fillRect(self.rect(), blend_colors(colors.blue, colors.background, 0.14))

    def _add_actions(self) -> None:
        for spec in (
            *(
                ActionSpec(
                    f"lesson.{lesson.id}",
                    lesson.title,
                    MenuGroup.LESSONS,
                    partial(self._start_lesson, lesson),
                )
                for lesson in read_lessons()
            ),
            ActionSpec(
                "lesson.next",
                "&Next Step of the Lesson",
                MenuGroup.LESSON_STEPS,
                lambda _: self._show_step(self._step_index + 1),
                "Ctrl+Right",
                short_title="Next",
                is_enabled=lambda _: self._step_index + 1 < len(self._steps),
            ),
            ActionSpec(
                "lesson.back",
                "&Previous Step of the Lesson",
                MenuGroup.LESSON_STEPS,
                lambda _: self._show_step(self._step_index - 1),
                "Ctrl+Left",
                icon="chevron-left",
                is_enabled=lambda _: self._steps and self._step_index > 0,
            ),
            ActionSpec(
                "lesson.close",
                "&Close the Banner",
                MenuGroup.LESSON_STEPS,
                lambda _: self._set_steps(None, ()),
                icon="close",
                is_enabled=lambda _: self._steps,
            ),
            ActionSpec(
                "lesson.notes",
                "Show the Project's N&otes",
                MenuGroup.LESSON_STEPS,
                lambda _: self._show_notes(),
                is_enabled=lambda context: context.session.project.about.notes,
            ),
        ):
            self._context.add_action(spec)

    def _start_lesson(self, lesson: Lesson, _: WindowContext) -> None:
        def open_example() -> None:
            self._session.open_project(
                read_project(lesson.example_directory), get_project_file(lesson.example_directory)
            )
            self._set_steps(lesson, lesson.steps)

        self._session.confirm_discard_all(open_example)

    def _on_project_opened(self) -> None:
        # An example without a grammar is opened again once it has been trained.
        is_loading_lesson = self._lesson and self.is_waiting
        if not (is_loading_lesson and self._session.project.about == self._lesson_about):
            self._show_notes()

    def _show_notes(self) -> None:
        sentences = filter(
            None, _SENTENCE_BOUNDARY.split(self._session.project.about.notes.strip())
        )
        self._set_steps(None, [LessonStep(sentence) for sentence in sentences])

    def _set_steps(self, lesson: Lesson | None, steps: Sequence[LessonStep]) -> None:
        self._lesson, self._steps, self._lesson_about = lesson, steps, self._session.project.about
        self._retry_timer.stop()
        self.setVisible(bool(steps))
        if steps:
            self._show_step(0)
        self._context.update_actions()

    def _show_step(self, step_index: int) -> None:
        self._step_index, step = step_index, self._steps[step_index]
        self.text.setText(step.text)
        self.counter.setText(f"{step_index + 1} / {len(self._steps)}")
        if step.view:
            self._show_view(step)
            self._retry_timer.start()

    def _show_view(self, step: LessonStep) -> None:
        self._context.show_view(step.view or "")
        if (view := self._context.view) and view.modes:
            view.modes.setCurrentIndex(step.mode)

    def _go_to_bookmark(self) -> None:
        context, step = self._context, self._steps[self._step_index]
        if self._session.is_busy:
            return
        self._retry_timer.stop()
        self._show_view(step)
        if step.step is not None and (stepper := context.stepper):
            stepper.path_box.setCurrentIndex(0)
            stepper.go_to(step.step % (stepper.last_step + 1))
        if step.panel:
            context.show_panel(step.panel)
        if step.action:
            context.actions[step.action].trigger()
