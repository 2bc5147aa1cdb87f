"""EM binarization: the binarization that best fits each alignment (Wang, Knight and Marcu 2007).

EM learns p(rule | root) for the minimal rules of all binarizations at once. Each tree is then
binarized according to its Viterbi derivation.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.core.errors import EspalierError
from engine.core.ragged import Ragged
from engine.core.views import Floats, Ints, Longs
from engine.core.workers import PerProcess
from engine.corpus import Corpus, SentencePair, Tree
from engine.extract.bar_forest import BarForestBuilder, Part
from engine.extract.encoding import EncodedCorpus, encode_corpus
from engine.forest import em
from engine.forest.forest import Forest
from engine.forest.inside import Inside
from engine.forest.stored import NO_SHAPE, Shape, StoredForests, find_best_edges
from engine.grammar.grammar import LEARNED_BINARIZATION
from engine.transform.preferences import Preference, count_preferences, select_splits
from engine.transform.trees import Bars, Splits, binarize_tree, insert_bars, make_bar_label

DEFAULT_ITERATIONS = 5
MAX_LENGTH = 100
_STAGE = "EM binarization"


class PackedPart(NamedTuple):
    """A part of the packed forest, with its alternative splits."""

    divisions: list[list[Part]]
    posterior: float
    is_frontier: bool
    is_chosen: bool


@dataclass(frozen=True)
class LearnedTrees:
    trees: Sequence[Tree | None]
    """A tree that has no links or exceeds the length limit is binarized by `splits`."""
    too_long_count: int
    preferences: dict[tuple[str, ...], Preference]
    """Keyed by a label, and by a label with the labels of its first and last children."""
    encoded: EncodedCorpus
    keys: Longs
    weights: Floats

    @property
    def splits(self) -> Splits:
        return select_splits(self.preferences)

    def binarize_for_extraction(self, corpus: Corpus) -> list[SentencePair]:
        """Return the pairs of `corpus`, with their trees binarized for rule extraction.

        Rules for source trees must match input trees, which have no alignment to select a
        binarization, so source trees are binarized by `splits`. Target trees get each pair's
        Viterbi binarization.
        """
        splits = self.splits
        trees = self.trees if corpus.inverted else [pair.tree for pair in corpus]
        return [
            replace(pair, tree=tree and binarize_tree(tree, LEARNED_BINARIZATION, splits))
            for pair, tree in zip(corpus, trees, strict=True)
        ]

    def get_original_tree(self, pair_index: int) -> Tree:
        """Return the tree of pair `pair_index` as it was before binarization."""
        labels, token_texts = self.encoded.labels, self.encoded.vocabulary.strings
        ends = Ragged(labels.starts, self.encoded.ends)[pair_index].tolist()
        return Tree(tuple(token_texts[label] for label in labels[pair_index].tolist()), tuple(ends))

    def get_packed_parts(self, pair_index: int) -> dict[Part, PackedPart]:
        """Return every part of the forest of pair `pair_index`, parents first."""
        builder = BarForestBuilder(self.encoded)
        if (unweighted_forest := builder.build_forest(pair_index)) is None:
            return {}
        shape = _get_shape(builder, unweighted_forest)
        stored = StoredForests([shape])
        forest = stored.build_forest(0, self.weights[self.keys.searchsorted(stored.keys)])
        assert forest is not None
        bars = [
            builder.bar_parts[origin] for origin in unweighted_forest.edges.origins.array().tolist()
        ]
        posteriors: dict[Part, float] = defaultdict(float)
        for edge_bars, count in zip(
            bars, Inside(forest).compute_edge_counts().array().tolist(), strict=True
        ):
            for part in edge_bars:
                posteriors[part] += count
        viterbi_bars = {part for edge in find_best_edges(forest) for part in bars[edge]}
        parts, stack = {}, [next(iter(builder.node_ids))]
        while stack:
            if (part := stack.pop()) not in parts and part[1] < part[2]:
                is_original_node = part not in posteriors
                attributes = (
                    posteriors.get(part, 1.0),
                    part in builder.node_ids,
                    is_original_node or part in viterbi_bars,
                )
                parts[part] = PackedPart(builder.list_splits(part), *attributes)
                stack += [child for split in parts[part].divisions for child in split]
        return dict(sorted(parts.items(), key=lambda item: (item[0][0], item[0][1] - item[0][2])))


def learn_trees(
    pairs: Sequence[SentencePair],
    iterations: int = DEFAULT_ITERATIONS,
    max_length: int = MAX_LENGTH,
    running: em.Running | None = None,
) -> LearnedTrees:
    """Learn a binarization of the trees of `pairs` by `iterations` iterations of EM.

    Pairs with more than `max_length` words on a side are excluded from training.
    """
    running = running or em.Running()
    is_long = [max(len(pair.source), len(pair.target)) > max_length for pair in pairs]
    usable_pairs = [
        replace(pair, links=()) if is_too_long else pair
        for pair, is_too_long in zip(pairs, is_long, strict=True)
    ]
    builders = PerProcess(partial(BarForestBuilder, encoded := encode_corpus(usable_pairs, True)))

    def pack_forest(pair_index: int) -> tuple[Shape, Ints]:
        builder = builders.value
        if (forest := builder.build_forest(pair_index)) is None:
            return NO_SHAPE, np.zeros(0, np.int32)
        return _get_shape(builder, forest), np.array(builder.root_labels, np.int32)[
            forest.edges.origins.array()
        ]

    shapes, roots = zip(
        *running.map_indices(pack_forest, len(pairs), "Packing the trees"), strict=True
    )
    forests = StoredForests(shapes)
    if not len(forests.keys):
        raise EspalierError(
            "EM binarization needs pairs with trees and alignments, and there are none"
        )
    groups = np.zeros(len(forests.keys), np.int32)
    groups[forests.parameters.values] = np.concatenate(roots)
    maximize = partial(em.compute_log_frequencies, groups=groups)
    # Each pair's derivations start out equally likely.
    counts, _ = em.compute_expected_counts(
        forests, np.zeros(len(groups)), "Counting rules", running
    )
    weights = maximize(em.run_em(forests, counts, maximize, iterations, _STAGE, running))

    def find_best_bars(pair_index: int) -> list[Part] | None:
        builder = builders.value
        unweighted_forest, forest = (
            builder.build_forest(pair_index),
            forests.build_forest(pair_index, weights),
        )
        if unweighted_forest is None or forest is None:
            return None
        origins = unweighted_forest.edges.origins.array()[find_best_edges(forest)].tolist()
        return [part for origin in origins for part in builder.bar_parts[origin]]

    bars_by_pair = running.map_indices(find_best_bars, len(pairs), "Selecting the best trees")
    best_trees = [
        _insert_bars(pair.tree, bars) if pair.tree and bars is not None else None
        for pair, bars in zip(pairs, bars_by_pair, strict=True)
    ]
    splits = select_splits(preferences := count_preferences(filter(None, best_trees)))
    trees = [
        tree or (pair.tree and binarize_tree(pair.tree, LEARNED_BINARIZATION, splits))
        for pair, tree in zip(pairs, best_trees, strict=True)
    ]
    return LearnedTrees(trees, sum(is_long), preferences, encoded, forests.keys, weights)


def _get_shape(builder: BarForestBuilder, forest: Forest) -> Shape:
    return Shape.from_forest(
        forest, np.array(builder.rule_digests, np.longlong)[forest.edges.origins.array()]
    )


def _insert_bars(tree: Tree, parts: list[Part]) -> Tree:
    """Return `tree` with a bar node over each of `parts`."""
    bars: Bars = {}
    for node, start, end in sorted(parts, key=lambda part: -part[2]):
        bars.setdefault(start, []).append((make_bar_label(tree.labels[node]), end))
    return insert_bars(tree, bars)
