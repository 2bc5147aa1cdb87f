"""The menu bar, which is built from the registered actions."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

from workbench.ui.core.context import WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.core.recent_files import RecentFiles


class Menus:
    """The window also holds every action, so that shortcuts work while the menu bar is hidden."""

    def __init__(self, context: WindowContext, menu_bar: QMenuBar) -> None:
        self._context, self._menu_bar = context, menu_bar
        self._menus: dict[tuple[str, ...], QMenu] = {}
        self._page_actions: list[QAction] = []
        for group in MenuGroup:
            menu = self._get_menu(group.menu_titles)
            menu.addSeparator()
            specs = (spec for spec in context.action_specs.values() if spec.menu is group)
            menu.addActions(context.get_actions(*(spec.id for spec in specs)))
        context.window.addActions(list(context.actions.values()))
        self.page_menu = self._get_menu(MenuGroup.PAGE.menu_titles)
        self.recent_menu = self._get_menu(MenuGroup.RECENT.menu_titles)
        self._recent_files = context.get_component(RecentFiles)
        self._recent_files.changed.connect(self._fill_recent_menu)
        self._fill_recent_menu()
        context.view_changed.connect(self._fill_page_menu)

    def _get_menu(self, titles: tuple[str, ...]) -> QMenu:
        if titles not in self._menus:
            parent = self._get_menu(titles[:-1]) if len(titles) > 1 else self._menu_bar
            self._menus[titles] = parent.addMenu(titles[-1])
        return self._menus[titles]

    def _fill_page_menu(self) -> None:
        view, window = self._context.view, self._context.window
        groups = view.get_commands() if view and view.has_content else []
        if (actions := [action for group in groups for action in group]) != self._page_actions:
            for action in self.page_menu.actions():
                self.page_menu.removeAction(action)
            for action in self._page_actions:
                window.removeAction(action)
            for group in groups:
                self.page_menu.addSeparator()
                self.page_menu.addActions(group)
            window.addActions(actions)
            self._page_actions = actions
        self.page_menu.menuAction().setEnabled(bool(actions))

    def _fill_recent_menu(self) -> None:
        menu, paths = self.recent_menu, self._recent_files.list_paths()
        for action in menu.actions():
            menu.removeAction(action)
            action.deleteLater()  # This action's handler may still be running.
        for path in paths:
            open_path = partial(self._context.session.open_paths, [path])
            menu.addAction(str(path).replace("&", "&&"), open_path)
        menu.addSeparator()
        menu.addAction("Clear the List", self._recent_files.clear)
        menu.setEnabled(bool(paths))
