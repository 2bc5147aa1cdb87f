"""The labels and shading that GHKM's steps add to the drawing of a pair."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPen

from workbench.corpora.ghkm_steps import GhkmSteps, Phase, format_positions
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.graphics.tree_drawing import TreeDrawing
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_LABEL_Z_VALUE = 3


class GhkmOverlay:
    """`row_rects` has the scene rectangle of each target word's row."""

    def __init__(
        self,
        canvas: Canvas,
        drawing: TreeDrawing,
        steps: GhkmSteps,
        row_rects: Sequence[QRectF],
    ) -> None:
        self._drawing, self._steps = drawing, steps
        self._metrics, colors = QFontMetricsF(canvas.font()), get_theme_colors()
        no_pen, fill = QPen(Qt.PenStyle.NoPen), colors.background
        self.labels = {node: canvas.add_text("", colors.muted) for node in steps.nodes}
        self._backgrounds = {
            node: canvas.drawing.addRect(QRectF(), no_pen, fill) for node in steps.nodes
        }
        # With an item for each row, a step repaints only the rows that change.
        shade = blend_colors(colors.blue, colors.background, 0.2)
        self._rows = [canvas.drawing.addRect(rect.toRect(), no_pen, shade) for rect in row_rects]
        for row in self._rows:
            row.setZValue(-2)
        self._node_states: dict[int, tuple[Phase, bool]] = {}

    def show_step(self, step_index: int) -> None:
        phase, current_node = self._steps.steps[step_index]
        for node in self._steps.nodes:
            is_current = node == current_node and Phase.SPAN <= phase <= Phase.FRONTIER
            node_phase = min(self._steps.get_phase(node, step_index), Phase.COMPLEMENT)
            state = Phase.START if phase is Phase.DONE else node_phase, is_current
            if state != self._node_states.get(node, (Phase.START, False)):
                self._node_states[node] = state
                self._update_label(node, *state)
        is_shaded = phase in (Phase.COMPLEMENT, Phase.FRONTIER)
        complement = self._steps.node_spans[current_node].complement * is_shaded
        for position, row in enumerate(self._rows):
            row.setVisible(bool(complement >> position & 1))

    def _update_label(self, node: int, phase: Phase, is_current: bool) -> None:
        """Label `node`. A complement span that would overlap another label ends in an ellipsis."""
        span, complement = map(format_positions, self._steps.node_spans[node])
        (left, right), box = self._drawing.columns[node], self._drawing.boxes[node]
        text = ("", span, f"{span} | {complement}")[phase]
        if phase is Phase.COMPLEMENT:
            candidates = (text, f"{span}|{complement}", f"{span} | …", f"{span}…")
            fitting = (c for c in candidates if self._metrics.horizontalAdvance(c) <= right - left)
            text = next(fitting, span)
        label, background, colors = self.labels[node], self._backgrounds[node], get_theme_colors()
        label.setText(text)
        label.setBrush(colors.orange if is_current else colors.muted)
        size = label.boundingRect().size()
        x = box.center().x() - size.width() / 2
        if size.width() <= right - left:
            x = min(max(x, left), right - size.width())
        # The root has no free level above it.
        position = QPointF(x, box.top() - size.height()) if node else box.topRight() + QPointF(6, 0)
        label.setPos(position)
        background.setRect(QRectF(position, size).adjusted(0, 3, 0, -3) if text else QRectF())
        background.setZValue(_LABEL_Z_VALUE)
        label.setZValue(background.zValue() + 1)
