"""The Experiments view: choose what to vary, run it, and read and export the results."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction

from workbench.experiments import Experiment, reports
from workbench.experiments.plots import PlotRequest
from workbench.reporting import diagnostics
from workbench.reporting.formatting import format_count
from workbench.session.analysis_state import get_run_key
from workbench.tasks import experiment_tasks
from workbench.ui import drawing
from workbench.ui.components.runs_pane import RunsPane
from workbench.ui.core.context import WindowContext, has_corpus, has_grammar
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.dialogs.export_runs_dialog import TABLE_FORMATS, ExportRunsDialog
from workbench.ui.views.results.eliding_combo_box import ElidingComboBox
from workbench.ui.views.results.lengths_page import LengthsPage
from workbench.ui.views.results.plan_dialog import COMPARE_BINARIZATIONS, PlanDialog
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.prompts import open_dialog, prompt_for_output_file, show_prompt
from workbench.ui.widgets.table import Table
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.text_formatting import format_as_sentence


class ExperimentsView(View):
    def __init__(self, context: WindowContext) -> None:
        self._context, self._session = context, context.session
        self._store = context.session.experiments
        self._shown_experiments: dict[object, Experiment] = {}
        self.history, self.summary = ElidingComboBox(12, "The experiment"), create_label(wrap=True)
        self.runs, self.lengths, self.model_table = RunsPane(), LengthsPage(), Table()
        self._modes = ModeStack(
            {"Runs": self.runs, "Lengths": self.lengths, "Model": self.model_table}
        )
        self.plan_dialog = PlanDialog(context.window, self._session)
        parent = self._modes
        self.new_experiment = create_action(
            parent, "&New Experiment…", self.plan_dialog.open, "", "plus"
        )
        self.compare_binarizations = create_action(
            parent, "Compare &Binarizations", self._compare_binarizations
        )
        self.run = create_action(
            parent, "&Run the Experiment Again", self._run_experiment, "Ctrl+Return", "refresh"
        )
        self.compare_runs = create_action(parent, "&Compare Runs", self._compare_runs)
        self.compare_runs.setToolTip(
            "Compare the two selected runs sentence by sentence, or one with the first run"
        )
        self.export = create_action(parent, "E&xport…", self._export_report, "", "export")
        buttons = (
            create_tool_button(action, with_text=True)
            for action in (
                self.new_experiment,
                self.compare_binarizations,
                self.compare_runs,
                self.export,
            )
        )
        heading = create_row(self.history, *buttons, stretch=self.history)
        summary_line = FixedHeightLabel(self.summary)
        status = create_row(summary_line, self.runs.plot_groups.switch, stretch=summary_line)
        content = create_column(heading, status, self._modes, stretch=self._modes)
        self._start_actions = [self.new_experiment, self.compare_binarizations]
        missing_step_actions = context.get_actions("model.train", "file.open", "file.open_input")
        super().__init__(
            create_panel(content), *self._start_actions, *missing_step_actions, modes=self._modes
        )

        self.plan_dialog.accepted.connect(self._run_experiment)
        self._store.changed.connect(self._update_history)
        self.history.activated.connect(self._update_state)
        self._modes.currentChanged.connect(self._update_state)
        self.runs.run_opened.connect(self._open_run)
        self.lengths.sentence_opened.connect(self._open_run)
        context.state_changed.connect(self._update_state)
        self._update_history(0)

    @property
    def experiment(self) -> Experiment | None:
        return self._store.experiments.get(self.history.currentData())

    def get_commands(self) -> list[list[QAction]]:
        return [[*self._start_actions, self.run], [self.compare_runs, self.export]]

    def showEvent(self, event: object) -> None:
        self._store.load_experiments()
        self._update_state()

    def _update_history(self, selected_number: int) -> None:
        self.history.clear()
        rows = reports.build_experiment_list(self._store.experiments).table.rows
        for number, started, sentence_count, _, decoders in reversed(rows):
            title = f"{number}. {started} · {sentence_count} sentences · {decoders}"
            self.history.addItem(title, int(number))
        self.history.setCurrentIndex(self.history.findData(selected_number))
        if self.isVisible():
            self._store.load_experiments()
        self._update_state()

    def _update_state(self) -> None:
        if not self.isVisible():
            return
        session, experiment = self._session, self.experiment
        is_ready = has_grammar(self._context) and bool(session.inputs)
        for action in *self._start_actions, self.run:
            action.setEnabled(is_ready and not self._store.is_running)
        self.export.setEnabled(experiment is not None)
        self.compare_runs.setEnabled(experiment is not None and len(experiment.runs) > 1)
        if experiment:
            self._show_experiment(experiment)
        elif session.background_queue.is_busy:
            hint = (
                "Running the experiment… Esc cancels it." if self._store.is_running else "Loading…"
            )
            self.show_hint(hint, with_actions=False)
        elif is_ready:
            hint = "Compare decoders, beams, binarizations or systems by size, speed and BLEU."
            self.show_hint(hint, with_actions=self._start_actions)
        elif has_grammar(self._context):
            hint = "Open an input file to compare searches on it."
            self.show_hint(hint, with_actions=self._context.get_actions("file.open_input"))
        else:
            action_ids = ["model.train", *["file.open"] * (not has_corpus(self._context))]
            hint = "Train or open a model to compare searches with it."
            self.show_hint(hint, with_actions=self._context.get_actions(*action_ids))

    def _show_experiment(self, experiment: Experiment) -> None:
        """Show `experiment` in the current mode only, since each mode is slow to update."""
        sentences = format_count(len(experiment.compared_indices), "sentence")
        fields = [f"{format_count(len(experiment.runs), 'run')}, with means over {sentences}"]
        if self._store.is_stale(self.history.currentData()):
            fields.insert(0, "stale: the model or the input has changed since")
        if all(run.trial.beam is None for run in experiment.runs):
            fields.append("no language model is used, so there is no beam")
        fields += diagnostics.describe_skipped(experiment.failures, "sentence", "left out")
        self.summary.setText(format_as_sentence(" · ".join([*fields, *experiment.notes])))
        self.show_content()
        self.runs.plot_groups.switch.setVisible(self._modes.currentWidget() is self.runs)
        if self._shown_experiments.get(mode := self._modes.currentWidget()) is not experiment:
            self._shown_experiments[mode] = experiment
            if isinstance(mode, RunsPane | LengthsPage):
                mode.show_experiment(experiment)
            else:
                self.model_table.show_table(reports.build_model_report(experiment).table)

    def _compare_binarizations(self) -> None:
        self.plan_dialog.apply_preset(COMPARE_BINARIZATIONS)
        self._run_experiment()

    def _run_experiment(self) -> None:
        dialog = self.plan_dialog
        if error := dialog.get_validation_error():
            self._session.report_error(error)
            return
        dialog.sentence_count.interpretText()
        self._store.run_experiment(
            dialog.other_projects,
            dialog.get_plan(),
            dialog.sentence_count.value(),
            self._session.transforms.original_path,
        )
        self._modes.setCurrentWidget(self.runs)
        self._update_state()

    def _open_run(self, run_index: int, sentence_index: int | None = None) -> None:
        if experiment := self.experiment:
            index = experiment.compared_indices[0] if sentence_index is None else sentence_index
            self._session.open_run(experiment, run_index, index)

    def _compare_runs(self) -> None:
        assert self.experiment
        indices, last_index = self.runs.list_selected_runs(), len(self.experiment.runs) - 1
        if len(indices) < 2:
            indices = [0, max(indices, default=0) or last_index]
        number = self.history.currentData()
        self._session.analysis.select_outputs(
            get_run_key(number, indices[-1]), get_run_key(number, indices[0])
        )
        self._context.show_view("test_set")

    def _export_report(self) -> None:
        def prompt_for_runs_file() -> None:
            assert experiment
            report = reports.summary(experiment, dialog.get_column_keys())
            self._prompt_for_table(report, "runs.tex", dialog.get_plot_request())

        experiment, mode = self.experiment, self._modes.currentWidget()
        assert experiment
        if mode is self.lengths:
            self._prompt_for_table(reports.build_sentence_report(experiment), "sentences.tex")
        elif mode is self.model_table:
            self._prompt_for_table(reports.build_model_report(experiment), "model.tex")
        else:
            dialog = ExportRunsDialog(self, experiment)
            open_dialog(dialog, prompt_for_runs_file)

    def _prompt_for_table(
        self, report: reports.Report, default_name: str, plot: PlotRequest | None = None
    ) -> None:
        def write_table(path: Path, output_format: str) -> None:
            job = experiment_tasks.export_report, report, path, output_format
            session.background_queue.submit(*job, on_success=session.report_diagnostics)
            if not plot:
                return
            plot_path = path.with_name(f"{path.stem}{plot.path.suffix}")
            if plot_path == path:  # The user gave the table the plot's suffix.
                plot_path = path.with_stem(f"{path.stem}-plot")
            export_plot = partial(session.guard_output(write_plot), plot_path, "")
            if plot_path.exists():
                show_prompt(self, f"{plot_path} already exists.", {"Replace It": export_plot})
            else:
                export_plot()

        def write_plot(path: Path, _: str) -> None:
            assert plot
            job = drawing.export_runs_plot, experiment, replace(plot, path=path)
            session.background_queue.submit(*job, on_success=session.report_diagnostics)

        session, experiment = self._session, self.experiment
        write = session.guard_output(write_table)
        prompt_for_output_file(self, "Export the Table", default_name, TABLE_FORMATS, write)


VIEW = ViewSpec("experiments", "Experiments", Workspace.RESULTS, ExperimentsView)
