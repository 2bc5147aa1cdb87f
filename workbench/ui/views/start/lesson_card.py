"""A button that starts a lesson, with a sketch of the lesson's main drawing."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolButton

from workbench.ui.widgets.theme import blend_colors, get_theme_colors, make_translucent

type _Point = tuple[float, float]

_SKETCH_SIZE = QSize(100, 70)
"""The coordinate range of a sketch."""
_PADDING = 12


class LessonCard(QToolButton):
    def __init__(self, lesson_id: str, action: QAction) -> None:
        super().__init__(autoRaise=True)
        self._paint_sketch = _SKETCHES[lesson_id]
        self.setDefaultAction(action)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, colors = QPainter(self), get_theme_colors()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_active = self.underMouse() or self.hasFocus()
        painter.setPen(QPen(colors.blue, 2) if is_active else QPen(colors.grid_line, 1))
        painter.setBrush(colors.background)
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 8, 8)
        content = QRectF(self.rect()).adjusted(_PADDING, _PADDING, -_PADDING, -_PADDING / 2)
        sketch_rect = content.adjusted(0, 0, 0, -2.2 * self.fontMetrics().height())
        painter.setPen(colors.foreground)
        painter.drawText(
            QRectF(sketch_rect.bottomLeft(), content.bottomRight()),
            Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
            self.text(),
        )
        scale = 0.9 * min(
            sketch_rect.width() / _SKETCH_SIZE.width(), sketch_rect.height() / _SKETCH_SIZE.height()
        )
        painter.translate(sketch_rect.center())
        painter.scale(scale, scale)
        painter.translate(-_SKETCH_SIZE.width() / 2, -_SKETCH_SIZE.height() / 2)
        self._paint_sketch(painter)


def _draw_path(painter: QPainter, color: QColor, *points: _Point, is_dashed: bool = False) -> None:
    painter.setPen(QPen(color, 1.2, Qt.PenStyle.DashLine if is_dashed else Qt.PenStyle.SolidLine))
    painter.drawPolyline([QPointF(*point) for point in points])


def _draw_nodes(painter: QPainter, color: QColor, *points: _Point, opacity: float = 1) -> None:
    painter.setPen(QPen(color, 1.2))
    painter.setBrush(blend_colors(color, get_theme_colors().background, opacity))
    for point in points:
        painter.drawEllipse(QPointF(*point), 3.6, 3.6)


def _draw_box(painter: QPainter, color: QColor, rect: Sequence[float], opacity: float) -> None:
    painter.setPen(QPen(color, 1))
    painter.setBrush(make_translucent(color, opacity))
    painter.drawRoundedRect(QRectF(*rect), 1.5, 1.5)


def _paint_linked_trees(painter: QPainter) -> None:
    colors, columns = get_theme_colors(), (20, 50, 80)
    for source_x, target_x in zip(columns, (20, 80, 50), strict=True):
        _draw_path(painter, colors.muted, (50, 4), (source_x, 22))
        _draw_path(painter, colors.muted, (50, 66), (target_x, 48))
        _draw_path(painter, colors.blue, (source_x, 22), (target_x, 48), is_dashed=True)
    _draw_nodes(painter, colors.orange, (50, 4), (50, 66))
    _draw_nodes(painter, colors.blue, *((x, y) for x in columns for y in (22, 48)), opacity=0.25)


def _paint_dotted_rule(painter: QPainter) -> None:
    colors = get_theme_colors()
    _draw_path(painter, colors.muted, (24, 24), (46, 4), (68, 24), (52, 44))
    _draw_path(painter, colors.muted, (68, 24), (84, 44))
    _draw_nodes(painter, colors.foreground, (24, 24))
    _draw_nodes(painter, colors.foreground, (46, 4), opacity=0.35)
    _draw_nodes(painter, colors.foreground, (52, 44), (84, 44), opacity=0)
    _draw_nodes(painter, colors.blue, (68, 24), opacity=0.25)
    _draw_box(painter, colors.muted, (18, 56, 24, 11), 0.5)
    _draw_nodes(painter, colors.orange, (50, 61.5))
    _draw_box(painter, colors.blue, (58, 56, 24, 11), 0.2)


def _paint_chart(painter: QPainter) -> None:
    colors, highlighted = get_theme_colors(), {(3, 0), (1, 0), (1, 2)}
    for row in range(5):
        for column in range(5 - row):
            color = colors.orange if row == 3 else colors.blue
            is_highlighted = (row, column) in highlighted
            rect = (3 + 19 * column + 9.5 * row, 57 - 14 * row, 18, 13)
            _draw_box(painter, color if is_highlighted else colors.grid_line, rect, 0.35)


def _paint_permutation(painter: QPainter) -> None:
    colors = get_theme_colors()
    for row in range(4):
        for column in range(4):
            _draw_box(painter, colors.grid_line, (18 + 16 * column, 3 + 16 * row, 16, 16), 0)
    _draw_box(painter, colors.blue, (34, 19, 48, 48), 0.1)
    _draw_box(painter, colors.orange, (51, 20, 30, 30), 0.2)
    _draw_nodes(painter, colors.foreground, (26, 11), (42, 59), (58, 27), (74, 43))


def _paint_tiles(painter: QPainter) -> None:
    colors = get_theme_colors()
    _draw_box(painter, colors.blue, (12, 17, 16, 52), 0.18)
    _draw_box(painter, colors.green, (42, 17, 48, 52), 0.18)
    _draw_path(painter, colors.muted, (20, 42), (20, 24), (44, 5), (66, 24), (52, 42))
    _draw_path(painter, colors.muted, (66, 24), (80, 42))
    for source_x, target_x in (20, 20), (52, 80), (80, 52):
        _draw_path(painter, colors.muted, (source_x, 42), (target_x, 62), is_dashed=True)
    _draw_nodes(painter, colors.orange, (44, 5), (20, 24), (66, 24))
    _draw_nodes(painter, colors.muted, *((x, y) for x in (20, 52, 80) for y in (42, 62)), opacity=0)


def _paint_scores(painter: QPainter) -> None:
    colors = get_theme_colors()
    for index, height in enumerate((20, 33, 43, 58)):
        color = colors.orange if index == 3 else colors.blue
        _draw_box(painter, color, (17 + 19 * index, 66 - height, 13, height), 0.35)
    _draw_path(painter, colors.muted, (10, 4), (10, 66), (94, 66))


_SKETCHES: dict[str, Callable[[QPainter], None]] = {
    "scfg": _paint_linked_trees,
    "incremental": _paint_dotted_rule,
    "cube": _paint_chart,
    "binarization": _paint_permutation,
    "ghkm": _paint_tiles,
    "training": _paint_scores,
}
