"""The Test set view: find the worst translations, see their causes, and measure a fix."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.grammar import parse_rule
from engine.grammar.typesetting import typeset_rule
from workbench.analysis.summaries import Summary
from workbench.reporting.tables import TextTable
from workbench.session.analysis_state import LATEST
from workbench.ui.core.context import WindowContext, has_corpus, has_grammar
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.views.results.output_bar import OutputBar
from workbench.ui.views.results.sentences_mode import SentencesMode
from workbench.ui.views.results.summary_mode import SummaryMode
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_action
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.prompts import prompt_for_output_file
from workbench.ui.widgets.table import Table
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.text_formatting import format_as_sentence

_SUMMARY_TITLES = {
    "frequencies": "Words",
    "lengths": "Lengths",
    "ngrams": "N-grams",
    "rules": "Rules",
}
_EXPORT_FORMATS = {
    "Web page (*)": "html",
    "Text (*)": "text",
    "JSON lines (*)": "jsonl",
    "CSV (*)": "csv",
    "TSV (*)": "tsv",
    "Markdown (*)": "markdown",
    "LaTeX (*)": "latex",
}


class TestSetView(View):
    def __init__(self, context: WindowContext) -> None:
        self._context, self._session = context, context.session
        self._shown_sources: object = None
        self.sentences, self.model_table = SentencesMode(context), Table()
        self.summaries = {
            key: SummaryMode(has_chart=key in ("frequencies", "lengths")) for key in _SUMMARY_TITLES
        }
        summary_modes = {_SUMMARY_TITLES[key]: mode for key, mode in self.summaries.items()}
        self._modes = ModeStack(
            {"Sentences": self.sentences, **summary_modes, "Model": self.model_table}
        )
        parent = self.sentences
        self.pin = create_action(
            parent,
            "&Pin as the Baseline",
            self._session.translation.pin_baseline,
            "",
            "pin-outline",
        )
        self.export = create_action(
            parent, "E&xport the Analysis…", self._export_analysis, "", "export"
        )
        self.resume = create_action(parent, "&Resume the Analysis", self._resume_work, "", "play")
        rescore, translate, open_files = context.get_actions(
            "results.rescore", "model.translate", "results.open_outputs"
        )
        self.bar = OutputBar(self._session, rescore, self.pin, translate, open_files, self.export)
        self.headline = create_label(wrap=True)
        heading = create_row(self.headline, self.sentences.query)
        heading.setStretch(0, 5)
        heading.setStretch(1, 1)
        heading.setAlignment(self.sentences.query, Qt.AlignmentFlag.AlignTop)
        body = create_panel(create_column(heading, self._modes, stretch=self._modes), margin=0)
        self.stage = ContentOrHint(body, self.resume)
        hint_actions = context.get_actions(
            *("results.rescore", "model.train", "file.open", "model.translate"),
            "results.open_outputs",
        )
        content = create_panel(create_column(self.bar, self.stage, stretch=self.stage))
        super().__init__(content, *hint_actions, modes=self._modes)

        for mode in self.summaries.values():
            mode.row_opened.connect(self._show_summary_row)
        self.sentences.query.textEdited.connect(
            lambda: self._modes.setCurrentWidget(self.sentences)
        )
        self._session.analysis.changed.connect(self._show_analysis)
        self._session.analysis.diagnosed.connect(self._show_diagnoses)
        self._session.project_state.opened.connect(self._clear_filters)
        context.state_changed.connect(self._update_state)
        self._update_state()

    def get_commands(self) -> list[list[QAction]]:
        return [
            [self.pin, self.export, self.resume],
            self.sentences.details.commands,
            [self.sentences.disable_rule, self.sentences.clear_subset],
        ]

    def get_filter_field(self) -> QLineEdit:
        return self.sentences.query

    def get_focus_widget(self) -> QWidget:
        return self.sentences.query if self.sentences.query.hasFocus() else self.sentences.table

    def showEvent(self, event: object) -> None:
        self._session.analysis.set_active(True)
        self._show_analysis()

    def hideEvent(self, event: object) -> None:
        self._session.analysis.set_active(False)

    def _resume_work(self) -> None:
        self._session.analysis.set_active(True)

    def _clear_filters(self) -> None:
        self.sentences.query.clear()
        self.sentences.show_category(None)
        self.sentences.show_all()

    def _show_analysis(self) -> None:
        if not self.isVisible():
            return
        state = self._session.analysis
        self.bar.update_choices()
        self._update_state()
        if not (analysis := state.result):
            return
        self.headline.setText(" · ".join(analysis.list_headline_fields()))
        self.headline.setToolTip(
            analysis.significance.describe("Baseline BLEU") if analysis.significance else ""
        )
        # A subset keeps its meaning after an edit, but not for another test set.
        if (sources := [item.source for item in analysis.sentences]) != self._shown_sources:
            self._shown_sources = sources
            self.sentences.show_all()
        self.sentences.show_analysis(analysis)
        self.sentences.details.refresh()
        self._show_summaries()
        self._show_model_table()

    def _show_diagnoses(self) -> None:
        if self.isVisible() and (analysis := self._session.analysis.result):
            self.sentences.show_analysis(analysis)
            self.bar.update_status()

    def _show_summaries(self) -> None:
        state = self._session.analysis
        assert state.result
        if state.result.scores is None:
            hint = "This summary needs references. Choose them in Translate a File."
        elif state.undiagnosed_count:
            hint = "The rules are listed once the model that made this output has found all causes."
        else:
            hint = "The rules are known only for the test set's latest and pinned translations."
        for key, mode in self.summaries.items():
            mode.show_summary(state.result.summaries.get(key), hint)

    def _show_model_table(self) -> None:
        state = self._session.analysis
        entries, baseline_entries = (
            choice.list_entries() if choice else [] for choice in (state.output, state.baseline)
        )
        rows = [
            ("both" if entry in baseline_entries else "output", *entry) for entry in entries
        ] + [("baseline", *entry) for entry in baseline_entries if entry not in entries]
        rows.sort(key=lambda row: (row[0] == "both", row[1]))
        table = TextTable(("In", "Kind", "Value"), rows, "<<<")
        self.model_table.show_table(
            table if state.baseline else TextTable(("Kind", "Value"), entries, "<<")
        )

    def _update_state(self) -> None:
        """Update all that depends on the model and on the workers."""
        if not self.isVisible():
            return
        session, state = self._session, self._session.analysis
        self.pin.setEnabled(state.output_key == LATEST and session.translation.result is not None)
        self.export.setEnabled(state.result is not None)
        self.resume.setEnabled(state.can_resume)
        self.bar.update_status()
        self.sentences.details.show_sentence(self.sentences.table.selected_sentence)
        if not state.has_output:
            self._offer_missing_step()
            return
        self.show_content()
        if state.result:
            self.stage.show_content()
        elif state.error:
            self.stage.show_hint(f"{format_as_sentence(state.error)}.", with_actions=False)
        else:
            hint = "Scoring…" if state.is_working else "The analysis was cancelled."
            self.stage.show_hint(hint, with_actions=not state.is_working)

    def _offer_missing_step(self) -> None:
        context, session = self._context, self._session
        action_ids = ["results.open_outputs"]
        if session.background_queue.is_busy:
            hint, action_ids = (
                "Translating…" if session.translation.is_translating else "Loading…",
                [],
            )
        elif has_grammar(context) and session.inputs:
            hint = "Score the test set to find its worst translations and their causes."
            action_ids[:0] = "results.rescore", "model.translate"
        elif has_grammar(context):
            hint = "Choose an input and its references to find the worst translations."
            action_ids[:0] = ["model.translate"]
        else:
            hint = "Train or open a model to translate a test set, or analyze any system's output."
            action_ids[:0] = (
                ["model.train"] if has_corpus(context) else ["model.train", "file.open"]
            )
        self.show_hint(hint, with_actions=context.get_actions(*action_ids))

    def _show_summary_row(self, summary: Summary, row_index: int) -> None:
        rule_text = summary.report.records[row_index].get("rule")
        rule = parse_rule(rule_text) if rule_text else None
        label = f"the rule {typeset_rule(rule)}" if rule else summary.row_labels[row_index]
        self.sentences.show_subset(label, summary.sentence_indices[row_index], rule)
        self._modes.setCurrentWidget(self.sentences)

    def _export_analysis(self) -> None:
        def write_file(path: Path, output_format: str) -> None:
            indices = [sentence.sentence_index for sentence in self.sentences.table.sentences]
            self._session.analysis.export(indices, path, output_format)

        write = self._session.guard_output(write_file)
        prompt_for_output_file(self, "Export the Analysis", "analysis.html", _EXPORT_FORMATS, write)


VIEW = ViewSpec("test_set", "Test set", Workspace.RESULTS, TestSetView)
