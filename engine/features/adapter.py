"""The evaluator of a feature function that is written in plain Python."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Hashable
from typing import Any

import cython

from engine.core import table
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.features.evaluator import Evaluator, RuleUse
from engine.features.interface import RuleContext, StatefulFeature, Values
from engine.features.values import (
    FeatureError,
    add_values,
    call_feature,
    check_values,
    compute_weighted_sum,
)
from engine.grammar.rule import Rule
from engine.grammar.weights import Weights


class PythonEvaluator(Evaluator):
    """Interns the states of `feature`, and calls it once for each distinct set of arguments.

    A *result* is the index of one call in `scores`, `values` and `next_states`.
    """

    def __init__(
        self,
        feature: StatefulFeature,
        weights: Weights,
        rules: dict[int, Rule],
        words: tuple[str, ...] = (),
    ) -> None:
        """`rules` caches the rules by ID, for all inputs."""
        super().__init__()
        self.feature: Any = feature
        self.weights, self.rules, self.words = weights, rules, words
        self.states: list[Hashable] = []
        self.state_ids: dict[Hashable, int] = {}
        self.intern_state(getattr(feature, "initial_state", None))
        self.results, self.scores, self.next_states = Table(), FloatList(), IntList()
        self.values: list[Values] = []

    def for_input(self, words: tuple[str, ...]) -> Evaluator:
        return PythonEvaluator(self.feature, self.weights, self.rules, words)

    def get_cache_size(self) -> cython.int:
        return 10 * len(self.rules)  # A `Rule` takes the memory of about ten cached scores.

    def score_edge(self, use: RuleUse) -> tuple[cython.double, cython.int]:
        if use.is_final:
            return self.score_final(use, use.child_states.data[0]), 0
        key = self.hash_context(use)
        for child in range(use.child_states.size):
            key = table.extend_digest(key, use.child_states.data[child])
        if (result := self.results.get(key)) < 0:
            child_states = tuple(
                [
                    self.states[use.child_states.data[child]]
                    for child in range(use.child_states.size)
                ]
            )
            result = self.call_method(key, self.feature.score_edge, use, child_states)
        return self.use_result(use, result), self.get_next_state(use, result)

    def score_extension(self, use: RuleUse, state: cython.int) -> tuple[cython.double, cython.int]:
        score = 0.0
        if not use.store.is_structural(use.store.rows.data[use.rule]):
            key = table.extend_digest(self.hash_context(use), state)
            if (result := self.results.get(key)) < 0:
                method = self.feature.score_extension
                result = self.call_method(key, method, use, self.states[state])
            score, state = self.use_result(use, result), self.get_next_state(use, result)
        return score + self.score_final(use, state) if use.is_final else score, state

    def score_final(self, use: RuleUse, state: cython.int) -> cython.double:
        if (result := self.results.get(state)) < 0:
            values = call_feature(self.feature, self.feature.score_final, self.states[state])
            result = self.add_result(state, values, 0)
        return self.use_result(use, result)

    def hash_context(self, use: RuleUse) -> cython.longlong:
        key = table.extend_digest(table.extend_digest(0, use.rule), use.start)
        return table.extend_digest(key, use.end)

    def call_method(
        self, key: cython.longlong, method: Callable[..., Any], use: RuleUse, argument: object
    ) -> cython.int:
        """Call `method` on the context of `use` and on `argument`, and return the new result."""
        if (rule := self.rules.get(use.rule)) is None:
            rule = self.rules[use.rule] = use.store.get_rule(use.rule)
        context = RuleContext(rule, use.start, use.end, self.words)
        returned = call_feature(self.feature, method, context, argument)
        if not (isinstance(returned, tuple) and len(returned) == 2):
            raise FeatureError(
                f"{type(self.feature).__name__}.{method.__name__} must return a dict of feature "
                f"values and a state, got {returned!r}"
            )
        return self.add_result(key, returned[0], self.intern_state(returned[1]))

    def add_result(self, key: cython.longlong, values: object, state: cython.int) -> cython.int:
        self.values.append(checked_values := check_values(self.feature, values))
        self.next_states.append(state)
        result = self.scores.append(compute_weighted_sum(checked_values, self.weights))
        return self.results.put(key, result, 0)

    def use_result(self, use: RuleUse, result: cython.int) -> cython.double:
        """Return the score of `result`, and add its values to any `use.totals`."""
        if use.totals is not None:
            add_values(use.totals, self.values[result])
        return self.scores.data[result]

    def get_next_state(self, use: RuleUse, result: cython.int) -> cython.int:
        state = self.next_states.data[result]
        if use.notes is not None:
            use.notes.append(f"{self.feature.title} state {reprlib.repr(self.states[state])}")
        return state

    def intern_state(self, state: Hashable) -> cython.int:
        try:
            state_id: cython.int = self.state_ids.setdefault(state, len(self.states))
        except TypeError:
            raise FeatureError(
                f"a state of {type(self.feature).__name__} must be hashable, such as a tuple, "
                f"got {state!r}"
            ) from None
        if state_id == len(self.states):
            self.states.append(state)
        return state_id
