"""The theme, the text size and the window's geometry, which persist between runs."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QSplitter

from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.widgets.theme import THEMES, apply_theme

_TITLE_BAR_HEIGHT = 48
_POINT_SIZES = range(6, 41)
_SIDEBAR_PERCENT = 30
_KEYS = QKeySequence.StandardKey


class Appearance:
    def __init__(self, context: WindowContext) -> None:
        self._window, self._settings = context.window, context.settings
        self._system_point_size = QApplication.font().pointSize()
        stored_theme = str(self._settings.value("theme", THEMES[0]))
        self._initial_theme = stored_theme if stored_theme in THEMES else THEMES[0]
        self._set_theme(self._initial_theme)
        self.zoom_text(int(str(self._settings.value("zoom", 0))))
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        for name, title, callback, shortcut in (
            ("zoom_in", "Larger &Text", partial(self.zoom_text, 1), _KEYS.ZoomIn),
            ("zoom_out", "&Smaller Text", partial(self.zoom_text, -1), _KEYS.ZoomOut),
            ("reset_zoom", "&Default Text Size", partial(self.zoom_text, 0), "Ctrl+0"),
            ("reset_layout", "&Reset Layout", self._reset_layout, ""),
        ):
            context.add_action(_create_layout_spec(name, title, callback, shortcut))
        for theme in THEMES:
            context.add_action(self._create_theme_spec(theme))

    def zoom_text(self, steps: int) -> None:
        """Change the font size by `steps` points, or restore the system's size if `steps` is 0."""
        set_point_size(
            QApplication.font().pointSize() + steps if steps else self._system_point_size
        )

    def restore_layout(self, splitter: QSplitter) -> None:
        """Restore the window's geometry, and the position of the sidebar's `splitter`."""
        self._splitter = splitter
        if not self._window.restoreGeometry(self._read_bytes("geometry")):
            available_rect = self._window.screen().availableGeometry()
            self._window.resize(
                min(1440, max(available_rect.width(), 1100)),
                min(900, max(available_rect.height() - _TITLE_BAR_HEIGHT, 680)),
            )
        if not splitter.restoreState(self._read_bytes("sidebar")):
            self._reset_layout()

    def save(self) -> None:
        self._settings.setValue("geometry", self._window.saveGeometry())
        self._settings.setValue("sidebar", self._splitter.saveState())
        self._settings.setValue("zoom", QApplication.font().pointSize() - self._system_point_size)
        if self._theme != self._initial_theme:  # Do not overwrite another window's choice.
            self._settings.setValue("theme", self._theme)

    def _read_bytes(self, key: str) -> QByteArray:
        value = self._settings.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def _reset_layout(self) -> None:
        self._splitter.setSizes([100 * (100 - _SIDEBAR_PERCENT), 100 * _SIDEBAR_PERCENT])

    def _set_theme(self, theme: str) -> None:
        self._theme = theme
        self._apply_theme()

    def _apply_theme(self) -> None:
        apply_theme(self._theme)

    def _create_theme_spec(self, theme: str) -> ActionSpec:
        return ActionSpec(
            f"theme.{theme.lower()}",
            theme,
            MenuGroup.THEMES,
            lambda _: self._set_theme(theme),
            is_checked=lambda _: self._theme == theme,
        )


def set_point_size(point_size: int) -> None:
    """Set the size of the application's font, unless `point_size` is out of range."""
    font = QApplication.font()
    if point_size in _POINT_SIZES and point_size != font.pointSize():
        font.setPointSize(point_size)
        QApplication.setFont(font)


def _create_layout_spec(
    name: str, title: str, callback: Callable[[], None], shortcut: str | QKeySequence.StandardKey
) -> ActionSpec:
    return ActionSpec(f"appearance.{name}", title, MenuGroup.LAYOUT, lambda _: callback(), shortcut)
