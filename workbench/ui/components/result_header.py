"""The translation of the current input, above each page of the Decode workspace."""

import html

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QLabel, QWidget

from engine.search import NoParse
from workbench.session.session import Session
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.scrolling_label import ScrollingLabel
from workbench.ui.widgets.text_formatting import (
    format_as_sentence,
    format_colored_text,
    format_tool_tip,
    format_word_diff,
)
from workbench.ui.widgets.theme import get_theme_colors

_MAX_LINE_COUNT = 2


class ResultHeader(QWidget):
    """After an edit, the translation without the edits is shown under the new one."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.translation, self.unedited = (ScrollingLabel(_MAX_LINE_COUNT) for _ in range(2))
        self.score = QLabel(alignment=Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
        layout = create_column(
            create_row(self.translation, self.score, stretch=self.translation), self.unedited
        )
        layout.setSpacing(0)
        create_panel(layout, self, margin=0)
        session.decode_controller.result_changed.connect(self._update_content)
        self._update_content()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._update_content()

    def _update_content(self) -> None:
        controller = self._session.decode_controller
        result, failure = controller.result, controller.failure
        self.unedited.setVisible(bool(result and result.unedited))
        if result is None:
            message = format_as_sentence(str(failure)) if isinstance(failure, NoParse) else ""
            self.translation.set_markup(html.escape(message))
            self.score.clear()
            return
        best, markup = result.best, html.escape(result.best.text)
        if unedited := result.unedited:
            old_markup, markup = format_word_diff(unedited.text, best.text)
            caption = format_colored_text("Without the edits:", get_theme_colors().muted)
            is_same = unedited.text == best.text
            self.unedited.set_markup(f"{caption} {'the same' if is_same else old_markup}")
        self.translation.set_markup(f"<b>{markup}</b>")
        is_corrected = controller.corrected_tree is not None
        self.score.setText(f"{'corrected tree · ' * is_corrected}{best.score:.3f}")
        features = ", ".join(f"{name}={value:.4g}" for name, value in best.features.items())
        self.score.setToolTip(
            format_tool_tip(f"Model score, found in {1000 * result.seconds:.1f} ms: {features}")
        )
