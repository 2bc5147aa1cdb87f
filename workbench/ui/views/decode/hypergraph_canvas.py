"""One node of a forest: its ancestors, its incoming hyperedges, and their tails."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainterPath, QPen, QPolygonF, QWheelEvent

from engine.forest.constituents import get_covered_words
from engine.grammar.typesetting import typeset_rule
from workbench.choosing import ForestNode
from workbench.queries.forest_queries import Choices
from workbench.reporting.formatting import format_count
from workbench.ui.graphics.fitting_canvas import FittingCanvas
from workbench.ui.views.decode.derivation_editor_page import SCORES_TOOL_TIP
from workbench.ui.views.decode.hypergraph_layout import PADDING, Box, HypergraphLayout
from workbench.ui.widgets.text_formatting import force_left_to_right, format_tool_tip
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_CORNER_RADIUS = 6
_WHEEL_STEP = 120


class HypergraphCanvas(FittingCanvas):
    """The selected hyperedge is orange and its tails are blue, with thick lines between them."""

    edge_selected = Signal(int)
    edge_opened = Signal(int)
    step_requested = Signal(int)
    tail_requested = Signal(int, int)
    """Emitted with the index of a hyperedge, and the step of its tail in that option's draft."""

    max_scale = 1.3

    def __init__(self) -> None:
        super().__init__()
        self.choices: Choices | None = None
        self.graph_layout: HypergraphLayout | None = None
        self._selected_index = self._first_index = self._wheel_angle = 0
        self._click_targets: list[tuple[QRectF, Callable[[], object]]] = []
        self.setToolTip(SCORES_TOOL_TIP)
        self.clicked.connect(self._on_click)
        self.word_strip.word_clicked.connect(self._go_to_word)

    def show_choices(self, choices: Choices) -> None:
        """Store `choices`, which the next `select_edge` draws."""
        self.choices, self._first_index = choices, 0
        self.show_words(choices.words, choices.nodes[choices.step].word_indices)

    def select_edge(self, edge_index: int) -> None:
        self._selected_index = edge_index
        self.invalidate()

    def get_max_scale(self) -> float:
        layout = self.graph_layout
        return 1 if layout and (layout.omitted_before or layout.omitted_after) else self.max_scale

    def follow_focus(self) -> None:
        if self.graph_layout:
            self.scroll_into_view(self.graph_layout.cards[self._selected_index].rect)

    def draw(self) -> None:
        self._click_targets = []
        if (choices := self.choices) is None:
            return
        self.graph_layout = layout = self._create_layout(choices)
        self._draw_path(choices, layout)
        for index in layout.cards:
            self._draw_hyperedge(choices, layout, index)
        selected_nodes = [tail.node for tail in choices.tails[self._selected_index]]
        colors = get_theme_colors()
        for node, box in layout.tails.items():
            color = colors.blue if node in selected_nodes else None
            self._add_box(box, color, self._describe_node(choices, node), is_square=bool(color))
            self._click_targets.append((box.rect, partial(self._expand_tail, node)))
        self._draw_omissions(choices, layout)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.choices is None:
            return
        match event.key():
            case Qt.Key.Key_Up | Qt.Key.Key_Down:
                self._move_selection(1 if event.key() == Qt.Key.Key_Down else -1)
            case Qt.Key.Key_Return | Qt.Key.Key_Enter:
                self.edge_opened.emit(self._selected_index)
            case key if 0 <= key - Qt.Key.Key_1 < len(self.choices.tails[self._selected_index]):
                self._expand_tail(self.choices.tails[self._selected_index][key - Qt.Key.Key_1].node)
            case _:
                super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() or self.minimap.isVisible() or self.choices is None:
            super().wheelEvent(event)
            return
        self._wheel_angle += event.angleDelta().y()
        if offset := int(self._wheel_angle / _WHEEL_STEP):
            self._wheel_angle -= offset * _WHEEL_STEP
            self._move_selection(-offset)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Swap in the hyperedge under the pointer. An overview of 200 would be unreadable."""
        point, layout = self.mapToScene(event.position().toPoint()), self.graph_layout
        if layout and layout.cards[self._selected_index].rect.contains(point):
            self.edge_opened.emit(self._selected_index)
        elif self.is_zoomed:
            self.toggle_overview()
        self.ignore_next_click()

    def _create_layout(self, choices: Choices) -> HypergraphLayout:
        """Return the layout that shows the selected hyperedge with the least scrolling."""
        create = partial(HypergraphLayout, choices, self.fontMetrics(), self.get_available_size())
        selected_index = self._selected_index
        self._first_index = min(self._first_index, selected_index)
        while selected_index not in (layout := create(self._first_index)).cards:
            self._first_index = max(self._first_index + 1, selected_index - len(layout.cards))
        return layout

    def _draw_path(self, choices: Choices, layout: HypergraphLayout) -> None:
        colors, lower_rect = get_theme_colors(), layout.head.rect
        head_tip = self._describe_node(choices, choices.nodes[choices.step])
        self._add_box(layout.head, colors.orange, head_tip)
        for step, box in layout.ancestors.items():
            self._add_box(box, None, self._describe_node(choices, choices.nodes[step]))
            self._click_targets.append((box.rect, partial(self.step_requested.emit, step)))
            x, pen = box.rect.center().x(), QPen(colors.muted, 1.5)
            self.drawing.addLine(x, lower_rect.top(), x, box.rect.bottom(), pen)
            lower_rect = box.rect

    def _draw_hyperedge(self, choices: Choices, layout: HypergraphLayout, index: int) -> None:
        colors, card = get_theme_colors(), layout.cards[index]
        is_selected, is_current = index == self._selected_index, index == choices.current_index
        rule_text = typeset_rule(choices.options[index].rule)
        accent = colors.orange if is_selected else None
        self._add_box(card, accent, rule_text, is_filled=is_current)
        self._click_targets.append((card.rect, partial(self.edge_selected.emit, index)))
        unit, y = self.fontMetrics().height() / 5, card.rect.center().y()
        color, width = (colors.orange, 2.5) if is_selected else (colors.muted, 1)
        tip = QPointF(layout.head.rect.right() + 1, layout.head.rect.center().y())
        self._add_curve(tip + QPointF(2 * unit, 0), QPointF(card.rect.left(), y), color, width)
        if is_selected:
            arrow = QPainterPath()
            corners = [tip, tip + QPointF(2, -1.2) * unit, tip + QPointF(2, 1.2) * unit, tip]
            arrow.addPolygon(QPolygonF(corners))
            self.drawing.addPath(arrow, QPen(color), color).setZValue(1)
        if tails := choices.tails[index]:
            junction = QPointF(card.rect.right() + 2.5 * unit, y)
            self._add_curve(QPointF(card.rect.right(), y), junction, color, width)
            dot = QRectF(junction - QPointF(unit, unit), junction + QPointF(unit, unit))
            self.drawing.addEllipse(dot, QPen(color), color).setZValue(1)
            for tail in tails:
                rect = layout.tails[tail.node].rect
                end = QPointF(rect.left(), rect.center().y())
                self._add_curve(junction, end, colors.blue if is_selected else color, width)

    def _draw_omissions(self, choices: Choices, layout: HypergraphLayout) -> None:
        colors, bounds = get_theme_colors(), layout.bounds
        previous_index, next_index = min(layout.cards) - 1, max(layout.cards) + 1
        for count, index, top in (
            (layout.omitted_before, previous_index, bounds.top() - self.fontMetrics().height() - 4),
            (layout.omitted_after, next_index, bounds.bottom() + 4),
        ):
            if not count:
                continue
            is_listed, text = index < len(choices.options), f"+{format_count(count, 'hyperedge')}"
            if index == previous_index and (choices.current_index or 0) <= index:
                text += " (✓)" * (choices.current_index is not None)
            elif index == next_index and (choices.current_index or 0) >= index:
                text += " (✓)"
            item = self.add_text(
                text if is_listed else f"{text}, not listed",
                colors.blue if is_listed else colors.muted,
            )
            item.setPos(bounds.left() + PADDING, top)
            item.setToolTip(
                "Click to show them" if is_listed else "Their marginals are lower than all above"
            )
            if is_listed:
                self._click_targets.append(
                    (item.sceneBoundingRect(), partial(self._turn_page, index, len(layout.cards)))
                )

    def _add_box(
        self,
        box: Box,
        accent: QColor | None,
        tool_tip: str,
        *,
        is_filled: bool = False,
        is_square: bool = False,
    ) -> None:
        """Draw `box`. If it has several lines, the last one is a muted detail."""
        colors, outline = get_theme_colors(), QPainterPath()
        radius = _CORNER_RADIUS * (not is_square)
        outline.addRoundedRect(box.rect, radius, radius)
        fill_color = blend_colors(colors.foreground, colors.background, 0.13 * is_filled)
        pen = QPen(accent, 2.5) if accent else QPen(colors.muted, 1)
        self.drawing.addPath(outline, pen, fill_color).setToolTip(format_tool_tip(tool_tip))
        line_height = self.fontMetrics().height()
        for row, line in enumerate(box.lines):
            is_detail = 0 < row == len(box.lines) - 1 and not is_filled
            color = colors.muted if is_detail else colors.foreground
            item = self.add_text(force_left_to_right(line), color)
            # A fallback font has taller lines, so the text is centered on its row.
            top = (PADDING - item.boundingRect().height()) / 2 + (row + 0.5) * line_height
            item.setPos(box.rect.topLeft() + QPointF(PADDING, top))

    def _add_curve(self, start: QPointF, end: QPointF, color: QColor, width: float) -> None:
        curve, control_offset = QPainterPath(start), QPointF((end.x() - start.x()) / 2, 0)
        curve.cubicTo(start + control_offset, end - control_offset, end)
        self.drawing.addPath(curve, QPen(color, width)).setZValue(-1 / width)

    @staticmethod
    def _describe_node(choices: Choices, node: ForestNode) -> str:
        return f"{node.name}: {' '.join(get_covered_words(choices.words, list(node.spans)))}"

    def _move_selection(self, offset: int) -> None:
        assert self.choices
        last_index = len(self.choices.options) - 1
        self.edge_selected.emit(min(max(self._selected_index + offset, 0), last_index))

    def _turn_page(self, index: int, page_size: int) -> None:
        self._first_index = index if index > self._first_index else max(index - page_size + 1, 0)
        self.edge_selected.emit(index)

    def _expand_tail(self, node: ForestNode) -> None:
        """Go to `node` through the selected hyperedge, or else the first that has it as a tail."""
        assert self.choices and self.graph_layout
        self.tail_requested.emit(
            *next(
                (index, tail.step)
                for index in (self._selected_index, *self.graph_layout.cards)
                for tail in self.choices.tails[index]
                if tail.node == node
            )
        )

    def _go_to_word(self, word_index: int) -> None:
        """Go to the lowest node of the displayed derivation that covers `word_index`."""
        assert self.choices
        nodes = enumerate(self.choices.nodes)
        self.step_requested.emit(
            max((step for step, node in nodes if word_index in node.word_indices), default=0)
        )

    def _on_click(self, point: QPointF) -> None:
        for rect, callback in self._click_targets:
            if rect.contains(point):
                callback()
                return
