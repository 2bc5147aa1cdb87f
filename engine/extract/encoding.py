"""A corpus as integer arrays, with each word's lexical weight precomputed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from engine.core.errors import EspalierError
from engine.core.ragged import Ragged
from engine.core.views import Floats, Ints
from engine.core.vocabulary import Vocabulary
from engine.corpus.pairs import SentencePair


@dataclass(frozen=True)
class EncodedCorpus:
    """A corpus with one row per sentence pair. An unusable pair has empty rows."""

    vocabulary: Vocabulary
    sources: Ragged
    targets: Ragged
    link_starts: Ints
    link_sources: Ints
    """Each pair's links are sorted."""
    link_targets: Ints
    source_weights: Floats
    """For each word, ln of its mean probability given each word that it is aligned to."""
    target_weights: Floats
    labels: Ragged
    """The tree's nodes and words in preorder, or an empty row if trees were not requested."""
    ends: Ints
    """For each value of `labels`, the end address of its subtree, as in `Tree`."""


def encode_corpus(pairs: Sequence[SentencePair], with_trees: bool) -> EncodedCorpus:
    vocabulary, empty_pair = Vocabulary(), SentencePair(None, (), ())
    pairs = [empty_pair if pair.get_unusable_reason(with_trees) else pair for pair in pairs]
    trees = [pair.tree if with_trees else None for pair in pairs]
    labels = vocabulary.encode_rows([tree.labels if tree else () for tree in trees])
    ends = Ragged.from_rows(tree.ends if tree else () for tree in trees).values
    sources = vocabulary.encode_rows([pair.source for pair in pairs])
    targets = vocabulary.encode_rows([pair.target for pair in pairs])
    links = Ragged.from_rows(list(chain.from_iterable(pair.links)) for pair in pairs)

    link_pairs, (link_sources, link_targets) = (
        links.row_indices[::2],
        links.values.reshape(-1, 2).T.copy(),
    )
    is_out_of_range = (link_sources >= sources.lengths[link_pairs]) | (
        link_targets >= targets.lengths[link_pairs]
    )
    if (is_out_of_range := is_out_of_range | (link_sources < 0) | (link_targets < 0)).any():
        raise EspalierError(
            f"pair {link_pairs[is_out_of_range][0] + 1} has a link that is out of range"
        )
    positions = sources.starts[link_pairs] + link_sources, targets.starts[link_pairs] + link_targets
    return EncodedCorpus(
        vocabulary,
        sources,
        targets,
        links.starts // 2,
        link_sources,
        link_targets,
        _compute_lexical_weights(sources.values, targets.values, *positions),
        _compute_lexical_weights(targets.values, sources.values, positions[1], positions[0]),
        labels,
        ends,
    )


def _compute_lexical_weights(
    words: Ints, other_words: Ints, positions: Ints, other_positions: Ints
) -> Floats:
    """Return ln of the factor of each of `words` in the lexical weight (Koehn, Och and Marcu 2003).

    Link k connects `words[positions[k]]` and `other_words[other_positions[k]]`. No link leaves a
    rule, so a word's factor is the same in every rule that contains it, and a rule's weight is a
    sum. An unaligned word is aligned to NULL.
    """
    unaligned = np.flatnonzero(np.bincount(positions, minlength=len(words)) == 0)
    positions = np.concatenate([positions, unaligned])
    given = np.concatenate([other_words[other_positions] + 1, np.zeros(len(unaligned), np.int64)])
    _, word_pair_ids, joint_counts = np.unique(
        given << 32 | words[positions], return_inverse=True, return_counts=True
    )
    probabilities = joint_counts[word_pair_ids] / np.bincount(given)[given]
    return np.log(np.bincount(positions, probabilities) / np.bincount(positions))
