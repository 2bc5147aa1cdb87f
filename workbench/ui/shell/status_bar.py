"""The status bar: the model's size, diagnostics, and the progress of long jobs."""

from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QLabel, QProgressBar, QStatusBar

from workbench.reporting.formatting import format_count
from workbench.ui.core.context import WindowContext
from workbench.ui.widgets.controls import create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_panel, create_row
from workbench.ui.widgets.text_formatting import format_as_sentence, format_tool_tip
from workbench.workers.process import Report

_VERTICAL_MARGIN = 6
_MESSAGE_TIMEOUT_MS = 30_000
_PROGRESS_DELAY_MS = 200
"""The progress bar is not shown for a job that finishes within this delay."""


class StatusBar(QStatusBar):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session = context.session
        self._was_busy = False
        self.message, self.stage, self.bar = (
            create_label(),
            QLabel(),
            QProgressBar(textVisible=False),
        )
        self.bar.setFixedWidth(160)
        cancel_button = create_tool_button(context.actions["model.cancel"], with_text=True)
        self.progress = create_panel(create_row(self.stage, self.bar, cancel_button), margin=0)
        self.model_summary = QLabel()
        self.addWidget(self.model_summary)
        self.addWidget(self.message, 1)
        self.text_error = QLabel("✗ The grammar's text has errors, and is not in use")
        self.addPermanentWidget(self.text_error)
        self.text_error.hide()
        session.text.state_changed.connect(
            lambda: self.text_error.setVisible(session.text.has_errors)
        )
        self.addPermanentWidget(self.progress)
        self.progress.hide()
        self._progress_timer = QTimer(self, singleShot=True, interval=_PROGRESS_DELAY_MS)
        self._progress_timer.timeout.connect(self.progress.show)
        session.diagnostics_reported.connect(self._add_messages)
        self._messages: list[str] = []
        self._expiry_timer = QTimer(self, singleShot=True, interval=_MESSAGE_TIMEOUT_MS)
        self._expiry_timer.timeout.connect(self._clear_messages)
        for outdated in session.project_state.opened, session.diagnostics_outdated:
            outdated.connect(self._clear_messages)
        session.model_state.changed.connect(self._update_model_summary)
        for queue in session.background_queue, session.decoder_queue:
            queue.progressed.connect(self._show_progress)
            queue.busy_changed.connect(self._on_busy_changed)
        session.background_queue.busy_changed.connect(self._clear_stale_messages)

    def sizeHint(self) -> QSize:
        """Reserve the height of the Cancel button, or the views would move when a job starts."""
        return QSize(0, self.progress.sizeHint().height() + _VERTICAL_MARGIN)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _update_model_summary(self) -> None:
        grammar, lm_order = self._session.grammar, self._session.model_state.lm_order
        lm_text = f"{lm_order}-gram LM" if lm_order else "no LM"
        self.model_summary.setText(
            "" if grammar is None else f" {format_count(len(grammar), 'rule')} · {lm_text}  "
        )

    def _add_messages(self, messages: list[str]) -> None:
        if messages:
            sentences = list(map(format_as_sentence, messages))
            self._messages = list(dict.fromkeys(sentences + self._messages))
            self._expiry_timer.start()
            self.message.setText(".  ".join(self._messages))
            self.message.setToolTip(format_tool_tip(self.message.text()))

    def _clear_stale_messages(self, is_busy: bool) -> None:
        """Clear the messages when a job starts, unless the latest is under a second old."""
        if is_busy and self._expiry_timer.remainingTime() < _MESSAGE_TIMEOUT_MS - 1000:
            self._clear_messages()

    def _clear_messages(self) -> None:
        self._messages = []
        self.message.clear()
        self.message.setToolTip("")

    def _show_progress(self, report: Report) -> None:
        stage, done, total = report
        self.stage.setText(f"{stage} ({done:,})" if done and not total else stage)
        self.bar.setRange(0, total)
        self.bar.setValue(done)

    def _on_busy_changed(self) -> None:
        is_busy = self._session.is_busy
        if is_busy and not self._was_busy:
            self._show_progress(Report("Working", 0, 0))
            self._progress_timer.start()
        elif not is_busy:
            self._progress_timer.stop()
            self.progress.hide()
        self._was_busy = is_busy
