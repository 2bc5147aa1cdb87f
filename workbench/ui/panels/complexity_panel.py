"""The sidebar's Complexity panel: the work of a search so far, against the algorithm's bound."""

import re
from typing import Any

import numpy as np
import pyqtgraph
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QGraphicsItem

from engine.grammar.notations import format_superscript
from workbench.replay import Replay
from workbench.reporting.formatting import format_count
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import PanelSpec
from workbench.ui.graphics.plot import apply_plot_theme, create_static_plot
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel
from workbench.ui.widgets.text_formatting import format_colored_text
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_AXIS_MINIMUM = -0.3
"""The position of 0 on the logarithmic axis."""


class ComplexityPanel(ContentOrHint):
    def __init__(self, context: WindowContext) -> None:
        self._timeline = timeline = context.timeline
        self._replay: Replay | None = None
        self._displayed_state: object = None
        self.formula, self.totals = create_label(wrap=True), create_label(markup=True)
        self.plot = create_static_plot(self.totals)
        self.plot.setToolTip(
            "Bars: items kept. Line: n-grams scored in context. Each rule's own words are scored "
            "once, when it first matches, and are not counted."
        )
        self.items = pyqtgraph.BarGraphItem(x=[0], height=[0], y0=_AXIS_MINIMUM, width=0.8)
        self.calls, self._item_bound, self._call_bound = (
            pyqtgraph.PlotCurveItem() for _ in range(3)
        )
        self._cursor = pyqtgraph.InfiniteLine()
        for item in self._cursor, self.items, self.calls, self._item_bound, self._call_bound:
            self.plot.addItem(item)
        for static_item in (
            *map(self.plot.getAxis, ("left", "bottom")),
            self._item_bound,
            self._call_bound,
        ):
            static_item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        super().__init__(
            create_panel(
                create_column(
                    self.formula, self.plot, FixedHeightLabel(self.totals, 2), stretch=self.plot
                ),
                margin=0,
            )
        )
        timeline.moved.connect(self._update_from_cursor)
        self._update_from_cursor()

    def showEvent(self, event: object) -> None:
        self._update_from_cursor()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._replay = self._displayed_state = None
            self._update_from_cursor()

    def _update_from_cursor(self) -> None:
        cursor = self._timeline.position
        if cursor is None:
            self._replay = self._displayed_state = None
            self.show_hint("Decode something to see what the search costs.")
            return
        replay, scene, horizon, whole_search, _ = cursor
        if not self.isVisible():
            return
        if replay is not self._replay:
            self._replay = replay
            self._draw_static_items(replay)
        items, calls = replay.history.count_work(horizon)
        # A bin is pruned only when it is expanded, but items beyond the beam cannot survive.
        items = np.minimum(items, self._max_items or items)
        if not whole_search:
            items[scene.cell + 1 :] = 0
        items, calls = self._sum_by_bar(items), self._sum_by_bar(calls)
        self._cursor.setValue(self._bar_indices[scene.cell])
        if (state := (replay, items.tobytes(), calls.tobytes())) != self._displayed_state:
            self._displayed_state = state
            palette = get_theme_colors()
            self.items.setOpts(
                x=np.arange(len(items)), height=_compute_clamped_log(items) - _AXIS_MINIMUM
            )
            reached_count = int(np.flatnonzero(calls).max(initial=-1)) + 1
            self.calls.setData(*_build_step_curve(calls[:reached_count]))
            self.totals.setText(
                f"{format_colored_text('▮', palette.blue)} "
                f"{format_count(int(items.sum()), 'item')} {self._bound_legends[0]}<br>"
                f"{format_colored_text('━', palette.orange)} "
                f"{format_count(int(calls.sum()), 'LM call')} {self._bound_legends[1]}"
            )
        self.show_content()

    def _sum_by_bar(self, counts: NDArray[Any]) -> NDArray[np.intp]:
        return np.bincount(self._bar_indices, counts).astype(np.intp)

    def _draw_static_items(self, replay: Replay) -> None:
        """Draw the axes and bounds of `replay`, which do not depend on the cursor."""
        palette, bound, history = get_theme_colors(), replay.compute_bound(), replay.history
        self._bar_indices, self._max_items = replay.get_bar_indices(), bound.max_items
        bar_count = int(self._bar_indices.max()) + 1
        self.formula.setText(f"{bound.formula}:  {_keep_terms_whole(bound.terms)}")
        apply_plot_theme(self.plot, self.font(), replay.cell_kind)
        self.plot.getAxis("bottom").label.setFont(self.font())
        self.items.setOpts(
            brush=blend_colors(palette.blue, palette.background, 0.7), pen=pyqtgraph.mkPen(None)
        )
        self.calls.setPen(palette.orange, width=2)
        self._cursor.setPen(palette.muted, width=1)
        item_limits = np.full(history.cell_count, bound.max_items) if bound.max_items else None
        max_count = max(
            10,
            *(
                self._sum_by_bar(column).max()
                for column in history.count_work(len(history.events) - 1)
            ),
        )
        self._bound_legends = []
        for curve, limits, color in (
            (self._item_bound, item_limits, palette.blue),
            (
                self._call_bound,
                bound.max_lm_calls if replay.recording.lm_order > 1 else None,
                palette.orange,
            ),
        ):
            summed = np.zeros(0) if limits is None else self._sum_by_bar(limits)
            curve.setData(*_build_step_curve(summed))
            curve.setPen(color, width=1, style=Qt.PenStyle.DashLine)
            legend = f"&nbsp; {format_colored_text('┅', color)} bound"
            self._bound_legends.append(legend * (limits is not None))
            max_count = max(max_count, summed.max(initial=0))
        top = float(np.log10(max_count)) + 0.6
        self.plot.setRange(xRange=(-0.6, bar_count - 0.4), yRange=(_AXIS_MINIMUM, top), padding=0)
        stride = next(n for n in (1, 2, 5, 10, 20, 50, 100, 1000, 10**6) if bar_count <= 8 * n)
        ticks = {
            "left": [
                (power, f"10{format_superscript(power)}" if power > 2 else str(10**power))
                for power in range(0, int(top * 0.85) + 1, 1 if top < 3 else 2)
            ],
            "bottom": [(cell, str(cell)) for cell in range(0, bar_count, stride)],
        }
        for side, axis_ticks in ticks.items():
            self.plot.getAxis(side).setTicks([axis_ticks])


def _keep_terms_whole(terms: str) -> str:
    """Return `terms` without line breaks around its relations."""
    return re.sub(" ([=≤]) ", "\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", terms)


def _compute_clamped_log(counts: NDArray[Any]) -> NDArray[np.float64]:
    return np.log10(np.maximum(counts, 10**_AXIS_MINIMUM))


def _build_step_curve(counts: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    edges = np.arange(len(counts) + 1) - 0.5
    return np.repeat(edges, 2)[1:-1], np.repeat(_compute_clamped_log(counts), 2)


PANEL = PanelSpec(
    "complexity", "Complexity", "lower", ComplexityPanel, lambda context: context.timeline.position
)
