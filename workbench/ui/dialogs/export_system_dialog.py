"""The dialog that asks for the toolkit and the directory of an exported system."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QRadioButton, QWidget

from engine.core.atomic import check_new_directory
from engine.core.errors import InputError
from workbench.system_export import TOOLKITS
from workbench.ui.dialogs.form import Form, PathField
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.text_formatting import format_as_sentence


class ExportSystemDialog(Form):
    """`refusals` has the cause for each toolkit that cannot hold the model, by its name."""

    def __init__(self, parent: QWidget, refusals: Mapping[str, str]) -> None:
        super().__init__(parent, "Export a System", "Export")
        self.toolkit_buttons: dict[str, QRadioButton] = {}
        for name, toolkit in TOOLKITS.items():
            button = self.toolkit_buttons[name] = QRadioButton(toolkit.title)
            button.setEnabled(name not in refusals)
            label = create_label(wrap=True)
            label.setText(
                f"{format_as_sentence(refusals[name])}."
                if name in refusals
                else f"Writes {toolkit.configuration_name} and the files that it names."
            )
            self.form.addRow(button, label)
        self.directory_field = PathField(None, "A new or empty directory", is_directory=True)
        self.form.addRow("Directory", self.directory_field)
        available_names = [name for name in TOOLKITS if name not in refusals]
        self.go.setEnabled(bool(available_names))
        if available_names:
            self.toolkit_buttons[available_names[0]].setChecked(True)

    def get_request(self) -> tuple[str, Path]:
        """Return the name of the selected toolkit, and the output directory."""
        assert self.directory_field.path
        names = (name for name, button in self.toolkit_buttons.items() if button.isChecked())
        return next(names), self.directory_field.path

    def get_validation_error(self) -> str | None:
        if self.directory_field.path is None:
            return "Choose a directory for the system."
        try:
            check_new_directory(self.directory_field.path)
        except InputError as error:
            return f"{format_as_sentence(error.cause)}."
        return None
