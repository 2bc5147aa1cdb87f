"""The pages that show one version: its alignment or model on a pair, and its priors."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine.corpus.links import Link
from engine.learn.itg import ItgAnalysis
from workbench.aligning import METHODS, PRIORS, TableSize, build_size_table
from workbench.session.session import Session
from workbench.tasks import alignment_tasks
from workbench.tasks.alignment_tasks import CorpusVersion, PackedTree
from workbench.ui.graphics.plot import Plot, Series
from workbench.ui.views.data.alignment_canvas import AlignmentCanvas
from workbench.ui.views.data.forest_canvas import LEGEND, ForestCanvas
from workbench.ui.views.data.itg_canvas import LAYERS, ItgCanvas
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import (
    create_action,
    create_combo_box,
    create_spin_box,
    create_tool_button,
)
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.table import Table

_JOB_KEY = "pair analysis"


class PairPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._version: CorpusVersion | None = None
        self._is_itg = False
        self.number, self.layer = create_spin_box(1, 1), create_combo_box("Alignment", *LAYERS)
        self.number.setToolTip("The pair's number in the corpus")
        self.layer.setToolTip("What to draw over the pair")
        self.itg, self.forest, self.message = ItgCanvas(), ForestCanvas(), create_label(wrap=True)
        self.alignment, self._canvases = AlignmentCanvas(), QStackedWidget()
        for canvas in self.alignment, self.itg, self.forest:
            self._canvases.addWidget(canvas)
        canvas_layout = create_column(
            self._canvases, FixedHeightLabel(self.message, 2), stretch=self._canvases
        )
        self.stage = ContentOrHint(create_panel(canvas_layout, margin=0))
        top = create_row("Pair", self.number, self.layer, None)
        create_panel(create_column(top, self.stage, stretch=self.stage), self, margin=0)
        self.number.valueChanged.connect(self._show_pair)
        self.layer.currentIndexChanged.connect(self._show_pair)
        self.itg.described.connect(self._show_description)

    def show_version(self, version: CorpusVersion | None) -> None:
        """Show the pairs of `version` or, if it is None, of the open corpus."""
        self._version, pair_count = version, len(self._session.corpus)
        self._is_itg = version is not None and METHODS[version.settings.method].is_itg
        self.layer.setVisible(self._is_itg)
        self.number.blockSignals(True)
        self.number.setMaximum(max(pair_count, 1))
        self.number.blockSignals(False)
        self.number.setSuffix(f" of {pair_count:,}")
        self._show_pair()

    def showEvent(self, event: object) -> None:
        self._show_pair()

    def _show_pair(self) -> None:
        queue, version, index = self._session.decoder_queue, self._version, self.number.value() - 1
        queue.discard_jobs(_JOB_KEY)
        if not (self.isVisible() and index < len(self._session.corpus)):
            return
        if version is None:
            self._show_alignment(None)
        elif version.trees or (self._is_itg and self.layer.currentIndex()):
            job = alignment_tasks.analyze_pair, version.path, index
            queue.submit(*job, on_success=self._show_analysis, job_key=_JOB_KEY)
        else:
            task = alignment_tasks.get_learned_links
            queue.submit(
                task, version.path, index, on_success=self._show_alignment, job_key=_JOB_KEY
            )

    def _show_alignment(self, learned_links: Sequence[Link] | None) -> None:
        pair = self._session.corpus.content[self.number.value() - 1]
        if learned_links is None:
            self.alignment.show_alignment(pair, pair.links)
            state = (
                "Dots are the corpus's alignment." if pair.links else "This pair is not aligned."
            )
            self.message.setText(f"{state} Select a method and press Learn for a new version.")
        else:
            self.alignment.show_alignment(pair, learned_links, pair.links)
            rings = ", and rings are the corpus's" * bool(pair.links)
            self.message.setText(f"Dots are this version's alignment{rings}.")
        self._canvases.setCurrentWidget(self.alignment)
        self.stage.show_content()

    def _show_analysis(self, analysis: ItgAnalysis | PackedTree | None) -> None:
        corpus = self._session.corpus.content
        pair = corpus[self.number.value() - 1]
        if analysis is None:
            self.stage.show_hint(
                f"This pair was left out: {pair.get_unusable_reason() or 'it is too large'}."
            )
            return
        self._canvases.setCurrentWidget(
            self.forest if isinstance(analysis, PackedTree) else self.itg
        )
        if isinstance(analysis, ItgAnalysis):
            self.itg.layer = self.layer.currentText()
            self.itg.show_analysis(pair.swap_sides() if corpus.inverted else pair, analysis)
        else:
            self.forest.show_forest(*analysis)
            self.message.setText(LEGEND)
        self.stage.show_content()

    def _show_description(self, text: str) -> None:
        if self._canvases.currentWidget() is self.itg:
            self.message.setText(text)


class PriorsPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._version: CorpusVersion | None = None
        self.table = Table()
        self.plot = Plot("Words on the longer side", "Phrase pairs", logarithmic="y")
        self.compare = create_action(
            self, "Compare &Priors", self._compare_priors, "", "chart-line"
        )
        self.compare.setToolTip("Train the phrases again under several priors, and by plain EM")
        splitter = create_splitter(Qt.Orientation.Vertical, (self.plot, 3), (self.table, 2))
        top = create_row(create_tool_button(self.compare, with_text=True), None)
        create_panel(create_column(top, splitter, stretch=splitter), self)

    def show_version(self, version: CorpusVersion | None) -> None:
        self._version, sizes = version, version.sizes if version else []
        self.compare.setEnabled(bool(sizes) and not {size.prior for size in sizes} >= {*PRIORS})
        self.table.show_table(build_size_table(sizes))
        self.plot.show_series(
            [
                Series(size.name, xs, [size.lengths[x] for x in xs])
                for size in sizes
                if (xs := sorted(size.lengths))
            ]
        )

    def _compare_priors(self) -> None:
        def add_table_size(size: TableSize | None) -> None:
            assert version
            if size and size not in version.sizes:
                version.sizes.append(size)
                version.sizes.sort(key=lambda table_size: -(table_size.prior or float("inf")))
                self.show_version(self._version)

        if version := self._version:
            job = alignment_tasks.compare_priors, version.path
            self._session.background_queue.submit(*job, on_success=add_table_size, job_key="priors")
