"""Expectation maximization over one forest for each sentence pair. Weights are natural logs.

An edge's origin is the index of its weight. Pairs are summed in fixed batches, so that the result
does not depend on the number of cores.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.core.parallel import map_in_parallel
from engine.core.progress import Progress, ignore_progress
from engine.core.views import Floats
from engine.forest.forest import Forest
from engine.forest.inside import Inside

_BATCH = 500
_MIN_COUNT = 1e-300
"""The lower bound on a count, so that every pair keeps its derivations."""


class Forests(Protocol):
    def __len__(self) -> int: ...

    def build_forest(self, index: int, weights: Floats) -> Forest | None: ...


class EmIteration(NamedTuple):
    stage: str
    number: int
    likelihood: float
    """The log of the corpus's weight, before the iteration's update."""


@dataclass(frozen=True)
class Running:
    """The number of parallel `jobs`, a `progress` callback, and `watch`, called per iteration."""

    jobs: int | None = None
    progress: Progress = ignore_progress
    watch: Callable[[EmIteration], object] = lambda _: None

    def map_indices[Result](
        self, function: Callable[[int], Result], count: int, stage: str
    ) -> list[Result]:
        """Map `function` over `range(count)` in parallel, reporting progress as `stage`."""
        return list(
            map_in_parallel(function, range(count), self.jobs, stage, self.progress, _BATCH)
        )


def compute_expected_counts(
    forests: Forests, weights: Floats, stage: str = "", running: Running | None = None
) -> tuple[Floats, float]:
    """Return the expected count of each of `weights` in `forests`, and the log likelihood."""

    def count_batch(start: int) -> tuple[NDArray[np.intp], Floats, float]:
        counts, likelihood = np.zeros(len(weights)), 0.0
        for index in range(start, min(start + _BATCH, len(forests))):
            if (forest := forests.build_forest(index, weights)) is not None:
                inside = Inside(forest)
                np.add.at(
                    counts, forest.edges.origins.array(), inside.compute_edge_counts().array()
                )
                likelihood += inside.total
        return (weight_indices := np.flatnonzero(counts > 0)), counts[weight_indices], likelihood

    running, batch_starts = running or Running(), range(0, len(forests), _BATCH)
    totals, likelihood = np.zeros(len(weights)), 0.0
    for weight_indices, counts, batch_likelihood in map_in_parallel(
        count_batch, batch_starts, running.jobs, stage, running.progress, 1
    ):
        totals[weight_indices] += counts
        likelihood += batch_likelihood
    return totals, likelihood


def run_em(
    forests: Forests,
    counts: Floats,
    maximize: Callable[[Floats], Floats],
    iteration_count: int,
    stage: str,
    running: Running,
) -> Floats:
    """Run `iteration_count` iterations of EM from the initial `counts`, and return the last counts.

    `maximize` is the M step, which computes weights from counts.
    """
    for iteration in range(1, iteration_count + 1):
        description = f"{stage}, round {iteration} of {iteration_count}"
        counts, likelihood = compute_expected_counts(
            forests, maximize(counts), description, running
        )
        running.watch(EmIteration(stage, iteration, likelihood))
    return counts


def compute_log_frequencies(counts: Floats, groups: NDArray[Any] | None = None) -> Floats:
    """Return the log relative frequencies of `counts`, within `groups` if those are given."""
    counts = counts.clip(_MIN_COUNT)
    return np.log(counts) - np.log(
        counts.sum() if groups is None else np.bincount(groups, counts)[groups]
    )


def compute_variational_weights(counts: Floats, prior: float, outcome_count: int) -> Floats:
    """Return the variational Bayes log weights of `counts` under a symmetric Dirichlet `prior`.

    The weights sum to less than 1, and small counts are discounted the most.

    >>> np.exp(compute_variational_weights(np.array([0.5, 1.5]), 0.5, 16)).round(4).tolist()
    [0.0591, 0.1606]
    """
    from scipy.special import digamma

    return digamma(counts + prior) - digamma(counts.sum() + outcome_count * prior)
