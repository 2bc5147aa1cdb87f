"""The data and the settings of a plot of an experiment's runs. `workbench.ui` draws it."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import EspalierError
from workbench.experiments.reports import summary
from workbench.experiments.results import MIN_SECONDS, Experiment

METRIC_TITLES = {
    "bleu": "BLEU",
    "score": "Model score",
    "search_errors": "Search errors, %",
    "hyperedges": "Hyperedges",
    "ms": "CPU ms per sentence",
    "rules": "Rules",
    "edges": "Forest edges",
    "items": "LM items",
}
X_METRICS = ("ms", "rules", "edges", "hyperedges", "items")
"""The metrics of cost, which are plotted on a logarithmic axis."""
PLOT_FORMATS = ("pdf", "svg", "png")
UNITS_PER_INCH = {"cm": 2.54, "in": 1.0, "px": 96.0}
DEFAULT_SIZE = "14x9cm"
_MIN_INCHES, _MAX_INCHES = 1.5, 40


@dataclass(frozen=True)
class PlotSize:
    width: float
    height: float
    unit: str

    def __post_init__(self) -> None:
        if not all(_MIN_INCHES <= side <= _MAX_INCHES for side in self.inches):
            minimum, maximum = (
                side * UNITS_PER_INCH[self.unit] for side in (_MIN_INCHES, _MAX_INCHES)
            )
            raise EspalierError(
                f"each side of the plot must be between {minimum:g} and {maximum:g} {self.unit}, "
                f"got {self.width:g}x{self.height:g}"
            )

    @property
    def inches(self) -> tuple[float, float]:
        return self.width / UNITS_PER_INCH[self.unit], self.height / UNITS_PER_INCH[self.unit]


def parse_size(text: str) -> PlotSize:
    """Return the size that `text` gives.

    >>> parse_size("3.5x2in")
    PlotSize(width=3.5, height=2.0, unit='in')
    """
    number = r"(\d+(?:\.\d+)?)"
    if not (match := re.fullmatch(f"{number} ?[x×] ?{number} ?(cm|in|px)", text.strip())):
        raise EspalierError(
            f"the plot size must be a width, a height and a unit, such as {DEFAULT_SIZE}, "
            f"3.5x2.5in or 800x500px, got {text!r}"
        )
    return PlotSize(float(match[1]), float(match[2]), match[3])


@dataclass(frozen=True)
class PlotRequest:
    path: Path
    x_metric: str = "ms"
    y_metric: str | None = None
    """None selects BLEU, or the model score if there are no references."""
    size: PlotSize = parse_size(DEFAULT_SIZE)  # noqa: RUF009

    def __post_init__(self) -> None:
        if self.output_format not in PLOT_FORMATS:
            raise EspalierError(f"the name of {self.path} must end in .svg, .pdf or .png")

    @property
    def output_format(self) -> str:
        return self.path.suffix[1:].lower()


class Curve(NamedTuple):
    """The runs that differ only in their beams, from the narrowest beam to the widest."""

    name: str
    run_indices: list[int]
    xs: list[float]
    ys: list[float]


def list_measured_metrics(experiment: Experiment) -> list[str]:
    """Return the keys of `METRIC_TITLES` for which `experiment` has values."""
    record = summary(experiment).records[0]
    return [key for key in METRIC_TITLES if record.get(key) is not None]


def build_curves(experiment: Experiment, x_metric: str, y_metric: str) -> list[Curve]:
    records, runs = summary(experiment).records, experiment.runs
    for metric in x_metric, y_metric:
        if records[0].get(metric) is None:
            raise EspalierError(f"cannot plot {metric}, which this experiment did not measure")

    def get_value(run_index: int, metric: str) -> float:
        value = records[run_index][metric] * (100 if metric == "search_errors" else 1)
        return max(value, 1000 * MIN_SECONDS) if metric in X_METRICS else value  # 0 has no log.

    groups: dict[str, list[int]] = {}
    for index, run in enumerate(runs):
        groups.setdefault(experiment.format_trial_name(run.trial, with_beam=False), []).append(
            index
        )
    curves = []
    for name, indices in groups.items():
        indices.sort(key=lambda index: runs[index].trial.beam or math.inf)
        xs, ys = (
            [get_value(index, metric) for index in indices] for metric in (x_metric, y_metric)
        )
        curves.append(Curve(name, indices, xs, ys))
    return curves
