"""Shows the progress of tuning, and loads the best weights when it finishes or is stopped."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from workbench.project import Decoding, ModelFiles
from workbench.reporting.tables import TextTable
from workbench.session.prompts import Continuation
from workbench.session.session import Session
from workbench.tasks import model_tasks
from workbench.tuning import Iteration, Tuning
from workbench.ui.graphics.plot import Plot, Series
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.table import Table
from workbench.ui.widgets.text_formatting import format_as_sentence
from workbench.workers.process import Failed


class TuningWindow(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self.iterations: list[Iteration] = []
        self._on_finished: Continuation = lambda: None
        self._output_path: Path | None = None
        self.summary, self.plot, self.table = (
            create_label(wrap=True),
            Plot("Iteration", ""),
            Table(),
        )
        self.stop = QPushButton()
        splitter = create_splitter(Qt.Orientation.Horizontal, (self.plot, 1), (self.table, 1))
        create_panel(
            create_column(
                splitter,
                create_row(self.summary, self.stop, stretch=self.summary),
                stretch=splitter,
            ),
            self,
        )
        self.resize(48 * self.fontMetrics().height(), 24 * self.fontMetrics().height())
        self.stop.clicked.connect(
            lambda: session.background_queue.cancel() if self._output_path else self.close()
        )
        session.background_queue.busy_changed.connect(
            lambda is_busy: None if is_busy else self._finish_tuning()
        )
        session.project_state.opened.connect(self._discard_tuning)

    def start(
        self,
        model: ModelFiles,
        search: Decoding,
        references: Sequence[Path],
        output: Path,
        settings: Tuning,
        on_finished: Continuation = lambda: None,
    ) -> None:
        """Tune, and call `on_finished` once the weights are in use, unless tuning is stopped."""

        def submit(formats: dict[str, Any], on_error: Callable[[Failed], None]) -> None:
            project = replace(self._session.project, model=model, decode=replace(search, **formats))
            job = model_tasks.tune, project, references, output, settings
            self._session.background_queue.submit(
                *job, on_success=self._add_iteration, on_error=on_error, job_key="tuning"
            )
            self._show_start(output, search)
            self._on_finished = on_finished

        self._session.submit_with_formats(submit)

    def _show_start(self, output: Path, search: Decoding) -> None:
        self.iterations, self._output_path = [], output
        self.plot.show_series([])
        self.table.set_columns()
        self.summary.setText("Translating the development set…")
        self.stop.setText("Stop")
        self.setWindowTitle(f"Tuning with {search.decoder or 'the default decoder'}")
        self.show()

    def _add_iteration(self, latest: Iteration | None) -> None:
        if latest is None:
            self._finish_tuning(is_finished=True)
            return
        self.iterations.append(latest)
        self.plot.set_y_title(latest.metric.title)
        indices, initial_weights = range(len(self.iterations)), self.iterations[0].weights
        best_scores = [iteration.best_score for iteration in self.iterations]
        self.plot.show_series(
            [
                Series(
                    "each iteration", indices, [iteration.score for iteration in self.iterations]
                ),
                Series("best so far", indices, best_scores, Qt.PenStyle.DashLine),
            ]
        )
        rows = [
            (name, f"{initial_weights.get(name, 0):.4f}", f"{weight:.4f}")
            for name, weight in latest.best_weights.items()
        ]
        self.table.show_table(TextTable(("Feature", "At first", "Best"), rows, "<>>"))
        self.summary.setText(format_as_sentence(str(latest)))

    def _finish_tuning(self, *, is_finished: bool = False) -> None:
        output, self._output_path = self._output_path, None
        self.stop.setText("Close")
        if output and self.iterations:
            first, last = self.iterations[0], self.iterations[-1]
            result = (
                f"The {last.metric.title} went from {first.score:.2f} to {last.best_score:.2f}."
            )
            if last.best_score == first.score:
                result = f"No weights beat the first, with {first.metric.title} {first.score:.2f}."
            output_message = f"The weights are in {output.name}, and in use."
            self.summary.setText(f"{'Stopped. ' * (not is_finished)}{result} {output_message}")
            self._session.edits.load_weights(output)
            if is_finished:
                self._on_finished()
        elif output:
            self.close()

    def _discard_tuning(self) -> None:
        self._session.background_queue.discard_jobs("tuning")
        self._output_path = None
        self.close()
