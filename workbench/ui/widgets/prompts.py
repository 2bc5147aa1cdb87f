"""Modal prompts and file dialogs, none of which blocks the event loop."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

from workbench.reporting.tables import FORMATS_BY_SUFFIX


def show_prompt(
    window: QWidget, question: str, choices: Mapping[str, Callable[[], object]]
) -> None:
    """Show `question`, with Cancel and a button for each label and callback in `choices`."""
    message_box = QMessageBox(QMessageBox.Icon.Question, "Espalier", question, parent=window)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    for text, callback in choices.items():
        choice_button = message_box.addButton(text, QMessageBox.ButtonRole.AcceptRole)
        choice_button.clicked.connect(lambda _=False, callback=callback: callback())
    message_box.addButton(QMessageBox.StandardButton.Cancel)
    message_box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    message_box.open()


def prompt_for_input_file(
    window: QWidget, title: str, load: Callable[[Path], object], name_filter: str = ""
) -> None:
    """Prompt for an existing file, and pass its path to `load`."""
    dialog = QFileDialog(window, title, "", name_filter, fileMode=QFileDialog.FileMode.ExistingFile)
    open_dialog(dialog, lambda: load(Path(dialog.selectedFiles()[0])))


def prompt_for_input_files(
    window: QWidget, title: str, load: Callable[[list[Path]], object]
) -> None:
    """Prompt for one or more existing files, and pass their paths to `load`."""
    dialog = QFileDialog(window, title, fileMode=QFileDialog.FileMode.ExistingFiles)
    open_dialog(dialog, lambda: load(list(map(Path, dialog.selectedFiles()))))


def prompt_for_output_file(
    window: QWidget,
    title: str,
    default_name: str,
    formats: Mapping[str, str],
    write: Callable[[Path, str], None],
) -> None:
    """Prompt for an output file, and call `write` with its path and format.

    `formats` maps each of the dialog's name filters to a format.
    """
    dialog = QFileDialog(window, title)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(formats))
    dialog.selectFile(default_name)
    if default_name.endswith((".toml", ".pdf")):
        dialog.setDefaultSuffix(Path(default_name).suffix)

    def write_selected_file() -> None:
        path = Path(dialog.selectedFiles()[0])
        # A suffix that the user typed takes precedence over the selected name filter.
        suffix_format = (
            FORMATS_BY_SUFFIX.get(path.suffix) if path.suffix != Path(default_name).suffix else None
        )
        write(
            path,
            suffix_format
            if suffix_format and suffix_format in formats.values()
            else formats[dialog.selectedNameFilter()],
        )

    open_dialog(dialog, write_selected_file)


def open_dialog(dialog: QDialog, on_accepted: Callable[[], object]) -> None:
    """Open `dialog` without blocking, and call `on_accepted` if the user accepts it."""
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(on_accepted)
    dialog.open()
