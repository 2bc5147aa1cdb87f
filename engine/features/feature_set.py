"""The feature functions of a model under one set of weights, for the rules of one `RuleStore`."""

from __future__ import annotations

from collections.abc import Sequence

import cython

from engine.features.adapter import PythonEvaluator
from engine.features.evaluator import Evaluator
from engine.features.interface import Feature, RuleFeature, StatefulFeature
from engine.features.renaming import list_renamings
from engine.features.rule_store import RuleStore
from engine.features.stateless import StatelessFeatures
from engine.grammar.weights import Weights


class FeatureSet:
    """`evaluators` has the evaluator of each of `stateful_features`.

    `lm_unit` is the sum of the magnitudes of the language models' weights, per log10 probability.
    """

    def __init__(self, features: Sequence[Feature], weights: Weights, store: RuleStore) -> None:
        self.renamings = list_renamings(features)
        rule_features = [feature for feature in features if isinstance(feature, RuleFeature)]
        self.stateless = StatelessFeatures(rule_features, weights, store) if rule_features else None
        self.stateful_features = [
            feature for feature in features if isinstance(feature, StatefulFeature)
        ]
        self.evaluators: list[Evaluator] = []
        self.lm_unit = 0.0
        for feature in self.stateful_features:
            evaluator: Evaluator = feature.create_evaluator(weights) or PythonEvaluator(
                feature, weights, {}
            )
            self.evaluators.append(evaluator)
            self.lm_unit += abs(evaluator.lm_weight)

    def score_row(self, store: RuleStore, row: cython.int) -> cython.double:
        """Return the score of the stateless features for `row` of `store`."""
        return 0 if self.stateless is None else self.stateless.score_row(store, row, None)

    def prepare_steps(self, store: RuleStore) -> cython.double:
        """Return the estimates for the target that was just appended to `store.steps`."""
        estimate = 0.0
        evaluator: Evaluator
        for evaluator in self.evaluators:
            estimate += evaluator.prepare_steps(store)
        return estimate

    def get_cache_size(self) -> cython.int:
        size: cython.int = 0
        evaluator: Evaluator
        for evaluator in self.evaluators:
            size += evaluator.get_cache_size()
        return size
