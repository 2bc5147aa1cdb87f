"""A plot of a few series, which differ in marker as well as in color."""

from collections.abc import Sequence
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPen
from PySide6.QtWidgets import QWidget

from workbench.ui.graphics.figure_export import Figure, add_save_actions
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel
from workbench.ui.widgets.text_formatting import format_colored_text
from workbench.ui.widgets.theme import get_theme_colors

_MARKERS = {"o": "●", "s": "■", "t1": "▲", "d": "◆", "+": "✚", "x": "✖", "star": "★"}
_PURPLE = QColor("#CC79A7")
_DENSE_POINT_COUNT = 60
_CLICK_RADIUS = 8
"""The maximum distance in pixels between a click and the point that it selects."""
_LOG_TICKS = {
    10: (1, 1.5, 2, 3, 5, 7),
    300: (1, 2, 5),
    np.inf: (1,),
}
"""The ticks within each power of ten, keyed by the maximum ratio of largest to smallest value."""
_WITHOUT_BACKGROUND = QWidget.RenderFlag.DrawChildren


class Series(NamedTuple):
    name: str
    xs: Sequence[float]
    ys: Sequence[float]
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    trend: tuple[Sequence[float], Sequence[float]] | None = None
    """The x and y values of a separate trend line."""


def create_static_plot(legend: QWidget | None = None) -> Any:
    """Return a `PlotWidget` without panning or zooming. Saved figures show `legend` below it."""
    plot = pyqtgraph.PlotWidget(enableMenu=False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    # Disable SI prefixes first: once an axis has a title, this call would rescale it.
    for side in "bottom", "left":
        plot.getAxis(side).enableAutoSIPrefix(False)
    plot.setMinimumHeight(90)
    add_save_actions(plot, lambda: _create_figure(plot, legend))
    return plot


def _create_figure(plot: Any, legend: QWidget | None) -> Figure:
    if legend and legend.isHidden():  # No layout has given it a size.
        legend.resize(plot.width(), legend.heightForWidth(plot.width()))
    size = plot.size() + QSize(0, legend.height() if legend else 0)

    def paint(painter: QPainter) -> None:
        painter.fillRect(QRect(QPoint(), size), get_theme_colors().background)
        plot.scene().render(painter, plot.rect(), plot.mapToScene(plot.rect()).boundingRect())
        if legend:
            legend.render(painter, QPoint(0, plot.height()), renderFlags=_WITHOUT_BACKGROUND)

    return Figure(size, paint, plot.scene())


def apply_plot_theme(plot: Any, font: QFont, x_title: str, y_title: str = "") -> None:
    """Apply the theme's colors, `font`, `x_title` and `y_title` to `plot`."""
    palette = get_theme_colors()
    plot.setBackground(palette.background)
    for axis, title in (plot.getAxis("bottom"), x_title), (plot.getAxis("left"), y_title):
        axis.setTickFont(font)
        axis.setPen(palette.muted)
        axis.setTextPen(palette.muted)
        if title:
            style = {"color": palette.muted.name(), "font-size": f"{font.pointSizeF():g}pt"}
            axis.setLabel(title, **style)


class Plot(QWidget):
    """A line plot with a legend. `logarithmic` names the log-scale axes: "x", "y" or "xy"."""

    point_clicked = Signal(int, int)
    """Emitted with the series index and the point index."""
    legend_changed = Signal(str)

    def __init__(self, x_title: str, y_title: str, *, logarithmic: str = "") -> None:
        super().__init__()
        self.series: Sequence[Series] = ()
        self._is_stale = True
        self._axis_titles, self._logarithmic_axes = (x_title, y_title), logarithmic
        self.legend = create_label(wrap=True, markup=True)
        self._layout = create_column(self.legend)
        create_panel(self._layout, self, margin=0)

    @cached_property
    def _plot(self) -> Any:
        """The `PlotWidget`. Creating those of all views at once would delay the start-up."""
        plot = create_static_plot(self.legend)
        plot.scene().sigMouseClicked.connect(self._on_click)
        plot.showGrid(True, True, 0.12)
        self._layout.insertWidget(0, plot, 1)
        return plot

    def set_y_title(self, title: str) -> None:
        """Set the title of the y axis, which the next `show_series` draws."""
        self._axis_titles = self._axis_titles[0], title

    def show_series(self, series: Sequence[Series]) -> None:
        """Set the plot's `series`. Drawing is deferred until the plot is visible."""
        self.series, self._is_stale = series, not self.isVisible()
        if not self._is_stale:
            self._draw_series(series)

    def _draw_series(self, series_list: Sequence[Series]) -> None:
        palette = get_theme_colors()
        self._plot.disableAutoRange()  # Avoid recomputing the range for each line.
        self._plot.clear()
        apply_plot_theme(self._plot, self.font(), *self._axis_titles)
        legend_entries = []
        series_colors = (
            palette.blue,
            palette.orange,
            palette.green,
            _PURPLE,
            palette.muted,
            palette.foreground,
        )
        for series, color, marker in zip(series_list, cycle(series_colors), cycle(_MARKERS)):
            name = format_colored_text(series.name, palette.foreground)
            legend_entries.append(
                f"<nobr>{format_colored_text(_MARKERS[marker], color)} {name}</nobr>"
            )
            if series.trend:
                self._add_line(
                    self._to_plot_coordinates(*series.trend), pyqtgraph.mkPen(color, width=2)
                )
            coordinates = self._to_plot_coordinates(series.xs, series.ys)
            self._add_line(coordinates, pyqtgraph.mkPen(color, width=1.5, style=series.style))
            marker_size = 8 if len(series.xs) < _DENSE_POINT_COUNT else 5
            self._plot.addItem(
                pyqtgraph.ScatterPlotItem(
                    *coordinates, symbol=marker, size=marker_size, pen=color, brush=color
                )
            )
        self.legend.setText(" &nbsp; ".join(legend_entries))
        self.legend_changed.emit(self.legend.text())
        xs, ys = (
            [x for series in series_list for x in series.xs],
            [y for series in series_list for y in series.ys],
        )
        self._plot.enableAutoRange()
        # With constant y values, auto-ranging would keep the previous scale.
        if len(set(ys)) == 1 and "y" not in self._logarithmic_axes:
            self._plot.setYRange(ys[0] - bool(ys[0]), ys[0] + 1)
        self._plot.getAxis("bottom").setTicks(
            [_compute_ticks(xs, "x" in self._logarithmic_axes)] if xs else None
        )
        self._plot.getAxis("left").setTicks(
            [_compute_ticks(ys, True)] if ys and "y" in self._logarithmic_axes else None
        )

    def get_point_position(self, series_index: int, point_index: int) -> QPoint:
        """Return the position in `viewport` of point `point_index` of series `series_index`."""
        xs, ys = self._to_plot_coordinates(
            [self.series[series_index].xs[point_index]], [self.series[series_index].ys[point_index]]
        )
        return self._plot.mapFromScene(
            self._plot.getViewBox().mapViewToScene(QPointF(xs[0], ys[0]))
        )

    @property
    def viewport(self) -> QWidget:
        return self._plot.viewport()

    def create_figure(self) -> Figure:
        return _create_figure(self._plot, self.legend)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self.show_series(self.series)

    def showEvent(self, event: QEvent) -> None:
        if self._is_stale:
            self.show_series(self.series)

    def _on_click(self, event: Any) -> None:
        """Emit `point_clicked` for the point nearest to `event`, since points may overlap."""
        click_position = self._plot.mapFromScene(event.scenePos())
        distances = {
            (series_index, point_index): (
                self.get_point_position(series_index, point_index) - click_position
            ).manhattanLength()
            for series_index, series in enumerate(self.series)
            for point_index in range(len(series.xs))
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        if (
            nearest
            and distances[nearest] <= _CLICK_RADIUS
            and event.button() == Qt.MouseButton.LeftButton
        ):
            self.point_clicked.emit(*nearest)

    def _add_line(self, coordinates: list[Any], pen: QPen) -> None:
        self._plot.addItem(pyqtgraph.PlotCurveItem(*coordinates, pen=pen, antialias=True))

    def _to_plot_coordinates(self, xs: Sequence[float], ys: Sequence[float]) -> list[Any]:
        return [
            np.log10(values) if axis in self._logarithmic_axes else np.array(values)
            for axis, values in (("x", xs), ("y", ys))
        ]


def _compute_ticks(values: Sequence[float], is_logarithmic: bool) -> list[tuple[float, str]]:
    """Return the position and label of each tick on an axis that covers `values`."""
    min_value, max_value = min(values), max(values)
    if not is_logarithmic:
        stride = (
            1
            if max_value - min_value <= 15
            else 5
            if max_value - min_value <= 60
            else 10 ** int(np.log10(max_value - min_value))
        )
        return [(x, str(x)) for x in range(0, int(max_value) + 1, stride)]
    if max_value < 2.5 * min_value:
        # A label at an end of the axis would overflow the plot, which would then omit it.
        ticks = {float(f"{tick:.3g}") for tick in np.geomspace(min_value, max_value, 7)[1::2]}
    else:
        factors = next(
            candidates
            for max_ratio, candidates in _LOG_TICKS.items()
            if max_value / max_ratio <= min_value
        )
        ticks = {factor * 10.0**power for power in range(-3, 10) for factor in factors}
    return [(np.log10(tick), f"{tick:,.10g}") for tick in sorted(ticks)]
