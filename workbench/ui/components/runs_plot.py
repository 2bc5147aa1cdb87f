"""A plot of one metric of an experiment's runs against another, on the screen or in a file."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QApplication

from workbench.experiments import Experiment
from workbench.experiments.plots import (
    METRIC_TITLES,
    X_METRICS,
    Curve,
    PlotRequest,
    build_curves,
    list_measured_metrics,
)
from workbench.ui.graphics.figure_export import write_figure
from workbench.ui.graphics.plot import Plot, Series

_EXPORT_POINT_SIZE = 9
"""The text of an exported plot has the size of a paper's captions, whatever the window's is."""


class RunsPlot(Plot):
    run_opened = Signal(int)

    def __init__(self, x_metric: str, y_metric: str) -> None:
        titles = METRIC_TITLES[x_metric], METRIC_TITLES[y_metric]
        super().__init__(*titles, logarithmic="xy" if y_metric in X_METRICS else "x")
        self._metrics = x_metric, y_metric
        self._curves: list[Curve] = []
        self.setToolTip("Each line is one search at its beams. Click a point to open it in Decode.")
        self.point_clicked.connect(self._open_point)

    def show_experiment(self, experiment: Experiment) -> None:
        self._curves = build_curves(experiment, *self._metrics)
        self.show_series([Series(curve.name, curve.xs, curve.ys) for curve in self._curves])

    def _open_point(self, curve_index: int, point_index: int) -> None:
        self.run_opened.emit(self._curves[curve_index].run_indices[point_index])


def save_runs_plot(experiment: Experiment, request: PlotRequest) -> None:
    """Write the plot that `request` describes. A `QApplication` must exist."""
    plot = RunsPlot(request.x_metric, request.y_metric or list_measured_metrics(experiment)[0])
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    font = plot.font()
    font.setPointSizeF(_EXPORT_POINT_SIZE)
    plot.setFont(font)
    plot.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
    dpi = QApplication.primaryScreen().logicalDotsPerInchX()
    size = QSize(*(round(side * dpi) for side in request.size.inches))
    plot.setFixedSize(size)
    if layout := plot.layout():
        layout.setSpacing(0)  # The figure has no gap above its legend.
    try:
        plot.show_experiment(experiment)
        plot.show()
        for _ in range(3):  # Axes measure their labels when painted, and then change the layout.
            plot.grab()
            QApplication.sendPostedEvents()
        write_figure(plot.create_figure(), request.path, request.output_format)
    finally:
        plot.close()
        plot.deleteLater()
