"""The dialog that selects output files of any system to analyze."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from workbench.project import Decoding
from workbench.ui.dialogs.form import Form


class OutputFilesDialog(Form):
    def __init__(self, parent: QWidget, files: Decoding) -> None:
        super().__init__(parent, "Analyze Output Files", "Analyze")
        self._files = files
        self.output = self.add_file("Output", None, "One translation per line")
        self.baseline = self.add_file("Baseline", None, "Optional, to compare with", required=False)
        self.references = self.add_file("References", files.references, "One per line")
        self.source = self.add_file("Input", files.input, "Optional", required=False)

    def get_output_paths(self) -> list[Path]:
        return [path for path in (self.output.path, self.baseline.path) if path]

    def get_files(self) -> Decoding:
        paths = self.source.path, self.references.path
        is_open_test_set = paths == (self._files.input, self._files.references)
        return self._files if is_open_test_set else Decoding(*paths)
