"""Plots of decoding time and of tree depth against sentence length."""

from math import exp

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from workbench.experiments import Experiment
from workbench.experiments.results import MIN_SECONDS
from workbench.ui.graphics.plot import Plot, Series
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.controls import create_combo_box
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter

_ALL_SEARCHES = "each search at its last beam"


class LengthsPage(QWidget):
    sentence_opened = Signal(int, int)
    """Carries a run index and a sentence index."""

    def __init__(self) -> None:
        super().__init__()
        self._experiment: Experiment | None = None
        self._shown_run_indices: list[int] = []
        self.run_box = create_combo_box()
        self.run_box.setToolTip("The runs to plot against sentence length")
        self.times = Plot("Words", "CPU ms", logarithmic="xy")
        self.times.setToolTip("A point is a sentence. Click one to open it in Decode.")
        self.depths = Plot("Words", "Depth of the input tree")
        self._depths_or_hint = ContentOrHint(self.depths)
        plots = create_splitter(
            Qt.Orientation.Horizontal, (self.times, 3), (self._depths_or_hint, 2)
        )
        create_panel(
            create_column(create_row("Show", self.run_box, None), plots, stretch=plots),
            self,
            margin=0,
        )
        self.run_box.activated.connect(self._show_times)
        self.times.point_clicked.connect(self._open_point)

    def show_experiment(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self.run_box.clear()
        names = (
            f"{n}.  {experiment.format_trial_name(run.trial)}"
            for n, run in enumerate(experiment.runs, 1)
        )
        self.run_box.addItems([_ALL_SEARCHES, *names])
        self._show_times()
        if not (depths := experiment.compute_depth_statistics()):
            self._depths_or_hint.show_hint(
                "The inputs are sentences. Depths are plotted for trees."
            )
            return
        lengths = [depth.length for depth in depths]
        means = Series("mean", lengths, [depth.mean for depth in depths])
        variances = Series(
            "variance", lengths, [depth.variance for depth in depths], Qt.PenStyle.DashLine
        )
        self.depths.show_series([means, variances])
        self._depths_or_hint.show_content()

    def _show_times(self) -> None:
        experiment = self._experiment
        assert experiment is not None
        last_run_indices = {
            experiment.format_trial_name(run.trial, with_beam=False): n
            for n, run in enumerate(experiment.runs)
        }
        self._shown_run_indices = (
            [choice_index - 1]
            if (choice_index := self.run_box.currentIndex())
            else list(last_run_indices.values())
        )
        lengths, series = [experiment.sentences[n].length for n in experiment.compared_indices], []
        for run in (experiment.runs[run_index] for run_index in self._shown_run_indices):
            times = [
                1000 * max(attempt.seconds, MIN_SECONDS)
                for attempt in experiment.get_compared_attempts(run)
            ]
            points = Series(
                experiment.format_trial_name(run.trial), lengths, times, Qt.PenStyle.NoPen
            )
            if fit := experiment.fit_power_law(run):
                length_range = [min(lengths), max(lengths)]
                fitted = [1000 * exp(fit.log_factor) * n**fit.exponent for n in length_range]
                name = f"{points.name}: exponent {fit.exponent:.2f}"
                points = points._replace(name=name, trend=(length_range, fitted))
            series.append(points)
        self.times.show_series(series)

    def _open_point(self, series: int, point: int) -> None:
        assert self._experiment is not None
        self.sentence_opened.emit(
            self._shown_run_indices[series], self._experiment.compared_indices[point]
        )
