"""Drives the real window, with its worker processes, by clicks and keys."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QMessageBox

LEFT_BUTTON, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session
        self.context, self.views, self.panels = window.context, window.views, window.sidebar.panels
        self.actions, self.timeline = window.context.actions, window.context.timeline
        self.search, self.settings = window.views["search"].page, window.toolbar.settings

    @property
    def result(self):
        return self.session.decode_controller.result

    @property
    def scene(self):
        return self.timeline.position.scene

    @property
    def header_text(self):
        return self.views["search"].header.translation.toPlainText()

    @property
    def editor(self):
        return self.views["rules"].editor

    def wait(self):
        # A result that arrives may start another job, so being idle once is not enough.
        for _ in range(2):
            self.qtbot.waitUntil(lambda: self.window.is_idle, timeout=90_000)
            QApplication.processEvents()

    def trigger(self, action_id):
        assert self.actions[action_id].isEnabled(), action_id
        self.actions[action_id].trigger()
        self.wait()

    def click(self, widget, position=None, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.mouseClick(widget, LEFT_BUTTON, modifier, position or widget.rect().center())

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        self.qtbot.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def click_row(self, table, row_index):
        self.click(table.viewport(), QPoint(10, table.rowViewportPosition(row_index) + 4))

    def choose(self, box, text):
        assert box.findText(text) >= 0, text
        self.qtbot.keyClick(box, Qt.Key.Key_Home)
        while box.currentText() != text:
            self.qtbot.keyClick(box, Qt.Key.Key_Down)
        self.wait()

    def choose_decoder(self, name):
        box = self.settings.decoder
        box.setCurrentIndex(index := box.findData(name))
        box.activated.emit(index)
        self.wait()

    def select_input(self, index):
        box = self.window.toolbar.input
        box.show_entry(index)
        box.activated.emit(index)
        self.wait()

    def type_input(self, text):
        field = self.window.toolbar.input.lineEdit()
        field.selectAll()
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)
        self.wait()

    def get_dialog(self, dialog_class=QDialog):
        [visible_dialog] = [
            child for child in self.window.findChildren(dialog_class) if child.isVisible()
        ]
        return visible_dialog

    def pick_file(self, action, path, format_name=None):
        if action:
            action.trigger()
        dialog = self.get_dialog(QFileDialog)
        if format_name:
            dialog.selectNameFilter(
                next(name for name in dialog.nameFilters() if name.startswith(format_name))
            )
        # The dialog opens in the previous test's directory, where a selection overrides the text.
        dialog.setDirectory(str(Path(path).parent))
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        self.window.dropEvent(
            QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT_BUTTON, CONTROL)
        )
        self.wait()

    def open_chinese(self):
        self.open_example("everyday-chinese")

    def open_example(self, name):
        self.trigger(f"example.{name}")

    def click_tab(self, tab_bar, title):
        index = [tab_bar.tabText(index) for index in range(tab_bar.count())].index(title)
        self.click(tab_bar, tab_bar.tabRect(index).center())
        self.wait()

    def show_view(self, view_id, mode_title=None):
        """Click the view's workspace, its tab and any mode, and return the view."""
        spec, view = self.views.specs[view_id], self.views[view_id]
        self.click(self.window.rail.buttons[spec.workspace])
        self.wait()
        if not view.isVisible():
            self.click_tab(self.views.tab_bars[spec.workspace], spec.title)
        if mode_title:
            self.click_tab(view.modes.switch, mode_title)
        return view

    def show_panel(self, panel_id):
        self.trigger(f"panel.{panel_id}")
        return self.panels[panel_id]

    def answer(self, text):
        self.click(
            next(
                button for button in self.get_dialog(QMessageBox).buttons() if text in button.text()
            )
        )
        self.wait()

    def type_lines(self, *lines):
        for line in lines:
            self.qtbot.keyClicks(self.editor.code, line)
            self.qtbot.keyClick(self.editor.code, Qt.Key.Key_Return)
        self.wait()
