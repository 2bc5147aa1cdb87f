"""One step of a search: its tree, chart or stacks, its data structure, and a description."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine.search import NoParse
from workbench.replay import Replay
from workbench.replay.chart import SpanWork, Triangle
from workbench.replay.phrases import PhraseReplay
from workbench.ui.debugger.chart_triangle import TriangleView
from workbench.ui.debugger.cube_grid import CubeGrid
from workbench.ui.debugger.lattice_view import LatticeView
from workbench.ui.debugger.source_tree import SourceTree
from workbench.ui.debugger.stacks import Stacks
from workbench.ui.debugger.step_description import StepDescription
from workbench.ui.debugger.structure_view import StructureView
from workbench.ui.debugger.timeline import Cursor, Timeline
from workbench.ui.graphics.figure_export import Figure
from workbench.ui.graphics.word_strip import WordStrip
from workbench.ui.widgets.layouts import create_column, create_panel, create_splitter


class SearchPage(QWidget):
    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self.tree, self.triangle, self.stacks = SourceTree(), TriangleView(), Stacks()
        self.cube, self.structure = CubeGrid(), StructureView()
        self.step_description, self.timeline = StepDescription(), timeline
        self.word_strip, self.lattice_view = WordStrip(), LatticeView(self)
        self.main_view: SourceTree | TriangleView | Stacks = self.tree
        self._spans: SpanWork | None = None
        self._main_views, self._side_views = QStackedWidget(), QStackedWidget()
        for main_view in self.tree, self.triangle, self.stacks:
            self._main_views.addWidget(main_view)
        for side_view in self.cube, self.structure:
            self._side_views.addWidget(side_view)
        splitter = create_splitter(
            Qt.Orientation.Horizontal, (self._main_views, 5), (self._side_views, 4)
        )
        layout = create_column(
            splitter,
            self.word_strip,
            self.lattice_view,
            self.step_description,
            self.timeline,
            stretch=splitter,
        )
        layout.setSpacing(3)
        create_panel(layout, self, margin=0)
        self.word_strip.hide()
        self.triangle.layout_changed.connect(self._fit_word_strip)
        self.cube.hypothesis_clicked.connect(self.timeline.go_to_creation_event)
        self.timeline.moved.connect(self._show_step)
        self.triangle.cell_clicked.connect(self._go_to_cell)
        self.stacks.hypothesis_clicked.connect(self.timeline.go_to_creation_event)
        self.structure.hypothesis_opened.connect(self.timeline.go_to_creation_event)

    def load(self, search: Replay) -> None:
        self.lattice_view.set_lattice(search.word_lattice)
        sentence_view = self.stacks if isinstance(search, PhraseReplay) else self.triangle
        self._show_main_view(self.tree if search.tree_selector else sentence_view, True)
        self._spans = SpanWork(search) if self.main_view is self.triangle else None
        self._side_views.setCurrentWidget(self.cube if search.inset == "cube" else self.structure)
        self._side_views.setVisible(search.inset is not None)
        self.timeline.load(search)

    def show_no_parse(self, failure: NoParse) -> None:
        self.lattice_view.set_lattice(failure.parsed.lattice)
        all_constituents = np.arange(len(failure.parsed))
        chart = Triangle(
            failure.parsed,
            all_constituents,
            0 * all_constituents,
            all_constituents,
            tails=tuple(failure.largest_constituents),
        )
        self.triangle.show_chart(chart, failure.unknown)
        self.word_strip.show_words(self.triangle.marked_words)
        self._show_main_view(self.triangle, False)
        self._side_views.hide()

    def create_figure(self) -> Figure:
        """Return the main view, above the lattice if the input is one."""
        figure = self.main_view.create_figure()
        return figure if self.lattice_view.isHidden() else self.lattice_view.append_to(figure)

    def showEvent(self, event: object) -> None:
        self._show_step(self.timeline.position)

    def _show_main_view(
        self, main_view: SourceTree | TriangleView | Stacks, has_steps: bool
    ) -> None:
        self.main_view = main_view
        self._main_views.setCurrentWidget(main_view)
        for widget in self.step_description, self.timeline:
            widget.setVisible(has_steps)
        self._fit_word_strip()

    def _fit_word_strip(self) -> None:
        """Show the strip under a chart that is too narrow for its words."""
        has_chart = self.main_view is self.triangle and self.triangle.chart is not None
        needs_words = has_chart and self.lattice_view.isHidden()
        self.word_strip.setVisible(needs_words and not self.triangle.chart_layout.has_words)
        if not self.word_strip.isHidden():
            self.word_strip.fit_rows(self.triangle.marked_words.words, self.size())

    def _show_step(self, cursor: Cursor | None) -> None:
        if cursor is None or not self.isVisible():
            return
        search, scene, horizon, _, time = cursor
        if search.inset == "cube":
            self.cube.show_step(cursor)
        elif structure := search.build_structure(time, horizon):
            self.structure.show_structure(structure, scene.hypothesis)
        if self._spans:
            self.triangle.show_chart(self._spans.build_triangle(scene, horizon))
            self.word_strip.show_words(self.triangle.marked_words)
        elif isinstance(search, PhraseReplay):
            self.stacks.show_step(cursor)
        elif scene.tree:
            self.tree.show_step(scene.tree, scene)
        if search.word_lattice:
            self.lattice_view.show_arcs(*search.collect_arcs(scene.hypothesis))
        self.step_description.show_step(scene, search.lines_caption)

    def _go_to_cell(self, start: int, end: int) -> None:
        """Go to the first pop from `start` to `end`. Further clicks go to its other labels."""
        cursor, spans = self.timeline.position, self._spans
        if cursor and spans and (time := spans.find_first_pop_time(start, end, cursor.time)):
            self.timeline.go_to_time(time)
