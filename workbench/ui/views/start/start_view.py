"""The start page: the lessons, the ways to begin work, and the recent projects."""

from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from workbench.project import FILE_NAME
from workbench.project.lessons import read_lessons
from workbench.ui.core.context import WindowContext
from workbench.ui.core.recent_files import RecentFiles
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.core.view import View
from workbench.ui.views.start.lesson_card import LessonCard
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.table import Row, Table

_CARDS_PER_ROW = 3
_WORK_ACTIONS = {
    "file.open": "Open or drop files…",
    "file.open_system": "Open another toolkit's system…",
    "model.train": "Train from a corpus…",
    "file.new_grammar": "Write a grammar",
    "help.manual": "Read the manual",
}


class StartView(View):
    def __init__(self, context: WindowContext) -> None:
        self._session, self._recent_files = context.session, context.get_component(RecentFiles)
        self.cards = {
            lesson.id: LessonCard(lesson.id, context.actions[f"lesson.{lesson.id}"])
            for lesson in read_lessons()
        }
        grid = QGridLayout()
        grid.setSpacing(12)
        for index, card in enumerate(self.cards.values()):
            grid.addWidget(card, *divmod(index, _CARDS_PER_ROW))
        lessons = create_column(_create_heading("Learn"))
        lessons.addLayout(grid, 1)

        self.recent_table = Table()
        self.recent_table.set_columns(("Name", 16), ("Path", 60))
        self.recent_table.horizontalHeader().hide()
        self._recent_stage = ContentOrHint(self.recent_table)
        buttons = (_create_work_button(context, *entry) for entry in _WORK_ACTIONS.items())
        work = create_column(
            _create_heading("Work"),
            *buttons,
            _create_heading("Recent"),
            self._recent_stage,
            stretch=self._recent_stage,
        )
        columns = create_row()
        columns.setSpacing(28)
        columns.addLayout(lessons, 7)
        columns.addLayout(work, 3)
        super().__init__(create_panel(columns, margin=24))
        self.recent_table.clicked.connect(lambda index: self._open_recent(index.row()))
        self.recent_table.opened.connect(self._open_recent)
        self._recent_files.changed.connect(self._list_recent_files)
        self._list_recent_files()

    def _list_recent_files(self) -> None:
        def make_row(row_index: int) -> Row:
            path = paths[row_index]
            return path.parent.name if path.name == FILE_NAME else path.name, str(path)

        self._recent_paths = paths = self._recent_files.list_paths()
        self.recent_table.set_rows(len(paths), make_row)
        if paths:
            self._recent_stage.show_content()
        else:
            self._recent_stage.show_hint("The projects that you open are listed here.")

    def _open_recent(self, row_index: int) -> None:
        if self.isVisible():  # A double click sends both signals.
            self._session.open_paths([self._recent_paths[row_index]])


def _create_heading(text: str) -> QLabel:
    return QLabel(f"<h3>{text}</h3>")


def _create_work_button(context: WindowContext, action_id: str, text: str) -> QWidget:
    icon_name = context.action_specs[action_id].icon
    action = create_action(context.window, text, context.actions[action_id].trigger, "", icon_name)
    button = create_tool_button(action, with_text=True)
    button.setAutoRaise(True)
    button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
    return button


VIEW = ViewSpec("start", "Start", Workspace.START, StartView)
