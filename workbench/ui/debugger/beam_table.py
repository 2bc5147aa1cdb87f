"""The hypotheses of a cell, one to a line, under a heading for each reason to discard them."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip

from engine.grammar.typesetting import typeset_rule
from workbench.replay import Replay
from workbench.replay.beam_listing import SAME_WORDS, BeamGroup
from workbench.ui.graphics.text_painting import (
    ALIGN_RIGHT,
    draw_text,
    format_score,
    get_text_painter,
)
from workbench.ui.widgets.table import Row, Table
from workbench.ui.widgets.text_formatting import format_tool_tip
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_STATUS_SYMBOLS = {"kept": "✓", "waiting": "○", "recombined": "=", "pruned": "✗"}
_PADDING = 4
_MAX_WORDS_WIDTH = 16
"""In lines of text. More context would hide the difference."""


class _Entry(NamedTuple):
    group: BeamGroup
    hypothesis: int
    """-1 for the heading of `group`."""


class BeamTable(Table):
    """The texts of a hypothesis's row are its ID, score, words, status and reason."""

    def __init__(self) -> None:
        super().__init__()
        self._groups: Sequence[BeamGroup] = ()
        self._group_starts = [0]
        self.set_columns(("", 1))
        self.horizontalHeader().hide()
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A scroll bar that comes and goes would resize the rows, and paint each step twice.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def show_groups(self, replay: Replay, groups: Sequence[BeamGroup]) -> None:
        self._replay, self._groups = replay, groups
        self._get_state_words = cache(replay.get_state_words)
        row_counts = (len(group.hypotheses) + bool(group.reason) for group in groups)
        self._group_starts = list(accumulate(row_counts, initial=0))
        self.set_rows(self._group_starts[-1], self._build_row)
        self.executeDelayedItemsLayout()

    def get_hypothesis(self, row_index: int) -> int:
        """Return the hypothesis at `row_index`, or -1 for a heading or no row."""
        return (
            self._get_entry(row_index).hypothesis if 0 <= row_index < self.get_row_count() else -1
        )

    def highlight_hypothesis(self, hypothesis: int) -> None:
        if not self._groups:
            return
        hypotheses = np.concatenate([group.hypotheses for group in self._groups])
        ends = np.cumsum([len(group.hypotheses) for group in self._groups])
        for index in np.flatnonzero(hypotheses == hypothesis).tolist():
            group_index = int(ends.searchsorted(index, "right"))
            start, end = self._group_starts[group_index : group_index + 2]
            self.scrollTo(self.model().index(start, 0))  # The heading, if both rows fit.
            self.highlight_row(end - (int(ends[group_index]) - index))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()  # The top row may be a heading that does not scroll.

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        hypothesis = self.get_hypothesis(self.rowAt(event.pos().y()))
        text = format_tool_tip(self._describe_hypothesis(hypothesis)) if hypothesis >= 0 else ""
        QToolTip.showText(event.globalPos(), text, self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        if (first_row := self.rowAt(0)) < 0:
            return
        height, colors = self.rowHeight(first_row), get_theme_colors()
        end_row = min(first_row + self.viewport().height() // height + 2, self.get_row_count())
        entries = {index: self._get_entry(index) for index in range(first_row, end_row)}
        top_group = entries[first_row].group
        if top_group.status != "kept" and self.currentIndex().row() != first_row:
            entries[first_row] = _Entry(top_group, -1)  # Its reason stays in view.
        scores = [self._format_score(entry) for entry in entries.values() if entry.hypothesis >= 0]
        score_width = max(map(get_text_painter(self.font()).measure, scores), default=0)
        selected_ranges = self.get_selected_ranges()
        with QPainter(self.viewport()) as painter:
            for index, entry in entries.items():
                rect = QRectF(0, self.rowViewportPosition(index), self.viewport().width(), height)
                if entry.hypothesis < 0:
                    painter.fillRect(rect, blend_colors(colors.foreground, colors.background, 0.07))
                    self._paint_heading(
                        painter, entry.group, rect.adjusted(_PADDING, 0, -_PADDING, 0)
                    )
                else:
                    is_selected = any(index in rows for rows in selected_ranges)
                    self._paint_hypothesis(painter, entry, rect, score_width, is_selected)

    def _paint_heading(self, painter: QPainter, group: BeamGroup, rect: QRectF) -> None:
        color = get_theme_colors().muted
        if group.status != "kept" and len(group.hypotheses) > 1:
            draw_text(
                painter, rect, count_text := f" {len(group.hypotheses):,}", color, ALIGN_RIGHT
            )
            rect = rect.adjusted(0, 0, -self.fontMetrics().horizontalAdvance(count_text), 0)
        draw_text(painter, rect, group.reason, color)

    def _paint_hypothesis(
        self, painter: QPainter, entry: _Entry, rect: QRectF, score_width: float, is_selected: bool
    ) -> None:
        colors, text, status = get_theme_colors(), get_text_painter(self.font()), entry.group.status
        text_color, id_color = colors.foreground, colors.muted
        symbol_color = {"kept": colors.green, "pruned": colors.orange}.get(status, colors.blue)
        if is_selected:
            painter.fillRect(rect, self.palette().highlight())
            text_color = id_color = symbol_color = self.palette().highlightedText().color()
        rect = rect.adjusted(_PADDING, 0, -_PADDING, 0)
        text.draw(painter, rect, _STATUS_SYMBOLS[status], symbol_color)
        text.draw(painter, rect, id_text := f"#{entry.hypothesis}", id_color, ALIGN_RIGHT)
        score_rect = QRectF(rect.left() + text.line_height, rect.top(), score_width, rect.height())
        text.draw(painter, score_rect, self._format_score(entry), text_color, ALIGN_RIGHT)
        rect.setLeft(score_rect.right() + 2 * _PADDING)
        rect.setRight(rect.right() - text.measure(id_text) - _PADDING)
        words, reference = self._get_compared_words(entry)
        width = min(rect.width(), _MAX_WORDS_WIDTH * text.line_height)
        if entry.group.survivor >= 0 and words == reference:
            text.draw(painter, rect, SAME_WORDS, id_color)
        else:
            text.draw(painter, rect, text.fit_difference(words, reference, width), text_color)

    def _get_entry(self, row_index: int) -> _Entry:
        group_index = bisect_right(self._group_starts, row_index) - 1
        group = self._groups[group_index]
        index = row_index - self._group_starts[group_index] - bool(group.reason)
        return _Entry(group, int(group.hypotheses[index]) if index >= 0 else -1)

    def _get_compared_words(self, entry: _Entry) -> tuple[Sequence[str], Sequence[str]]:
        """Return the words of `entry`, and those of the hypothesis to distinguish it from."""
        replay, (group, hypothesis) = self._replay, entry
        if group.survivor >= 0:  # The two have the same state, so only their other words differ.
            return replay.get_score_and_output(hypothesis)[1], replay.get_score_and_output(
                group.survivor
            )[1]
        words = self._get_state_words(hypothesis)
        if replay.has_future_costs:  # The last words are the language model's state.
            return words, words
        best = [other for other in self._groups[0].hypotheses[:2].tolist() if other != hypothesis]
        return words, self._get_state_words(best[0]) if best else ()

    def _format_score(self, entry: _Entry) -> str:
        return format_score(self._replay.history.priorities[entry.hypothesis])

    def _build_row(self, row_index: int) -> Row:
        group, hypothesis = entry = self._get_entry(row_index)
        if hypothesis < 0:
            return (group.reason,)
        words = " ".join(self._get_compared_words(entry)[0])
        return str(hypothesis), self._format_score(entry), words, group.status, group.reason

    def _describe_hypothesis(self, hypothesis: int) -> str:
        replay = self._replay
        row = replay.build_beam_row(hypothesis, 0)
        text = f"“{' '.join(row.output)}” scores {format_score(row.score)}"
        text += (
            f", with a future cost of {format_score(row.future_score)}" * replay.has_future_costs
        )
        if row.rule >= 0:
            text += f". Its last rule is {typeset_rule(replay.get_rule(row.rule))}"
        return f"{text}. Double-click to go to its step."
