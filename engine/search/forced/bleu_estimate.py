"""The sentence BLEU that a partial translation is expected to reach once it is complete.

The rest of the translation is assumed to have its share of the reference's length, and typical
n-gram precisions. For a complete translation, the estimate is exactly BLEU+1 (Lin and Och 2004):
BLEU with 1 added to the matches and the totals of each order above 1.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cython

from engine.core.lists import FloatList, IntList
from engine.core.vocabulary import Vocabulary

_ORDER = cython.declare(cython.const[cython.int], 4)
_UNIGRAM_PRECISION = cython.declare(cython.double, 0.7)
_PRECISION_DECAY = cython.declare(cython.double, 0.6)
"""The ratio of the assumed precision of each n-gram order to that of the order below."""


def compute_sentence_bleu(words: Sequence[str], reference: Sequence[str]) -> float:
    """Return the BLEU+1 of `words` against `reference`, from 0 to 100."""
    vocabulary, reference_ids, word_ids = Vocabulary(), IntList(), IntList()
    for word in reference:
        reference_ids.append(vocabulary[word])
    for word in words:
        word_ids.append(vocabulary.get(word, -1))
    return 100 * BleuEstimator(reference_ids).estimate_bleu(word_ids, 0)


class BleuEstimator:
    """Words are IDs below the length of the reference. A negative word matches nothing."""

    def __init__(self, reference: IntList) -> None:
        self.reference_length, self.evaluation_count = reference.size, 0
        # A trie of the reference's n-grams, with a row of successors for each. 0 is the root.
        self.next_ngrams, self.reference_counts = IntList(reference.size), IntList(1)
        for start in range(reference.size):
            ngram: cython.int = 0
            for position in range(start, min(start + _ORDER, reference.size)):
                arc = ngram * reference.size + reference.data[position]
                if not self.next_ngrams.data[arc]:
                    self.next_ngrams.data[arc] = self.reference_counts.append(0)
                    for _ in range(reference.size):
                        self.next_ngrams.append(0)
                ngram = self.next_ngrams.data[arc]
                self.reference_counts.data[ngram] += 1
        self.counts = IntList(self.reference_counts.size)
        self.last_evaluations = IntList(self.reference_counts.size)
        self.matches = FloatList(_ORDER)

    def estimate_bleu(self, words: IntList, outside_share: cython.double) -> cython.double:
        """Return the expected BLEU, from 0 to 1, of a translation that contains `words`.

        `outside_share` is the fraction of the input that `words` leave untranslated.
        """
        self.count_matches(words)
        outside_length, precision = outside_share * self.reference_length, _UNIGRAM_PRECISION
        length, product = words.size + outside_length, 1.0
        if length == 0:
            return 0
        for order in range(_ORDER):
            smoothing = 1.0 if order else 0.0
            product *= self.matches.data[order] + precision * outside_length + smoothing
            product /= max(length - order, 0.0) + smoothing
            precision *= _PRECISION_DECAY
        return math.sqrt(math.sqrt(product)) * math.exp(
            min(1 - self.reference_length / length, 0.0)
        )

    def count_matches(self, words: IntList) -> cython.int:
        """Fill `matches` with the clipped number of matching n-grams of each order in `words`."""
        self.evaluation_count += 1
        for order in range(_ORDER):
            self.matches.data[order] = 0
        for start in range(words.size):
            ngram: cython.int = 0
            for order in range(min(_ORDER, words.size - start)):
                if (word := words.data[start + order]) < 0:
                    break
                if not (ngram := self.next_ngrams.data[ngram * self.reference_length + word]):
                    break
                if self.last_evaluations.data[ngram] != self.evaluation_count:
                    self.last_evaluations.data[ngram] = self.evaluation_count
                    self.counts.data[ngram] = 0
                self.counts.data[ngram] += 1
                self.matches.data[order] += (
                    self.counts.data[ngram] <= self.reference_counts.data[ngram]
                )
        return 0
