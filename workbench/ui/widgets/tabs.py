"""Flat tab bars, and a stack of pages that one of them switches."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QTabBar, QWidget

from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_UNDERLINE_HEIGHT = 3
_CORNER_RADIUS = 5


class TabBar(QTabBar):
    """Underlines the current tab or, if `is_segmented`, fills it as in a segmented button."""

    def __init__(self, *titles: str, is_segmented: bool = False) -> None:
        super().__init__(drawBase=False, expanding=False, usesScrollButtons=False)
        self._is_segmented = is_segmented
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setElideMode(Qt.TextElideMode.ElideRight)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        for title in titles:
            self.addTab(title)

    def select_next_tab(self) -> None:
        """Select the next enabled tab, wrapping around at the end."""
        indices = (
            (self.currentIndex() + offset + 1) % self.count() for offset in range(self.count())
        )
        self.setCurrentIndex(next(filter(self.isTabEnabled, indices)))

    def tabSizeHint(self, index: int) -> QSize:
        metrics = self.fontMetrics()
        return QSize(
            metrics.horizontalAdvance(self.tabText(index)) + metrics.height(),
            round(metrics.height() * (1.3 if self._is_segmented else 1.5)),
        )

    def minimumTabSizeHint(self, index: int) -> QSize:
        size = self.tabSizeHint(index)
        return QSize(min(size.width(), 2 * size.height()), size.height())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, colors = QPainter(self), get_theme_colors()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._is_segmented:
            painter.setPen(colors.grid_line)
            painter.setBrush(colors.background)
            frame = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
            painter.drawRoundedRect(frame, _CORNER_RADIUS, _CORNER_RADIUS)
        for index in range(self.count()):
            rect, is_current = QRectF(self.tabRect(index)), index == self.currentIndex()
            text_color = colors.foreground if is_current else colors.muted
            if is_current and self._is_segmented:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self.palette().highlight())
                painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), _CORNER_RADIUS, _CORNER_RADIUS)
                text_color = self.palette().highlightedText().color()
            elif is_current:
                underline = rect.adjusted(4, rect.height() - _UNDERLINE_HEIGHT, -4, 0)
                painter.fillRect(underline, colors.blue)
            elif not self.isTabEnabled(index):
                text_color = blend_colors(colors.foreground, colors.background, 0.35)
            painter.setPen(text_color)
            font = self.font()
            font.setUnderline(is_current and self.hasFocus())
            painter.setFont(font)
            title = self.fontMetrics().elidedText(
                self.tabText(index), self.elideMode(), int(rect.width()) - 4
            )
            painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, title)


class ModeStack(QStackedWidget):
    """Shows one of `modes`, which maps titles to widgets. The caller lays out `switch`."""

    def __init__(self, modes: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.switch = TabBar(*modes, is_segmented=True)
        for widget in modes.values():
            self.addWidget(widget)
        self.switch.currentChanged.connect(self.setCurrentIndex)
        self.currentChanged.connect(self.switch.setCurrentIndex)

    def set_mode_enabled(self, widget: QWidget, is_enabled: bool) -> None:
        self.switch.setTabEnabled(self.indexOf(widget), is_enabled)
