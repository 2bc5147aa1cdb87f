"""A button that opens a panel below or above itself."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QWidget

from workbench.ui.widgets.layouts import create_column, create_panel


class Popover(QFrame):
    """Closes on Escape, or on a click outside it."""

    def __init__(self, parent: QWidget, content: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        create_panel(create_column(content), self, margin=10)

    def open_at_action(self, action: QAction) -> None:
        """Open beside a visible button of `action`, or else at the top of the window."""
        window = self.parentWidget().window()  # type: ignore[union-attr]
        buttons = (
            widget
            for widget in action.associatedObjects()
            if isinstance(widget, QWidget) and not widget.isWindow() and widget.isVisible()
        )
        anchor = next(buttons, None)
        bounds = window.geometry()
        self.resize(self.sizeHint().boundedTo(bounds.size() * 0.9))
        position = bounds.topLeft()
        if anchor:
            position = anchor.mapToGlobal(QPoint(0, anchor.height()))
            if position.y() > bounds.center().y():
                position -= QPoint(0, anchor.height() + self.height())
        self.move(
            max(min(position.x(), bounds.right() - self.width()), bounds.left()),
            max(min(position.y(), bounds.bottom() - self.height()), bounds.top()),
        )
        self.show()
        self.focusNextChild()
