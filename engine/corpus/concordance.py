"""Finds the sentence pairs of a corpus that contain given words or labels."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from engine.core.files import split_tokens
from engine.core.ragged import Ragged
from engine.core.vocabulary import Vocabulary, split_term
from engine.corpus.pairs import Corpus


class Concordance:
    def __init__(self, corpus: Corpus) -> None:
        self._vocabulary = vocabulary = Vocabulary()
        parsed_side = vocabulary.encode_rows(
            [pair.tree.labels if pair.tree else pair.source for pair in corpus]
        )
        plain_side = vocabulary.encode_rows([pair.target for pair in corpus])
        source, target = (plain_side, parsed_side) if corpus.inverted else (parsed_side, plain_side)
        self._sides = {"source": [source], "target": [target], "": [source, target]}

    def find(self, query: str) -> NDArray[np.intp]:
        """Return the indices of the pairs that match every term of `query`.

        A term is a word or a label, with the syntax of a grammar filter.
        """
        terms = map(split_term, split_tokens(query))
        return self._find_matching_pairs(
            (side, self._vocabulary.find_matching_ids(pattern)) for side, pattern in terms
        )

    def expand_query(self, query: str) -> set[str]:
        """Return the words and labels that the terms of `query` match."""
        patterns = (split_term(term)[1] for term in split_tokens(query))
        return {
            self._vocabulary.strings[n]
            for pattern in patterns
            for n in self._vocabulary.find_matching_ids(pattern)
        }

    def find_containing(self, source: Iterable[str], target: Iterable[str]) -> NDArray[np.intp]:
        """Return the indices of the pairs that contain all `source` and `target` tokens exactly."""
        terms = [*(("source", name) for name in source), *(("target", name) for name in target)]
        vocabulary = self._vocabulary
        return self._find_matching_pairs(
            (side, [vocabulary[name]] if name in vocabulary else []) for side, name in terms
        )

    def _find_matching_pairs(self, terms: Iterable[tuple[str, list[int]]]) -> NDArray[np.intp]:
        pair_mask = np.ones(len(self._sides["source"][0]), bool)
        for side, token_ids in terms:
            token_mask = np.zeros(len(self._vocabulary), bool)
            token_mask[token_ids] = True
            columns: list[Ragged] = self._sides[side]
            pair_mask &= sum(column.count(token_mask[column.values]) for column in columns) > 0
        return np.flatnonzero(pair_mask)
