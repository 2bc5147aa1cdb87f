"""A canvas whose drawing is laid out for the size of the view, above a strip of words."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QEvent, QSizeF
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGraphicsScene

from workbench.ui.graphics.canvas import MARGIN, Canvas, create_scene_figure, get_padded_bounds
from workbench.ui.graphics.figure_export import Figure
from workbench.ui.graphics.word_strip import WordStrip, mark_current_words


class FittingCanvas(Canvas):
    """`draw` omits what exceeds `get_available_size`. Figures and the overview omit nothing."""

    def __init__(self) -> None:
        super().__init__()
        self._is_drawing_whole = False
        self.word_strip = WordStrip()
        """It lies at the bottom of the canvas, unless a page adds it to a wider layout."""
        self.word_strip.setParent(self)
        self.word_strip.hide()

    def get_available_size(self) -> QSizeF | None:
        """Return the size that `draw` may fill, or None if it must draw everything."""
        if self._is_drawing_whole:
            return None
        return QSizeF(self.maximumViewportSize()) - QSizeF(1, 1) * (2 * MARGIN + 4)

    def show_words(self, words: Sequence[str], current_indices: Collection[int]) -> None:
        """Show `words` under the drawing, and mark those at `current_indices`."""
        self.word_strip.show_words(mark_current_words(words, current_indices))
        if self.word_strip.isHidden():
            self.word_strip.show()
            self._lay_out_word_strip()

    def create_figure(self) -> Figure:
        # `draw` rebinds the attributes that refer to the displayed items, so they are restored.
        attributes = dict(vars(self))
        self.drawing, self._is_drawing_whole = QGraphicsScene(), True
        try:
            self.draw()
            return create_scene_figure(self.drawing, get_padded_bounds(self.drawing))
        finally:
            vars(self).update(attributes)

    def toggle_overview(self) -> None:
        self._is_drawing_whole = not self.is_zoomed
        self.redraw()
        super().toggle_overview()
        self.follow_focus()

    def redraw(self) -> None:
        super().redraw()
        self.follow_focus()

    def follow_focus(self) -> None:
        """Scroll to the current part of the drawing."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out_word_strip()
        self.invalidate()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._lay_out_word_strip()
        super().changeEvent(event)

    def _lay_out_word_strip(self) -> None:
        if self.word_strip.parent() is not self:
            return
        height = 0 if self.word_strip.isHidden() else self.word_strip.sizeHint().height()
        if height != self.viewportMargins().bottom():
            self.setViewportMargins(0, 0, 0, height)
        frame = self.contentsRect()
        self.word_strip.setGeometry(frame.adjusted(0, frame.height() - height, 0, 0))
