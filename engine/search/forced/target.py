"""The target of forced decoding, and the choices that a forced search returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cython

from engine.core.lists import IntList
from engine.core.vocabulary import Vocabulary
from engine.forest.forest import Forest
from engine.forest.input_features import create_input_features

_NOT_CACHED = cython.declare(cython.int, -2)
_TIE_BREAK_SCALE = 1e-8


class Choice(NamedTuple):
    edge: int
    rule: int
    """For a bridge, this is the best rule of the edge."""
    bridge: tuple[int, ...] | None = None
    """The new target side, as positions in the translation and ~child indices."""


class ForcedTarget:
    """The `words` that a forced search must produce, and the rules' scores in that search.

    If `model_breaks_ties`, the search has another objective, and the scores are scaled down.
    """

    def __init__(self, words: Sequence[str], forest: Forest, model_breaks_ties: bool) -> None:
        self.rules = rules = forest.rules
        self.vocabulary, self.features = Vocabulary(), create_input_features(forest)
        self.word_ids, self.word_id_cache = IntList(), IntList(rules.lm_words.size, _NOT_CACHED)
        for word in words:
            self.word_ids.append(self.vocabulary[word])
        self.score_scale = _TIE_BREAK_SCALE if model_breaks_ties else 1.0

    def get_word_id(self, step: cython.int) -> cython.int:
        """Return the ID in the target of the rule word `step`, or -1 if the target lacks it."""
        if self.word_id_cache.data[step] == _NOT_CACHED:
            self.word_id_cache.data[step] = self.vocabulary.get(self.rules.get_word(step), -1)
        return self.word_id_cache.data[step]

    def has_all_words(self, rule: cython.int) -> cython.bint:
        """Return whether every target-side word of `rule` occurs in the target."""
        rules = self.rules
        for offset in range(rules.step_starts.data[rule], rules.step_ends.data[rule]):
            if rules.steps.data[offset] >= 0 and self.get_word_id(rules.steps.data[offset]) < 0:
                return False
        return True

    def score_rule(self, rule: cython.int) -> cython.double:
        """Return the scaled score of `rule` without its language-model estimates.

        A language model gives the same score to every derivation of the target.
        """
        estimate = self.rules.get_lm_estimate(rule)
        estimate += 0 if self.features is None else self.features.get_estimate(rule)
        return self.score_scale * (self.rules.scores.data[rule] - estimate)
