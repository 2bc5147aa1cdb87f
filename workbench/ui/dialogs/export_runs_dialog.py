"""The dialog that exports an experiment's runs as a table of chosen columns, and as a plot."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QWidget

from engine.core.errors import EspalierError
from workbench.experiments import Experiment, plots, reports
from workbench.ui.dialogs.form import Form
from workbench.ui.widgets.controls import create_combo_box
from workbench.ui.widgets.layouts import create_row
from workbench.ui.widgets.text_formatting import format_as_sentence

TABLE_FORMATS = {
    "LaTeX (*)": "latex",
    "Markdown (*)": "markdown",
    "CSV (*)": "csv",
    "TSV (*)": "tsv",
    "JSON lines (*)": "jsonl",
    "Text (*)": "text",
}
"""The name filters of the file dialog that follows this dialog."""
_CHECK_BOXES_PER_ROW = 4


class ExportRunsDialog(Form):
    def __init__(self, parent: QWidget, experiment: Experiment) -> None:
        super().__init__(parent, "Export the Table and the Plot", "Export…")
        default_keys = reports.list_export_columns(experiment)
        self.columns = {key: QCheckBox(column.title) for key, column in reports.RUN_COLUMNS.items()}
        grid = QGridLayout()
        for index, (key, check_box) in enumerate(self.columns.items()):
            check_box.setChecked(key in default_keys)
            grid.addWidget(check_box, *divmod(index, _CHECK_BOXES_PER_ROW))
        metrics = {key: plots.METRIC_TITLES[key] for key in plots.list_measured_metrics(experiment)}
        self.y_metric = _create_choice_box(metrics)
        self.x_metric = _create_choice_box(
            {key: metrics[key] for key in plots.X_METRICS if key in metrics}
        )
        plot_formats = {name: name.upper() for name in plots.PLOT_FORMATS}
        self.plot_format = _create_choice_box(plot_formats | {"": "None"})
        self.plot_size = QLineEdit(plots.DEFAULT_SIZE)
        self.form.addRow("Columns", grid)
        self.form.addRow("Plot", create_row(self.plot_format, "saved beside the table", None))
        self.form.addRow("Axes", create_row(self.y_metric, "against", self.x_metric, None))
        self.form.addRow("Size", create_row(self.plot_size, "in cm, in or px", None))
        self.plot_format.currentIndexChanged.connect(self._update_plot_controls)

    def get_column_keys(self) -> list[str]:
        return [key for key, check_box in self.columns.items() if check_box.isChecked()]

    def get_plot_request(self) -> plots.PlotRequest | None:
        """Return the plot to write, of whose path only the suffix is final."""
        if not (suffix := self.plot_format.currentData()):
            return None
        metrics = self.x_metric.currentData(), self.y_metric.currentData()
        size = plots.parse_size(self.plot_size.text())
        return plots.PlotRequest(Path(f"runs.{suffix}"), *metrics, size)

    def get_validation_error(self) -> str | None:
        try:
            self.get_plot_request()
        except EspalierError as error:
            return f"{format_as_sentence(str(error))}."
        return None if self.get_column_keys() else "Select at least one column."

    def _update_plot_controls(self) -> None:
        for control in self.x_metric, self.y_metric, self.plot_size:
            control.setEnabled(bool(self.plot_format.currentData()))


def _create_choice_box(titles: Mapping[str, str]) -> QComboBox:
    box = create_combo_box()
    for key, title in titles.items():
        box.addItem(title, key)
    return box
