"""The base of the dialogs that ask for files and settings."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QFrame,
    QLabel,
    QLineEdit,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from workbench.ui.widgets.controls import create_action, create_spin_box, create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row

_MARGIN = 12
_MAX_WINDOW_FRACTION = 0.94


class PathField(QWidget):
    def __init__(self, path: Path | None, hint: str, *, is_directory: bool = False) -> None:
        super().__init__()
        self.edit = QLineEdit(str(path or ""), placeholderText=hint)
        self.edit.setMinimumWidth(44 * self.fontMetrics().averageCharWidth())
        self._is_directory = is_directory
        create_panel(
            create_row(
                self.edit,
                create_tool_button(create_action(self, "Browse…", self._browse), with_text=True),
            ),
            self,
            margin=0,
        )

    @property
    def path(self) -> Path | None:
        text = self.edit.text().strip()
        return Path(text).expanduser().absolute() if text else None

    def _browse(self) -> None:
        if self._is_directory:
            selected_path = QFileDialog.getExistingDirectory(
                self, "Choose a directory", self.edit.text()
            )
        else:
            selected_path, _ = QFileDialog.getOpenFileName(self, "Choose a file", self.edit.text())
        if selected_path:
            self.edit.setText(selected_path)


class Form(QDialog):
    """A dialog that cannot be accepted while `get_validation_error` returns a message.

    Its rows scroll if they do not fit the parent window, and its buttons stay in view.
    """

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.parent_window = parent.window()
        self.form = QFormLayout()
        self.message = create_label(wrap=True)
        self.buttons = buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.form.setContentsMargins(0, 0, 6, 0)
        (rows := QWidget()).setLayout(self.form)
        self.scroll_area = QScrollArea(widgetResizable=True)
        self.scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        self.scroll_area.setWidget(rows)
        self._rows = rows
        footer = create_row(self.message, buttons, stretch=self.message)
        create_panel(
            create_column(self.scroll_area, footer, stretch=self.scroll_area), self, margin=_MARGIN
        )
        self._file_fields: list[tuple[str, PathField, bool]] = []

    def sizeHint(self) -> QSize:
        hint = super().sizeHint() - self.scroll_area.sizeHint()
        rows_hint, scroll_bar_width = (
            self._rows.sizeHint(),
            self.scroll_area.verticalScrollBar().sizeHint().width(),
        )
        size = QSize(
            rows_hint.width() + scroll_bar_width + 2 * _MARGIN,
            hint.height() + rows_hint.height() + 4,
        )
        return size.boundedTo(self.parent_window.size() * _MAX_WINDOW_FRACTION)

    def showEvent(self, event: QShowEvent) -> None:
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.resize(self.sizeHint())  # Qt's own initial size is at most 2/3 of the screen.
        super().showEvent(event)

    def add_heading(self, text: str) -> None:
        """Start a group of rows under the heading `text`."""
        self.form.addRow(QLabel(f"<b>{text}</b>"))

    def add_file(
        self, caption: str, path: Path | None, hint: str, *, required: bool = True
    ) -> PathField:
        field = PathField(path, hint)
        self.form.addRow(caption, field)
        self._file_fields.append((caption, field, required))
        return field

    def add_number(
        self, caption: str, value: int, minimum: int, maximum: int, minimum_text: str = ""
    ) -> QSpinBox:
        box = create_spin_box(minimum, maximum, minimum_text)
        box.setValue(value)
        box.setToolTip(caption)
        self.form.addRow(caption, box)
        return box

    def get_validation_error(self) -> str | None:
        for caption, field, required in self._file_fields:
            if field.path is None and required:
                return f"Choose a file for “{caption}”."
            if field.path is not None and not field.path.is_file():
                return f"The file {field.path} does not exist."
        return None

    def accept(self) -> None:
        self.message.setText(validation_error := self.get_validation_error() or "")
        if not validation_error:
            super().accept()
