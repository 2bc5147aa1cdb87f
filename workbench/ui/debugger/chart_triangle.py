"""The CKY triangle: indices and words along the bottom, and above them one cell per span.

Where the cells are too small for labels, the current cell and its antecedents are enlarged.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPen

from engine.forest.constituents import Span
from workbench.replay.chart import Triangle, compute_cell_spans
from workbench.ui.debugger.chart_layout import ChartLayout, compute_min_cell_size
from workbench.ui.debugger.chart_words import mark_chart_words
from workbench.ui.graphics.figure_export import add_save_actions
from workbench.ui.graphics.painted_view import MARGIN, HitArea, PaintedView
from workbench.ui.graphics.text_painting import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    draw_text,
    get_text_painter,
)
from workbench.ui.graphics.word_strip import MarkedWords, paint_word
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_HEAT_LEVELS = 6
_MIN_OUTLINED_CELL_SIDE = 4


class TriangleView(PaintedView):
    cell_clicked = Signal(int, int)
    layout_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.chart: Triangle | None = None
        self.marked_words = MarkedWords()
        self.callouts: list[tuple[QRectF, Span]] = []
        """The enlarged cells of the most recent paint."""
        self._layout: ChartLayout | None = None
        self._constituents_by_span: dict[Span, list[int]] = {}
        self.setMinimumSize(200, 120)
        add_save_actions(self, self.create_figure)

    @property
    def chart_layout(self) -> ChartLayout:
        """The layout on the screen."""
        rect = QRectF(self.rect()).adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
        if self._layout is None or self._layout.rect != rect:
            self._layout = self._create_layout(rect)
            self._cell_rects = self._compute_cell_rects(self._layout)
        return self._layout

    def show_chart(self, chart: Triangle, unknown_words: Iterable[str] = ()) -> None:
        is_new = self.chart is None or chart.constituents is not self.chart.constituents
        self.chart, self.marked_words = chart, mark_chart_words(chart, frozenset(unknown_words))
        if is_new:
            starts, ends = compute_cell_spans(chart.constituents)
            self._cell_keys = starts * (len(chart.constituents.words) + 1) + ends
            self._constituents_by_span = defaultdict(list)
            for constituent, span in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
                self._constituents_by_span[span].append(constituent)
            self._min_span_length, self._layout = int((ends - starts).min(initial=1) > 0), None
            self.layout_changed.emit()
        self.update()

    def get_cell_rect(self, start: int, end: int) -> QRectF:
        return self.chart_layout.get_cell_rect(start, end)

    def compute_figure_size(self) -> QSize:
        """Return a size at which every word and every cell's label is drawn."""
        words = self.chart.constituents.words if self.chart else ()
        cell_size = compute_min_cell_size(words, self.fontMetrics())
        size = QSizeF(cell_size.width() * (len(words) + 2), cell_size.height() * (len(words) + 4))
        return size.toSize().expandedTo(self.size())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange) and self.chart:
            self._layout = None
            self.layout_changed.emit()
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            span := self._find_cell(event.position())
        ):
            self.cell_clicked.emit(*span)

    def find_hit_area(self, point: QPointF) -> HitArea | None:
        if (chart := self.chart) is None or (span := self._find_cell(point)) is None:
            return None
        parsed, constituents = chart.constituents, self._constituents_by_span[span]
        count = int(chart.hypothesis_counts[np.isin(chart.filled, constituents)].sum())
        labels = " ".join(dict.fromkeys(parsed.labels[index] for index in constituents))
        text = f"[{span[0]},{span[1]}] “{' '.join(parsed.get_span_words(*span))}”: {labels}"
        return HitArea(
            self.get_cell_rect(*span),
            text + f" ({_format_hypothesis_count(count)} so far)" * bool(count),
        )

    def paint_content(self, painter: QPainter, rect: QRectF) -> None:
        if (chart := self.chart) is None:
            return
        layout = self._create_layout(rect) if self.is_painting_figure else self.chart_layout
        cell_rects = (
            self._compute_cell_rects(layout) if self.is_painting_figure else self._cell_rects
        )
        self._paint_cells(painter, layout, cell_rects, chart)
        painter.setFont(layout.font)
        self._paint_axis(painter, layout)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if layout.has_labels:
            self._paint_labels(painter, layout, chart)
        callouts = self._paint_current_cells(painter, layout, chart)
        if not self.is_painting_figure:
            self.callouts = callouts

    def _create_layout(self, rect: QRectF) -> ChartLayout:
        return ChartLayout(self.marked_words.words, self._min_span_length, rect, self.font())

    def _compute_cell_rects(self, layout: ChartLayout) -> dict[int, QRectF]:
        """Return the rectangle of each cell that has a constituent, by cell key."""
        inset = int(min(layout.cell_width, layout.cell_height) >= _MIN_OUTLINED_CELL_SIDE)
        key_base = len(self.marked_words.words) + 1
        return {
            start * key_base + end: layout.get_cell_rect(start, end).adjusted(inset, inset, 0, 0)
            for start, end in self._constituents_by_span
        }

    def _paint_cells(
        self, painter: QPainter, layout: ChartLayout, cell_rects: dict[int, QRectF], chart: Triangle
    ) -> None:
        """Paint empty cells faintly, parsed cells in grey, and reached cells by their counts."""
        colors, word_count = get_theme_colors(), len(chart.constituents.words)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(blend_colors(colors.foreground, colors.background, 0.035))
        painter.drawRects(
            [
                layout.get_cell_rect(0, length)
                | layout.get_cell_rect(word_count - length, word_count)
                for length in range(self._min_span_length, word_count + 1)
            ]
        )
        painter.setBrush(blend_colors(colors.foreground, colors.background, 0.11))
        painter.drawRects(list(cell_rects.values()))
        if not chart.hypothesis_counts.any():
            return
        counts = np.bincount(self._cell_keys[chart.filled], chart.hypothesis_counts)
        keys = np.flatnonzero(counts)
        levels = (np.sqrt(counts[keys] / chart.max_hypothesis_count) * (_HEAT_LEVELS - 1)).round()
        side, corner = self.fontMetrics().height(), layout.rect.topLeft()
        for level in range(_HEAT_LEVELS):
            opacity = 0.2 + 0.42 * level / _HEAT_LEVELS
            painter.setBrush(blend_colors(colors.green, colors.background, opacity))
            swatch = QRectF(corner.x() + level * side * 0.6, corner.y() + 4, side * 0.6, side - 8)
            painter.drawRects(
                [swatch, *(cell_rects[key] for key in keys[levels == level].tolist())]
            )
        line = QRectF(corner, QSizeF(layout.rect.width(), side))
        count_rect = line.translated(side * 0.6 * _HEAT_LEVELS + 4, 0)
        count_text = "1–" * (chart.max_hypothesis_count > 1) + f"{chart.max_hypothesis_count:,}"
        draw_text(painter, count_rect, count_text, colors.muted)
        draw_text(painter, line.translated(0, side - 2), "hypotheses", colors.muted)

    def _paint_axis(self, painter: QPainter, layout: ChartLayout) -> None:
        colors, (words, roles, _) = get_theme_colors(), self.marked_words
        height = layout.line_height
        painter.setPen(colors.muted)
        for index in range(0, len(words) + 1, layout.index_stride):
            x = layout.get_x(index)
            painter.drawLine(QLineF(x, layout.bottom, x, layout.bottom + 3))
            draw_text(
                painter,
                QRectF(x - 2 * height, layout.bottom + 2, 4 * height, height),
                str(index),
                colors.muted,
                ALIGN_CENTER,
            )
        for index in range(len(words)) if layout.has_words else roles:
            rect = QRectF(
                layout.get_x(index), layout.bottom + height + 2, layout.cell_width, height
            )
            if layout.has_words:
                paint_word(
                    painter,
                    get_text_painter(layout.font),
                    rect.adjusted(1, 0, -1, 2),
                    words[index],
                    roles.get(index),
                )
            elif roles[index] != "gap":
                color = colors.blue if roles[index] == "antecedent" else colors.orange
                painter.fillRect(QRectF(rect.left(), layout.bottom + 1, rect.width(), 3), color)

    def _paint_labels(self, painter: QPainter, layout: ChartLayout, chart: Triangle) -> None:
        """Paint the labels of reached constituents, and in italics those of passed dead ends."""
        colors, labels, font = get_theme_colors(), chart.constituents.labels, painter.font()
        filled, useful = set(chart.filled.tolist()), set(chart.useful.tolist())
        current_start, current_end = (
            (0, len(chart.constituents.words)) if chart.head is None else self._get_span(chart.head)
        )
        metrics = painter.fontMetrics()
        for (start, end), constituents in self._constituents_by_span.items():
            shown = [index for index in constituents if index in filled]
            font.setItalic(not shown)
            if not shown and (end - start, start) <= (current_end - current_start, current_start):
                shown = [index for index in constituents if index not in useful]
            shown.sort(key=lambda index: index not in (chart.head, *chart.tails))
            if not (names := list(dict.fromkeys(labels[index] for index in shown))):
                continue
            rect, flags = layout.get_cell_rect(start, end), ALIGN_CENTER
            texts = (
                " ".join(names),
                f"{names[0]} +{len(names) - 1}",
                names[0] + "+" * bool(names[1:]),
            )
            text = next(
                (text for text in texts if metrics.horizontalAdvance(text) <= rect.width() - 2),
                texts[-1],
            )
            if start == 0 and end > 1 and metrics.horizontalAdvance(text) > rect.width():
                rect.setLeft(layout.rect.left())  # No cell lies to the left.
                flags = ALIGN_RIGHT
            painter.setFont(font)
            draw_text(
                painter, rect, text, colors.muted if font.italic() else colors.foreground, flags
            )
        painter.setFont(layout.font)

    def _paint_current_cells(
        self, painter: QPainter, layout: ChartLayout, chart: Triangle
    ) -> list[tuple[QRectF, Span]]:
        """Outline the head and the tails of `chart`, and return those that had to be enlarged."""
        colors, metrics, parsed = get_theme_colors(), painter.fontMetrics(), chart.constituents
        constituents = [index for index in (chart.head, *chart.tails) if index is not None]
        spans = list(map(self._get_span, constituents))
        cells = [layout.get_cell_rect(*span) for span in spans]
        names = [
            parsed.labels[index] if layout.has_labels else parsed.format_span(index)
            for index in constituents
        ]
        sizes = [
            QSizeF(metrics.horizontalAdvance(name) + 10, metrics.height() + 2) for name in names
        ]
        is_enlarged = not layout.has_labels or any(
            size.width() > layout.cell_width + 8 for size in sizes
        )
        rects = (
            layout.lay_out_callouts(
                [cell.center() for cell in cells], sizes, chart.head is not None
            )
            if is_enlarged
            else cells
        )
        painter.setPen(QPen(colors.blue, 2))
        for rect in rects[1:] if chart.head is not None else ():
            if is_enlarged:
                painter.drawLine(rect.center(), rects[0].center())
            elif rect != rects[0]:
                painter.drawLine(
                    QLineF(rect.center().x(), rect.top(), rects[0].center().x(), rects[0].bottom())
                )
        for index, rect, name in reversed(list(zip(constituents, rects, names, strict=True))):
            color, pen_width = (colors.orange, 3) if index == chart.head else (colors.blue, 1.5)
            painter.setPen(QPen(color, pen_width))
            painter.setBrush(
                blend_colors(color, colors.background, 0.12)
                if is_enlarged
                else Qt.BrushStyle.NoBrush
            )
            painter.drawRoundedRect(rect, 3, 3)
            if is_enlarged:
                draw_text(painter, rect, name, colors.foreground, ALIGN_CENTER)
        return list(zip(rects, spans, strict=True)) * is_enlarged

    def _get_span(self, constituent: int) -> Span:
        return divmod(int(self._cell_keys[constituent]), len(self.marked_words.words) + 1)

    def _find_cell(self, point: QPointF) -> Span | None:
        cells = ((self.get_cell_rect(*span), span) for span in self._constituents_by_span)
        return next(
            (span for rect, span in chain(self.callouts, cells) if rect.contains(point)), None
        )


def _format_hypothesis_count(count: int) -> str:
    return "1 hypothesis" if count == 1 else f"{count:,} hypotheses"
