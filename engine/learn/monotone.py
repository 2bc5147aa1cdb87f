"""Monotone alignment by a learned edit distance (Ristad and Yianilos 1998).

A pair is generated from left to right by substitutions, deletions and insertions, each with its
own probability. EM learns those, so the two sides need not share an alphabet. The substitutions of
the most probable edit sequence are the links. An iteration costs O(nm) for each distinct pair.
"""

from __future__ import annotations

from collections.abc import Sequence

import cython
import numpy as np

from engine.core import views
from engine.core.progress import Progress, ignore_progress
from engine.core.vocabulary import Vocabulary
from engine.corpus.links import Alignment
from engine.corpus.pairs import MAX_WORDS, SentencePair

ITERATIONS = 6
_MAX_TRAINING_CELLS = 20_000_000
"""EM uses an evenly spaced sample of a corpus whose edit matrices have more cells than this."""
_IDENTITY_PRIOR = 10.0
"""How much more probable the substitution of a token by itself is at first."""
_SMOOTHING_COUNT = 1e-4


def align_monotonically(
    pairs: Sequence[SentencePair], progress: Progress = ignore_progress
) -> list[Alignment]:
    """Return an alignment without crossing links for each of `pairs`.

    A pair with an empty side, or with more than `MAX_WORDS` tokens on one, gets no links.
    """
    # ID 0 is the empty side of an insertion or a deletion.
    source_ids, target_ids = Vocabulary([""]), Vocabulary([""])
    encoded = {
        (source, target): (_encode_tokens(source, source_ids), _encode_tokens(target, target_ids))
        for source, target in dict.fromkeys([(pair.source, pair.target) for pair in pairs])
        if 0 < len(source) <= MAX_WORDS and 0 < len(target) <= MAX_WORDS
    }
    cell_count = sum([len(source) * len(target) for source, target in encoded])
    sample = list(encoded.values())[:: 1 + cell_count // _MAX_TRAINING_CELLS]
    counts = np.ones((len(source_ids), len(target_ids)))
    for token in set(source_ids.strings) & set(target_ids.strings):
        counts[source_ids[token], target_ids[token]] = _IDENTITY_PRIOR
    for iteration in range(ITERATIONS):
        progress("Aligning characters", iteration, ITERATIONS)
        model = _EditModel(counts)
        counts = np.full(counts.shape, _SMOOTHING_COUNT)
        for source, target in sample:
            model.add_expected_counts(source, target, counts.ravel())
    model = _EditModel(counts)
    alignments = {key: Alignment(model.find_best_links(*ids)) for key, ids in encoded.items()}
    return [alignments.get((pair.source, pair.target), Alignment(())) for pair in pairs]


def _encode_tokens(tokens: Sequence[str], vocabulary: Vocabulary) -> np.ndarray:
    """Return the IDs of `tokens` after a 0, so that positions count from 1."""
    return np.array([0] + [vocabulary[token] for token in tokens], np.int32)


@cython.final
@cython.cclass
class _EditModel:
    """Cell (i, j) of a matrix is for the first i source and j target tokens."""

    probabilities: views.Floats
    target_count: cython.int
    forward: views.Floats
    backward: views.Floats
    scales: views.Floats
    """The divisor of each row of `forward`, which keeps a long pair from underflowing."""

    def __init__(self, counts: np.ndarray) -> None:
        self.probabilities, self.target_count = (counts / counts.sum()).ravel(), counts.shape[1]
        self.forward, self.backward = np.empty((2, (MAX_WORDS + 1) ** 2))
        self.scales = np.empty(MAX_WORDS + 1)

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_probability(self, source_id: cython.int, target_id: cython.int) -> cython.double:
        return self.probabilities[source_id * self.target_count + target_id]

    @cython.cfunc
    def fill_forward(
        self, source: views.Ints, target: views.Ints, is_viterbi: cython.bint
    ) -> cython.int:
        width: cython.int = len(target)
        for i in range(len(source)):
            row_maximum = 1e-300
            for j in range(width):
                cell = i * width + j
                substitution = deletion = insertion = 0.0
                if i and j:
                    substitution = self.forward[cell - width - 1]
                    substitution *= self.get_probability(source[i], target[j])
                if i:
                    deletion = self.forward[cell - width] * self.get_probability(source[i], 0)
                if j:
                    insertion = self.forward[cell - 1] * self.get_probability(0, target[j])
                if not cell:
                    self.forward[cell] = 1
                elif is_viterbi:
                    self.forward[cell] = max(substitution, deletion, insertion)
                else:
                    self.forward[cell] = substitution + deletion + insertion
                row_maximum = max(row_maximum, self.forward[cell])
            self.scales[i] = row_maximum
            for j in range(width):
                self.forward[i * width + j] /= row_maximum
        return 0

    def add_expected_counts(
        self, source: views.Ints, target: views.Ints, counts: views.Floats
    ) -> None:
        """Add the expected number of uses of each edit operation to `counts`."""
        self.fill_forward(source, target, False)
        width: cython.int = len(target)
        last_cell: cython.int = len(source) * width - 1
        if self.forward[last_cell] < 1e-200:  # The lengths are too different to learn from.
            return
        self.backward[:last_cell] = 0
        self.backward[last_cell] = 1 / self.forward[last_cell]
        for i in range(len(source) - 1, -1, -1):
            for j in range(width - 1, -1, -1):
                for deleted in range(2 if i else 1):
                    for inserted in range(1 - deleted, 2 if j else 1):
                        operation = deleted * source[i] * self.target_count + inserted * target[j]
                        previous = (i - deleted) * width + j - inserted
                        weight = self.backward[i * width + j] * self.probabilities[operation]
                        if deleted:
                            weight /= self.scales[i]
                        self.backward[previous] += weight
                        counts[operation] += self.forward[previous] * weight

    def find_best_links(
        self, source: views.Ints, target: views.Ints
    ) -> tuple[tuple[int, int], ...]:
        self.fill_forward(source, target, True)
        width: cython.int = len(target)
        i: cython.int = len(source) - 1
        j: cython.int = width - 1
        links = []
        while i and j:
            cell = i * width + j
            substitution = self.forward[cell - width - 1]
            substitution *= self.get_probability(source[i], target[j])
            deletion = self.forward[cell - width] * self.get_probability(source[i], 0)
            insertion = self.forward[cell - 1] * self.get_probability(0, target[j]) * self.scales[i]
            # The margin gives ties to the substitution, whatever the rounding.
            if substitution * (1 + 1e-9) >= max(deletion, insertion):
                i, j = i - 1, j - 1
                links.append((i, j))
            elif deletion >= insertion:
                i -= 1
            else:
                j -= 1
        return tuple(links[::-1])
