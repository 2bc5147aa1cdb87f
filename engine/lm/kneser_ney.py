"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), as KenLM's lmplz does it.

    p(w | h) = (c(hw) - D(c(hw))) / c(h.) + gamma(h) * p(w | h without its first word)

Below the highest order, c counts the distinct words before an n-gram, unless it starts with <s>.
gamma(h) is the mass that the discounts D remove from h. Unigrams interpolate with the uniform
distribution over the vocabulary, <unk> included. Each order costs one sort of the text.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import EspalierError
from engine.core.views import Floats
from engine.core.vocabulary import Vocabulary
from engine.lm.arpa_repair import ORDERS
from engine.lm.model import BEGIN, END, UNKNOWN

type Indices = NDArray[np.int64]

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_BEGIN_ID, _END_ID = 1, 2


class ReservedWord(EspalierError):
    """The sentence with index `sentence` contains <s> or </s> other than as a boundary."""

    def __init__(self, sentence: int) -> None:
        super().__init__(sentence)
        self.sentence = sentence
        self.cause = (
            f"{BEGIN} and {END} mark sentence boundaries, and cannot be words inside a sentence"
        )

    def __str__(self) -> str:
        return f"sentence {self.sentence + 1}: {self.cause}"


@dataclass(frozen=True)
class Ngrams:
    """The n-grams of one order. Each is a history, an index into the order below, plus a word."""

    histories: Indices
    words: Indices
    probabilities: Floats
    backoffs: Floats


@dataclass(frozen=True)
class Estimate:
    vocabulary: list[str]
    orders: list[Ngrams]
    fallback_orders: list[int]
    """The orders with too little data to estimate discounts, which use `FALLBACK_DISCOUNTS`."""


@dataclass(frozen=True)
class _NgramCounts:
    histories: Indices
    words: Indices
    suffixes: Indices
    counts: Indices
    starts_sentence: NDArray[np.bool_]


def estimate(sentences: Iterable[Sequence[str]], order: int = 3) -> Estimate:
    """Estimate an n-gram model of `order` from `sentences`, skipping the empty ones."""
    if order not in ORDERS:
        raise EspalierError(f"order must be between {ORDERS[0]} and {ORDERS[-1]}, got {order}")
    vocabulary = Vocabulary([UNKNOWN, BEGIN, END])
    words = chain.from_iterable(map(_add_boundaries, enumerate(sentences)))
    text = np.fromiter(map(vocabulary.__getitem__, words), np.int64)
    if not len(text):
        raise EspalierError("there are no words to estimate a language model from")
    levels = _count_ngrams(text, len(vocabulary), order)
    orders: list[Ngrams] = []
    fallback_orders = []
    probabilities = np.array([1 / (len(vocabulary) - 1)])  # <s> is never predicted
    for n, level in enumerate(levels, 1):
        counts = level.counts
        if n < order:
            continuation_counts = np.bincount(levels[n].suffixes, minlength=len(counts))
            counts = np.where(level.starts_sentence, counts, continuation_counts)
        if n == 1:
            counts[_BEGIN_ID] = 0
        if not (discounts := _estimate_discounts(counts)):
            fallback_orders.append(n)
        ngram_discounts = np.array([0, *(discounts or FALLBACK_DISCOUNTS)])[np.minimum(counts, 3)]
        totals = np.bincount(level.histories, counts, len(probabilities))
        discounted_mass = np.bincount(level.histories, ngram_discounts, len(probabilities))
        backoffs = np.divide(
            discounted_mass, totals, out=np.ones(len(probabilities)), where=totals > 0
        )
        if orders:
            orders[-1].backoffs[:] = backoffs
        discounted_probabilities = (counts - ngram_discounts) / totals[level.histories]
        probabilities = (
            discounted_probabilities + backoffs[level.histories] * probabilities[level.suffixes]
        )
        orders.append(
            Ngrams(level.histories, level.words, probabilities, np.ones(len(probabilities)))
        )
    orders[0].probabilities[_BEGIN_ID] = 1
    return Estimate(vocabulary.strings, orders, fallback_orders)


def _add_boundaries(indexed_sentence: tuple[int, Sequence[str]]) -> Sequence[str]:
    sentence_index, words = indexed_sentence
    if BEGIN in words or END in words:
        # Text that was prepared for other toolkits already has its boundaries.
        words = words[words[0] == BEGIN : len(words) - (words[-1] == END)]
        if BEGIN in words or END in words:
            raise ReservedWord(sentence_index)
    return (BEGIN, *words, END) if words else ()


def _count_ngrams(text: Indices, vocabulary_size: int, order: int) -> list[_NgramCounts]:
    """Return the n-gram counts of the word IDs in `text`, for each order up to `order`."""
    word_ids = np.arange(vocabulary_size)
    zeros = np.zeros(vocabulary_size, np.int64)
    unigram_counts = np.bincount(text, minlength=vocabulary_size)
    levels = [_NgramCounts(zeros, word_ids, zeros, unigram_counts, word_ids == _BEGIN_ID)]
    # The ID of the n-gram that ends at each position, or -1 if it would cross a sentence boundary.
    ngram_at = text
    for _ in range(1, order):
        positions = np.flatnonzero((ngram_at[:-1] >= 0) & (text[:-1] != _END_ID)) + 1
        keys, ngram_ids, counts = np.unique(
            ngram_at[positions - 1] * vocabulary_size + text[positions],
            return_inverse=True,
            return_counts=True,
        )
        histories, words = np.divmod(keys, vocabulary_size)
        suffixes = np.empty(len(keys), np.int64)
        suffixes[ngram_ids] = ngram_at[positions]
        levels.append(
            _NgramCounts(histories, words, suffixes, counts, levels[-1].starts_sentence[histories])
        )
        ngram_at = np.full(len(text), -1)
        ngram_at[positions] = ngram_ids
    return levels


def _estimate_discounts(counts: Indices) -> tuple[float, ...] | None:
    """Return D(1), D(2) and D(3+) for `counts`, or None if they cannot be estimated."""
    counts_of_counts = np.bincount(np.minimum(counts, 5), minlength=6).tolist()
    if not all(counts_of_counts[1:4]):
        return None
    y = counts_of_counts[1] / (counts_of_counts[1] + 2 * counts_of_counts[2])
    discounts = tuple(
        k - (k + 1) * y * counts_of_counts[k + 1] / counts_of_counts[k] for k in (1, 2, 3)
    )
    return discounts if min(discounts) > 0 else None
