"""The projects and grammars that were used most recently."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from workbench.ui.core.context import WindowContext

_SETTINGS_KEY, _MAX_PATHS = "recent", 10


class RecentFiles(QObject):
    changed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._settings, self._opened_paths = context.settings, list[str]()
        context.session.project_state.file_used.connect(self._add_path)

    def list_paths(self) -> list[Path]:
        stored = self._settings.value(_SETTINGS_KEY, [], list)
        stored_paths = map(str, stored) if isinstance(stored, list) else []
        return list(map(Path, dict.fromkeys([*self._opened_paths, *stored_paths])))[:_MAX_PATHS]

    def save(self) -> None:
        """Store the recent paths, merged with those that other windows have stored since."""
        self._settings.sync()
        self._settings.setValue(_SETTINGS_KEY, list(map(str, self.list_paths())))

    def clear(self) -> None:
        self._opened_paths.clear()
        self._settings.remove(_SETTINGS_KEY)
        self.changed.emit()

    def _add_path(self, path: Path) -> None:
        self._opened_paths.insert(0, str(path.resolve()))
        self.changed.emit()
