"""One sentence of the test set: its texts, the evidence for its cause, and the remedies."""

import html
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QTextBrowser, QWidget

from engine.core.files import split_words
from engine.grammar import Rule
from engine.grammar.typesetting import typeset_rule
from workbench.analysis import CAUSE_TITLES, SentenceAnalysis
from workbench.analysis.diagnosis import CAUSE_DESCRIPTIONS
from workbench.analysis.sentences import MarkedWord
from workbench.analysis.translated_file import TranslatedFile, compare_features
from workbench.explaining import Explanation, evidence
from workbench.queries import decode_queries
from workbench.reporting.formatting import format_count
from workbench.reporting.tables import TextTable
from workbench.reporting.tree_text import format_tree
from workbench.session.analysis_state import ExperimentRun, OutputChoice
from workbench.ui.components.why_not_html import format_explanation
from workbench.ui.core.context import WindowContext
from workbench.ui.views.results.marked_text import format_marked_html
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.table import format_html_table
from workbench.ui.widgets.text_formatting import (
    format_as_sentence,
    format_colored_text,
    format_tool_tip,
)
from workbench.ui.widgets.theme import get_theme_colors
from workbench.workers.process import Failed

_JOB_KEY = "sentence explanation"
_MAX_LISTED_TRANSLATIONS = 100
_MIN_SUPPORT = 0.3


class SentenceDetails(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context, self._session = context, context.session
        self._sentence: SentenceAnalysis | None = None
        self._explained_query: object = None
        self._evidence_markup = ""
        self.explanation: Explanation | Failed | None = None
        """Why the current model does not output the reference."""
        self.title, self.texts, self.evidence = create_label(), QTextBrowser(), QTextBrowser()
        self.open_output = create_action(
            self, "&Open in Decode", partial(self._open_in_decode, False), "", "bug-play-outline"
        )
        self.open_baseline = create_action(
            self, "Decode the &Baseline", partial(self._open_in_decode, True)
        )
        self.go_to_loss = create_action(self, "&Go to Where It Was Pruned", self._go_to_loss)
        self.change_weight = create_action(self, "Change the &Weight", self._change_weight)
        self.use_beam = create_action(self, "Use the Wider Bea&m", self._use_beam)
        self.add_rules = create_action(self, "&Add the Best Rules", self._add_rules, "", "plus")
        self.commands = [
            *(self.open_output, self.open_baseline),
            *(self.go_to_loss, self.use_beam, self.change_weight, self.add_rules),
        ]
        self._buttons = [create_tool_button(action, with_text=True) for action in self.commands]
        self.splitter = create_splitter(
            Qt.Orientation.Horizontal, (self.texts, 11), (self.evidence, 9)
        )
        heading = create_row(self.title, *reversed(self._buttons), stretch=self.title)
        create_panel(create_column(heading, self.splitter, stretch=self.splitter), self, margin=0)
        self.show_sentence(None)

    def show_sentence(self, sentence: SentenceAnalysis | None) -> None:
        is_new = sentence != self._sentence
        self._sentence = sentence
        if self._request_explanation() or is_new or sentence is None:
            self._render()

    def refresh(self) -> None:
        self._request_explanation()
        self._render()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._render()

    def _request_explanation(self) -> bool:
        """Request the explanation of the sentence, unless it has been. Return whether it is new."""
        session, sentence, query = self._session, self._sentence, None
        run = _get_translated_file(session.analysis.output)
        has_model = session.grammar is not None and self.isVisible()
        if has_model and run and sentence and sentence.source and sentence.reference:
            words, trees = split_words(sentence.source), session.project.debugger.trees
            corrections = (format_tree(tree) for tree in trees if tree.words == words)
            source = next(corrections, run.input_texts[sentence.sentence_index])
            search = session.model_state.decoder.name, session.project.decode.beam
            query = session.model_state.get_query_model(), source, sentence.reference, *search
        if query == self._explained_query:
            return False
        self._explained_query, self.explanation = query, None
        session.decoder_queue.discard_jobs(_JOB_KEY)
        if query:
            session.decoder_queue.submit(
                *(decode_queries.explain, *query),
                on_success=self._show_explanation,
                on_error=self._show_explanation,
                job_key=_JOB_KEY,
            )
        return True

    def _show_explanation(self, explanation: Explanation | Failed) -> None:
        self.explanation = explanation
        self._render_evidence()

    def _render(self) -> None:
        self.title.setText("No sentence matches the filter")
        self.texts.clear()
        if sentence := self._sentence:
            parts = (
                f"Sentence {sentence.sentence_index + 1:,}",
                CAUSE_TITLES.get(sentence.cause or ""),
            )
            self.title.setText(" · ".join(filter(None, parts)))
            self.texts.setHtml(_format_texts(sentence))
        self._render_evidence()

    def _render_evidence(self) -> None:
        blocks = list(self._generate_evidence(self._sentence)) if self._sentence else []
        markup = "".join(f'<div style="margin-bottom: 6px">{block}</div>' for block in blocks)
        if markup != self._evidence_markup:  # The layout is slow, and resets the scroll position.
            self._evidence_markup = markup
            self.evidence.setHtml(markup)
        self.evidence.setVisible(bool(blocks))
        analysis, explanation = self._session.analysis, self.explanation
        remedies = (
            self._label_remedies(explanation)
            if isinstance(explanation, Explanation)
            else (None,) * 4
        )
        can_decode = self._sentence and self._sentence.source and self._session.grammar is not None
        has_baseline_run = analysis.baseline and isinstance(analysis.baseline.origin, ExperimentRun)
        conditions = can_decode, can_decode and has_baseline_run, *remedies
        for action, button, condition in zip(self.commands, self._buttons, conditions, strict=True):
            action.setEnabled(bool(condition))
            button.setVisible(bool(condition))

    def _label_remedies(self, explanation: Explanation) -> tuple[object, ...]:
        """Show each remedy's values on its button, and return whether each applies."""
        self.go_to_loss.setIconText("Go to the Pruning")
        if wider := explanation.wider_beam:
            self.use_beam.setIconText(f"Use Beam {wider.beam:,}")
        if change := explanation.change:
            self.change_weight.setIconText(f"Set {change.feature} to {change.beyond:.4g}")
        rules, are_supported = _select_rules(explanation)
        noun = "Plausible Rule" if are_supported else "Doubtful Rule"
        self.add_rules.setIconText(f"Add {format_count(len(rules), noun)}")
        self.add_rules.setToolTip(format_tool_tip("; ".join(map(typeset_rule, rules))))
        # A weight affects every sentence, so it is offered only if it repairs this one.
        is_repaired = change and change.translation == explanation.expected
        return explanation.loss, wider, is_repaired, rules

    def _generate_evidence(self, sentence: SentenceAnalysis) -> Iterator[str]:
        session, index, explanation = self._session, sentence.sentence_index, self.explanation
        run = _get_translated_file(session.analysis.output)
        outcome = run.outcomes[index] if run and index < len(run.outcomes) else None
        is_current = run is session.translation.result and session.translation.is_current
        prefix = "" if is_current or not run else "<b>When this output was made:</b> "
        if outcome and outcome.problem:
            yield prefix + html.escape(f"{format_as_sentence(outcome.problem)}.")
        elif sentence.cause:
            yield prefix + html.escape(CAUSE_DESCRIPTIONS[sentence.cause])
        if isinstance(explanation, Failed):
            yield html.escape(f"{format_as_sentence(explanation.message)}.")
        elif explanation:
            if not is_current:
                headline = html.escape(evidence.HEADLINES[explanation.verdict])
                yield f"<b>The reference, with the current model:</b> {headline}"
            yield format_explanation(explanation, session.model_state.weights)
        if not (run and outcome):
            return
        baseline = _get_translated_file(session.analysis.baseline)
        if baseline and (table := compare_features(baseline, run, index)).rows:
            yield format_html_table(table, wraps=True)
        ranked = enumerate(outcome.translations[:_MAX_LISTED_TRANSLATIONS], 1)
        rows = [(str(rank), f"{item.score:.3f}", item.text) for rank, item in ranked]
        if len(rows) > 1:
            yield format_html_table(
                TextTable(("k", "Score", "Translation"), rows, ">><"), wraps=True
            )
        elif rows:
            yield f"The output's model score is {rows[0][1]}."
        if unlisted_count := len(outcome.translations) - len(rows):
            yield f"+{unlisted_count:,} more; Export Translations writes them all."

    def _open_in_decode(self, is_baseline: bool) -> None:
        session, sentence = self._session, self._sentence
        choice = session.analysis.baseline if is_baseline else session.analysis.output
        if not (choice and sentence and sentence.source):
            return
        if isinstance(choice.origin, ExperimentRun):
            session.open_run(*choice.origin, sentence.sentence_index)
        elif isinstance(choice.origin, TranslatedFile):
            session.translation.decode_sentence(choice.origin, sentence.sentence_index)
        else:
            session.experiments.decode_source(
                sentence.sentence_index, sentence.source, sentence.source
            )

    def _go_to_loss(self) -> None:
        if isinstance(self.explanation, Explanation) and (loss := self.explanation.loss):
            self._open_in_decode(False)
            self._session.decode_controller.start_at_event(loss.time)

    def _use_beam(self) -> None:
        if isinstance(self.explanation, Explanation) and (wider := self.explanation.wider_beam):
            self._session.update_decoding(beam=wider.beam)

    def _change_weight(self) -> None:
        if isinstance(self.explanation, Explanation) and (change := self.explanation.change):
            self._session.edits.set_weight(change.feature, change.beyond)

    def _add_rules(self) -> None:
        if isinstance(self.explanation, Explanation):
            self._session.edits.add_rules(*_select_rules(self.explanation)[0])


def _select_rules(explanation: Explanation) -> tuple[list[Rule], bool]:
    """Return the well-supported suggestions and True or, if there are none, the best and False."""
    bridges = explanation.gaps.bridges if explanation.gaps else []
    supported = [item for item in bridges if item.support is None or item.support >= _MIN_SUPPORT]
    return [bridge.rule for bridge in supported or bridges[:1]], bool(supported)


def _get_translated_file(choice: OutputChoice | None) -> TranslatedFile | None:
    return choice.origin if choice and isinstance(choice.origin, TranslatedFile) else None


def _format_texts(sentence: SentenceAnalysis) -> str:
    lines: dict[str, list[MarkedWord]] = {}
    if sentence.source is not None:
        lines["Source"] = sentence.mark_source()
    if sentence.reference is not None:
        lines["Reference"] = sentence.mark_reference()
    if sentence.is_changed:
        lines["Baseline"] = sentence.mark_baseline()
    lines["Output"] = sentence.mark_output()
    muted = get_theme_colors().muted
    rows = (
        f'<tr><td style="white-space: nowrap">{format_colored_text(title, muted)}&nbsp;</td>'
        f'<td width="100%">{format_marked_html(words)}</td></tr>'
        for title, words in lines.items()
    )
    return f'<table cellspacing="0" cellpadding="3">{"".join(rows)}</table>'
