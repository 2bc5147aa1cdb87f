"""How strongly each word of an input is associated with each word of an expected translation.

The association of a source word s with a target word t is the likelihood ratio p(t | s) / p(t).
The denominator is the language model's unigram probability. The numerator mixes:

- the word translation probabilities in the rules that match the input;
- the same probabilities for words that are spelled like t, which covers inflections and compounds;
- the similarity in spelling of s and t, which covers names, numbers and cognates;
- p(t), with more weight if few rules have s and none has t, so that unknown words pair up.
"""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.core.ragged import Ragged, concatenate_ranges
from engine.core.views import Ints
from engine.core.vocabulary import Vocabulary
from engine.forest.forest import Forest
from engine.grammar.grammar import Grammar
from engine.grammar.packing import KIND_BITS, KIND_MASK, LINK_BITS
from engine.grammar.symbols import Kind

type Matrix = NDArray[np.float64]

_VARIANT_WEIGHT = 0.1
_COGNATE_WEIGHT = 0.3
_MIN_BACKOFF_WEIGHT = 0.02
_EXPLAINED_WEIGHT, _UNEXPLAINED_WEIGHT = 0.1, 3.0
"""Factors of the backoff weight, by whether some matching rule has the target word."""
_MIN_COSINE = 0.3
"""Words whose character trigrams have a lower cosine than this count as unrelated."""
_MIN_UNIGRAM_PROBABILITY = 1e-5
_DEFAULT_UNIGRAM_PROBABILITY = 0.01
"""The value of p(t) without a language model."""


def compute_associations(forest: Forest, words: Sequence[str]) -> Matrix:
    """Return p(t | s) / p(t), with a row for each input word of `forest` and a column per word."""
    source_words, lm = forest.input.words, forest.rules.scorer.model
    translations, counts, totals = _count_translations(forest)
    known = counts / np.maximum(totals, 1e-9)[:, None]
    similarities = compute_spelling_similarities([*translations, *source_words], words)
    is_equal = np.array(translations, object)[:, None] == np.array(words, object)
    unigrams = np.full(len(words), _DEFAULT_UNIGRAM_PROBABILITY)
    if lm is not None:
        log_unigrams = [lm.score(lm.get_stored_form(word), bos=False, eos=False) for word in words]
        unigrams = np.maximum(10 ** np.array(log_unigrams), _MIN_UNIGRAM_PROBABILITY)
    probabilities = known @ np.maximum(
        is_equal, _VARIANT_WEIGHT * similarities[: len(translations)]
    )
    probabilities += _COGNATE_WEIGHT * similarities[len(translations) :]
    backoff_weights = np.maximum(1 / (1 + totals), _MIN_BACKOFF_WEIGHT)
    explained_weights = np.where(is_equal.any(axis=0), _EXPLAINED_WEIGHT, _UNEXPLAINED_WEIGHT)
    return probabilities / unigrams + np.outer(backoff_weights, explained_weights)


def compute_spelling_similarities(words: Sequence[str], other_words: Sequence[str]) -> Matrix:
    """Return the similarity, from 0 to 1, of each of `words` to each of `other_words`.

    It grows with the cosine of their character trigrams, ignoring case and diacritics.

    >>> compute_spelling_similarities(["Café"], ["cafe", "cafes", "tea"]).round(1).tolist()
    [[1.0, 0.3, 0.0]]
    """
    columns: dict[str, list[int]] = {}
    row_trigrams, column_trigrams = (
        list(map(_get_trigrams, side)) for side in (words, other_words)
    )
    for column, trigrams in enumerate(column_trigrams):
        for trigram in trigrams:
            columns.setdefault(trigram, []).append(column)
    shared_counts = np.zeros((len(words), len(other_words)))
    for row, trigrams in enumerate(row_trigrams):
        for trigram in columns.keys() & trigrams:
            for column in columns[trigram]:
                shared_counts[row, column] += 1
    sizes = np.outer(list(map(len, row_trigrams)), list(map(len, column_trigrams)))
    cosines = shared_counts / np.sqrt(np.maximum(sizes, 1))
    return (np.maximum(cosines - _MIN_COSINE, 0) / (1 - _MIN_COSINE)) ** 2


def _get_trigrams(word: str) -> set[str]:
    text = word.casefold()
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text)
        text = "".join(
            character for character in decomposed if not unicodedata.combining(character)
        )
    text = f" {text} "
    return {text[start : start + 3] for start in range(len(text) - 2)}


def _count_translations(forest: Forest) -> tuple[list[str], Matrix, Matrix]:
    """Count the word pairs in the rules of `forest`.

    Return the target words, their counts with each input word, and the count of each input word.
    """
    grammar, edges = forest.rules.grammar, forest.edges
    first_rules, first_edges = np.unique(edges.first_rules.array(), return_index=True)
    rule_counts = edges.end_rules.array()[first_edges] - first_rules
    rows = np.unique(forest.rules.rows.array()[concatenate_ranges(first_rules, rule_counts)])
    rows = rows[rows >= 0]
    source_ids = grammar.rule_starts.searchsorted(rows, "right") - 1
    sources = _select_words(grammar.sources.take(source_ids))
    targets = _select_words(grammar.columns.targets.take(rows))
    rule_weights = _get_rule_weights(grammar, rows, source_ids)
    pair_rules, source_indices, target_indices, shares = _list_word_pairs(
        grammar.columns.links.take(rows), sources, targets
    )

    input_types = Vocabulary()
    input_rows = [input_types[word] for word in forest.input.words]
    type_ids = np.full(len(grammar.name_texts), len(input_types))
    for type_id, word in enumerate(input_types.strings):
        if word in grammar.names:
            type_ids[grammar.names[word]] = type_id
    source_types = type_ids[sources.values]
    target_names, target_types = np.unique(targets.values, return_inverse=True)
    columns = target_types[targets.starts[pair_rules] + target_indices]
    counts = np.zeros((len(input_types) + 1, len(target_names)))
    pair_types = source_types[sources.starts[pair_rules] + source_indices]
    np.add.at(counts, (pair_types, columns), shares * rule_weights[pair_rules])
    totals = np.bincount(source_types, rule_weights[sources.row_indices], len(counts))
    translations = [grammar.name_texts[name] for name in target_names.tolist()]
    return translations, counts[input_rows], totals[input_rows]


def _select_words(sides: Ragged) -> Ragged:
    words = sides.where(sides.values & KIND_MASK == Kind.WORD)
    return Ragged(words.starts, words.values >> KIND_BITS)


def _get_rule_weights(grammar: Grammar, rows: Ints, source_ids: Ints) -> Matrix:
    """Return the count of each rule or, if it has none, its equal share of its source side."""
    counts = grammar.columns.counts.take(rows)
    weights = 1 / (grammar.rule_starts[source_ids + 1] - grammar.rule_starts[source_ids])
    has_count = counts.lengths > 0
    weights[has_count] = np.maximum(counts.values[counts.starts[:-1][has_count]], 0)
    return weights


def _list_word_pairs(
    links: Ragged, sources: Ragged, targets: Ragged
) -> tuple[Ints, Ints, Ints, Matrix]:
    """Return the rule, source index, target index and fractional count of each word pair.

    In a rule with no alignment, each target word is shared equally among the source words.
    """
    source_lengths, target_lengths = sources.lengths, targets.lengths
    pair_counts = np.where(links.lengths == 0, source_lengths * target_lengths, 0)
    unaligned_rules = np.repeat(np.arange(len(links)), pair_counts)
    pair_indices = concatenate_ranges(np.zeros_like(pair_counts), pair_counts)
    rules = np.append(links.row_indices, unaligned_rules)
    source_indices, target_indices = np.hstack(
        [
            np.divmod(links.values, 1 << LINK_BITS),
            np.divmod(pair_indices, target_lengths[unaligned_rules]),
        ]
    )
    shares = np.append(np.ones(len(links.values)), 1 / source_lengths[unaligned_rules])
    # The links of a binarized rule may refer to words that are in its other parts.
    is_valid = (source_indices < source_lengths[rules]) & (target_indices < target_lengths[rules])
    return rules[is_valid], source_indices[is_valid], target_indices[is_valid], shares[is_valid]
