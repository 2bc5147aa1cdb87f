"""One step of a search in four lines: its stack or operands, its output, and what it does."""

from bisect import bisect_right
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from engine.grammar.typesetting import typeset_rule
from workbench.replay.beam_listing import ELLIPSIS
from workbench.replay.scene import Line, Scene, Shade
from workbench.ui.debugger.source_tree import SHADE_COLORS
from workbench.ui.graphics.painted_view import MARGIN, HitArea, PaintedView
from workbench.ui.graphics.text_painting import (
    ALIGN_RIGHT,
    draw_text,
    get_text_painter,
)
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.theme import derive_font, get_theme_colors

type Segments = Sequence[tuple[str, QColor]]

_GAP, _BOX_PADDING = 4, 5
_ACTION_TITLES = {"MERGE": "RECOMBINE"}
"""The actions whose names in `espalier trace` are not the literature's."""


class StepDescription(PaintedView):
    """The height is fixed, so that the layout does not shift between steps."""

    def __init__(self) -> None:
        super().__init__()
        self.step: Scene | None = None
        self._has_legend = False
        self.toggle_inference = create_action(self, "&Inference Rule", self._on_inference_toggled)
        self.toggle_inference.setCheckable(True)
        self.toggle_inference.setToolTip("Show the inference rule that this step applies")
        self._button = create_tool_button(self.toggle_inference, with_text=True)
        self._button.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_step(self, step: Scene, caption: str) -> None:
        self.step, self._caption = step, caption
        if self._has_legend != bool(step.shades):
            self._has_legend = bool(step.shades)
            self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        line_count = 4 + self.toggle_inference.isChecked() * (1 + self._has_legend)
        return QSize(300, line_count * self.fontMetrics().height() + 2 * MARGIN + 2 * _GAP)

    def resizeEvent(self, event: QResizeEvent) -> None:
        width, height = self._button.sizeHint().width(), self.fontMetrics().height()
        self._button.setGeometry(
            self.width() - width - 2, MARGIN + height + _GAP, width, height + _GAP
        )

    def paint_content(self, painter: QPainter, rect: QRectF) -> None:
        if (step := self.step) is None:
            return
        colors, line_height = get_theme_colors(), self.fontMetrics().height()
        box_row = QRectF(rect.left(), rect.top() - 2, rect.width(), line_height + _GAP)
        self._paint_lines(painter, step, box_row)
        line = QRectF(rect.left(), box_row.bottom() + _GAP, rect.width(), line_height)
        output_rect = line.adjusted(0, 0, -self._button.width(), 0)
        self.hit_areas.append(HitArea(output_rect, f"Output: {' '.join(step.output)}"))
        painter.setFont(derive_font(self.font(), bold=True))
        # A left-to-right output grows at its end, and a bottom-up one is read from its start.
        reference = step.output if _has_dot(step) else ()
        output = get_text_painter(painter.font()).fit_difference(
            step.output, reference, output_rect.width()
        )
        draw_text(painter, output_rect, output, colors.foreground)
        line.translate(0, line_height + 2)
        action = _ACTION_TITLES.get(step.action, step.action)
        draw_text(painter, line, action, colors.orange)
        indent = painter.fontMetrics().horizontalAdvance(f"{action}  ")
        painter.setFont(self.font())
        self._paint_sentence(painter, step.sentence, line, indent)
        if self.toggle_inference.isChecked():
            self._paint_inference(painter, step, line.translated(0, 2 * line_height))

    def _on_inference_toggled(self) -> None:
        self.updateGeometry()
        self.update()

    def _paint_sentence(self, painter: QPainter, sentence: str, line: QRectF, indent: int) -> None:
        """Paint `sentence` on `line`, after `indent`, and on the next line."""
        words, color = sentence.split(" "), get_theme_colors().foreground
        count = bisect_right(
            range(1, len(words) + 1),
            line.width() - indent,
            key=lambda count: self.fontMetrics().horizontalAdvance(" ".join(words[:count])),
        )
        draw_text(painter, line.adjusted(indent, 0, 0, 0), " ".join(words[:count]), color)
        draw_text(painter, line.translated(0, line.height()), " ".join(words[count:]), color)
        self.hit_areas.append(HitArea(line.adjusted(0, 0, 0, line.height()), sentence))

    def _paint_inference(self, painter: QPainter, step: Scene, line: QRectF) -> None:
        """Paint the inference rule on `line`, and under it the legend of a tree's nodes."""
        colors = get_theme_colors()
        draw_text(painter, line, step.inference, colors.muted)
        self.hit_areas.append(HitArea(line, step.inference))
        box = line.translated(0, line.height() + 2)
        for shade in Shade if step.shades else ():
            foreground, fill_color = SHADE_COLORS[shade]
            box.setWidth(self._measure_box(segments := [(shade.value, foreground)]))
            self._paint_box(painter, box, segments, QPen(colors.muted), fill_color)
            box.translate(box.width() + _GAP, 0)

    def _paint_lines(self, painter: QPainter, step: Scene, row: QRectF) -> None:
        """Paint the lines of `step` as boxes. Those far from the current one become a count."""
        colors, metrics = get_theme_colors(), self.fontMetrics()
        boxes = list(map(_split_segments, step.lines))
        texts = list(map(str, step.lines))
        if boxes and step.rule and not (_has_dot(step) or step.virtual_node_groups):
            texts[0] = typeset_rule(step.rule)
            boxes[0] = [(word, colors.foreground) for word in texts[0].split()]
        self.hit_areas.append(HitArea(row, f"{self._caption.capitalize()}: {'  '.join(texts)}"))
        if boxes[1:] and not _has_dot(step):
            boxes[1:] = self._share_width(
                boxes[1:], row.width() - self._measure_box(boxes[0]) - _GAP
            )
        direction = -1 if _has_dot(step) else 1
        boxes, widths = boxes[::direction], list[float]()
        count_width = metrics.horizontalAdvance(f" +{len(boxes)} more ")
        if sum(self._measure_box(box) + _GAP for box in boxes) <= row.width():
            count_width = 0
        for index, box in enumerate(boxes):
            free_width = row.width() - sum(widths) - count_width * (index < len(boxes) - 1)
            if (width := self._measure_box(box) + _GAP) > free_width and widths:
                break
            widths.append(min(width, free_width))
        left, hidden_count = row.left(), len(boxes) - len(widths)
        if hidden_count:
            count_rect = row if direction < 0 else row.adjusted(sum(widths), 0, 0, 0)
            draw_text(painter, count_rect, f"+{hidden_count} more", colors.muted)
            left += count_width * (direction < 0)
        elif widths and sum(widths) + metrics.horizontalAdvance(self._caption) < row.width():
            draw_text(painter, row, self._caption, colors.muted, ALIGN_RIGHT)
        for index, width in list(enumerate(widths))[::direction]:
            pen = QPen(colors.muted) if index else QPen(colors.orange, 2)
            rect = QRectF(left, row.top(), width - _GAP, row.height())
            self._paint_box(
                painter, rect, self._shorten(boxes[index], rect.width()), pen, colors.background
            )
            left += width

    def _measure_box(self, segments: Segments) -> float:
        measure = get_text_painter(self.font()).measure
        width = sum(measure(text) for text, _ in segments)
        return width + measure(" ") * (len(segments) - 1) + 2 * _BOX_PADDING

    def _share_width(self, boxes: Sequence[Segments], width: float) -> list[Segments]:
        """Shorten the longest of `boxes` until all fit in `width`, if that is possible."""
        shortened = list(boxes)
        by_width = sorted(range(len(boxes)), key=lambda index: self._measure_box(boxes[index]))
        for position, index in enumerate(by_width):
            shortened[index] = self._shorten(boxes[index], width / (len(boxes) - position) - _GAP)
            width -= self._measure_box(shortened[index]) + _GAP
        return shortened

    def _shorten(self, segments: Segments, width: float) -> Segments:
        """Return `segments`, with an ellipsis for those in the middle that exceed `width`."""
        shortened, kept_count = segments, len(segments)
        while self._measure_box(shortened) > width and (kept_count := kept_count - 1) > 1:
            ellipsis = ELLIPSIS, get_theme_colors().muted
            shortened = [
                *segments[: kept_count // 2 + 1],
                ellipsis,
                *segments[len(segments) - (kept_count - 1) // 2 :],
            ]
        return shortened

    def _paint_box(
        self, painter: QPainter, rect: QRectF, segments: Segments, pen: QPen, fill_color: QColor
    ) -> None:
        """Paint each of `segments` separately, so that a right-to-left word cannot move the dot."""
        text_painter = get_text_painter(self.font())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen)
        painter.setBrush(fill_color)
        painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        rect = rect.translated(_BOX_PADDING, 0)
        for text, color in segments:
            text_painter.draw(painter, rect, text, color)
            rect.translate(text_painter.measure(text) + text_painter.measure(" "), 0)


def _has_dot(step: Scene) -> bool:
    return bool(step.lines) and step.lines[-1].dot is not None


def _split_segments(line: Line) -> Segments:
    colors, segments = get_theme_colors(), list[tuple[str, QColor]]()
    for token in line.tokens:
        segments.append((token.text, colors.foreground if token.node is None else colors.blue))
    if line.dot is not None:
        segments.insert(line.dot, ("●", colors.orange))
    return [(f"{line.head} →", colors.muted), *segments]
