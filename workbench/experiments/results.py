"""The per-sentence results of an experiment, with their means and fitted curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from math import log
from pathlib import Path
from statistics import fmean, linear_regression, pvariance
from typing import NamedTuple

from engine.core.record_keys import RecordKeys
from engine.search import DECODERS
from workbench.experiments.model_record import ModelRecord

MIN_SECONDS = 1e-6
_TOLERANCE = 1e-4
"""KenLM's scores have single precision, and each search adds them in its own order."""


class Sentence(NamedTuple):
    text: str
    """The tree or the words, in the syntax that the Decode view accepts."""
    words: str
    depth: int | None
    reference: str | None

    @property
    def length(self) -> int:
        return len(self.words.split(" "))


class Trial(NamedTuple):
    system: str
    decoder: str
    scheme: str
    beam: int | None
    distortion_limit: int | None

    @property
    def model_key(self) -> object:
        """A key that is equal for trials that search the same derivations with the same scores."""
        # A stored run may have used the decoder of a plugin that is not loaded.
        uses_lm = self.decoder not in DECODERS or DECODERS[self.decoder].uses_lm
        return self.system, uses_lm, self.distortion_limit


TRIAL_KEYS = RecordKeys(Trial, "system", "decoder", "scheme", "beam", "distortion_limit")
"""The keys of a trial, in stored experiments and in reports."""


class Attempt(NamedTuple):
    """The translation of one sentence in one trial, with its time and search statistics."""

    text: str
    score: float
    seconds: float
    nodes: int
    edges: int
    """The edge count, with one edge per rule even where rules share a match."""
    items: int
    hyperedges: Sequence[int]
    """The hyperedge count of each pass."""
    hook_steps: int
    plain_hyperedges: int


class Run(NamedTuple):
    trial: Trial
    attempts: Sequence[Attempt | str]
    """The result for each sentence, or the error message if it has no translation."""
    bleu: float | None
    rule_count: int | None = None
    """The size of the grammar that was parsed or matched. Older files do not record it."""

    @property
    def texts(self) -> list[str]:
        return ["" if isinstance(attempt, str) else attempt.text for attempt in self.attempts]


class Measurement(NamedTuple):
    """Means over the sentences that every run translated. BLEU is over all of them."""

    nodes: float
    edges: float
    items: float
    hyperedges: tuple[float, ...]
    hook_steps: float
    plain_hyperedges: float
    ms: float
    exponent: float | None
    score: float
    search_errors: float
    """The fraction of sentences for which another run of the same model found a better score."""
    bleu: float | None
    failed: int


class PowerLawFit(NamedTuple):
    """Time as a power of the length, fitted by least squares on the logarithms."""

    exponent: float
    log_factor: float


class DepthStatistics(NamedTuple):
    length: int
    trees: int
    mean: float
    variance: float


@dataclass(frozen=True)
class Experiment:
    started: str
    sentences: Sequence[Sentence]
    systems: Mapping[str, Path | None]
    """Each system's project file, or None for the model that the experiment started from."""
    runs: Sequence[Run] = ()
    notes: Sequence[str] = ()
    models: Mapping[str, ModelRecord] = field(default_factory=dict)
    """Each system's weights and edits. Older files do not record them."""

    @cached_property
    def failures(self) -> dict[str, list[int]]:
        """Maps each error message to the numbers, from 1, of the sentences that failed with it."""
        problems: dict[str, list[int]] = {}
        for number, outcomes in enumerate(
            zip(*(run.attempts for run in self.runs), strict=True), 1
        ):
            if causes := [outcome for outcome in outcomes if isinstance(outcome, str)]:
                problems.setdefault(causes[0], []).append(number)
        return problems

    @cached_property
    def compared_indices(self) -> list[int]:
        """The indices of the sentences that every run translated, which the means cover."""
        failed = {number - 1 for numbers in self.failures.values() for number in numbers}
        return [index for index in range(len(self.sentences)) if index not in failed]

    @cached_property
    def measurements(self) -> list[Measurement]:
        """The measurement of each run."""
        best_scores: dict[object, list[float]] = {}
        for run in self.runs:
            scores = [attempt.score for attempt in self.get_compared_attempts(run)]
            best_scores[run.trial.model_key] = list(
                map(max, scores, best_scores.get(run.trial.model_key, scores), strict=True)
            )
        return [self._measure_run(run, best_scores[run.trial.model_key]) for run in self.runs]

    def get_compared_attempts(self, run: Run) -> list[Attempt]:
        """Return the results of `run` for the sentences that every run translated."""
        return [
            attempt
            for index in self.compared_indices
            if not isinstance(attempt := run.attempts[index], str)
        ]

    def fit_power_law(self, run: Run) -> PowerLawFit | None:
        """Fit the time of `run` to sentence length. Return None with fewer than three lengths."""
        lengths = [log(self.sentences[index].length) for index in self.compared_indices]
        if len(set(lengths)) < 3:
            return None
        times = [
            log(max(attempt.seconds, MIN_SECONDS)) for attempt in self.get_compared_attempts(run)
        ]
        return PowerLawFit(*linear_regression(lengths, times))

    def compute_depth_statistics(self) -> list[DepthStatistics]:
        trees = sorted(
            (sentence.length, sentence.depth) for sentence in self.sentences if sentence.depth
        )
        groups = (
            (length, [depth for _, depth in group])
            for length, group in groupby(trees, lambda tree: tree[0])
        )
        return [
            DepthStatistics(
                length, len(tree_depths), fmean(tree_depths), float(pvariance(tree_depths))
            )
            for length, tree_depths in groups
        ]

    def format_trial_name(self, trial: Trial, *, with_beam: bool = True) -> str:
        """Return a name for `trial`, from only the settings that distinguish the runs."""
        trials = [run.trial for run in self.runs]
        parts = [trial.system] * (len({other.system for other in trials}) > 1)
        if (
            len({other.decoder for other in trials}) > 1
            or len({other.scheme for other in trials}) == 1
        ):
            parts.append(trial.decoder)
        parts += [trial.scheme] * any(other.scheme != "none" for other in trials)
        if (
            trial.distortion_limit is not None
            and len({other.distortion_limit for other in trials} - {None}) > 1
        ):
            parts.append(f"distortion {trial.distortion_limit}")
        if with_beam and trial.beam is not None:
            parts.append(f"beam {trial.beam}" if trial.beam else "unpruned")
        return ", ".join(parts)

    def _measure_run(self, run: Run, best_scores: list[float]) -> Measurement:
        _, scores, seconds, nodes, edges, items, passes, hook_steps, plain_hyperedges = zip(
            *self.get_compared_attempts(run), strict=True
        )
        fit = self.fit_power_law(run)
        return Measurement(
            fmean(nodes),
            fmean(edges),
            fmean(items),
            tuple(map(fmean, zip(*passes, strict=True))),
            fmean(hook_steps),
            fmean(plain_hyperedges),
            1000 * fmean(seconds),
            fit.exponent if fit else None,
            fmean(scores),
            fmean(
                score < best_score - _TOLERANCE
                for score, best_score in zip(scores, best_scores, strict=True)
            ),
            run.bleu,
            sum(isinstance(attempt, str) for attempt in run.attempts),
        )
