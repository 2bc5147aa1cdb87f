"""The Why Not page: why the decoder did not output a given translation, and the remedies."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QLineEdit, QScrollArea, QWidget

from engine.grammar.edits import format_rule_line
from workbench.explaining import Explanation
from workbench.forced_decoding import Bridge
from workbench.queries import decode_queries
from workbench.session.session import Session
from workbench.ui.components import why_not_html
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.flowing_text import FlowingText
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.text_formatting import format_as_sentence, format_tool_tip
from workbench.workers.process import Failed


class _SuggestionRow(QWidget):
    def __init__(self, bridge: Bridge, session: Session) -> None:
        super().__init__()
        self.text = FlowingText()
        self.text.setHtml(why_not_html.format_bridge(bridge))
        self.text.setToolTip(format_tool_tip(format_rule_line(bridge.rule)))
        self.add_rule = create_action(self, "Add", lambda: session.edits.add_rules(bridge.rule))
        self.button = create_tool_button(self.add_rule, with_text=True)
        row = create_row(self.text, self.button, stretch=self.text)
        row.setAlignment(self.button, Qt.AlignmentFlag.AlignTop)
        create_panel(row, self, margin=0)


class WhyNotPage(QWidget):
    """One narrow column: the expected translation, its verdict, the rules, the closest output."""

    time_requested = Signal(int)
    beam_requested = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._source, self._reference = session, "", ""
        self._words: object = None
        self.explanation: Explanation | None = None
        self.target_edit = QLineEdit(placeholderText="Expected translation")
        self.use_reference = create_action(self, "Re&ference", self._use_reference)
        self.go_to_step = create_action(self, "&Go to the Step That Lost It", self._go_to_step)
        self.use_beam = create_action(self, "Use That &Beam", self._use_beam)
        self.add_rules = create_action(self, "&Add All Rules", self._add_rules)
        self.use_weight = create_action(self, "Change That &Weight", self._use_weight)
        self.show_derivations = create_action(self, "Show Both &Derivations", self._render_details)
        self.show_derivations.setCheckable(True)
        self.remedies = [self.go_to_step, self.use_beam, self.use_weight, self.add_rules]
        self.buttons = {
            action: create_tool_button(action, with_text=True)
            for action in (*self.remedies, self.show_derivations)
        }
        self.report, self.closest_report, self.details = FlowingText(), FlowingText(), FlowingText()
        self.suggestion_rows: list[_SuggestionRow] = []
        self._suggestion_layout = create_column()
        self.scroll_area = self._create_scroll_area()
        self.stage = ContentOrHint(self.scroll_area)
        query_row = create_row(
            self.target_edit,
            create_tool_button(self.use_reference, with_text=True),
            stretch=self.target_edit,
        )
        create_panel(create_column(query_row, self.stage, stretch=self.stage), self, margin=3)
        self.target_edit.returnPressed.connect(self._request_explanation)
        self._request_explanation()

    @property
    def typed_target(self) -> str | None:
        return text if (text := self.target_edit.text()) not in ("", self._reference) else None

    def load_source(
        self, source: str, words: object, reference: str, forced_target: str | None = None
    ) -> None:
        """Explain again for `source`, with `forced_target`, or `reference` if `words` changed."""
        if words != self._words or forced_target:
            self.target_edit.setText(forced_target or reference)
            self.target_edit.setCursorPosition(0)
            self.scroll_area.verticalScrollBar().setValue(0)
        self._source, self._words, self._reference = source, words, reference
        self.use_reference.setEnabled(bool(reference))
        self._request_explanation()

    def showEvent(self, event: object) -> None:
        self.target_edit.selectAll()
        self.target_edit.setFocus()
        if self.explanation is None:
            self._request_explanation()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.explanation:
            self._show_explanation(self.explanation)  # The text has the theme's colors.

    @property
    def _reachable(self) -> Explanation | None:
        """The explanation of the expected translation or, if it is unreachable, of the closest."""
        explanation = self.explanation
        return (
            explanation.closest.explanation if explanation and explanation.closest else explanation
        )

    def _create_scroll_area(self) -> QScrollArea:
        column = create_column(
            self.report,
            self._suggestion_layout,
            self.buttons[self.add_rules],
            self.closest_report,
            *(button for action, button in self.buttons.items() if action is not self.add_rules),
            self.details,
            None,
        )
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setWidget(create_panel(column))
        scroll_area.setBackgroundRole(QPalette.ColorRole.Base)
        scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        return scroll_area

    def _use_reference(self) -> None:
        self.target_edit.setText(self._reference)
        self._request_explanation()

    def _request_explanation(self) -> None:
        session = self._session
        session.decoder_queue.discard_jobs("explain")
        self._show_explanation(None)
        if not self.target_edit.text().strip():
            self.stage.show_hint(
                "Type a translation and press Return, to learn why the decoder does not output it."
            )
        elif self.isVisible() and self._source:
            self.stage.show_hint("Explaining…")
            search = session.model_state.decoder.name, session.project.decode.beam
            query = (decode_queries.explain, self._source, self.target_edit.text(), *search)
            session.submit_query(
                *query,
                on_success=self._show_explanation,
                on_error=self._show_failure,
                job_key="explain",
            )

    def _show_failure(self, failure: Failed) -> None:
        self.stage.show_hint(f"{format_as_sentence(failure.message)}.")

    def _show_explanation(self, explanation: Explanation | None) -> None:
        self.explanation = explanation
        reachable, weights = self._reachable, self._session.model_state.weights
        for action, evidence in (
            (self.go_to_step, reachable and reachable.loss),
            (self.use_beam, reachable and reachable.wider_beam),
            (self.use_weight, reachable and reachable.change),
            (self.add_rules, explanation and explanation.gaps),
            (self.show_derivations, reachable and reachable.forced),
        ):
            action.setEnabled(bool(evidence))
            self.buttons[action].setVisible(bool(evidence))
        if explanation is None:
            return
        gaps, closest = explanation.gaps, explanation.closest
        gaps_html = why_not_html.format_gaps(gaps) if gaps else ""
        self.report.show_html(why_not_html.format_verdict(explanation, weights) + gaps_html)
        self._show_suggestions(gaps.bridges if gaps else [])
        self.closest_report.show_html(
            why_not_html.format_closest(closest, explanation.expected, weights) if closest else ""
        )
        self._render_details()
        self.stage.show_content()

    def _show_suggestions(self, bridges: list[Bridge]) -> None:
        for row in self.suggestion_rows:
            row.hide()
            row.deleteLater()
        self.suggestion_rows = [_SuggestionRow(bridge, self._session) for bridge in bridges]
        for row in self.suggestion_rows:
            self._suggestion_layout.addWidget(row)

    def _render_details(self) -> None:
        reachable, text = self._reachable, ""
        if reachable and reachable.forced and self.show_derivations.isChecked():
            title = "Expected" if reachable is self.explanation else "Closest"
            weights = self._session.model_state.weights
            text = why_not_html.format_derivations(reachable, title, weights)
        self.details.show_html(text)

    def _go_to_step(self) -> None:
        if self._reachable and (loss := self._reachable.loss):
            self.time_requested.emit(loss.time)

    def _use_beam(self) -> None:
        if self._reachable and (wider_beam := self._reachable.wider_beam):
            self.beam_requested.emit(wider_beam.beam)

    def _use_weight(self) -> None:
        if self._reachable and (change := self._reachable.change):
            self._session.edits.set_weight(change.feature, change.beyond)

    def _add_rules(self) -> None:
        if self.explanation and (gaps := self.explanation.gaps):
            self._session.edits.add_rules(*(bridge.rule for bridge in gaps.bridges))
