"""The metrics that tuning can maximize.

A metric gives each translation a row of counts, its *statistics*, and scores a corpus from the sum
of its rows. An optimizer sees only the rows and `compute_score`.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import EspalierError
from engine.tune.bleu import References, compute_bleu

_CHRF_ORDER, _CHRF_BETA = 6, 2


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    compute_statistics: Callable[[Sequence[str], Sequence[str]], NDArray[np.int32]]
    """Takes the translations and the references of one sentence. Returns a row per translation."""
    compute_score: Callable[[NDArray[Any]], NDArray[np.float64]]
    """Takes summed statistics along the last axis. A higher score is better, and 100 is perfect."""


def _count_bleu_ngrams(texts: Sequence[str], references: Sequence[str]) -> NDArray[np.int32]:
    return References(references).compute_statistics(texts)


def _count_exact_matches(texts: Sequence[str], references: Sequence[str]) -> NDArray[np.int32]:
    reference_words = [reference.split() for reference in references]
    return np.array([(text.split() in reference_words, 1) for text in texts], np.int32)


def count_edits(text: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[int, int]:
    """Return the edit distance from `text` to the nearest of `references`, and that one's length.

    >>> count_edits("vnnd", ["und", "oder"])
    (2, 3)
    """
    from rapidfuzz.distance import Levenshtein

    return min((Levenshtein.distance(text, reference), len(reference)) for reference in references)


def _count_word_edits(texts: Sequence[str], references: Sequence[str]) -> NDArray[np.int32]:
    reference_words = [reference.split() for reference in references]
    return np.array([count_edits(text.split(), reference_words) for text in texts], np.int32)


def compute_percentage(statistics: NDArray[Any]) -> NDArray[np.float64]:
    """Return the first count of each row of `statistics` as a percentage of the second."""
    return 100 * statistics[..., 0] / np.maximum(statistics[..., 1], 1)


def _compute_word_accuracy(statistics: NDArray[Any]) -> NDArray[np.float64]:
    return 100 - compute_percentage(statistics)


def _list_character_ngrams(text: str) -> list[Counter[str]]:
    characters = "".join(text.split())
    return [
        Counter(characters[start : start + order] for start in range(len(characters) - order + 1))
        for order in range(1, _CHRF_ORDER + 1)
    ]


def _count_chrf_ngrams(texts: Sequence[str], references: Sequence[str]) -> NDArray[np.int32]:
    """For each order, a row has the n-grams of the text, of its best reference, and in common."""
    reference_ngrams = list(map(_list_character_ngrams, references))
    counts = np.array(
        [
            [
                [
                    (actual.total() * bool(expected), expected.total(), (actual & expected).total())
                    for actual, expected in zip(text_ngrams, ngrams, strict=True)
                ]
                for ngrams in reference_ngrams
            ]
            for text_ngrams in map(_list_character_ngrams, texts)
        ],
        np.int32,
    ).reshape(len(texts), len(references), -1)
    return counts[np.arange(len(texts)), _compute_chrf(counts).argmax(axis=1)]


def _compute_chrf(statistics: NDArray[Any]) -> NDArray[np.float64]:
    """Return sacrebleu's default chrF, which averages over the orders that both sides have."""
    actual, expected, matches = (statistics[..., offset::3] for offset in range(3))
    order_count = np.maximum(((actual > 0) & (expected > 0)).sum(axis=-1), 1)
    precision, recall = (
        (matches / np.maximum(totals, 1)).sum(axis=-1) / order_count
        for totals in (actual, expected)
    )
    factor = _CHRF_BETA**2
    return 100 * (1 + factor) * precision * recall / np.maximum(factor * precision + recall, 1e-16)


BLEU = Metric("bleu", "BLEU", _count_bleu_ngrams, compute_bleu)
CHRF = Metric("chrf", "chrF", _count_chrf_ngrams, _compute_chrf)
ACCURACY = Metric("accuracy", "accuracy", _count_exact_matches, compute_percentage)
"""The percentage of lines that equal a reference."""
WORD_ERROR_RATE = Metric("wer", "100 - WER", _count_word_edits, _compute_word_accuracy)
METRICS = {metric.name: metric for metric in (BLEU, CHRF, ACCURACY, WORD_ERROR_RATE)}


def get_metric(name: str) -> Metric:
    if name not in METRICS:
        raise EspalierError(f"metric must be one of {', '.join(METRICS)}, got {name!r}")
    return METRICS[name]
