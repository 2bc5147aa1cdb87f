"""The search for weights that maximize a metric of the best translations in a pool."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.ragged import compute_row_starts
from engine.core.views import Floats
from engine.tune.envelope import compute_envelopes
from engine.tune.metrics import BLEU, Metric

MIN_SCORE_GAIN = 0.005
"""The gain in metric points that a sweep through the directions needs for another to follow."""
_MIN_INTERVAL_WIDTH = 1e-5
"""Rounding the weights could move them out of a narrower interval."""
_UNBOUNDED_INTERVAL_MARGIN = 0.1


class Pool:
    """The translations of all sentences, a row for each. Every sentence has at least one."""

    def __init__(
        self, features: Sequence[Floats], statistics: Sequence[NDArray[Any]], metric: Metric = BLEU
    ) -> None:
        self.metric = metric
        self.starts = compute_row_starts(
            np.array([len(sentence_features) for sentence_features in features])
        )
        self.features = np.asfortranarray(np.concatenate(features))
        self.statistics = np.concatenate(statistics)

    @property
    def is_varying(self) -> NDArray[np.bool_]:
        """For each feature, whether it differs between any two translations of a sentence."""
        first_rows = np.repeat(self.starts[:-1], np.diff(self.starts))
        return (self.features != self.features[first_rows]).any(axis=0)

    def compute_score(self, weights: Floats) -> float:
        """Return the corpus score of each sentence's best translation under `weights`."""
        scores = self.features @ weights
        best_rows = compute_envelopes(self.starts, scores, np.zeros_like(scores)).leftmost
        return float(self.metric.compute_score(self.statistics[best_rows].sum(axis=0)))


class ScoredWeights(NamedTuple):
    score: float
    weights: Floats


def line_search(pool: Pool, weights: Floats, direction: Floats) -> ScoredWeights:
    """Return the midpoint of the best interval on the line through `weights` along `direction`.

    Of intervals with equal score on `pool`, the one nearest to `weights` is chosen.
    """
    envelopes = compute_envelopes(pool.starts, pool.features @ weights, pool.features @ direction)
    order, statistics = np.argsort(envelopes.breakpoints), pool.statistics
    changes = statistics[envelopes.right_lines[order]] - statistics[envelopes.left_lines[order]]
    scores = pool.metric.compute_score(
        np.vstack([statistics[envelopes.leftmost].sum(axis=0), changes]).cumsum(axis=0)
    )
    if not len(breakpoints := envelopes.breakpoints[order]):
        return ScoredWeights(float(scores[0]), weights)
    bounds = np.r_[
        min(breakpoints[0], 0) - _UNBOUNDED_INTERVAL_MARGIN,
        breakpoints,
        max(breakpoints[-1], 0) + _UNBOUNDED_INTERVAL_MARGIN,
    ]
    scores[np.diff(bounds) < _MIN_INTERVAL_WIDTH] = -np.inf
    best_intervals = np.flatnonzero(scores == scores.max())
    midpoints = (bounds[best_intervals] + bounds[best_intervals + 1]) / 2
    return ScoredWeights(
        float(scores[best_intervals[0]]),
        weights + midpoints[np.abs(midpoints).argmin()] * direction,
    )


def maximize_score(
    pool: Pool,
    start: Floats,
    is_free: NDArray[np.bool_],
    rng: np.random.Generator,
    random_direction_count: int,
) -> ScoredWeights:
    """Return a local maximum of the metric on `pool`, by repeated line searches from `start`.

    Each sweep searches the axis of each feature in `is_free`, and `random_direction_count` random
    directions. The free weights keep their L1 norm, so that the fixed weights keep their scale.
    """
    l1_norm = np.abs(start[is_free]).sum() or 1.0
    current, previous_score = ScoredWeights(pool.compute_score(start), start), -np.inf
    while current.score > previous_score + MIN_SCORE_GAIN and is_free.any():
        previous_score = current.score
        random_directions = rng.normal(size=(random_direction_count, len(start))) * is_free
        for direction in rng.permutation(
            np.vstack([np.eye(len(start))[is_free], random_directions])
        ):
            candidate = line_search(
                pool, current.weights, direction * l1_norm / np.abs(direction).sum()
            )
            if candidate.score > current.score and (
                candidate_norm := np.abs(candidate.weights[is_free]).sum()
            ):
                weights = np.where(is_free, candidate.weights * l1_norm / candidate_norm, start)
                current = max(
                    current,
                    ScoredWeights(pool.compute_score(weights), weights),
                    key=lambda point: point.score,
                )
    return current
