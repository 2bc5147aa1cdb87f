"""A text table that computes only its visible rows, however many rows it has."""

import html
from collections.abc import Callable, Sequence
from functools import lru_cache

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent, QStaticText
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QTableView, QWidget

from workbench.reporting.tables import TextTable
from workbench.ui.widgets.text_formatting import elide_words, force_left_to_right, format_tool_tip
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

Row = Sequence[str | Callable[[], str]]
"""A cell may be a function, which is called only if its column is visible."""
_Index = QModelIndex | QPersistentModelIndex
_NO_PARENT = QModelIndex()
_DISPLAY_ROLE, _TOOL_TIP_ROLE = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.ToolTipRole.value
_ROW_SPACING = 5
_ALIGNMENT_ROLE = Qt.ItemDataRole.TextAlignmentRole.value
_ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_PADDING = 6
_MIN_TEXT_DIGITS = 5
_HTML_ALIGNMENTS = {"<": 'align="left"', ">": 'align="right" style="padding-right: 14px"'}


def _get_cell_text(cell: str | Callable[[], str]) -> str:
    return cell if isinstance(cell, str) else cell()


class _LazyTableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.titles: Sequence[str] = ()
        self.widths: Sequence[int] = ()
        self.total_rows = 0
        self.get_row: Callable[[int], Row] = lambda _: ()

    def resize(self, row_count: int) -> None:
        """Resize to `row_count` rows without a model reset, which would repaint the header."""
        if row_count > self.total_rows:
            self.beginInsertRows(_NO_PARENT, self.total_rows, row_count - 1)
            self.total_rows = row_count
            self.endInsertRows()
        elif row_count < self.total_rows:
            self.beginRemoveRows(_NO_PARENT, row_count, self.total_rows - 1)
            self.total_rows = row_count
            self.endRemoveRows()

    def rowCount(self, parent: _Index = _NO_PARENT) -> int:
        return self.total_rows

    def columnCount(self, parent: _Index = _NO_PARENT) -> int:
        return len(self.titles)

    def data(self, index: _Index, role: int = _DISPLAY_ROLE) -> object:
        if role == _DISPLAY_ROLE:
            return _get_cell_text(self.get_row(index.row())[index.column()])
        return (
            format_tool_tip(_get_cell_text(self.get_row(index.row())[index.column()]))
            if role == _TOOL_TIP_ROLE
            else None
        )

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY_ROLE
    ) -> object:
        if role == _ALIGNMENT_ROLE and orientation == Qt.Orientation.Horizontal:
            return _ALIGN_RIGHT if self.widths[section] < 0 else _ALIGN_LEFT
        return (
            f" {self.titles[section]} "
            if role == _DISPLAY_ROLE and orientation == Qt.Orientation.Horizontal
            else None
        )


class Table(QTableView):
    row_selected = Signal(int)
    """Emitted with the index of the row that the user selected."""
    opened = Signal(int)

    min_column_scale = 0.5
    """The table scrolls instead of narrowing its text columns further."""
    elides_middle = False
    """Whether a text that is too wide loses its middle instead of its end."""

    def __init__(self) -> None:
        super().__init__()
        self._model = _LazyTableModel(self)
        self._suppress_selection_signal = False
        self._get_text_layout = lru_cache(maxsize=4096)(self._lay_out_text)
        self.setModel(self._model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        # Highlighting a section would query every row of its column.
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setMinimumSectionSize(1)
        self.selectionModel().currentRowChanged.connect(self._on_current_row_changed)
        self.activated.connect(lambda index: self.opened.emit(index.row()))

    def set_columns(self, *columns: tuple[str, int]) -> None:
        """Set `columns`, each a title and a width in digits. A negative width right-aligns."""
        self._model.beginResetModel()
        self._model.total_rows = 0
        self._model.titles = [title for title, _ in columns]
        self._model.widths = [width for _, width in columns]
        self._model.endResetModel()
        self._resize_to_font()

    def set_rows(self, row_count: int, make_row: Callable[[int], Row]) -> None:
        """Show `row_count` rows, each computed on demand by `make_row` from its index."""
        self._model.get_row = lru_cache(maxsize=512)(make_row)
        self.selectionModel().clear()
        self._model.resize(row_count)
        self.viewport().update()

    def show_table(self, table: TextTable) -> None:
        """Show `table`, with each column as wide as its longest text."""
        measure_width = self.fontMetrics().horizontalAdvance
        column_texts = zip((f" {title} " for title in table.titles), *table.rows, strict=True)
        widths = (
            -(-max(map(measure_width, cells)) // measure_width("0")) for cells in column_texts
        )
        signed_widths = [
            -width if alignment == ">" else width
            for width, alignment in zip(widths, table.column_alignments, strict=True)
        ]
        columns = [
            *zip(table.titles, signed_widths, strict=True),
            *[("", 0)] * (signed_widths[-1] < 0),
        ]
        self.min_column_scale = 1
        self.set_columns(*columns)
        self.set_rows(
            len(table.rows), lambda row_index: [*table.rows[row_index], ""][: len(columns)]
        )

    def get_row_count(self) -> int:
        return self._model.total_rows

    def get_selected_ranges(self) -> list[range]:
        selection = self.selectionModel().selection()
        return [
            range(selection.at(index).top(), selection.at(index).bottom() + 1)
            for index in range(selection.count())
        ]

    def get_row_texts(self, row_index: int) -> list[str]:
        return [_get_cell_text(cell) for cell in self._model.get_row(row_index)]

    def highlight_row(self, row_index: int) -> None:
        """Select the row at `row_index` and scroll to it, without emitting `row_selected`."""
        self._suppress_selection_signal = True
        scroll_position = self.horizontalScrollBar().value()
        self.selectRow(row_index)
        self.scrollTo(self.currentIndex())
        self.horizontalScrollBar().setValue(scroll_position)
        self._suppress_selection_signal = False

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the cells directly. Qt queries seven roles per cell, too slow for stepping."""
        if (first_row := self.rowAt(event.rect().top())) < 0:
            return
        painter, palette = QPainter(self.viewport()), self.palette()
        width, height = self.viewport().width(), self.rowHeight(first_row)
        columns = [
            (column_index, left + _PADDING, available_width, self._model.widths[column_index] < 0)
            for column_index in range(len(self._model.widths))
            if (available_width := self.columnWidth(column_index) - 2 * _PADDING) > 0
            and (left := self.columnViewportPosition(column_index)) < width
        ]
        selected_ranges = self.get_selected_ranges()
        row_tops = range(self.rowViewportPosition(first_row), event.rect().bottom() + 1, height)
        for row_index, top in zip(range(first_row, self._model.total_rows), row_tops, strict=False):
            if (
                is_selected := any(row_index in row_range for row_range in selected_ranges)
            ) or row_index % 2:
                fill_brush = palette.highlight() if is_selected else palette.alternateBase()
                painter.fillRect(0, top, width, height, fill_brush)
            painter.setPen((palette.highlightedText() if is_selected else palette.text()).color())
            cells = self._model.get_row(row_index)
            for column_index, left, available_width, is_right_aligned in columns:
                text, unused_width, top_offset = self._get_text_layout(
                    _get_cell_text(cells[column_index]), available_width, height
                )
                painter.drawStaticText(
                    left + unused_width * is_right_aligned, top + top_offset, text
                )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and self.currentIndex().isValid():
            QApplication.clipboard().setText(
                "\t".join(self.get_row_texts(self.currentIndex().row()))
            )
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_columns()

    def keyboardSearch(self, search: str) -> None:
        """Ignore `search`, because keyboard search would compute every row."""

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._resize_to_font()

    def _lay_out_text(
        self, text: str, available_width: int, height: int
    ) -> tuple[QStaticText, int, int]:
        """Lay out `text`, elided to `available_width`.

        Return the static text, the unused width, and the top offset that centers it in `height`.
        """
        static_text = QStaticText(text := force_left_to_right(text))
        static_text.setTextFormat(Qt.TextFormat.PlainText)
        static_text.prepare(font=self.font())
        size = static_text.size().toSize()
        if size.width() > available_width:
            metrics = self.fontMetrics()
            static_text.setText(
                metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, available_width)
                if self.elides_middle
                else elide_words(metrics, text, available_width)
            )
        return static_text, max(available_width - size.width(), 0), (height - size.height()) // 2

    def _resize_to_font(self) -> None:
        self._get_text_layout.cache_clear()
        metrics = self.fontMetrics()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + _ROW_SPACING)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Scale the text columns, within limits, so that all columns fill the viewport."""
        digit_width, widths = self.fontMetrics().horizontalAdvance("0"), self._model.widths
        text_digits = sum(width for width in widths if width > _MIN_TEXT_DIGITS)
        fixed_digits = sum(map(abs, widths)) - text_digits
        free_width = self.viewport().width() - 2 * _PADDING * len(widths)
        scale = (free_width / digit_width - fixed_digits) / max(text_digits, 1)
        scale = max(scale, self.min_column_scale)
        if widths and not widths[-1]:  # An empty last column takes the free width.
            scale = min(scale, 1)
        for column_index, width in enumerate(widths):
            digits = (
                max(width * scale, _MIN_TEXT_DIGITS) if width > _MIN_TEXT_DIGITS else abs(width)
            )
            self.setColumnWidth(column_index, int(digit_width * digits) + 2 * _PADDING)

    def _on_current_row_changed(self, current: QModelIndex) -> None:
        if current.isValid() and not self._suppress_selection_signal:
            self.row_selected.emit(current.row())


def format_html_table(table: TextTable, *, wraps: bool = False) -> str:
    """Return `table` as HTML for a text browser, with one column per entry of `table.aligned`."""
    palette, lines = get_theme_colors(), []
    for row_index, texts in enumerate([table.titles, *table.rows]):
        fill_color = blend_colors(
            palette.foreground, palette.background, 0 if row_index % 2 else 0.05
        ).name()
        tag = "td" if row_index else "th"
        cells = (
            f"<{tag} {_HTML_ALIGNMENTS[alignment]}>{html.escape(text)}</{tag}>"
            for text, alignment in zip(texts, table.column_alignments, strict=False)
        )
        lines.append(f'<tr bgcolor="{fill_color}">{"".join(cells)}</tr>')
    style = "" if wraps else 'style="white-space: nowrap"'
    return f'<table width="98%" cellspacing="0" cellpadding="3" {style}>{"".join(lines)}</table>'
