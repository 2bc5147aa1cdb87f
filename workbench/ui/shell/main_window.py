"""The main window: a toolbar above the workspaces' rail, the current view and the sidebar."""

import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QSettings, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox

from workbench.session.session import Session
from workbench.session.translation_run import LONG_JOB_SECONDS
from workbench.ui.actions.step_actions import create_breakpoint_popover
from workbench.ui.actions.undo_actions import UndoRouter
from workbench.ui.actions.user_prompts import WindowPrompts
from workbench.ui.core.context import WindowContext
from workbench.ui.core.recent_files import RecentFiles
from workbench.ui.shell import registries
from workbench.ui.shell.appearance import Appearance
from workbench.ui.shell.command_palette import CommandPalette
from workbench.ui.shell.lesson_banner import LessonBanner
from workbench.ui.shell.menus import Menus
from workbench.ui.shell.navigation import follow_session
from workbench.ui.shell.presentation import Presentation
from workbench.ui.shell.recovery import Recovery
from workbench.ui.shell.session_bridge import connect_to_event_loop
from workbench.ui.shell.sidebar import Sidebar
from workbench.ui.shell.status_bar import StatusBar
from workbench.ui.shell.toolbar import Toolbar
from workbench.ui.shell.view_stack import ViewStack
from workbench.ui.shell.workspace_rail import WorkspaceRail
from workbench.ui.widgets.controls import set_action_icon
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.prompts import show_prompt
from workbench.ui.widgets.text_formatting import strip_cli_flags
from workbench.ui.widgets.theme import create_icon
from workbench.workers.process import Failed


class MainWindow(QMainWindow):
    def __init__(self, session: Session, settings: QSettings | None = None) -> None:
        super().__init__()
        self.session, self._may_discard = session, False
        self.context = context = WindowContext(self, session, settings or QSettings())
        self.appearance = Appearance(context)
        self._decode_timer = connect_to_event_loop(session, self)
        session.set_prompts(WindowPrompts(context))
        for spec in registries.ACTIONS:
            context.add_action(spec)
        for create_component in UndoRouter, RecentFiles, create_breakpoint_popover:
            context.get_component(create_component)  # These observe the session from the start.
        recovery_directory = Path(context.settings.fileName()).with_name("recovery")
        self.recovery = Recovery(self, session, recovery_directory)

        self.banner = LessonBanner(context)
        self.views = ViewStack(context, registries.VIEWS)
        self.rail = WorkspaceRail(context, self.views)
        self.sidebar = Sidebar(context, self.views, registries.PANELS)
        self.command_palette = CommandPalette(context, self.views)
        self.presentation = Presentation(context, self.views, self.sidebar)
        self.toolbar, self.status = Toolbar(context), StatusBar(context)
        self.menus = Menus(context, self.menuBar())
        self._lay_out_parts()
        self.presentation.hide_while_active(
            self.menuBar(),
            self.toolbar,
            self.rail,
            self.views.header,
            self.banner_container,
            self.status,
        )

        follow_session(context, self.views)
        session.failed.connect(self.show_failure)
        for changed in (
            session.project_state.changed,
            session.text.state_changed,
            session.corpus.undo_stack.clean_changed,
        ):
            changed.connect(self._update_title)
        self._update_title()
        self.setAcceptDrops(True)
        self.setWindowIcon(create_icon("file-tree"))
        context.show_view(registries.VIEWS[0].id)
        self.appearance.restore_layout(self.splitter)

    @property
    def is_idle(self) -> bool:
        """Whether no job is running and no part of the window has work pending."""
        is_waiting = (
            self._decode_timer.isActive() or self.views.is_waiting or self.banner.is_waiting
        )
        return not (self.session.is_busy or is_waiting)

    def _lay_out_parts(self) -> None:
        self.splitter = create_splitter(
            Qt.Orientation.Horizontal, (self.views, 1), (self.sidebar, 1)
        )
        self.banner_container = create_panel(create_column(self.banner), margin=0)
        pages = create_column(self.banner_container, self.splitter, stretch=self.splitter)
        body = create_row(self.rail)
        body.addLayout(pages, 1)
        frame = create_column(self.toolbar)
        frame.addLayout(body, 1)
        for layout in pages, body, frame:
            layout.setSpacing(0)
        self.setCentralWidget(create_panel(frame, margin=0))
        self.setStatusBar(self.status)

    def show_failure(self, failure: Failed) -> None:
        box = QMessageBox(
            QMessageBox.Icon.Warning, "Espalier", strip_cli_flags(failure.message), parent=self
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDetailedText(failure.details)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    def report_unexpected_errors(self) -> None:
        def report_error(_kind: object, error: BaseException, _traceback: object) -> None:
            # An error while painting recurs at every repaint, so show one message box at a time.
            if not self.findChild(QMessageBox):
                self.show_failure(Failed.from_error(error))

        sys.excepthook = report_error

    def close_on_signals(self, *signals: signal.Signals) -> None:
        for signal_number in signals:
            signal.signal(signal_number, lambda *_: QTimer.singleShot(0, self._stop_and_close))
        # Python handles a signal only while running bytecode, so wake the idle event loop.
        heartbeat = QTimer(self, interval=250)
        heartbeat.timeout.connect(lambda: None)
        heartbeat.start()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            for action in self.findChildren(QAction):
                if isinstance(icon_name := action.data(), str):
                    set_action_icon(action, icon_name)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.session.open_paths(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        session = self.session
        has_long_job = session.background_queue.elapsed_seconds > LONG_JOB_SECONDS
        if self._may_discard or not (
            has_long_job or session.is_unsaved or session.translation.needs_export
        ):
            # Save only now: QSettings blocks on the disk, which may be writing a large grammar.
            self.presentation.set_active(False)
            self.appearance.save()
            self.context.get_component(RecentFiles).save()
            self.recovery.delete_snapshot()
            super().closeEvent(event)
            return
        event.ignore()
        if has_long_job:
            show_prompt(self, "A job is still running.", {"Stop It and Quit": self._stop_and_close})
        else:
            session.confirm_discard_all(self._force_close)

    def _stop_and_close(self) -> None:
        self.session.cancel_jobs()
        self.close()

    def _force_close(self) -> None:
        self._may_discard = True
        self.close()

    def _update_title(self) -> None:
        name = self.session.title
        self.setWindowTitle(f"{name}[*] – Espalier" if name else "Espalier[*]")
        self.setWindowModified(self.session.is_unsaved)
