"""An experiment's runs, as a table and as plots of each metric against CPU time."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QWidget

from workbench.experiments import Experiment, reports
from workbench.experiments.plots import list_measured_metrics
from workbench.ui.components.runs_plot import RunsPlot
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.table import Table
from workbench.ui.widgets.tabs import ModeStack

_METRIC_GROUPS = {
    "Quality": ("score", "bleu"),
    "Search": ("search_errors", "hyperedges"),
    "Size": ("edges", "items"),
}


class RunsPane(QWidget):
    """The caller lays out `plot_groups.switch`."""

    run_opened = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.table, self._legend = Table(), create_label(wrap=True, markup=True)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.opened.connect(self.run_opened)
        self.plots = {
            metric: RunsPlot("ms", metric) for group in _METRIC_GROUPS.values() for metric in group
        }
        for plot in self.plots.values():
            plot.legend.hide()
            plot.legend_changed.connect(self._legend.setText)
            plot.run_opened.connect(self.run_opened)
        self.plot_groups = ModeStack(
            {
                title: create_panel(create_row(*(self.plots[key] for key in metrics)), margin=0)
                for title, metrics in _METRIC_GROUPS.items()
            }
        )
        plot_panel = create_panel(
            create_column(self.plot_groups, self._legend, stretch=self.plot_groups), margin=0
        )
        splitter = create_splitter(Qt.Orientation.Vertical, (plot_panel, 6), (self.table, 5))
        create_panel(create_column(splitter), self, margin=0)

    def show_experiment(self, experiment: Experiment) -> None:
        self.table.show_table(reports.summary(experiment).table)
        measured_metrics = list_measured_metrics(experiment)
        for metric, plot in self.plots.items():
            plot.setVisible(metric in measured_metrics)
            if metric in measured_metrics:
                plot.show_experiment(experiment)

    def list_selected_runs(self) -> list[int]:
        return sorted(index for indices in self.table.get_selected_ranges() for index in indices)
