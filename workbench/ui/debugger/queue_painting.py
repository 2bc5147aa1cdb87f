"""The priority queue of a node, beside or under its cube."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from workbench.reporting.formatting import format_count
from workbench.ui.debugger.timeline import Cursor
from workbench.ui.graphics.painted_view import MARGIN, HitArea, compute_visible_range
from workbench.ui.graphics.text_painting import (
    ALIGN_RIGHT,
    format_score,
    get_text_painter,
)
from workbench.ui.widgets.theme import blend_colors, get_theme_colors


def paint_queue(
    painter: QPainter, cursor: Cursor, queue: Sequence[int], rect: QRectF, max_row_count: int
) -> list[HitArea]:
    """Paint the part of `queue` that fits in `rect`, and return the areas of its rows."""
    colors, text, hit_areas = get_theme_colors(), get_text_painter(painter.font()), []
    replay, current = cursor.replay, cursor.scene.hypothesis
    line = QRectF(rect.left(), rect.top(), rect.width(), text.line_height)
    row_count = min(int(rect.height() // line.height()) - 1, max_row_count)
    indices = compute_visible_range(
        queue.index(current) if current in queue else 0, row_count, len(queue)
    )
    painter.fillRect(line, blend_colors(colors.foreground, colors.background, 0.07))
    line.adjust(2, 0, -2, 0)
    text.draw(painter, line, f"Priority queue · {len(queue):,}", colors.foreground)
    if (cut_count := len(queue) - len(indices)) > 0:
        text.draw(painter, line, f"+{format_count(cut_count, 'row')}", colors.muted, ALIGN_RIGHT)
    references = list(map(replay.get_state_words, queue[:2]))
    for index in indices if queue else ():
        hypothesis, line = queue[index], line.translated(0, line.height())
        if hypothesis == current:
            painter.fillRect(line, blend_colors(colors.orange, colors.background, 0.2))
        score_text, id_text = (
            format_score(replay.history.priorities[hypothesis]),
            f"#{hypothesis}",
        )
        words = replay.get_state_words(hypothesis)
        word_rect = line.adjusted(
            text.measure(score_text) + MARGIN, 0, -text.measure(id_text) - MARGIN, 0
        )
        difference = text.fit_difference(words, references[0 if index else -1], word_rect.width())
        text.draw(painter, line, score_text, colors.foreground)
        text.draw(painter, word_rect, difference, colors.foreground)
        text.draw(painter, line, id_text, colors.muted, ALIGN_RIGHT)
        hit_areas.append(HitArea(line, f"{index + 1}. {' '.join(words)}", hypothesis))
    return hit_areas
