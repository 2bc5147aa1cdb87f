"""A phrase-based search at one step: the current coverage, and the best items on each stack."""

from functools import lru_cache, partial
from itertools import groupby

from PySide6.QtCore import QEvent, QLineF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QPainter, QPen, QPixmap

from workbench.replay.phrases import PhraseReplay
from workbench.reporting.formatting import format_count
from workbench.ui.debugger.timeline import Cursor
from workbench.ui.graphics.figure_export import add_save_actions
from workbench.ui.graphics.painted_view import MARGIN, HitArea, PaintedView, compute_visible_range
from workbench.ui.graphics.text_painting import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    draw_text,
    format_score,
    get_text_painter,
)
from workbench.ui.graphics.word_strip import (
    MarkedWords,
    WordRole,
    count_word_rows,
    get_word_row_height,
    paint_words,
)
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

# In lines of text.
_MIN_COLUMN_WIDTH, _MAX_BIT_WIDTH = 7, 0.6
_MIN_BIT_WIDTH = 3
"""In pixels."""
_MAX_ROWS = 21
"""This limit keeps a step fast in a large window."""


class Stacks(PaintedView):
    size_in_lines = QSize(50, 28)

    def __init__(self) -> None:
        super().__init__()
        self._cursor: Cursor | None = None
        # Most stacks are the same at the next step.
        self._get_pixmap = lru_cache(maxsize=32)(self._render_items)
        self.setMinimumHeight(140)
        self.setToolTip(
            "Stack n holds items that cover n words, or span n nodes of a lattice, best first by "
            "score plus future cost. Each has its coverage vector, in which the last phrase is "
            "taller. Click one to go to its step."
        )
        add_save_actions(self, self.create_figure)

    @property
    def items(self) -> dict[int, QRectF]:
        """The rectangle of each hypothesis in the most recent paint."""
        return {area.hypothesis: area.rect for area in self.hit_areas if area.hypothesis >= 0}

    def show_step(self, cursor: Cursor) -> None:
        if self._cursor and self._cursor.replay is not cursor.replay:
            self._get_pixmap.cache_clear()
        self._cursor = cursor
        self.update()

    def event(self, event: QEvent) -> bool:
        types = QEvent.Type
        if event.type() in (
            types.Resize,
            types.FontChange,
            types.PaletteChange,
            types.DevicePixelRatioChange,
        ):
            self._get_pixmap.cache_clear()
        return super().event(event)

    def paint_content(self, painter: QPainter, rect: QRectF) -> None:
        if not ((cursor := self._cursor) and isinstance(search := cursor.replay, PhraseReplay)):
            return
        if search.word_lattice:  # It has its own view.
            self._paint_stacks(painter, search, cursor, rect)
            return
        row_height = get_word_row_height(text_painter := get_text_painter(self.drawing_font))
        row_count = count_word_rows(search.words, text_painter, rect.width())
        if not self.is_painting_figure:
            row_count = min(row_count, max(int(rect.height() / 5 // row_height), 1))
        word_rect = rect.adjusted(0, rect.height() - row_count * row_height + 2, 0, 0)
        marked = _mark_coverage(search, cursor.scene.hypothesis)
        self.hit_areas += paint_words(painter, marked, word_rect, row_count)
        self._paint_stacks(
            painter, search, cursor, rect.adjusted(0, 0, 0, -word_rect.height() - MARGIN)
        )

    def _paint_stacks(
        self, painter: QPainter, search: PhraseReplay, cursor: Cursor, rect: QRectF
    ) -> None:
        colors, metrics, word_count = get_theme_colors(), self.drawing_metrics, len(search.words)
        line_height, stack_count = metrics.height(), word_count + 1
        score_width = metrics.horizontalAdvance(" -000.00")
        column_width: float = 2 * MARGIN + max(
            _MIN_BIT_WIDTH * word_count + score_width, _MIN_COLUMN_WIDTH * line_height
        )
        column_count = int((rect.width() + 2 * MARGIN) // column_width)
        # On the best derivation, the stacks after the current one are not shown.
        center = cursor.scene.cell - (column_count > 2 and not cursor.whole_search)
        stacks = compute_visible_range(center, column_count, stack_count)
        column_width = (rect.width() + 2 * MARGIN) / len(stacks)
        bit_width = int((column_width - 2 * MARGIN - score_width) / max(word_count, 1))
        bit_width = max(min(bit_width, int(_MAX_BIT_WIDTH * line_height)), 1)
        if len(stacks) < stack_count:
            line = QRectF(rect.left(), rect.bottom() - line_height, rect.width(), line_height)
            if stacks.start:
                draw_text(painter, line, f"◂ +{format_count(stacks.start, 'stack')}", colors.muted)
            if later_count := stack_count - stacks.stop:
                text = f"+{format_count(later_count, 'stack')} ▸"
                draw_text(painter, line, text, colors.muted, ALIGN_RIGHT)
            rect.setBottom(line.top())
        for index, stack in enumerate(stacks):
            column = QRectF(
                rect.left() + index * column_width,
                rect.top(),
                column_width - 2 * MARGIN,
                rect.height(),
            )
            self._paint_stack(painter, search, cursor, stack, column, bit_width)

    def _paint_stack(
        self,
        painter: QPainter,
        search: PhraseReplay,
        cursor: Cursor,
        stack: int,
        rect: QRectF,
        bit_width: int,
    ) -> None:
        colors, current = get_theme_colors(), cursor.scene.hypothesis
        line = QRectF(rect.left(), rect.top(), rect.width(), self.drawing_metrics.height())
        is_reached = cursor.whole_search or stack <= cursor.scene.cell
        kept = search.history.get_cell_contents(stack, cursor.horizon).kept.tolist() * is_reached
        color, pen_width = (colors.orange, 3) if stack == cursor.scene.cell else (colors.muted, 1)
        draw_text(
            painter, line, f"stack {stack}" + f" · {len(kept):,}" * is_reached, color, ALIGN_CENTER
        )
        painter.setPen(QPen(color, pen_width))
        painter.drawLine(QLineF(line.bottomLeft(), line.bottomRight()))
        line.translate(0, 3)
        row_count = min(int((rect.bottom() - line.bottom()) // line.height()), _MAX_ROWS)
        row_count -= len(kept) > row_count
        indices = compute_visible_range(
            kept.index(current) if current in kept else 0, row_count, len(kept)
        )
        items, first_line = (
            tuple(kept[indices.start : indices.stop]),
            line.translated(0, line.height()),
        )
        for hypothesis in items:
            line = line.translated(0, line.height())
            if hypothesis == current:
                painter.fillRect(line, blend_colors(colors.orange, colors.background, 0.2))
            self.hit_areas.append(
                HitArea(line, partial(_describe_item, search, hypothesis), hypothesis)
            )
        if self.is_painting_figure:  # A saved figure has no pixmaps.
            _paint_items(painter, search, items, first_line, bit_width)
        elif items:
            pixmap = self._get_pixmap(search, items, int(line.width()), bit_width)
            painter.drawPixmap(first_line.topLeft().toPoint(), pixmap)
        if (cut_count := len(kept) - len(indices)) > 0:
            text = f"+{format_count(cut_count, 'row')}"
            draw_text(painter, line.translated(0, line.height()), text, colors.muted, ALIGN_CENTER)

    def _render_items(
        self, search: PhraseReplay, items: tuple[int, ...], width: int, bit_width: int
    ) -> QPixmap:
        line_height, pixel_ratio = self.drawing_metrics.height(), self.devicePixelRatioF()
        pixmap = QPixmap((QSizeF(width, line_height * len(items)) * pixel_ratio).toSize())
        pixmap.setDevicePixelRatio(pixel_ratio)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setFont(self.drawing_font)
            _paint_items(painter, search, items, QRectF(0, 0, width, line_height), bit_width)
        return pixmap


def _paint_items(
    painter: QPainter,
    search: PhraseReplay,
    items: tuple[int, ...],
    first_line: QRectF,
    bit_width: int,
) -> None:
    text, color = get_text_painter(painter.font()), get_theme_colors().foreground
    for index, hypothesis in enumerate(items):
        line = first_line.translated(0, index * first_line.height())
        _paint_coverage(painter, _mark_coverage(search, hypothesis), line, bit_width)
        text.draw(
            painter, line, format_score(search.history.priorities[hypothesis]), color, ALIGN_RIGHT
        )


def _describe_item(search: PhraseReplay, hypothesis: int) -> str:
    return f"#{hypothesis}: {' '.join(search.get_state_words(hypothesis))}"


def _mark_coverage(search: PhraseReplay, hypothesis: int) -> MarkedWords:
    spans, roles = [span for span, _ in search.get_phrases(hypothesis)], dict[int, WordRole]()
    for span in spans:
        roles |= dict.fromkeys(range(*span), "current" if span == spans[-1] else "antecedent")
    return MarkedWords(search.words, roles, spans[-1] if spans else ())


def _paint_coverage(painter: QPainter, marked: MarkedWords, rect: QRectF, bit_width: int) -> None:
    colors, left = get_theme_colors(), rect.left() + 2
    styles = {
        "current": (colors.orange, 0.15),
        "antecedent": (colors.blue, 0.28),
        None: (colors.grid_line, 0.28),
    }
    for role, run in groupby(range(len(marked.words)), marked.roles.get):
        (color, inset), bit_count = styles[role], len(list(run))
        top, height = rect.top() + inset * rect.height(), (1 - 2 * inset) * rect.height()
        # Narrow bits are drawn as one run, because gaps between them would dominate.
        run_widths = (
            [bit_width * bit_count] if bit_width <= _MIN_BIT_WIDTH + 1 else [bit_width] * bit_count
        )
        for width in run_widths:
            painter.fillRect(QRectF(left, top, width - 1, height), color)
            left += width
