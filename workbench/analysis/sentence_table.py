"""The table of an analysis's sentences: its columns, its sort orders and its filter."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.core.files import split_words
from workbench.analysis.diagnosis import CAUSE_TITLES
from workbench.analysis.scoring import Analysis
from workbench.analysis.sentences import SentenceAnalysis, format_marked_words

CHANGED = "changed"
"""The category of the sentences whose output differs from the baseline's."""


class SentenceColumn(NamedTuple):
    title: str
    format_spec: str
    get_value: Callable[[SentenceAnalysis], Any]

    def format_cell(self, sentence: SentenceAnalysis) -> str:
        value = self.get_value(sentence)
        return "" if value is None else format(value, self.format_spec)


SENTENCE_COLUMNS = {
    "sentence": SentenceColumn("#", "d", lambda item: item.sentence_index + 1),
    "chrf": SentenceColumn("chrF", ".1f", lambda item: item.scores and item.scores.chrf),
    "bleu": SentenceColumn("BLEU", ".1f", lambda item: item.scores and item.scores.bleu),
    "gain": SentenceColumn("Δ chrF", "+.1f", lambda item: item.gain if item.is_changed else None),
    "cause": SentenceColumn("Cause", "s", lambda item: CAUSE_TITLES.get(item.cause or "")),
    "source": SentenceColumn("Source", "s", lambda item: item.source),
    "reference": SentenceColumn("Reference", "s", lambda item: item.reference),
    "output": SentenceColumn("Output", "s", lambda item: format_marked_words(item.mark_changes())),
}


def list_column_keys(analysis: Analysis) -> list[str]:
    """Return the keys of the `SENTENCE_COLUMNS` that apply to `analysis`."""
    is_applicable = dict.fromkeys(("chrf", "bleu", "cause"), analysis.scores is not None)
    is_applicable["gain"] = analysis.baseline_scores is not None
    # Single words have no useful BLEU, and are short enough to be shown side by side.
    is_applicable["reference"] = has_words = analysis.word_scores is not None
    is_applicable["source"] = has_words and analysis.sentences[0].source is not None
    is_applicable["bleu"] &= not has_words
    return [key for key in SENTENCE_COLUMNS if is_applicable.get(key, True)]


def sort_sentences(
    sentences: Iterable[SentenceAnalysis], column_key: str, *, descending: bool = False
) -> list[SentenceAnalysis]:
    """Sort `sentences` by a column. Those with an empty cell come last in either direction."""
    get_value = SENTENCE_COLUMNS[column_key].get_value
    pairs = [
        (item.output if column_key == "output" else get_value(item), item) for item in sentences
    ]
    sorted_pairs = sorted(
        (pair for pair in pairs if pair[0] is not None),
        key=lambda pair: pair[0],
        reverse=descending,
    )
    return [item for _, item in sorted_pairs] + [item for value, item in pairs if value is None]


@dataclass(frozen=True)
class SentenceFilter:
    category: str | None = None
    """A key of `CAUSE_TITLES`, `CHANGED`, or None for all sentences."""
    query: str = ""
    """Strings that must each occur in the source, the reference or an output, in any case."""
    sentence_indices: Container[int] | None = None

    def apply(self, sentences: Sequence[SentenceAnalysis]) -> list[SentenceAnalysis]:
        terms = split_words(self.query.casefold())

        def matches_query(sentence: SentenceAnalysis) -> bool:
            texts = sentence.source, sentence.reference, sentence.output, sentence.baseline
            text = " ".join(filter(None, texts)).casefold()
            return all(term in text for term in terms)

        return [
            sentence
            for sentence in sentences
            if (self.sentence_indices is None or sentence.sentence_index in self.sentence_indices)
            and (
                sentence.is_changed
                if self.category == CHANGED
                else self.category in (None, sentence.cause)
            )
            and (not terms or matches_query(sentence))
        ]
