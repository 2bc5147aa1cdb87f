"""The base class of the views that need a grammar."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from workbench.ui.core.context import WindowContext, has_corpus, has_grammar
from workbench.ui.core.view import View
from workbench.ui.widgets.tabs import ModeStack


class ModelView(View):
    """While there is no grammar, offers the missing step. A subclass shows its content again."""

    purpose: str
    """Completes the sentence "Open a grammar to …"."""

    def __init__(
        self,
        context: WindowContext,
        content: QWidget,
        *empty_state_actions: QAction,
        modes: ModeStack | None = None,
    ) -> None:
        self._context, self._session = context, context.session
        self._grammar_actions = context.get_actions("model.train", "file.open", "file.new_grammar")
        super().__init__(content, *self._grammar_actions, *empty_state_actions, modes=modes)
        context.state_changed.connect(self._offer_missing_step)

    def _offer_missing_step(self) -> None:
        if has_grammar(self._context):
            return
        if self._session.background_queue.is_busy:
            self.show_hint("Loading…", with_actions=False)
        elif has_corpus(self._context):
            hint = f"There is a corpus but no grammar. Train one to {self.purpose}."
            self.show_hint(hint, with_actions=self._grammar_actions[:1])
        else:
            hint = f"Open a grammar, train one or write one to {self.purpose}."
            self.show_hint(hint, with_actions=self._grammar_actions)
