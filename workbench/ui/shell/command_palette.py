"""The command palette, which finds any action, page or mode by words of its name."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit

from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.shell.view_stack import ViewStack
from workbench.ui.widgets.layouts import create_column, create_panel
from workbench.ui.widgets.table import Row, Table

_LIST_KEYS = Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown


class _Command(NamedTuple):
    title: str
    location: str
    """The menu or the page that has the command."""
    run: Callable[[], object]
    shortcut: str = ""
    is_enabled: bool = True
    description: str = ""


class CommandPalette(QFrame):
    def __init__(self, context: WindowContext, views: ViewStack) -> None:
        super().__init__(context.window, Qt.WindowType.Popup)
        self._context, self._views = context, views
        self._commands: list[_Command] = []
        self._matches: list[_Command] = []
        self.query, self.table = QLineEdit(placeholderText="Type words of a command"), Table()
        self.table.set_columns(("Command", 36), ("Where", 24), ("Keys", 12))
        self.table.horizontalHeader().hide()
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        create_panel(create_column(self.query, self.table), self, margin=8)
        self.query.installEventFilter(self)
        self.query.textChanged.connect(self._list_matches)
        self.query.returnPressed.connect(lambda: self._run_match(self.table.currentIndex().row()))
        self.table.clicked.connect(lambda index: self._run_match(index.row()))
        context.add_action(
            ActionSpec(
                "palette.open",
                "&Command Palette…",
                MenuGroup.PALETTE,
                lambda _: self._open(),
                "Ctrl+Shift+P",
                icon="magnify",
                tool_tip="Find any command",
            )
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            QApplication.sendEvent(self.table, event)
            return True
        return False

    def _open(self) -> None:
        window, metrics = self._context.window, self.fontMetrics()
        self._commands = list(self._generate_commands())
        self.query.clear()
        self._list_matches()
        self.resize(
            min(80 * metrics.horizontalAdvance("0"), window.width() - 40),
            min(20 * metrics.height(), window.height() - 100),
        )
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 60)))
        self.show()
        self.query.setFocus()

    def _generate_commands(self) -> Iterator[_Command]:
        for action_id, spec in self._context.action_specs.items():
            action = self._context.actions[action_id]
            location = " › ".join(spec.menu.menu_titles).replace("&", "")
            yield _create_command(action, location, action.trigger)
        for view_id, view_spec in self._views.specs.items():
            view, location = (
                self._views[view_id],
                f"{view_spec.workspace.title} › {view_spec.title}",
            )
            for group in view.get_commands() if view.has_content else ():
                for action in group:
                    run = partial(self._run_in_view, view_id, action.trigger)
                    yield _create_command(action, location, run)
            if modes := view.modes:
                for index in range(modes.count()):
                    run = partial(self._run_in_view, view_id, partial(modes.setCurrentIndex, index))
                    is_enabled = modes.switch.isTabEnabled(index)
                    yield _Command(modes.switch.tabText(index), location, run, "", is_enabled)

    def _run_in_view(self, view_id: str, run: Callable[[], object]) -> None:
        self._context.show_view(view_id)
        run()

    def _list_matches(self) -> None:
        def rank_match(command: _Command) -> tuple[bool, int, bool]:
            title = command.title.casefold()
            missing_count = sum(word not in title for word in words)
            return not command.is_enabled, missing_count, not title.startswith(" ".join(words))

        def make_row(row_index: int) -> Row:
            command = matches[row_index]
            return (
                command.title,
                command.location,
                command.shortcut if command.is_enabled else "unavailable",
            )

        words = self.query.text().casefold().split()
        matches = [
            command
            for command in self._commands
            for text in [f"{command.title} {command.location} {command.description}".casefold()]
            if all(word in text for word in words)
        ]
        self._matches = matches = sorted(matches, key=rank_match)
        self.table.set_rows(len(matches), make_row)
        self.table.selectRow(0)

    def _run_match(self, row_index: int) -> None:
        if row_index >= 0 and (command := self._matches[row_index]).is_enabled:
            self.hide()
            command.run()


def _create_command(action: QAction, location: str, run: Callable[[], object]) -> _Command:
    title = "&".join(part.replace("&", "") for part in action.text().split("&&"))
    shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    return _Command(title, location, run, shortcut, action.isEnabled(), action.toolTip())
