"""Sentence pairs as word IDs, with IBM Model 1 in both directions (Brown et al. 1993)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.core.ragged import Ragged, compute_row_starts, concatenate_ranges
from engine.core.views import Floats, Ints
from engine.core.vocabulary import Vocabulary
from engine.corpus import SentencePair

_ITERATIONS = 5


@dataclass(frozen=True)
class Bitext:
    """Each sentence starts with NULL, which is word 0.

    A *word pair* is a source word and a target word that occur in the same sentence pair.
    """

    token_texts: list[str]
    sources: Ragged
    targets: Ragged
    word_pair_ids: Ragged
    """For each sentence pair, a matrix of word pair IDs, with one row per source position."""
    word_pairs: Ints
    """For each word pair, a row with its source and target word IDs."""
    forward: Floats
    """For each word pair, p(target | source)."""
    backward: Floats
    counts: Floats
    """For each word pair, its expected count under Model 1."""

    @staticmethod
    def from_pairs(pairs: Sequence[SentencePair]) -> Bitext:
        vocabulary = Vocabulary([""])
        sources = vocabulary.encode_rows([("", *pair.source) for pair in pairs])
        targets = vocabulary.encode_rows([("", *pair.target) for pair in pairs])
        widths = targets.lengths[sources.row_indices]
        rows = np.repeat(np.arange(len(widths), dtype=np.int32), widths)
        columns = concatenate_ranges(targets.starts[sources.row_indices], widths)
        keys = sources.values[rows].astype(np.int64) << 32 | targets.values[columns]
        keys, key_ids = np.unique(keys, return_inverse=True)
        word_pair_ids, words = key_ids.astype(np.int32), np.column_stack(divmod(keys, 1 << 32))
        (forward, forward_counts), (backward, backward_counts) = (
            _train_model_one(word_pair_ids, words[:, side], words[:, 1 - side] > 0, positions)
            for side, positions in enumerate((columns, rows))
        )
        counts = (forward_counts + backward_counts) / np.where(words.all(1), 2, 1)
        matrices = Ragged(compute_row_starts(sources.lengths * targets.lengths), word_pair_ids)
        return Bitext(
            vocabulary.strings,
            sources,
            targets,
            matrices,
            words.astype(np.int32),
            forward,
            backward,
            counts,
        )


def _train_model_one(
    word_pair_ids: Ints, given_words: Ints, is_generated: NDArray[np.bool_], positions: Ints
) -> tuple[Floats, Floats]:
    """Return the probability and the expected count of each word pair under Model 1.

    `word_pair_ids` and `positions` have an entry per co-occurrence: its word pair, and the corpus
    position of the generated word. `given_words` and `is_generated` have an entry per word pair:
    the conditioning word, and whether the other word is not NULL.
    """
    probabilities = counts = is_generated.astype(float)
    for _ in range(_ITERATIONS):
        posteriors = probabilities[word_pair_ids]
        posteriors /= np.bincount(positions, posteriors).clip(1e-300)[positions]
        counts = np.bincount(word_pair_ids, posteriors)
        probabilities = counts / np.bincount(given_words, counts)[given_words]
    return probabilities, counts
