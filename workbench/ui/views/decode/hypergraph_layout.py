"""Lays out one node of a forest, its incoming hyperedges and their tails in three columns."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QFontMetrics

from engine.forest.constituents import get_covered_words
from engine.grammar.typesetting import typeset_rule
from workbench.choosing import ForestNode
from workbench.queries.forest_queries import Choices
from workbench.reporting.formatting import abbreviate_words
from workbench.ui.views.decode.derivation_editor_page import format_option_scores
from workbench.ui.widgets.text_formatting import elide_words

PADDING = 5
_SPACING = 6
_MAX_RULE_LINES = 3
_MAX_NODE_SHARE = 0.19
"""The maximum width of a node's words, as a fraction of the view's."""
_ARROW_WIDTH, _LINK_WIDTH, _MAX_CARD_WIDTH, _FIGURE_WIDTH = 2, 2.8, 40, 60
"""Widths in line heights."""


class Box(NamedTuple):
    rect: QRectF
    lines: Sequence[str]


class HypergraphLayout:
    """Shows as many hyperedges as fit `size`, from `first_index` on, and at least one.

    If `size` is None, it shows all of them, with complete rules.
    """

    def __init__(
        self, choices: Choices, metrics: QFontMetrics, size: QSizeF | None, first_index: int
    ) -> None:
        self._choices, self._metrics, self._is_whole = choices, metrics, size is None
        self._line_height = line_height = metrics.height()
        width = size.width() if size else _FIGURE_WIDTH * line_height
        self._max_node_width = int(width * _MAX_NODE_SHARE)
        max_height = size.height() if size else float("inf")
        head_lines = self._format_node(choices.nodes[choices.step])
        path_names = [[choices.nodes[step].name] for step in choices.path[:-1]]
        head_width = max(self._measure(lines).width() for lines in (head_lines, *path_names))
        first_index, end_index = (
            (first_index, first_index + int(max_height / line_height / 2) + 1)
            if size
            else (0, None)
        )
        tail_nodes = {tail.node for tails in choices.tails[first_index:end_index] for tail in tails}
        has_tails = bool(tail_nodes)
        left = head_width + (_ARROW_WIDTH if has_tails else _LINK_WIDTH) * line_height
        tail_widths = (self._measure(self._format_node(node)).width() for node in tail_nodes)
        right_width = has_tails * _LINK_WIDTH * line_height + max(tail_widths, default=0)
        text_width = min(width - left - right_width, _MAX_CARD_WIDTH * line_height) - 2 * PADDING
        self.cards = self._lay_out_cards(
            first_index, left, max(text_width, 6 * line_height), max_height
        )
        """The box of each displayed hyperedge, by its index."""
        self.bounds = QRectF()
        """The area of all cards."""
        for card in self.cards.values():
            self.bounds = self.bounds.united(card.rect)
        self.omitted_before = min(self.cards)
        self.omitted_after = choices.option_count - max(self.cards) - 1
        self.tails = self._lay_out_tails(max_height)
        self.head, self.ancestors = self._lay_out_path(head_lines, head_width, max_height)
        """`ancestors` maps steps to boxes. The top box may stand for several steps."""

    def _measure(self, lines: Sequence[str]) -> QSizeF:
        width = max(map(self._metrics.horizontalAdvance, lines))
        return QSizeF(width + 2 * PADDING, len(lines) * self._line_height + PADDING)

    def _format_node(self, node: ForestNode) -> list[str]:
        words = get_covered_words(self._choices.words, list(node.spans))
        outer_words = " … ".join(words[:: max(len(words) - 1, 1)])
        for text in abbreviate_words(words), outer_words, " ".join(words):
            if self._metrics.horizontalAdvance(text) <= self._max_node_width:
                break
        # If no abbreviation fits, the words are cut at the end.
        return [
            self._metrics.elidedText(node.name, Qt.TextElideMode.ElideMiddle, self._max_node_width),
            elide_words(self._metrics, text, self._max_node_width),
        ]

    def _wrap_text(self, text: str, width: int) -> list[str]:
        lines: list[str] = []
        for word in text.split(" "):
            if lines and (
                (len(lines) == _MAX_RULE_LINES and not self._is_whole)
                or self._metrics.horizontalAdvance(f"{lines[-1]} {word}") <= width
            ):
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return [elide_words(self._metrics, line, width) for line in lines]

    def _lay_out_cards(
        self, first_index: int, left: float, text_width: float, max_height: float
    ) -> dict[int, Box]:
        choices, cards, top = self._choices, dict[int, Box](), 0.0
        tail_nodes: set[ForestNode] = set()
        current_index, marker_height = choices.current_index, self._line_height + _SPACING
        for index in range(first_index, len(choices.options)):
            option = choices.options[index]
            lines = [
                *self._wrap_text(typeset_rule(option.rule), int(text_width)),
                "✓ " * (index == current_index) + format_option_scores(option),
            ]
            size = self._measure(lines)
            tail_nodes.update(tail.node for tail in choices.tails[index])
            marker_count = (first_index > 0) + (index + 1 < choices.option_count)
            cards_height = top + size.height() + marker_count * marker_height
            tails_height = len(tail_nodes) * (self._line_height + PADDING + _SPACING) - _SPACING
            if cards and max(cards_height, tails_height) > max_height:
                break
            cards[index] = Box(QRectF(left, top, size.width(), size.height()), lines)
            top += size.height() + _SPACING
        card_width = max(card.rect.width() for card in cards.values())
        for card in cards.values():
            card.rect.setWidth(card_width)
        return cards

    def _lay_out_tails(self, max_height: float) -> dict[ForestNode, Box]:
        """Stack the tails in source order, with their words if there is enough height."""
        nodes = sorted(
            {tail.node for index in self.cards for tail in self._choices.tails[index]},
            key=lambda node: (node.spans, node.key),
        )
        two_line_pitch = 2 * self._line_height + PADDING + _SPACING
        line_count = 2 if len(nodes) * two_line_pitch - _SPACING <= max_height else 1
        height = line_count * self._line_height + PADDING
        pitch = max(height + _SPACING, self.bounds.height() / max(len(nodes), 1))
        top = self.bounds.center().y() - (pitch * (len(nodes) - 1) + height) / 2
        left, boxes = self.bounds.right() + _LINK_WIDTH * self._line_height, {}
        for row, node in enumerate(nodes):
            lines = self._format_node(node)[:line_count]
            rect = QRectF(left, top + row * pitch, self._measure(lines).width(), height)
            boxes[node] = Box(rect, lines)
        return boxes

    def _lay_out_path(
        self, head_lines: list[str], width: float, max_height: float
    ) -> tuple[Box, dict[int, Box]]:
        steps, height = self._choices.path[:-1][::-1], self._line_height + PADDING
        pitch, head_height = height + 2 * _SPACING, self._measure(head_lines).height()
        row_count = int(min(len(steps), max((max_height - head_height) / pitch, 1)))
        column_height = row_count * pitch + head_height
        middle_y = self.bounds.center().y()
        # The head is level with the middle of the cards, unless its ancestors need the height.
        top = max(
            middle_y - head_height / 2, middle_y - max_height / 2 + column_height - head_height
        )
        ancestors = {}
        for row, step in enumerate(steps[:row_count], 1):
            is_cut = row == row_count < len(steps)
            name = f"+{len(steps) - row + 1} above" if is_cut else self._choices.nodes[step].name
            ancestors[step] = Box(QRectF(0, top - row * pitch, width, height), [name])
        return Box(QRectF(0, top, width, head_height), head_lines), ancestors
