"""Presentation mode: the current view alone on the full screen, with larger text."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtWidgets import QApplication, QWidget

from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.shell.appearance import set_point_size
from workbench.ui.shell.sidebar import Sidebar
from workbench.ui.shell.view_stack import ViewStack

_PANEL_KEYS = {"beam": "B", "complexity": "C", "rule": "R"}
_SCREEN_HEIGHT_PER_POINT = 50
"""Text is at least 14 points high on a screen of 720 pixels, and 21 on one of 1,080."""


class _SavedLayout(NamedTuple):
    window_state: Qt.WindowState
    geometry: QRect
    point_size: int


class Presentation:
    def __init__(self, context: WindowContext, views: ViewStack, sidebar: Sidebar) -> None:
        self._context, self._views, self._sidebar = context, views, sidebar
        self._hidden_widgets: tuple[QWidget, ...] = ()
        self._saved_layout: _SavedLayout | None = None
        self._panel_ids: tuple[str, ...] = ()
        self._add_actions()

    @property
    def is_active(self) -> bool:
        return self._saved_layout is not None

    def hide_while_active(self, *widgets: QWidget) -> None:
        self._hidden_widgets = widgets

    def set_active(self, is_active: bool) -> None:
        if is_active == self.is_active:
            return
        window, point_size = self._context.window, QApplication.font().pointSize()
        if self._saved_layout:  # Before the toolbar returns, or its large text widens the window.
            set_point_size(self._saved_layout.point_size)
        for widget in self._hidden_widgets:
            widget.setVisible(not is_active)
        for view_id in self._views.specs:
            self._views[view_id].set_presenting(is_active)
        self._panel_ids = ()
        self._sidebar.set_presented_panels(() if is_active else None)
        if saved_layout := self._saved_layout:
            self._saved_layout = None
            window.setWindowState(saved_layout.window_state)
            if not (window.isMaximized() or window.isFullScreen()):
                window.setGeometry(saved_layout.geometry)
        else:
            self._saved_layout = _SavedLayout(window.windowState(), window.geometry(), point_size)
            set_point_size(
                max(point_size, window.screen().size().height() // _SCREEN_HEIGHT_PER_POINT)
            )
            window.showFullScreen()

    def _toggle_panel(self, panel_id: str, _: WindowContext) -> None:
        specs, slot = self._sidebar.specs, self._sidebar.specs[panel_id].slot
        other_ids = tuple(other_id for other_id in self._panel_ids if specs[other_id].slot != slot)
        self._panel_ids = other_ids if panel_id in self._panel_ids else (*other_ids, panel_id)
        self._sidebar.set_presented_panels(self._panel_ids)

    def _add_actions(self) -> None:
        def add_action(
            name: str, title: str, key: str, callback: Callable[[WindowContext], object]
        ) -> None:
            spec = ActionSpec(
                f"presentation.{name}",
                title,
                MenuGroup.PRESENTATION,
                callback,
                key,
                is_enabled=lambda _: self.is_active,
            )
            self._context.add_action(spec)

        self._context.add_action(
            ActionSpec(
                "presentation.toggle",
                "&Present",
                MenuGroup.PRESENTATION,
                lambda _: self.set_active(not self.is_active),
                "F11",
                icon="presentation",
                tool_tip="Present this page on the full screen",
                is_checked=lambda _: self.is_active,
            )
        )
        # Escape also cancels a running job, and two enabled actions cannot share a key.
        self._context.add_action(
            ActionSpec(
                "presentation.leave",
                "&Leave the Presentation",
                MenuGroup.PRESENTATION,
                lambda _: self.set_active(False),
                "Escape",
                is_enabled=lambda context: self.is_active and not context.session.is_busy,
            )
        )
        add_action(
            "forward",
            "Next Step",
            "PgDown",
            lambda context: context.actions["step.forward"].trigger(),
        )
        add_action(
            "back", "Previous Step", "PgUp", lambda context: context.actions["step.back"].trigger()
        )
        for panel_id, key in _PANEL_KEYS.items():
            title = f"Show or Hide {self._sidebar.specs[panel_id].title}"
            add_action(panel_id, title, key, partial(self._toggle_panel, panel_id))
