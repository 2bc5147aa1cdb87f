"""The analysis of one sentence, and the markup of its words."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from engine.core.files import split_tokens
from workbench.analysis.diagnosis import Diagnosis
from workbench.evaluation import MetricScores
from workbench.reporting.word_diff import align_runs

type Mark = Literal["plain", "deleted", "inserted", "unknown", "missing"]
type MarkedWord = tuple[str, Mark]

_TEXT_MARKUP: dict[Mark, str] = {
    "plain": "{}",
    "deleted": "[-{}-]",
    "inserted": "{{+{}+}}",
    "unknown": "<?{}?>",
    "missing": "{}",
}


class SentenceAnalysis(NamedTuple):
    sentence_index: int
    source: str | None
    reference: str | None
    output: str
    baseline: str | None
    scores: MetricScores | None
    baseline_scores: MetricScores | None
    unknown_words: tuple[str, ...]
    cause: str | None
    """A key of `CAUSE_TITLES`, or None if the cause is not known."""

    @property
    def is_changed(self) -> bool:
        return self.baseline is not None and self.baseline != self.output

    @property
    def gain(self) -> float | None:
        """The sentence's chrF minus the baseline's."""
        if self.scores is None or self.baseline_scores is None:
            return None
        return self.scores.chrf - self.baseline_scores.chrf

    def with_diagnosis(self, diagnosis: Diagnosis | None) -> SentenceAnalysis:
        if diagnosis is None:
            return self
        return self._replace(unknown_words=diagnosis.unknown_words, cause=diagnosis.cause)

    def mark_source(self) -> list[MarkedWord]:
        return self._mark_unknown_words(split_tokens(self.source or ""))

    def mark_reference(self) -> list[MarkedWord]:
        """Return the reference's words, with those that the output lacks marked as missing."""
        available_counts, marked_words = Counter(split_tokens(self.output)), list[MarkedWord]()
        for word in split_tokens(self.reference or ""):
            available_counts[word] -= 1
            marked_words.append((word, "missing" if available_counts[word] < 0 else "plain"))
        return marked_words

    def mark_changes(self) -> list[MarkedWord]:
        """Return the output's words, interleaved with those that only the baseline has."""
        new_words = split_tokens(self.output)
        if not self.is_changed:
            return self._mark_unknown_words(new_words)
        old_words, marked_words = split_tokens(self.baseline or ""), list[MarkedWord]()
        for old_run, new_run, differs in align_runs(old_words, new_words):
            if differs:
                marked_words += [(word, "deleted") for word in old_run]
                marked_words += [(word, "inserted") for word in new_run]
            else:
                marked_words += self._mark_unknown_words(new_run)
        return marked_words

    def mark_baseline(self) -> list[MarkedWord]:
        return [(word, mark) for word, mark in self.mark_changes() if mark != "inserted"]

    def mark_output(self) -> list[MarkedWord]:
        return [(word, mark) for word, mark in self.mark_changes() if mark != "deleted"]

    def _mark_unknown_words(self, words: Sequence[str]) -> list[MarkedWord]:
        return [(word, "unknown" if word in self.unknown_words else "plain") for word in words]


def join_marked_words(marked_words: Sequence[MarkedWord]) -> list[MarkedWord]:
    """Join adjacent words that have the same mark."""
    groups = groupby(marked_words, lambda marked_word: marked_word[1])
    return [(" ".join(word for word, _ in group), mark) for mark, group in groups]


def format_marked_words(marked_words: Sequence[MarkedWord]) -> str:
    """Return plain text, with differences marked as by wdiff and unknown words as `<?word?>`."""
    return " ".join(
        _TEXT_MARKUP[mark].format(text) for text, mark in join_marked_words(marked_words)
    )
