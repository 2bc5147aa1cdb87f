"""The base class of the drawings that paint directly, to keep up with the slider."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from workbench.ui.graphics.figure_export import Figure
from workbench.ui.widgets.text_formatting import format_tool_tip
from workbench.ui.widgets.theme import derive_font, get_theme_colors

MARGIN = 6
MAX_FONT_SCALE = 1.7


class HitArea(NamedTuple):
    rect: QRectF
    tool_tip: str | Callable[[], str]
    hypothesis: int = -1
    word_index: int = -1


class PaintedView(QWidget):
    hypothesis_clicked = Signal(int)

    size_in_lines: QSize | None = None
    """If set, the text grows in a view that is larger than this in both directions."""

    def __init__(self) -> None:
        super().__init__()
        self.hit_areas: list[HitArea] = []
        """The areas of the most recent paint that have a tool tip or can be clicked."""
        self.is_painting_figure = False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    @property
    def drawing_font(self) -> QFont:
        if self.size_in_lines is None:
            return self.font()
        size = self.size_in_lines * self.fontMetrics().height()
        scale = min(self.width() / size.width(), self.height() / size.height(), MAX_FONT_SCALE)
        return derive_font(self.font(), scale=max(int(scale * 10) / 10, 1))

    @property
    def drawing_metrics(self) -> QFontMetrics:
        return QFontMetrics(self.drawing_font)

    def paint_content(self, painter: QPainter, rect: QRectF) -> None:
        """Paint the drawing inside `rect`, and append to `hit_areas`."""
        raise NotImplementedError

    def compute_figure_size(self) -> QSize:
        return self.size()

    def create_figure(self) -> Figure:
        size = self.compute_figure_size()

        def paint(painter: QPainter) -> None:
            screen_hit_areas, self.is_painting_figure = self.hit_areas, True
            try:
                self._paint_framed(painter, QRectF(QPointF(), size))
            finally:
                self.hit_areas, self.is_painting_figure = screen_hit_areas, False

        return Figure(size, paint)

    def find_hit_area(self, point: QPointF) -> HitArea | None:
        return next((area for area in self.hit_areas if area.rect.contains(point)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint_framed(painter, QRectF(self.rect()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (area := self.find_hit_area(QPointF(event.pos()))):
            text = area.tool_tip if isinstance(area.tool_tip, str) else area.tool_tip()
            QToolTip.showText(event.globalPos(), format_tool_tip(text), self)
            return True
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        area = self.find_hit_area(event.position())
        if event.button() == Qt.MouseButton.LeftButton and area and area.hypothesis >= 0:
            self.hypothesis_clicked.emit(area.hypothesis)

    def _paint_framed(self, painter: QPainter, rect: QRectF) -> None:
        colors, self.hit_areas = get_theme_colors(), []
        painter.fillRect(rect, colors.background)
        painter.setFont(self.drawing_font)
        painter.setPen(colors.grid_line)
        painter.drawRect(rect.adjusted(0, 0, -1, -1))
        self.paint_content(painter, rect.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN))


def compute_visible_range(center: int, visible_count: int, total_count: int) -> range:
    """Return up to `visible_count` consecutive indices around `center`, from 0 if possible."""
    visible_count = max(min(visible_count, total_count), 1)
    end = min(max(center + 1 + (visible_count > 2), visible_count), max(total_count, 1))
    return range(end - visible_count, end)
