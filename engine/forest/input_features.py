"""The stateful feature functions of a model, as one search of one forest evaluates them.

A search keeps one integer for each item: the *joint state*, which is the state of the only
function or, with several, the offset of their states in `state_tuples`.
"""

from __future__ import annotations

from collections import defaultdict

import cython

from engine.core import table
from engine.core.lists import IntList
from engine.core.table import Table
from engine.features.evaluator import Evaluator, RuleUse
from engine.forest import source_spans
from engine.forest.forest import Forest
from engine.forest.trace import Trace


def create_input_features(forest: Forest, trace: Trace | None = None) -> InputFeatures | None:
    """Return the features for a search of `forest`, or None if none of them has state."""
    features = forest.rules.features
    return InputFeatures(forest, trace) if features is not None and features.evaluators else None


class InputFeatures:
    """The initial joint state is 0. With a `trace`, an evaluation keeps what `record` needs.

    Before an evaluation, a bottom-up search fills `child_states`, and a left-to-right search fills
    `use.scanned_steps` if some function `reads_words`.
    """

    def __init__(self, forest: Forest, trace: Trace | None = None) -> None:
        features = forest.rules.features
        assert features is not None
        self.forest, self.trace, self.use = forest, trace, RuleUse(forest.rules)
        self.spans = source_spans.compute_node_spans(forest)
        words = source_spans.get_forest_words(forest)
        self.evaluators: list[Evaluator] = []
        evaluator: Evaluator
        for evaluator in features.evaluators:
            self.evaluators.append(evaluator.for_input(words))
        self.count = len(self.evaluators)
        self.reads_words = "language model" in [item.kind for item in features.stateful_features]
        self.child_states = IntList()
        self.state_offsets, self.state_tuples = Table(), IntList(self.count)

    def score_edge(
        self, edge: cython.int, rule: cython.int, is_initial: cython.bint
    ) -> tuple[cython.double, cython.int]:
        """Return the score and the joint state of `rule` on `edge`, over `child_states`."""
        use, total = self.use, 0.0
        self.load_rule(edge, rule, self.forest.heads.data[edge] == self.forest.root)
        use.is_initial = is_initial
        for index in range(self.count):
            use.child_states.size = 0
            for child in range(self.child_states.size):
                use.child_states.append(self.get_state(self.child_states.data[child], index))
            evaluator: Evaluator = self.evaluators[index]
            score, state = evaluator.score_edge(use)
            total += score
            self.state_tuples.append(state)
        return total, self.intern_states()

    def score_extension(
        self, edge: cython.int, rule: cython.int, joint_state: cython.int, is_final: cython.bint
    ) -> tuple[cython.double, cython.int]:
        """Return the score of `rule` on `edge` after `joint_state`, and the next joint state."""
        total = 0.0
        self.load_rule(edge, rule, is_final)
        for index in range(self.count):
            evaluator: Evaluator = self.evaluators[index]
            score, state = evaluator.score_extension(self.use, self.get_state(joint_state, index))
            total += score
            self.state_tuples.append(state)
        self.use.scanned_steps.size = 0
        return total, self.intern_states()

    def estimate_extension(
        self, edge: cython.int, rule: cython.int, joint_state: cython.int
    ) -> cython.double:
        """Return a cheap estimate of `score_extension`, which is 0 for most functions."""
        total = 0.0
        self.load_rule(edge, rule, False)
        for index in range(self.count):
            evaluator: Evaluator = self.evaluators[index]
            total += evaluator.estimate_extension(self.use, self.get_state(joint_state, index))
        return total

    def record(self, hypothesis: cython.int, cell: cython.int) -> cython.int:
        """Record the latest evaluation in `trace`, as that of `hypothesis` in `cell`."""
        assert self.trace is not None
        self.trace.record_features(hypothesis, cell, self.use.totals or {}, self.use.notes or ())
        return 0

    def get_estimate(self, rule: cython.int) -> cython.double:
        """Return the part of the score of `rule` that these functions only estimate."""
        self.use.rule, total = rule, 0.0
        evaluator: Evaluator
        for evaluator in self.evaluators:
            total += evaluator.get_estimate(self.use)
        return total

    def load_rule(self, edge: cython.int, rule: cython.int, is_final: cython.bint) -> cython.int:
        use, node = self.use, self.forest.heads.data[edge]
        if self.trace is not None:
            use.totals, use.notes = defaultdict(float), []
        use.rule, use.is_final = rule, is_final
        use.start, use.end = self.spans.data[2 * node], self.spans.data[2 * node + 1]
        return 0

    def get_state(self, joint_state: cython.int, index: cython.int) -> cython.int:
        return joint_state if self.count == 1 else self.state_tuples.data[joint_state + index]

    def intern_states(self) -> cython.int:
        """Return the joint state of the last `count` states. All final states are equal."""
        tuples, offset = self.state_tuples, self.state_tuples.size - self.count
        if self.count == 1 or self.use.is_final:
            tuples.size = offset
            return 0 if self.use.is_final else tuples.data[offset]
        digest: cython.longlong = 0
        for index in range(self.count):
            digest = table.extend_digest(digest, tuples.data[offset + index])
        if (joint_state := self.state_offsets.setdefault(digest, offset)) != offset:
            tuples.size = offset
        return joint_state

    def add_totals(
        self,
        edges: list[int],
        rules: list[int],
        children: list[list[int]],
        target_order: list[int],
        totals: defaultdict[str, float],
    ) -> None:
        """Add to `totals` the values of a derivation, which has the other arguments as fields."""
        use, features = self.use, self.forest.rules.features
        assert features is not None
        use.totals = totals
        for rule in rules:
            self.get_estimate(rule)
        evaluator: Evaluator
        for feature, evaluator in zip(features.stateful_features, self.evaluators, strict=True):
            for name in feature.feature_names:
                totals.setdefault(name, 0.0)
            if feature.kind == "left-to-right":
                state: cython.int = 0
                for choice in target_order:
                    is_final: cython.bint = choice == target_order[len(target_order) - 1]
                    self.load_rule(edges[choice], rules[choice], is_final)
                    _, state = evaluator.score_extension(use, state)
                continue
            states = [0] * len(edges)
            for choice in range(len(edges) - 1, -1, -1):
                self.load_rule(edges[choice], rules[choice], choice == 0)
                use.is_initial, use.child_states.size = choice == 0, 0
                for child in children[choice]:
                    use.child_states.append(states[child])
                _, states[choice] = evaluator.score_edge(use)
        use.totals = None
