"""The column of buttons that switches between the workspaces."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolButton, QWidget

from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.core.specs import Workspace
from workbench.ui.shell.view_stack import ViewStack
from workbench.ui.widgets.layouts import create_column, create_panel
from workbench.ui.widgets.theme import blend_colors, derive_font, get_theme_colors

_FONT_SCALE, _ICON_SCALE = 0.85, 1.4


class _RailButton(QToolButton):
    def __init__(self, action: QAction) -> None:
        super().__init__(autoRaise=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setDefaultAction(action)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        text_width = max(metrics.horizontalAdvance(workspace.title) for workspace in Workspace)
        return QSize(round(text_width * _FONT_SCALE) + 12, round(metrics.height() * 3.1))

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, colors = QPainter(self), get_theme_colors()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.isChecked() or self.underMouse() or self.hasFocus():
            opacity = 0.22 if self.isChecked() else 0.08
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(blend_colors(colors.blue, self.palette().window().color(), opacity))
            painter.drawRoundedRect(QRectF(self.rect()), 6, 6)
        line_height = self.fontMetrics().height()
        side, top = round(line_height * _ICON_SCALE), round(line_height * 0.35)
        self.icon().paint(painter, QRect((self.width() - side) // 2, top, side, side))
        painter.setPen(colors.foreground)
        painter.setFont(derive_font(self.font(), scale=_FONT_SCALE))
        text_rect = QRect(0, top + side, self.width(), line_height)
        painter.drawText(text_rect, Qt.AlignmentFlag.AlignCenter, self.defaultAction().iconText())


class WorkspaceRail(QWidget):
    def __init__(self, context: WindowContext, views: ViewStack) -> None:
        super().__init__()
        self.buttons = {
            workspace: _RailButton(context.add_action(_create_spec(workspace, views)))
            for workspace in Workspace
        }
        layout = create_column(*self.buttons.values(), None)
        layout.setSpacing(2)
        create_panel(layout, self, margin=4)

    def paintEvent(self, event: QPaintEvent) -> None:
        QPainter(self).fillRect(self.width() - 1, 0, 1, self.height(), get_theme_colors().grid_line)


def _create_spec(workspace: Workspace, views: ViewStack) -> ActionSpec:
    return ActionSpec(
        f"workspace.{workspace.name.lower()}",
        workspace.title,
        MenuGroup.WORKSPACES,
        lambda _: views.show_workspace(workspace),
        workspace.shortcut,
        icon=workspace.icon,
        is_checked=lambda _: views.current_spec.workspace is workspace,
    )
