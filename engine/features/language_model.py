"""A language model as a feature function, for each model after the first.

The searches call the first model's `Scorer` directly, because they also use its states to order
their work.
"""

from __future__ import annotations

import cython

from engine.core import table
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.features.evaluator import Evaluator, RuleUse
from engine.features.interface import StatefulFeature
from engine.features.rule_store import RuleStore
from engine.grammar import packing
from engine.grammar.weights import DEFAULT_WEIGHTS, Weights
from engine.lm.model import LanguageModel
from engine.lm.scorer import Scorer


class LanguageModelFeature(StatefulFeature):
    """The feature `name` is the log10 probability under `model`, times `scale`.

    If `unknown_name` is given, that feature counts the words that `model` lacks.
    """

    kind = "language model"

    def __init__(
        self, model: LanguageModel, name: str, unknown_name: str | None = None, scale: float = 1.0
    ) -> None:
        self.model, self.name, self.unknown_name, self.scale = model, name, unknown_name, scale
        self.feature_names = (name, unknown_name) if unknown_name else (name,)

    @property
    def title(self) -> str:
        return self.name

    def get_default_weight(self, name: str) -> float:
        """A further model starts at half the first one's default weight."""
        return DEFAULT_WEIGHTS["lm"] / 2 / self.scale if name == self.name else 0.0

    def create_evaluator(self, weights: Weights) -> Evaluator:
        return LanguageModelEvaluator(self, weights)


class LanguageModelEvaluator(Evaluator):
    """Left to right, a state is the scorer's. Bottom up, it is an offset in `boundaries`, which
    has a prefix and a scorer's state for each segment of the target.
    """

    def __init__(self, feature: LanguageModelFeature, weights: Weights) -> None:
        super().__init__()
        self.feature, self.scorer = feature, Scorer(feature.model)
        self.lm_weight = weights.get(feature.name, 0.0) * feature.scale
        self.unknown_weight = weights.get(feature.unknown_name or "", 0.0)
        # For each word of the store, its ID in `scorer` or -1.
        self.word_ids = IntList()
        # For each step of the store: its word's ID, and its score after the rule's earlier words.
        self.step_words, self.step_estimates = IntList(), FloatList()
        self.boundary_offsets, self.boundaries = Table(), IntList()

    def get_cache_size(self) -> cython.int:
        return self.scorer.get_cache_size() + self.boundary_offsets.size

    def prepare_steps(self, store: RuleStore) -> cython.double:
        state: cython.int = 0
        total: cython.double = 0
        for offset in range(self.step_words.size, store.steps.size):
            step, word, estimate = store.steps.data[offset], -1, 0.0
            if step < 0:
                state = 0
            else:
                word = self.get_word_id(store, step)
                estimate, state = self.scorer.advance(state, word)
                total += self.lm_weight * estimate
                total += self.unknown_weight if word == self.scorer.unknown_word else 0
            self.step_words.append(word)
            self.step_estimates.append(estimate)
        return total

    def get_word_id(self, store: RuleStore, step: cython.int) -> cython.int:
        while self.word_ids.size <= step:
            self.word_ids.append(-1)
        if self.word_ids.data[step] < 0:
            self.word_ids.data[step] = self.scorer.get_word_id(store.get_word(step))
        return self.word_ids.data[step]

    def get_estimate(self, use: RuleUse) -> cython.double:
        log_probability = 0.0
        unknown_count: cython.int = 0
        for offset in range(
            use.store.step_starts.data[use.rule], use.store.step_ends.data[use.rule]
        ):
            log_probability += self.step_estimates.data[offset]
            unknown_count += self.step_words.data[offset] == self.scorer.unknown_word
        if use.totals is not None and self.feature.unknown_name:
            use.totals[self.feature.unknown_name] += unknown_count
        return self.weight_score(use, log_probability) + self.unknown_weight * unknown_count

    def score_edge(self, use: RuleUse) -> tuple[cython.double, cython.int]:
        scorer, store, boundaries = self.scorer, use.store, self.boundaries
        first_boundary, correction = boundaries.size, 0.0
        left: cython.int = scorer.closed_prefix if use.is_initial else scorer.empty_prefix
        right: cython.int = scorer.begin_state if use.is_initial else 0
        for offset in range(store.step_starts.data[use.rule], store.step_ends.data[use.rule]):
            step = store.steps.data[offset]
            if step == packing.GAP_STEP:
                boundaries.append(left)
                boundaries.append(right)
                left, right = scorer.empty_prefix, 0
            elif step < 0:
                child_offset = use.child_states.data[~step >> packing.SEGMENT_BITS]
                child_offset += 2 * (~step & packing.SEGMENT_MASK)
                score, left, right = scorer.combine(
                    left, right, boundaries.data[child_offset], boundaries.data[child_offset + 1]
                )
                correction += score
            else:
                score, left, right = scorer.append(left, right, self.step_words.data[offset])
                correction += score - self.step_estimates.data[offset]
        boundaries.append(left)
        boundaries.append(right)
        return self.weight_score(use, correction), self.intern_boundaries(first_boundary)

    def intern_boundaries(self, first_boundary: cython.int) -> cython.int:
        """Return the state of the last boundaries, and remove them if they are not new."""
        digest: cython.longlong = 0
        for offset in range(first_boundary, self.boundaries.size):
            digest = table.extend_digest(digest, self.boundaries.data[offset])
        state = self.boundary_offsets.setdefault(digest, first_boundary)
        if state != first_boundary:
            self.boundaries.size = first_boundary
        return state

    def score_extension(self, use: RuleUse, state: cython.int) -> tuple[cython.double, cython.int]:
        correction = 0.0
        if use.rule == use.store.sentence_rule:
            state = self.scorer.begin_state
        for index in range(use.scanned_steps.size):
            offset = use.scanned_steps.data[index]
            score, state = self.scorer.advance(state, self.step_words.data[offset])
            correction += score - self.step_estimates.data[offset]
        return self.weight_score(use, correction), state

    def weight_score(self, use: RuleUse, log_probability: cython.double) -> cython.double:
        """Return the weighted `log_probability`, and add its value to any `use.totals`."""
        if use.totals is not None:
            use.totals[self.feature.name] += log_probability * self.feature.scale
        return self.lm_weight * log_probability
