"""Decode > Bitext: parse a source and a target at once, and step over their alignment grid."""

import html
from collections.abc import Iterable
from functools import reduce
from itertools import product

from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtGui import QColor, QPen
from PySide6.QtWidgets import QGraphicsItem, QLineEdit

from engine.forest.constituents import Constituents
from engine.search import NoParse
from workbench.queries import decode_queries
from workbench.replay.pair import PairSteps
from workbench.ui.components.derivation_player import DerivationPlayer
from workbench.ui.core.context import WindowContext
from workbench.ui.core.model_view import ModelView
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.graphics.alignment_grid import AlignmentGrid
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.stepper import Stepper
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.text_formatting import format_as_sentence
from workbench.ui.widgets.theme import derive_font, get_theme_colors, make_translucent
from workbench.workers.process import Failed


class PairGrid(Canvas):
    """Draws a box for each pair of an item's source and target spans, and the alignment."""

    max_scale = 1.8

    def __init__(self) -> None:
        super().__init__()
        self._parsed: Constituents | None = None
        self._links: list[tuple[int, int]] = []
        self._graphics_items: list[QGraphicsItem] = []
        self.shown_items: tuple[int | None, list[int], list[int]] = (None, [], [])

    def load(self, parsed: Constituents, links: list[tuple[int, int]]) -> None:
        self._parsed, self._links, self.shown_items = parsed, links, (None, [], [])
        self.redraw()

    def show_items(self, head: int | None, tails: list[int], earlier: list[int]) -> None:
        self.shown_items, colors = (head, tails, earlier), get_theme_colors()
        for graphics_item in self._graphics_items:
            self.drawing.removeItem(graphics_item)
        self._graphics_items = []
        self._occupied_rects = [self.grid.area((i, i + 1), (j, j + 1)) for i, j in self._links]
        self._draw_boxes(earlier, colors.muted, 1, 0)
        head_rects = self._draw_boxes([] if head is None else [head], colors.orange, 3, 0.12)
        tail_rects = self._draw_boxes(tails, colors.blue, 2, 0.2)
        # An item that is larger than the view is shown where its smallest child joins it.
        fitting = [rect for rect in head_rects if self.grid.labels.can_show(rect)]
        if rects := fitting or tail_rects or head_rects:
            self.grid.labels.scroll_into_view(min(rects, key=QRectF.width))

    def draw(self) -> None:
        self._graphics_items = []
        if parsed := self._parsed:
            self.grid = AlignmentGrid(self, parsed.words, parsed.target_words)
            for link in self._links:
                self.grid.add_link(*link, get_theme_colors().foreground).setZValue(1)
            self.show_items(*self.shown_items)

    def _draw_boxes(
        self, item_indices: Iterable[int], color: QColor, width: float, fill_opacity: float
    ) -> list[QRectF]:
        """Draw the items at `item_indices`, and return the bounding rectangle of each."""
        parsed, fill, rects = self._parsed, make_translucent(color, fill_opacity), []
        assert parsed is not None
        for item_index in item_indices:
            spans = product(
                parsed.get_source_spans(item_index), parsed.get_target_spans(item_index)
            )
            areas = [
                self.grid.area(*span_pair).adjusted(*[3 - width] * 2, *[width - 3] * 2)
                for span_pair in spans
            ]
            for area in areas:
                self._graphics_items.append(self.drawing.addRect(area, QPen(color, width), fill))
            rects.append(reduce(QRectF.united, areas, QRectF()))
            if fill_opacity and areas:
                self._draw_label(parsed.labels[item_index], color, areas[0])
        return rects

    def _draw_label(self, text: str, color: QColor, area: QRectF) -> None:
        """Draw `text` in a free corner of `area`, or else beside it."""
        label = self.add_text(text, color, derive_font(self.font(), bold=True))
        size, inner = label.boundingRect().size(), area.adjusted(4, 2, -4, -2)
        lefts = inner.right() - size.width(), inner.left()
        tops = inner.top(), inner.bottom() - size.height()
        corners = [QRectF(QPointF(*corner), size) for corner in product(lefts, tops)]
        beside = (area.right() + 3, area.left() - size.width() - 3)
        candidates = [
            *filter(area.contains, corners),
            *(QRectF(QPointF(left, inner.top()), size) for left in beside if left >= 0),
        ]
        rect = min(candidates, key=lambda rect: any(map(rect.intersects, self._occupied_rects)))
        self._occupied_rects.append(rect)
        label.setPos(rect.topLeft())
        label.setZValue(2)
        self._graphics_items.append(label)


class BitextView(ModelView):
    purpose = "parse sentence pairs with it"

    def __init__(self, context: WindowContext) -> None:
        session = context.session
        self.pair_steps: PairSteps | None = None
        self._is_stale, self._parsing = True, session.project.decode.parsing
        self.target = QLineEdit(placeholderText="Type a translation of the input, and press Return")
        self.result, self.sentence = create_label(markup=True, wrap=True), create_label(wrap=True)
        self.grid, self.player = PairGrid(), DerivationPlayer()
        self.chart_stepper = Stepper("Best derivation", "All derivations")
        chart = create_column(
            self.grid,
            FixedHeightLabel(self.sentence, 2),
            self.chart_stepper,
            stretch=self.grid,
        )
        self._modes = ModeStack({"Grid": create_panel(chart, margin=0), "Trees": self.player})
        self.stage = ContentOrHint(
            create_panel(create_column(self.result, self._modes, stretch=self._modes), margin=0)
        )
        target_row = create_row("Target", self.target, stretch=self.target)
        content = create_panel(create_column(target_row, self.stage, stretch=self.stage))
        super().__init__(context, content, modes=self._modes)

        self._request_timer = QTimer(self, singleShot=True, interval=0)
        self._request_timer.timeout.connect(self._request_biparse)
        self.target.returnPressed.connect(self._request_timer.start)
        self.chart_stepper.stepped.connect(self._show_step)
        self.chart_stepper.path_box.currentIndexChanged.connect(self._update_step_range)
        session.decode_controller.source_changed.connect(self._on_source_changed)
        session.project_state.changed.connect(self._on_project_changed)
        for signal in session.model_state.changed, session.model_state.edits_changed:
            signal.connect(self._request_timer.start)

    @property
    def is_waiting(self) -> bool:
        return self._request_timer.isActive()

    def get_stepper(self) -> Stepper | None:
        if self.pair_steps is None:
            return None
        return self.player.stepper if self._modes.currentIndex() else self.chart_stepper

    def showEvent(self, event: object) -> None:
        if self._is_stale:
            self._request_timer.start()

    def _on_source_changed(self) -> None:
        controller = self._session.decode_controller
        if controller.input_index is not None or not controller.typed_source:
            self.target.setText(controller.reference)
            self.target.setCursorPosition(0)
        self._request_timer.start()

    def _on_project_changed(self) -> None:
        if (parsing := self._session.project.decode.parsing) != self._parsing:
            self._parsing = parsing
            self._request_timer.start()

    def _request_biparse(self) -> None:
        session = self._session
        self._request_timer.stop()
        session.decoder_queue.discard_jobs("pair")
        self._is_stale, self.pair_steps = not self.isVisible(), None
        self.stage.show_hint("Choose an input in the toolbar, and type its translation above.")
        if session.grammar is None:
            return
        self.show_content()
        self.state_changed.emit()
        pair = session.decode_controller.entry.text, self.target.text()
        if self.isVisible() and all(side.strip() for side in pair):
            self.stage.show_hint("Parsing…")
            session.submit_query(
                decode_queries.biparse,
                *pair,
                on_success=self._show_result,
                on_error=self._show_failure,
                job_key="pair",
            )

    def _show_failure(self, failure: Failed) -> None:
        self.stage.show_hint(format_as_sentence(failure.message))

    def _show_result(self, result: PairSteps | NoParse) -> None:
        self.stage.show_content()
        self._modes.set_mode_enabled(self.player, isinstance(result, PairSteps))
        self.chart_stepper.setVisible(isinstance(result, PairSteps))
        if isinstance(result, NoParse):
            self.result.setText(html.escape(format_as_sentence(str(result))))
            self.sentence.clear()
            self.grid.load(result.parsed, [])
            self.grid.show_items(None, result.largest_constituents, [])
            return
        self.pair_steps = result
        self.result.setText(f"<b>{result.format_summary()}</b>")
        marker_count = int(result.derivation.has_sentence_markers)  # The grid has a column for <s>.
        links = [(source + marker_count, target) for source, target in result.alignment]
        self.grid.load(result.constituents, links)
        self.player.load(result.derivation)
        self._update_step_range()
        self.state_changed.emit()

    def _update_step_range(self) -> None:
        if result := self.pair_steps:
            last_index = (
                len(
                    result.node_keys
                    if self.chart_stepper.path_box.currentIndex()
                    else result.best_steps
                )
                - 1
            )
            self.chart_stepper.pause()
            self.chart_stepper.set_step_range(last_index, last_index)

    def _show_step(self, step_index: int) -> None:
        if result := self.pair_steps:
            shows_all_steps = self.chart_stepper.path_box.currentIndex()
            step = step_index if shows_all_steps else int(result.best_steps[step_index])
            earlier = (
                [] if shows_all_steps else result.node_keys[result.best_steps[:step_index]].tolist()
            )
            self.grid.show_items(int(result.node_keys[step]), result.get_tails(step), earlier)
            self.sentence.setText(result.describe_step(step))
            self._session.selection.select_rule(result.get_rule(step))


VIEW = ViewSpec("bitext", "Bitext", Workspace.DECODE, BitextView, ("rule_drawing", "rule"))
