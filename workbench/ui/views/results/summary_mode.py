"""One summary of the test set's errors, as a table whose rows lead to their sentences."""

import pyqtgraph
from PySide6.QtCore import QEvent, QModelIndex, Qt, Signal
from PySide6.QtWidgets import QWidget

from engine.grammar.typesetting import typeset_rule_text
from workbench.analysis.summaries import Summary
from workbench.ui.graphics.plot import apply_plot_theme, create_static_plot
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_splitter
from workbench.ui.widgets.table import Table
from workbench.ui.widgets.text_formatting import format_colored_text
from workbench.ui.widgets.theme import get_theme_colors

_BAR_GROUP_WIDTH = 0.75


class SummaryChart(QWidget):
    """Horizontal bars for a summary's rows. The baseline's bars are outlines."""

    def __init__(self) -> None:
        super().__init__()
        self._summary: Summary | None = None
        self._legend = create_label(markup=True)
        self._plot = create_static_plot(self._legend)
        self._plot.invertY()
        create_panel(create_column(self._plot, self._legend, stretch=self._plot), self, margin=0)

    def show_summary(self, summary: Summary) -> None:
        self._summary = summary
        self._draw()

    def showEvent(self, event: object) -> None:
        self._draw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._draw()

    def _draw(self) -> None:
        if not (self.isVisible() and self._summary and (chart := self._summary.chart)):
            return
        table, colors = self._summary.report.table, get_theme_colors()
        self._plot.clear()
        apply_plot_theme(self._plot, self.font(), chart.title)
        styles = [(chart.values, "■ Output", colors.blue, colors.blue)]
        if chart.baseline_values:
            styles.insert(0, (chart.baseline_values, "□ Baseline", colors.muted, colors.background))
        thickness = _BAR_GROUP_WIDTH / len(styles)
        for index, (values, _, outline, fill) in enumerate(styles):
            tops = [row - _BAR_GROUP_WIDTH / 2 + index * thickness for row in range(len(values))]
            self._plot.addItem(
                pyqtgraph.BarGraphItem(
                    x0=0, width=values, y0=tops, height=thickness, pen=outline, brush=fill
                )
            )
        labels = list(enumerate(row[0] for row in table.rows))
        self._plot.getAxis("left").setTicks([labels])
        self._plot.setRange(
            xRange=(0, max(1, *chart.values, *chart.baseline_values)),
            yRange=(-0.5, len(labels) - 0.5),
            padding=0.04,
        )
        entries = (format_colored_text(name, color) for _, name, color, _ in styles)
        self._legend.setText(" &nbsp; ".join(entries))


class SummaryMode(ContentOrHint):
    row_opened = Signal(object, int)
    """Carries the summary and the index of its row."""

    def __init__(self, *, has_chart: bool = False) -> None:
        self.summary: Summary | None = None
        self.description, self.table = create_label(wrap=True), Table()
        self.chart = SummaryChart() if has_chart else None
        body: QWidget = self.table
        if self.chart:
            body = create_splitter(Qt.Orientation.Horizontal, (self.table, 3), (self.chart, 2))
        super().__init__(
            create_panel(create_column(self.description, body, stretch=body), margin=0)
        )
        self.table.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.table.clicked.connect(self._on_clicked)
        self.table.opened.connect(self._open_row)

    def show_summary(self, summary: Summary | None, hint: str) -> None:
        """Show `summary` or, if it is None, `hint`."""
        if summary is None:
            self.show_hint(hint)
        elif not summary.row_labels:
            self.show_hint("No error occurs often enough to be listed.")
        else:
            self.show_content()
        if summary and summary is not self.summary:
            self.description.setText(f"{summary.description} Click a row to see its sentences.")
            table = summary.report.table
            if table.titles[-1] == "Rule":
                rows = [(*row[:-1], typeset_rule_text(row[-1])) for row in table.rows]
                table = table._replace(rows=rows)
            self.table.show_table(table)
            if self.chart:
                self.chart.show_summary(summary)
        self.summary = summary

    def _on_clicked(self, index: QModelIndex) -> None:
        self._open_row(index.row())

    def _open_row(self, row_index: int) -> None:
        self.row_opened.emit(self.summary, row_index)
