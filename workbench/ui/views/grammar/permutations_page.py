"""The page on permutations in general, with the grammar's rules plotted against them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.transform.counting import limiting_share
from engine.transform.rank_histogram import RankHistogram
from workbench.statistics import permutation_counts as counts
from workbench.statistics.complexity_text import format_big_o
from workbench.statistics.permutation_counts import RANK_REDUCTIONS
from workbench.ui.graphics.plot import Plot, Series
from workbench.ui.widgets.controls import create_combo_box, create_spin_box
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.table import Table

_MAX_LENGTH = 40
_MIN_PLOTTED_LENGTH = 15


class PermutationsPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._histogram: RankHistogram | None = None
        self.rank, self.length = (
            create_combo_box(*map(str, counts.RANKS)),
            create_spin_box(4, _MAX_LENGTH),
        )
        self.rank.setToolTip("Plot the share whose minimal rank is at most this")
        self.length.setToolTip("The length of the permutations to count")
        self.length.setValue(8)
        self.shares = Plot("Length, or a rule's rank", "Share (%)")
        self.reduction_plot = Plot("j, where the minimal rank is the length − j", "Share (%)")
        self.table, self.cost = Table(), create_label()
        self.table.setToolTip("Exact counts. A column's counts grow by its base with each child.")
        left = create_column(
            create_row("Minimal rank ≤", self.rank, self.cost, stretch=self.cost),
            self.shares,
            stretch=self.shares,
        )
        right = create_column(
            create_row("Length", self.length, None),
            self.reduction_plot,
            stretch=self.reduction_plot,
        )
        plots = create_splitter(
            Qt.Orientation.Horizontal,
            *((create_panel(column, margin=0), 1) for column in (left, right)),
        )
        create_panel(
            create_column(create_splitter(Qt.Orientation.Vertical, (plots, 4), (self.table, 3))),
            self,
            margin=0,
        )
        self.rank.currentIndexChanged.connect(self._update_plots)
        self.length.valueChanged.connect(self._update_plots)

    def show_histogram(self, histogram: RankHistogram | None) -> None:
        self._histogram = histogram
        self._update_plots()

    def showEvent(self, event: object) -> None:
        self._update_plots()

    def _update_plots(self) -> None:
        if not self.isVisible():
            return
        histogram, rank, length = self._histogram, int(self.rank.currentText()), self.length.value()
        # The bound of Zhang and Gildea (2007).
        self.cost.setText(f"Bitext parsing within {format_big_o(rank + 4)}")
        max_length = min(
            max(_MIN_PLOTTED_LENGTH, length, histogram.max_rank if histogram else 0), _MAX_LENGTH
        )
        self.table.show_table(counts.build_count_table(max_length, histogram))
        permutation_shares = {
            n: counts.compute_share_up_to_rank(n, rank) for n in range(1, max_length + 1)
        }
        grammar_shares = counts.compute_grammar_shares(histogram, rank) if histogram else {}
        self.shares.show_series(_build_percent_series(permutation_shares, grammar_shares))
        at_length = dict(enumerate(counts.compute_reduction_shares(length)))
        grammar_shares = dict(
            enumerate(
                counts.compute_grammar_reduction_shares(histogram, length) if histogram else []
            )
        )
        limits = [100 * limiting_share(rank_reduction) for rank_reduction in RANK_REDUCTIONS]
        limit = Series("the limit, 2ʲ / (e² j!)", RANK_REDUCTIONS, limits, Qt.PenStyle.DashLine)
        self.reduction_plot.show_series([*_build_percent_series(at_length, grammar_shares), limit])


def _build_percent_series(
    permutation_shares: dict[int, float], grammar_shares: dict[int, float]
) -> list[Series]:
    shares_by_name = {"all permutations": permutation_shares, "the grammar's rules": grammar_shares}
    return [
        Series(name, list(shares), [100 * share for share in shares.values()])
        for name, shares in shares_by_name.items()
        if shares
    ]
