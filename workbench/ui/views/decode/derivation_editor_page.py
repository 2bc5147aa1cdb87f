"""The base class of the pages on which the user changes a derivation, with undo."""

from PySide6.QtGui import QAction, QTextCursor
from PySide6.QtWidgets import QWidget

from workbench.choosing import Option
from workbench.queries import forest_queries
from workbench.queries.forest_queries import Choices, Position
from workbench.reporting.tables import format_percent
from workbench.session.session import Session
from workbench.session.undo import UndoCommand, UndoStack
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.scrolling_label import ScrollingLabel
from workbench.ui.widgets.text_formatting import format_as_sentence, format_word_diff
from workbench.workers.process import Failed

_SCORE_TOLERANCE = 5e-4
_MIN_MARGINAL = 1e-5


class DerivationEditorPage(ContentOrHint):
    """A subclass lays out `translation` and the result of `create_buttons` in `content`."""

    is_manual: bool
    """Whether a choice fixes one step and advances to the next, instead of replacing a rule."""
    verb: str

    def __init__(self, session: Session, content: QWidget) -> None:
        super().__init__(content)
        self._session, self.undo_stack = session, UndoStack()
        self._search_arguments: tuple[str, str, int | None] | None = None
        self._position = self._shown_position = Position()
        self.choices: Choices | None = None
        self.selected_index = 0
        self.translation = ScrollingLabel(2)
        self.translation.setToolTip("The whole translation with the selected rule")
        self.apply_action = create_action(
            self, self.verb, lambda: self.apply_option(self.selected_index), "", "check"
        )
        self.restart_action = create_action(self, "Start Over", self._restart, "", "restart")

    def create_buttons(self, *history_actions: QAction) -> list[QWidget]:
        return [
            create_tool_button(self.apply_action, with_text=True),
            *map(create_tool_button, (*history_actions, self.restart_action)),
        ]

    def load_source(self, source: str) -> None:
        """Reset the page for `source`, with the current model and search settings."""
        session = self._session
        self._search_arguments = (
            source,
            session.model_state.decoder.name,
            session.project.decode.beam,
        )
        self.choices = None
        self.undo_stack.clear()
        self.show_hint("Listing the options…")
        self.go_to(Position())

    def showEvent(self, event: object) -> None:
        if self.choices is None:
            self.go_to(self._position)
        elif self.choices.options:
            self.select_option(self.selected_index)

    def show_choices(self, choices: Choices) -> None:
        raise NotImplementedError

    def go_to(self, position: Position) -> None:
        self._position, job_key = position, f"choices {self.is_manual}"
        self._session.decoder_queue.discard_jobs(job_key)
        if self._search_arguments and self.isVisible():
            self._session.submit_query(
                forest_queries.list_options,
                *(self._search_arguments, position, self.is_manual),
                on_success=self._on_choices_listed,
                on_error=self._show_failure,
                job_key=job_key,
            )
        else:
            self.choices = None

    def select_option(self, option_index: int) -> None:
        """Show the rule and the whole translation of the option at `option_index`."""
        assert self.choices
        self.selected_index, option = option_index, self.choices.options[option_index]
        self._session.selection.select_rule(option.rule)
        self.apply_action.setEnabled(self.is_manual or option_index != self.choices.current_index)
        self.show_translation(option.draft.text, self.choices.found.text)

    def show_translation(self, text: str, original_text: str) -> None:
        """Show `text`, marked where it differs from `original_text` and scrolled to there."""
        self.translation.set_markup(format_word_diff(original_text, text)[1])
        pairs = zip(text, original_text, strict=False)
        offset = next((index for index, (new, old) in enumerate(pairs) if new != old), 0)
        cursor = self.translation.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, n=offset)
        self.translation.setTextCursor(cursor)

    def apply_option(self, option_index: int) -> None:
        choices = self.choices
        # While a query is pending, the displayed options are stale.
        if choices and choices.options and self._shown_position == self._position:
            draft = choices.options[option_index].draft
            if self.is_manual or draft != choices.current:
                self._push_position(self.verb, Position(draft, choices.step + self.is_manual))

    def _show_failure(self, failure: Failed) -> None:
        self.show_hint(f"{format_as_sentence(failure.message)}.")

    def _on_choices_listed(self, choices: Choices) -> None:
        self.choices, self._shown_position = choices, self._position
        self.apply_action.setEnabled(False)
        self.restart_action.setEnabled(self.undo_stack.undo_command is not None)
        self.show_content()
        self.show_choices(choices)

    def _restart(self) -> None:
        self._push_position("Start Over", Position())

    def _push_position(self, text: str, position: Position) -> None:
        previous_position = self._position
        self.undo_stack.push(
            UndoCommand(text, lambda: self.go_to(previous_position), lambda: self.go_to(position))
        )


def format_score_difference(score: float, other_score: float, name: str) -> str:
    if abs(score - other_score) < _SCORE_TOLERANCE:
        return f"as much as {name}"
    return f"{abs(score - other_score):.3f} {'more' if score > other_score else 'less'} than {name}"


def format_marginal(marginal: float) -> str:
    return format_percent(marginal, 1) if marginal >= _MIN_MARGINAL else "< 0.001%"


def format_option_scores(option: Option) -> str:
    return f"score {option.draft.score:.3f} · marginal {format_marginal(option.marginal)}"


SCORES_TOOL_TIP = (
    "<qt>The score is that of the whole translation with the rule. The marginal is the share of "
    "the weight of all derivations that use the rule here, with each rule's words scored out of "
    "context.</qt>"
)
