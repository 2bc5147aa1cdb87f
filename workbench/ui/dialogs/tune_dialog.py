"""The dialog that asks how to tune the weights."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from engine.core.files import find_unused_path
from engine.tune import METRICS
from workbench.project import Decoding
from workbench.tuning import Tuning
from workbench.ui.dialogs.column_fields import ColumnFields
from workbench.ui.dialogs.form import Form, PathField


class TuneDialog(Form):
    def __init__(self, parent: QWidget, output_directory: Path | None) -> None:
        super().__init__(parent, "Tune the Weights", "Tune")
        self.input = self.add_file(
            "Development set", None, "Trees, sentences, or a TSV, CSV or TMX file"
        )
        self.references = [
            self.add_file("References", None, "One line for each input", required=False),
            *(
                self.add_file("Further references", None, "Optional", required=False)
                for _ in range(3)
            ),
        ]
        self.columns = ColumnFields(self.form)
        self.input.edit.textChanged.connect(self._show_columns)
        self.metric_box = QComboBox()
        self.metric_box.addItem("The model's default", None)
        for metric in METRICS.values():
            self.metric_box.addItem(metric.title, metric.name)
        self.form.addRow("Metric", self.metric_box)
        self._spin_boxes = {
            "iterations": self.add_number("Maximum iterations", Tuning.iterations, 1, 1000),
            "nbest": self.add_number("k-best list size", Tuning.nbest, 2, 10_000),
            "restarts": self.add_number("Random restarts", Tuning.restarts, 0, 1000),
            "directions": self.add_number("Random directions", Tuning.directions, 0, 1000),
            "seed": self.add_number("Seed", Tuning.seed, 0, 10**9),
        }
        output_path = output_directory and find_unused_path(output_directory / "tuned.weights")
        self.output = PathField(output_path, "A new file")
        self.form.addRow("Write the weights to", self.output)

    def _show_columns(self) -> None:
        self.columns.show_file(self.input.path)
        self.columns.hide_replaced_fields(self.references)

    def get_validation_error(self) -> str | None:
        if (
            validation_error := super().get_validation_error()
            or self.columns.get_validation_error()
        ):
            return validation_error
        if not (self.columns.is_table or self.references[0].path):
            return "Choose a file for “References”."
        is_new = self.output.path and not self.output.path.exists()
        return None if is_new else "Name a new file for the weights."

    def get_settings(self, decoding: Decoding) -> Tuning:
        values = {name: box.value() for name, box in self._spin_boxes.items()}
        return Tuning(
            decoding.decoder, decoding.beam, **values, metric=self.metric_box.currentData()
        )
