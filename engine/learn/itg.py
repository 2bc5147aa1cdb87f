"""Word and phrasal ITGs, by EM or variational Bayes (Zhang, Quirk, Moore and Gildea 2008).

The grammar is X -> [X X] | <X X> | C and C -> e/f. A leaf's edge has the weights of both its rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.ragged import Ragged
from engine.core.views import Floats, Ints
from engine.corpus import SentencePair
from engine.corpus.links import Alignment
from engine.forest import em
from engine.forest.inside import Inside
from engine.forest.stored import find_best_edges
from engine.learn.bitext import Bitext
from engine.learn.itg_parser import FIRST_LEAF, INVERTED, PHRASE_CELL_SIZE, ItgParser

Cell = tuple[int, int, int, int]
"""The start and end in the source (s, t), then in the target (u, v)."""

DEFAULT_PRIOR = 1e-9
_BRANCHING_PRIOR = 1.0
_JITTER = 0.01


@dataclass(frozen=True)
class ItgSettings:
    prior: float | None = DEFAULT_PRIOR
    """The Dirichlet concentration parameter for leaves. None selects plain EM."""
    iterations: int = 10
    max_phrase_length: int = 4
    pruning_thresholds: tuple[float, float] = (1e-6, 1e-3)
    """The tic-tac-toe thresholds: for a span, and for a cell relative to the best of its span."""
    seed: int = 0


class Node(NamedTuple):
    cell: Cell
    kind: str
    """`straight`, `inverted` or `leaf`."""
    depth: int


class ItgAnalysis(NamedTuple):
    """The analysis of one sentence pair under an ITG."""

    tree: list[Node]
    """The best derivation, in preorder."""
    posteriors: Floats
    """For each source word and target word, the probability that one leaf contains both."""
    is_kept: NDArray[np.bool_]
    """Whether each cell survived pruning, indexed by (s, t, u, v)."""


@dataclass(frozen=True)
class Itg:
    bitext: Bitext
    settings: ItgSettings
    counts: Floats
    aligned_targets: Ragged | None = None
    """The target position of each source word, which constrains phrases. None for a word ITG."""
    phrase_cells: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    observed_leaf_count: int = 0

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "parser"}

    @cached_property
    def parser(self) -> ItgParser:
        max_phrase_length = 1 if self.aligned_targets is None else self.settings.max_phrase_length
        parser = ItgParser(
            self.bitext, self.settings.pruning_thresholds, self.aligned_targets, max_phrase_length
        )
        parser.add_known_phrases(self.phrase_cells)
        return parser

    @cached_property
    def weights(self) -> Floats:
        return self.maximize(self.counts)

    def estimate_log_weights(self, counts: Floats) -> tuple[Floats, Floats]:
        """Return the log weights of the three rules of X, and of the leaves, given `counts`."""
        leaf_counts = counts[FIRST_LEAF:]
        rule_counts = np.append(counts[:FIRST_LEAF], leaf_counts.sum())
        if (prior := self.settings.prior) is None:
            return em.compute_log_frequencies(rule_counts), em.compute_log_frequencies(leaf_counts)
        rule_weights = em.compute_variational_weights(
            rule_counts, _BRANCHING_PRIOR, len(rule_counts)
        )
        return rule_weights, em.compute_variational_weights(
            leaf_counts, prior, self.observed_leaf_count
        )

    def maximize(self, counts: Floats) -> Floats:
        rule_weights, leaf_weights = self.estimate_log_weights(counts)
        return np.append(rule_weights[:FIRST_LEAF], leaf_weights + rule_weights[-1])

    def train(self, stage: str, running: em.Running) -> Itg:
        """Return a trained copy of this ITG, reporting progress as `stage`.

        The initial counts are perturbed slightly. They are too small for the prior, so the first
        E-step uses none.
        """
        rng, iterations = np.random.default_rng(self.settings.seed), self.settings.iterations
        jittered_counts = self.counts * rng.uniform(1 - _JITTER, 1 + _JITTER, len(self.counts))
        without_prior = replace(self, settings=replace(self.settings, prior=None))
        counts, _ = em.compute_expected_counts(
            self.parser, without_prior.maximize(jittered_counts), stage, running
        )
        model = replace(self, observed_leaf_count=int(np.count_nonzero(counts[FIRST_LEAF:])))
        return replace(
            model, counts=em.run_em(self.parser, counts, model.maximize, iterations, stage, running)
        )

    def retrain_with_prior(self, prior: float | None, running: em.Running) -> Itg:
        """Return this phrasal ITG retrained with `prior`, starting from uniform leaf counts."""
        leaf_counts = np.ones(len(self.bitext.counts) + len(self.phrase_cells) // PHRASE_CELL_SIZE)
        counts = np.append(_guess_branching_counts(len(leaf_counts)), leaf_counts)
        stage = "Phrasal ITG by " + ("EM" if prior is None else f"VB with a prior of {prior:g}")
        untrained = replace(self, settings=replace(self.settings, prior=prior), counts=counts)
        return untrained.train(stage, running)

    def get_best_tree(self, pair_index: int) -> list[Node]:
        """Return the Viterbi derivation of pair `pair_index` in preorder.

        The list is empty if the pair has too many derivations.
        """
        if (forest := self.parser.build_forest(pair_index, self.weights)) is None:
            return []
        edges, depths, nodes = find_best_edges(forest), [0], []
        node_ids = forest.node_keys.array()[forest.heads.array()[edges]]
        cells = self.parser.cells.array().reshape(-1, 4)[node_ids].tolist()
        for cell, origin in zip(cells, forest.edges.origins.array()[edges].tolist(), strict=True):
            kind = (
                "leaf" if origin >= FIRST_LEAF else "inverted" if origin == INVERTED else "straight"
            )
            nodes.append(Node(tuple(cell), kind, depths.pop()))
            depths += [nodes[-1].depth + 1] * 2 * (kind != "leaf")
        return nodes

    def compute_alignments(self, running: em.Running) -> list[Alignment | None]:
        """Return the Viterbi alignment of each pair, in which a leaf links all of its words.

        A pair with too many derivations gets None.
        """

        def align_pair(pair_index: int) -> Alignment | None:
            if not (
                leaves := [
                    node.cell for node in self.get_best_tree(pair_index) if node.kind == "leaf"
                ]
            ):
                return None
            return Alignment(
                tuple(link for s, t, u, v in leaves for link in product(range(s, t), range(u, v)))
            )

        _ = self.weights, self.parser  # Fill the caches before the workers fork.
        return running.map_indices(align_pair, len(self.parser), "Finding the best alignments")

    def analyze_pair(self, pair_index: int) -> ItgAnalysis | None:
        """Return the analysis of pair `pair_index`, or None if it has too many derivations."""
        tree, forest, pruner = (
            self.get_best_tree(pair_index),
            self.parser.build_forest(pair_index, self.weights),
            self.parser.pruner,
        )
        if forest is None:
            return None
        is_leaf = forest.edges.origins.array() >= FIRST_LEAF
        cells = self.parser.cells.array().reshape(-1, 4)[
            forest.node_keys.array()[forest.heads.array()]
        ]
        posteriors = np.zeros((pruner.rows - 1, pruner.columns - 1))
        counts = Inside(forest).compute_edge_counts().array()
        for (s, t, u, v), count in zip(cells[is_leaf].tolist(), counts[is_leaf], strict=True):
            posteriors[s:t, u:v] += count
        votes = pruner.votes.array().reshape(pruner.rows, pruner.rows, pruner.columns, -1)
        return ItgAnalysis(tree, posteriors, votes == 2)


def train_word_itg(
    pairs: Sequence[SentencePair], settings: ItgSettings, running: em.Running
) -> Itg:
    """Train a word ITG on `pairs`, initialized from Model 1. Each pair must have both sides."""
    running.progress("IBM Model 1", 0, 0)
    bitext = Bitext.from_pairs(pairs)
    counts = np.append(_guess_branching_counts(bitext.counts.sum()), bitext.counts)
    return Itg(bitext, settings, counts).train("Word ITG", running)


def train_phrasal_itg(
    word_model: Itg,
    alignments: Sequence[Alignment | None],
    prior: float | None,
    running: em.Running,
) -> Itg:
    """Train a phrasal ITG with `prior`, from the word ITG `word_model` and its `alignments`.

    A phrase pair may contain at most one link of `alignments`.
    """
    settings, bitext, lengths = (
        word_model.settings,
        word_model.bitext,
        (word_model.bitext.sources.lengths - 1).tolist(),
    )
    aligned_targets = Ragged.from_rows(
        [target_by_source.get(word, -1) for word in range(length)]
        for target_by_source, length in zip(
            (dict(alignment.links if alignment else ()) for alignment in alignments),
            lengths,
            strict=True,
        )
    )
    parser = ItgParser(
        bitext, settings.pruning_thresholds, aligned_targets, settings.max_phrase_length
    )
    for pair_index in range(len(parser)):
        if pair_index % 1000 == 0:
            running.progress("Listing the phrase pairs", pair_index, len(parser))
        parser.add_phrases(pair_index)
    untrained = replace(
        word_model, aligned_targets=aligned_targets, phrase_cells=parser.phrase_cells.array()
    )
    return untrained.retrain_with_prior(prior, running)


def _guess_branching_counts(leaf_count: float) -> list[float]:
    """Return initial straight and inverted counts, which sum to `leaf_count`.

    A binary tree has about as many branchings as leaves, and most of them are straight.
    """
    return [0.7 * leaf_count, 0.3 * leaf_count]
