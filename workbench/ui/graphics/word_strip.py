"""The source words between their indices. Words far from the current spans are folded away."""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QSizePolicy

from workbench.replay.beam_listing import ELLIPSIS
from workbench.ui.graphics.painted_view import MARGIN, HitArea, PaintedView
from workbench.ui.graphics.text_painting import (
    ALIGN_CENTER,
    TextPainter,
    get_text_painter,
)
from workbench.ui.widgets.theme import blend_colors, create_gap_brush, get_theme_colors

type WordRole = Literal["current", "antecedent", "gap", "unknown"]

_SPACING = 6


class MarkedWords(NamedTuple):
    words: Sequence[str] = ()
    roles: Mapping[int, WordRole] = {}
    """The role of each word that has one, by word index."""
    boundaries: Sequence[int] = ()
    """The indices that must stay visible, in order of importance."""


def mark_current_words(words: Sequence[str], current_indices: Collection[int]) -> MarkedWords:
    boundaries = (min(current_indices), max(current_indices) + 1) if current_indices else ()
    return MarkedWords(words, dict.fromkeys(current_indices, "current"), boundaries)


class WordBox(NamedTuple):
    """A word, or a folded run of words, after its start index. The last box has only an index."""

    start: int
    end: int
    text: str
    row: int
    left: float
    text_left: float
    right: float


def lay_out_words(
    marked: MarkedWords, text_painter: TextPainter, width: float, row_count: int
) -> list[WordBox]:
    """Return boxes for as many of the `marked` words as fit in `row_count` rows of `width`."""
    words, boundaries = marked.words, marked.boundaries or [0]
    index_widths = [text_painter.measure(str(index)) for index in range(len(words) + 1)]
    text_widths = {text: text_painter.measure(text) for text in (*words, ELLIPSIS, "")}

    def lay_out(visible_indices: Collection[int]) -> list[WordBox]:
        runs = []
        for is_visible, group in groupby(range(len(words)), visible_indices.__contains__):
            indices = list(group)
            if is_visible:
                runs += [(index, index + 1, words[index]) for index in indices]
            else:
                runs.append((indices[0], indices[-1] + 1, ELLIPSIS))
        boxes, row, left = [], 0, 0.0
        for start, end, text in [*runs, (len(words), len(words), "")]:
            index_width = index_widths[start] + _SPACING / 2
            box_width = min(index_width + text_widths[text] + _SPACING * bool(text), width)
            if left + box_width > width:
                row, left = row + 1, 0
            boxes.append(WordBox(start, end, text, row, left, left + index_width, left + box_width))
            left += box_width + _SPACING / 2
        return boxes

    if (all_boxes := lay_out(range(len(words))))[-1].row < row_count:
        return all_boxes
    by_importance = sorted(
        range(len(words)),
        key=lambda index: min(
            (abs(index + 0.5 - boundary) + (index not in marked.roles), order)
            for order, boundary in enumerate(boundaries)
        ),
    )
    overflowing_count = bisect_left(
        range(len(words)), row_count, key=lambda count: lay_out(set(by_importance[:count]))[-1].row
    )
    return lay_out(set(by_importance[: max(overflowing_count - 1, 0)]))


def count_word_rows(words: Sequence[str], text_painter: TextPainter, width: float) -> int:
    return lay_out_words(MarkedWords(words), text_painter, width, len(words) + 1)[-1].row + 1


def get_word_row_height(text_painter: TextPainter) -> int:
    return text_painter.line_height + 4


def paint_word(
    painter: QPainter, text_painter: TextPainter, rect: QRectF, text: str, role: WordRole | None
) -> None:
    """Paint `text` in `rect`. The current words have a thicker underline than the antecedents'."""
    colors = get_theme_colors()
    if role == "gap":
        painter.fillRect(rect, create_gap_brush())
    elif role in ("current", "antecedent"):
        color, thickness = (colors.orange, 3) if role == "current" else (colors.blue, 1)
        painter.fillRect(rect, blend_colors(color, colors.background, 0.16))
        painter.fillRect(rect.adjusted(0, rect.height() - thickness, 0, 0), color)
    text_painter.draw(
        painter, rect, text, colors.orange if role == "unknown" else colors.foreground, ALIGN_CENTER
    )
    if role == "unknown":
        painter.fillRect(QRectF(rect.left(), rect.center().y(), rect.width(), 1.5), colors.orange)


def paint_words(
    painter: QPainter, marked: MarkedWords, rect: QRectF, row_count: int
) -> list[HitArea]:
    """Paint `marked` at the top of `rect`, and return the area of each word and folded run."""
    text_painter, colors, hit_areas = get_text_painter(painter.font()), get_theme_colors(), []
    row_height = get_word_row_height(text_painter)
    left, top = rect.left(), rect.top()
    for box in lay_out_words(marked, text_painter, rect.width(), row_count):
        box_rect = QRectF(
            left + box.left, top + box.row * row_height, box.right - box.left, row_height - 2
        )
        text_painter.draw(painter, box_rect, str(box.start), colors.muted)
        box_rect.setLeft(left + box.text_left)
        roles = set(map(marked.roles.get, range(box.start, box.end)))
        paint_word(
            painter, text_painter, box_rect, box.text, roles.pop() if len(roles) == 1 else None
        )
        if box.text:
            tool_tip = " ".join(marked.words[box.start : box.end])
            hit_areas.append(HitArea(box_rect, tool_tip, word_index=box.start))
    return hit_areas


class WordStrip(PaintedView):
    """Its height depends on the sentence and the page, but not on the step."""

    word_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.marked, self._row_count = MarkedWords(), 1
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_words(self, marked: MarkedWords) -> None:
        if marked != self.marked:
            self.marked = marked
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Keep the event from a canvas that contains the strip."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        area = self.find_hit_area(event.position())
        if area and event.button() == Qt.MouseButton.LeftButton:
            self.word_clicked.emit(area.word_index)

    def fit_rows(self, words: Sequence[str], available_size: QSize) -> None:
        """Take the rows that `words` need, up to one or an eighth of `available_size`."""
        text_painter = get_text_painter(self.font())
        max_row_count = max(available_size.height() // 8 // get_word_row_height(text_painter), 1)
        row_count = count_word_rows(words, text_painter, available_size.width() - 2 * MARGIN)
        self._row_count = min(row_count, max_row_count)
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(
            0, self._row_count * get_word_row_height(get_text_painter(self.font())) + 2 * MARGIN - 2
        )

    def paint_content(self, painter: QPainter, rect: QRectF) -> None:
        self.hit_areas += paint_words(painter, self.marked, rect, self._row_count)
