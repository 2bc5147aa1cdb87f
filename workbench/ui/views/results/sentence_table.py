"""The table of an analysis's sentences, which sorts by any column and marks the output's words."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRect, Signal
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QTextLayout
from PySide6.QtWidgets import QToolTip

from workbench.analysis import SentenceAnalysis
from workbench.analysis.sentence_table import SENTENCE_COLUMNS, sort_sentences
from workbench.ui.views.results.marked_text import format_marked_html, lay_out_line, select_excerpt
from workbench.ui.widgets.table import Row, Table

_COLUMN_WIDTHS = {"sentence": -5, "chrf": -6, "bleu": -6, "gain": -8, "cause": 12, "output": 40}
_COLUMN_WIDTHS |= {"source": 14, "reference": 14}
_PADDING = 4


class SentenceTable(Table):
    sentence_selected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sentences: list[SentenceAnalysis] = []
        """The sentences in the order of the rows."""
        self.sort_key, self.is_descending = "sentence", False
        self._column_keys: Sequence[str] = ()
        self.horizontalHeader().sectionClicked.connect(self._on_heading_clicked)
        self.row_selected.connect(self.sentence_selected)

    @property
    def selected_sentence(self) -> SentenceAnalysis | None:
        row_index = self.currentIndex().row()
        return self.sentences[row_index] if 0 <= row_index < len(self.sentences) else None

    def show_sentences(
        self, sentences: Sequence[SentenceAnalysis], column_keys: Sequence[str]
    ) -> None:
        """Show `sentences`, and keep the selected one selected if it is among them."""

        def build_row(row_index: int) -> Row:
            cells = (column.format_cell(self.sentences[row_index]) for column in columns[:-1])
            return [*cells, ""]  # `paintEvent` draws the output.

        selected, selected_row = self.selected_sentence, self.currentIndex().row()
        scroll_position = self.verticalScrollBar().value()
        if self.sort_key not in column_keys:
            self.sort_key, self.is_descending = "sentence", False
        self._column_keys, columns = column_keys, [SENTENCE_COLUMNS[key] for key in column_keys]
        arrows = {self.sort_key: " ▾" if self.is_descending else " ▴"}
        self.set_columns(
            *(
                (column.title + arrows.get(key, ""), _COLUMN_WIDTHS[key])
                for key, column in zip(column_keys, columns, strict=True)
            )
        )
        in_order = sort_sentences(sentences, "sentence")
        self.sentences = sort_sentences(in_order, self.sort_key, descending=self.is_descending)
        self.set_rows(len(self.sentences), build_row)
        indices = [sentence.sentence_index for sentence in self.sentences]
        if selected and selected.sentence_index in indices:
            self.highlight_row(row_index := indices.index(selected.sentence_index))
            if row_index == selected_row:
                self.verticalScrollBar().setValue(scroll_position)
        elif indices:
            self.highlight_row(0)
        self.sentence_selected.emit()

    def sort_by(self, column_key: str, *, descending: bool = False) -> None:
        """Sort by the column `column_key`, and select the first row."""
        self.sort_key, self.is_descending = column_key, descending
        self.selectionModel().clear()
        self.show_sentences(self.sentences, self._column_keys)

    def get_row_texts(self, row_index: int) -> list[str]:
        sentence = self.sentences[row_index]
        return [SENTENCE_COLUMNS[key].format_cell(sentence) for key in self._column_keys]

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if (first_row := self.rowAt(event.rect().top())) < 0:
            return
        painter, palette = QPainter(self.viewport()), self.palette()
        for row_index in range(first_row, len(self.sentences)):
            if (cell := self._get_output_rect(row_index)).top() > event.rect().bottom():
                break
            is_selected = self.selectionModel().isRowSelected(row_index)
            words = self.sentences[row_index].mark_changes()
            layout = QTextLayout("", self.font())
            excerpt = select_excerpt(words, self.fontMetrics(), cell.width())
            lay_out_line(excerpt, layout, is_colored=not is_selected)
            painter.setPen((palette.highlightedText() if is_selected else palette.text()).color())
            top = cell.top() + (cell.height() - layout.boundingRect().height()) / 2
            layout.draw(painter, QPointF(cell.left(), top))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (row_index := self.rowAt(event.pos().y())) >= 0:
            markup = format_marked_html(self.sentences[row_index].mark_changes())
            QToolTip.showText(event.globalPos(), f"<qt>{markup}</qt>", self)
            return True
        return super().viewportEvent(event)

    def _get_output_rect(self, row_index: int) -> QRect:
        left = self.columnViewportPosition(len(self._column_keys) - 1) + _PADDING
        width = self.viewport().width() - left - _PADDING
        return QRect(left, self.rowViewportPosition(row_index), width, self.rowHeight(row_index))

    def _on_heading_clicked(self, column_index: int) -> None:
        key = self._column_keys[column_index]
        self.sort_by(key, descending=key == self.sort_key and not self.is_descending)
