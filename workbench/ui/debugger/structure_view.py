"""A search's data structure besides the chart: an agenda, passes, hooks, requests or a list."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.replay.scene import Structure
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel
from workbench.ui.widgets.table import Table
from workbench.ui.widgets.theme import blend_colors, get_theme_colors


class _BarChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._bars: Sequence[tuple[str, int]] = ()

    def show_bars(self, bars: Sequence[tuple[str, int]]) -> None:
        self._bars = bars
        self.setFixedHeight(len(bars) * (self.fontMetrics().height() + 6))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, palette = QPainter(self), get_theme_colors()
        max_count = max((count for _, count in self._bars), default=0) or 1
        for index, (name, count) in enumerate(self._bars):
            height = self.height() / len(self._bars)
            rect = QRectF(0, index * height, self.width(), height - 2)
            bar_rect = rect.adjusted(0, 0, (count / max_count - 1) * rect.width(), 0)
            painter.fillRect(
                bar_rect,
                blend_colors((palette.blue, palette.orange)[index % 2], palette.background, 0.3),
            )
            painter.setPen(palette.foreground)
            painter.drawText(
                rect.adjusted(4, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, f"{count:,} {name}"
            )


class StructureView(QWidget):
    hypothesis_opened = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.structure: Structure | None = None
        self.title, self.table, self._bars = create_label(wrap=True), Table(), _BarChart()
        self.title.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setMinimumWidth(160)
        create_panel(
            create_column(
                FixedHeightLabel(self.title, 2), self._bars, self.table, stretch=self.table
            ),
            self,
            margin=0,
        )
        self.table.opened.connect(self._open_row)

    def show_structure(self, structure: Structure, hypothesis: int) -> None:
        if self.structure is None or structure.columns != self.structure.columns:
            self.table.set_columns(*structure.columns)
        self.structure = structure
        self.title.setText(structure.title)
        self._bars.show_bars(structure.bars)
        self.table.set_rows(len(structure.hypotheses), structure.format_row)
        if hypothesis >= 0 and hypothesis in structure.hypotheses:
            self.table.highlight_row(structure.hypotheses.index(hypothesis))

    def _open_row(self, row_index: int) -> None:
        if self.structure and (hypothesis := self.structure.hypotheses[row_index]) >= 0:
            self.hypothesis_opened.emit(hypothesis)
