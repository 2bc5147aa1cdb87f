"""A feature for character-level models: the number of output words that a word list lacks.

An n-gram model of characters cannot tell whether a whole word exists. Left to right, a state is the
part of the current word that has been output. A word is counted as soon as no listed word starts
with that part, so that the search can prune it early. Transitions are found by binary search, and
cached. Bottom up, a state has the incomplete words at the ends of each segment of the target.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable

import cython

from engine.core.table import Table
from engine.core.vocabulary import Vocabulary
from engine.features.evaluator import Evaluator, RuleUse
from engine.features.interface import StatefulFeature
from engine.features.rule_store import RuleStore
from engine.grammar import packing
from engine.grammar.weights import Weights
from engine.lm.model import END

UNLISTED_FEATURE = "unlisted"

_WORD_START = cython.declare(cython.int, 0)
_COUNTED = cython.declare(cython.int, 1)
"""The state within a word that has been counted."""


class WordListFeature(StatefulFeature):
    """A word is the concatenation of the output tokens between two `boundary` tokens."""

    kind = "language model"
    feature_names = (UNLISTED_FEATURE,)
    default_weight = -0.5

    def __init__(self, words: Iterable[str], boundary: str) -> None:
        self.words, self.boundary = sorted(words), boundary

    def find_completion(self, prefix: str) -> str | None:
        """Return the first word that starts with `prefix`, or None."""
        index = bisect_left(self.words, prefix)
        has_word = index < len(self.words) and self.words[index].startswith(prefix)
        return self.words[index] if has_word else None

    def create_evaluator(self, weights: Weights) -> Evaluator:
        return WordListEvaluator(self, weights)


class WordListEvaluator(Evaluator):
    """A state is an ID in `prefixes` or, bottom up, in `borders`. A transition is twice the next
    state, plus its count.
    """

    def __init__(self, feature: WordListFeature, weights: Weights) -> None:
        super().__init__()
        self.feature, self.weight = feature, weights.get(UNLISTED_FEATURE, 0.0)
        self.prefixes, self.transitions = Vocabulary(["", feature.boundary]), Table()
        self.borders = Vocabulary()

    def get_cache_size(self) -> cython.int:
        return self.transitions.size + len(self.borders)

    def score_edge(self, use: RuleUse) -> tuple[cython.double, cython.int]:
        store, segments = use.store, [" " if use.is_initial else ""]
        for offset in range(store.step_starts.data[use.rule], store.step_ends.data[use.rule]):
            step = store.steps.data[offset]
            if step == packing.GAP_STEP:
                segments.append("")
                continue
            if step < 0:
                child_state = use.child_states.data[~step >> packing.SEGMENT_BITS]
                text = self.borders.strings[child_state].split("\n")[~step & packing.SEGMENT_MASK]
            elif (text := store.get_word(step)) in (self.feature.boundary, END):
                text = " "
            segments[len(segments) - 1] += text
        count: cython.int = 0
        for index in range(len(segments)):
            first, *others = segments[index].split(" ")
            if others:
                segments[index] = f"{first} {others.pop()}"
                for word in filter(None, others):
                    count += self.feature.find_completion(word) != word
        return self.weight_count(use, count), self.borders["\n".join(segments)]

    def score_extension(self, use: RuleUse, state: cython.int) -> tuple[cython.double, cython.int]:
        count: cython.int = 0
        for index in range(use.scanned_steps.size):
            step = use.store.steps.data[use.scanned_steps.data[index]]
            key: cython.longlong = cython.cast(cython.longlong, state) << 32 | step
            if (transition := self.transitions.get(key)) < 0:
                transition = self.compute_transition(use.store, state, step)
                self.transitions.setdefault(key, transition)
            count += transition & 1
            state = transition >> 1
        return self.weight_count(use, count), state

    def weight_count(self, use: RuleUse, count: cython.int) -> cython.double:
        """Return the weighted `count`, and add it to any `use.totals`."""
        if use.totals is not None:
            use.totals[UNLISTED_FEATURE] += count
        return self.weight * count

    def compute_transition(
        self, store: RuleStore, state: cython.int, step: cython.int
    ) -> cython.int:
        token = store.get_word(step)
        if token in (self.feature.boundary, END):
            return 2 * _WORD_START + self.is_unlisted(state)
        if state == _COUNTED:
            return 2 * _COUNTED
        prefix = self.prefixes.strings[state] + token
        if self.feature.find_completion(prefix) is None:
            return 2 * _COUNTED + 1
        return 2 * self.prefixes[prefix]

    def is_unlisted(self, state: cython.int) -> cython.int:
        """Return 1 if a word that ends in `state` is unlisted and not yet counted, or else 0."""
        if state in (_WORD_START, _COUNTED):
            return 0
        prefix = self.prefixes.strings[state]
        return self.feature.find_completion(prefix) != prefix
