"""The base class of the views that show the decoding of the current input."""

from PySide6.QtWidgets import QWidget

from workbench.ui.components.result_header import ResultHeader
from workbench.ui.core.context import WindowContext
from workbench.ui.core.model_view import ModelView
from workbench.ui.widgets.layouts import create_column, create_panel
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.text_formatting import format_as_sentence
from workbench.workers.process import Failed


class DecodeView(ModelView):
    """Shows the translation above `page`, or else why there is none."""

    purpose = "translate with it"
    shows_failed_parse = False

    def __init__(
        self, context: WindowContext, page: QWidget, modes: ModeStack | None = None
    ) -> None:
        self._controller = context.session.decode_controller
        self.header = ResultHeader(context.session)
        self._edit_remedies = context.get_actions(
            "edit.undo", "edits.discard", "edits.weight_new_features"
        )
        self._open_input = context.actions["file.open_input"]
        content = create_panel(create_column(self.header, page, stretch=page))
        super().__init__(context, content, *self._edit_remedies, self._open_input, modes=modes)
        self._controller.result_changed.connect(self._on_result_changed)

    def load_result(self) -> None:
        """Load the controller's result or failure, or clear the page if it has neither."""
        raise NotImplementedError

    def set_presenting(self, is_presenting: bool) -> None:
        self.header.setVisible(not is_presenting)

    def _on_result_changed(self) -> None:
        self.load_result()
        failure, edits = self._controller.failure, self._session.edits
        if self._session.grammar is None:
            return
        if self._controller.result:
            self.show_content()
        elif failure is None:
            self.show_hint("Loading…", with_actions=False)
        elif self.shows_failed_parse and not isinstance(failure, Failed):
            self.show_content()
        else:
            message = failure.message if isinstance(failure, Failed) else str(failure)
            remedies = self._edit_remedies * bool(edits.current or edits.unweighted_features)
            actions = remedies if self._controller.source.strip() else [self._open_input]
            self.show_hint(f"{format_as_sentence(message).rstrip('.')}.", with_actions=actions)
        self.state_changed.emit()
