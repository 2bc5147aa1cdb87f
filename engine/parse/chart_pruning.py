"""From the tree parser's chart to a parse forest, pruned by max-marginals (Huang 2008).

An edge is kept if the best tree that has it scores within a threshold of the best tree. Items
without a label, which the grammar's binarization added, are spliced into their parents first.
Items that differ only in their annotation then become one node, and an edge's score is its
posterior among the kept trees.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

import cython

from engine.corpus.parse_forest import (
    ParseEdge,
    ParseForest,
    ParseForestBuilder,
    add_logs,
    compute_edge_total,
)
from engine.forest.constituents import Constituents
from engine.forest.forest import Forest
from engine.forest.outside import Outside

MAX_EDGES = 20_000
"""The threshold is lowered for a sentence whose forest would have more edges."""
_THRESHOLD_DECAY = 0.8
_ROUNDING_TOLERANCE = 1e-9

Expansion = tuple[float, float, tuple[int, ...]]
"""How far it scores below the item's best, its rules' score, and its children.

A child is a labelled item, or `~position` for a word.
"""


class _TooManyEdges(Exception):
    pass


def prune_chart(
    chart: Forest, words: Sequence[str], threshold: float, get_label: Callable[[str], str]
) -> ParseForest:
    """Return the forest of the edges of `chart` within `threshold`, in nats, of its best tree.

    `get_label` maps a symbol of the grammar to its label in a tree, or to an empty string.
    """
    pruner = _Pruner(chart, get_label)
    while threshold > _ROUNDING_TOLERANCE:
        with suppress(_TooManyEdges):
            return pruner.build_forest(words, threshold + _ROUNDING_TOLERANCE)
        threshold *= _THRESHOLD_DECAY
    return pruner.build_forest(words, -1)


@cython.final
@cython.cclass
class _Pruner:
    chart: Forest
    outside: Outside
    constituents: Constituents
    get_label: Callable[[str], str]
    labels: dict[int, str]
    threshold: cython.double
    expansions: dict[int, list[Expansion]]
    edge_count: cython.int

    def __init__(self, chart: Forest, get_label: Callable[[str], str]) -> None:
        assert isinstance(chart.input, Constituents)
        self.chart, self.outside, self.constituents = chart, Outside(chart, 0), chart.input
        self.get_label, self.labels = get_label, {}

    def build_forest(self, words: Sequence[str], threshold: float) -> ParseForest:
        self.threshold, self.expansions, self.edge_count = threshold, {}, 0
        root: cython.int = self.chart.root
        while root == self.chart.root or not self.get_item_label(root):
            root = self.chart.get_tail(self.chart.best_edges.data[root], 0)
        edges: dict[int, list[ParseEdge]] = {}
        stack = [root]
        while stack:
            if (item := stack.pop()) >= 0 and item not in edges:
                edges[item] = [ParseEdge(tails, score) for _, score, tails in self.expand(item)]
                stack += [tail for edge in edges[item] for tail in edge.tails]
        nodes = {item: (self.get_item_label(item), self.get_span(item)) for item in edges}
        return _merge_items(words, nodes, _compute_posteriors(dict(sorted(edges.items()))))

    @cython.cfunc
    def expand(self, item: cython.int) -> list[Expansion]:
        """Return the expansions of `item` within the threshold. The best is always among them."""
        if item in self.expansions:
            return self.expansions[item]
        chart, outside = self.chart, self.outside
        max_loss: cython.double = self.threshold - outside.max_marginal_gaps.data[item]
        expansions: list[Expansion] = []
        for edge in range(chart.edge_starts.data[item], chart.edge_starts.data[item + 1]):
            loss: cython.double = outside.insides.data[item] - outside.edge_insides.data[edge]
            if edge == chart.best_edges.data[item]:
                loss = 0
            elif loss > max_loss:
                continue
            score = chart.rules.scores.data[chart.edges.first_rules.data[edge]]
            word = () if chart.get_arity(edge) else (~self.get_span(item)[0],)
            prefixes: list[Expansion] = [(loss, score, word)]
            for child in range(chart.get_arity(edge)):
                prefixes = self.extend(prefixes, chart.get_tail(edge, child), max(max_loss, 0))
            expansions += prefixes
        self.edge_count += len(expansions)
        if self.edge_count > MAX_EDGES and self.threshold > 0:
            raise _TooManyEdges
        self.expansions[item] = expansions
        return expansions

    @cython.cfunc
    def extend(
        self, prefixes: list[Expansion], item: cython.int, max_loss: cython.double
    ) -> list[Expansion]:
        """Append `item` to each of `prefixes` or, if it has no label, each of its expansions."""
        suffixes = [(0.0, 0.0, (item,))] if self.get_item_label(item) else self.expand(item)
        return [
            (loss + suffix_loss, score + suffix_score, tails + suffix_tails)
            for loss, score, tails in prefixes
            for suffix_loss, suffix_score, suffix_tails in suffixes
            if loss + suffix_loss <= max_loss
        ]

    @cython.cfunc
    def get_item_label(self, item: cython.int) -> str:
        if item not in self.labels:
            category = self.constituents.get_category(self.chart.node_keys.data[item])
            self.labels[item] = self.get_label(category.source)
        return self.labels[item]

    @cython.cfunc
    def get_span(self, item: cython.int) -> tuple[int, int]:
        return self.constituents.get_source_spans(self.chart.node_keys.data[item])[0]


def _compute_posteriors(edges: dict[int, list[ParseEdge]]) -> dict[int, list[ParseEdge]]:
    """Return `edges`, whose keys are in bottom-up order, with unnormalized log posteriors."""
    insides = defaultdict[int, float](float)
    for item, item_edges in edges.items():
        insides[item] = add_logs([compute_edge_total(edge, insides) for edge in item_edges])
    parent_posteriors = defaultdict[int, list[float]](list)
    posteriors: dict[int, list[ParseEdge]] = {item: [] for item in edges}
    for item in reversed(edges):
        outside = add_logs(parent_posteriors[item] or [0.0]) - insides[item]
        for edge in edges[item]:
            posterior = outside + compute_edge_total(edge, insides)
            posteriors[item].append(ParseEdge(edge.tails, posterior))
            for tail in edge.tails:
                parent_posteriors[tail].append(posterior)
    return posteriors


def _merge_items(
    words: Sequence[str],
    nodes: dict[int, tuple[str, tuple[int, int]]],
    edges: dict[int, list[ParseEdge]],
) -> ParseForest:
    """Return a forest with one node for the items that have the same label and span in `nodes`.

    They must also top unary chains of the same length, so that merging creates no cycle.
    """
    builder = ParseForestBuilder(words)
    node_ids = {~position: position for position in range(len(words))}
    chain_lengths = defaultdict[int, int](int)
    merged_scores = defaultdict[tuple[int, tuple[int, ...]], list[float]](list)
    for item, item_edges in edges.items():
        lengths = [chain_lengths[tails[0]] + 1 for tails, _ in item_edges if len(tails) == 1]
        chain_lengths[item] = max(lengths, default=0)
        head = node_ids[item] = builder.intern_node(
            (nodes[item], chain_lengths[item]), *nodes[item]
        )
        for tails, score in item_edges:
            merged_scores[head, tuple([node_ids[tail] for tail in tails])].append(score)
    for (head, tails), scores in merged_scores.items():
        builder.add_edge(head, tails, add_logs(scores))
    return builder.build(node_ids[max(edges)])
