"""Phrase pairs as 64-bit keys, so that those of different grammars can be compared."""

from collections.abc import Sequence

import numpy as np

from engine.core.ragged import Ragged
from engine.core.views import Longs
from engine.core.vocabulary import Vocabulary
from engine.grammar.grammar import Grammar
from engine.grammar.kinds import RuleKind, kinds_of
from engine.grammar.packing import KIND_BITS, KIND_MASK
from engine.grammar.symbols import Kind

Words = Sequence[str]


class PhraseIndex:
    """An index of the phrases of `sentences` that have at most `max_length` words."""

    def __init__(self, sentences: Sequence[Words], max_length: int) -> None:
        self._vocabulary, self._max_length = Vocabulary(), max_length
        phrases = [
            words[start : start + length]
            for words in sentences
            for length in range(1, min(max_length, len(words)) + 1)
            for start in range(len(words) - length + 1)
        ]
        self._source_digests = np.unique(self._vocabulary.encode_rows(phrases).compute_digests())

    def compute_keys(self, pairs: Sequence[tuple[Words, Words]]) -> Longs:
        """Return the key of each (source, target) phrase pair in `pairs`."""
        return _hash_phrase_pairs(
            *(self._vocabulary.encode_rows([pair[side] for pair in pairs]) for side in (0, 1))
        )

    def find_relevant_keys(self, grammar: Grammar) -> Longs:
        """Return the distinct keys of the phrasal rules of `grammar` with an indexed source."""
        token_ids = self._vocabulary.encode_rows([grammar.name_texts]).values

        def select_words(sides: Ragged) -> Ragged:
            sides = sides.where(sides.values & KIND_MASK == Kind.WORD)
            return Ragged(sides.starts, token_ids[sides.values >> KIND_BITS])

        sources, sides = select_words(grammar.sources), grammar.source_ids
        occurs = np.isin(sources.compute_digests(), self._source_digests)[sides]
        rows = np.flatnonzero(occurs & (kinds_of(grammar) & RuleKind.PHRASAL > 0))
        targets = select_words(grammar.columns.targets.take(rows))
        return np.unique(
            _hash_phrase_pairs(sources.take(sides[rows]), targets)[
                targets.lengths <= self._max_length
            ]
        )


def _hash_phrase_pairs(sources: Ragged, targets: Ragged) -> Longs:
    digests = np.column_stack([sources.compute_digests(), targets.compute_digests()])
    return Ragged.from_matrix(digests.view(np.int32)).compute_digests()
