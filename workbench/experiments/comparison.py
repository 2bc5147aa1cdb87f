"""Compares two runs sentence by sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.core.errors import EspalierError
from workbench.evaluation import Significance, run_paired_bootstrap
from workbench.experiments.results import Experiment
from workbench.reporting.formatting import format_count
from workbench.reporting.word_diff import DiffSegment, diff_words


class DiffSide(NamedTuple):
    score: float | None
    segments: Sequence[DiffSegment]

    def mark_differences(self, opening: str, closing: str) -> str:
        """Return the text, with each differing segment between `opening` and `closing`."""
        return " ".join(
            opening * differs + words + closing * differs for words, differs in self.segments
        )


class Difference(NamedTuple):
    sentence: int
    """The index of the sentence, from 0."""
    first: DiffSide
    second: DiffSide


class Comparison(NamedTuple):
    differences: list[Difference]
    """One entry for each sentence whose translations differ."""
    sentences: int
    significance: Significance | None

    @property
    def summary(self) -> str:
        total = format_count(self.sentences, "sentence")
        text = f"The translations differ in {len(self.differences):,} of {total}."
        if not self.significance or not self.differences:
            return text
        return f"{text} {self.significance.describe()}"


def compare(
    experiment: Experiment, first: int, second: int, second_experiment: Experiment | None = None
) -> Comparison:
    """Compare the runs of `experiment` at the indices `first` and `second`.

    If `second_experiment` is given, `second` indexes its runs. It must have the same sentences.
    """
    second_experiment = second_experiment or experiment
    if not are_comparable(experiment, second_experiment):
        raise EspalierError("the two runs translate different sentences")
    runs = experiment.runs[first], second_experiment.runs[second]
    texts, differences = [run.texts for run in runs], []
    for index, pair in enumerate(zip(*texts, strict=True)):
        if pair[0] != pair[1]:
            attempts = (run.attempts[index] for run in runs)
            scores = (None if isinstance(attempt, str) else attempt.score for attempt in attempts)
            differences.append(
                Difference(index, *map(DiffSide, scores, diff_words(*pair), strict=True))
            )
    references = [
        sentence.reference for sentence in experiment.sentences if sentence.reference is not None
    ]
    significance = run_paired_bootstrap(texts[0], texts[1], references) if references else None
    return Comparison(differences, len(experiment.sentences), significance)


def are_comparable(first: Experiment, second: Experiment) -> bool:
    return [sentence.words for sentence in first.sentences] == [
        sentence.words for sentence in second.sentences
    ]
