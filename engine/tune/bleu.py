"""BLEU as sums of counts, so that one sentence's translation can be exchanged for another.

A translation's *statistics* are its numbers of matches and of n-grams for each order, and the
length of the closest reference. Scores are those of sacrebleu on text that is already tokenized.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cython
import numpy as np
from numpy.typing import NDArray

from engine.core import table, views
from engine.core.lists import IntList
from engine.core.table import Table
from engine.core.vocabulary import Vocabulary

ORDER = 4
STATISTIC_COUNT = 2 * ORDER + 1

_ORDER = cython.declare(cython.int, ORDER)


@cython.final
@cython.cclass
class References:
    """The reference translations of one sentence."""

    vocabulary: Vocabulary
    lengths: list[int]
    ngrams: Table
    max_counts: IntList
    counts: IntList

    def __init__(self, texts: Sequence[str]) -> None:
        self.vocabulary, self.ngrams, self.lengths = Vocabulary(), Table(), []
        self.max_counts, self.counts = IntList(), IntList()
        for text in texts:
            self.lengths.append(len(text.split()))
            self.count_ngrams(text, True, np.zeros(STATISTIC_COUNT, np.int32))

    def compute_statistics(self, texts: Sequence[str]) -> NDArray[np.int32]:
        """Return a row of BLEU statistics for each translation in `texts`."""
        rows = np.zeros((len(texts), STATISTIC_COUNT), np.int32)
        for text, row in zip(texts, rows, strict=True):
            length = self.count_ngrams(text, False, row)
            row[STATISTIC_COUNT - 1] = min(
                [
                    (abs(reference_length - length), reference_length)
                    for reference_length in self.lengths
                ]
            )[1]
        return rows

    @cython.cfunc
    def count_ngrams(self, text: str, is_reference: cython.bint, row: views.Ints) -> cython.int:
        """Add the n-gram and clipped match counts of `text` to `row`, and return its length.

        If `is_reference` is true, also raise `max_counts` to the counts in `text`.
        """
        words: views.Ints = np.array([self.vocabulary[word] for word in text.split()], np.int32)
        for ngram in range(self.counts.size):
            self.counts.data[ngram] = 0
        for start in range(len(words)):
            key: cython.longlong = 0
            for order in range(min(_ORDER, len(words) - start)):
                key = table.extend_digest(key, words[start + order])
                if is_reference and self.ngrams.intern_key(key) == self.counts.size:
                    self.counts.append(0)
                    self.max_counts.append(0)
                row[_ORDER + order] += 1
                if (ngram_id := self.ngrams.get(key)) >= 0:
                    self.counts.data[ngram_id] += 1
                    is_match: cython.bint = (
                        self.counts.data[ngram_id] <= self.max_counts.data[ngram_id]
                    )
                    row[order] += is_match
                    self.max_counts.data[ngram_id] += is_reference and not is_match
        return len(words)


def compute_bleu(statistics: NDArray[Any]) -> NDArray[np.float64]:
    """Return BLEU for each row of `statistics`. The nth order with no match counts 1
    / 2ⁿ matches.
    """
    matches, ngrams = statistics[..., :ORDER], statistics[..., ORDER : 2 * ORDER]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    log_precision = np.log(smoothed / np.maximum(ngrams, 1)).mean(axis=-1)
    log_brevity_penalty = np.minimum(
        1 - statistics[..., 2 * ORDER] / np.maximum(ngrams[..., 0], 1), 0
    )
    return (
        100
        * np.exp(log_precision + log_brevity_penalty)
        * (matches.any(axis=-1) & ngrams.all(axis=-1))
    )
