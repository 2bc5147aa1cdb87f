"""A packed parse forest: alternative trees of one sentence, which share their common nodes."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple

from engine.corpus.tree import Tree

type Span = tuple[int, int]


class ParseEdge(NamedTuple):
    """One way to expand a node. `score` is the natural log of its probability given the node."""

    tails: tuple[int, ...]
    score: float


@dataclass(frozen=True)
class ParseForest:
    """Nodes and words, each identified by its index. The root is 0, and a word has no edges.

    As in the preorder of a `Tree`, a node precedes its descendants and everything to its right.
    Each span is the position of the first word and the position after the last.
    """

    labels: tuple[str, ...]
    spans: tuple[Span, ...]
    edges: tuple[tuple[ParseEdge, ...], ...]

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<ParseForest {' '.join(self.words)!r}, {self.edge_count} edges>"

    def is_word(self, node: int) -> bool:
        return not self.edges[node]

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(label for node, label in enumerate(self.labels) if self.is_word(node))

    @property
    def edge_count(self) -> int:
        return sum(map(len, self.edges))

    def get_words(self, node: int) -> tuple[str, ...]:
        return self.words[slice(*self.spans[node])]

    def get_source_spans(self, node: int) -> list[Span]:
        return [self.spans[node]]

    def count_trees(self) -> int:
        counts = [1] * len(self)
        for node in reversed(range(len(self))):
            products = (math.prod(counts[tail] for tail in edge.tails) for edge in self.edges[node])
            counts[node] = sum(products) or 1
        return counts[0]

    @cached_property
    def best_scores(self) -> tuple[float, ...]:
        """The score of the best subtree at each node."""
        scores = [0.0] * len(self)
        for node in reversed(range(len(self))):
            totals = (compute_edge_total(edge, scores) for edge in self.edges[node])
            scores[node] = max(totals, default=0.0)
        return tuple(scores)

    def get_best_edge(self, node: int) -> ParseEdge:
        """Return the top edge of the best subtree at `node`, which is not a word."""
        return max(self.edges[node], key=lambda edge: compute_edge_total(edge, self.best_scores))

    @property
    def best_tree(self) -> Tree:
        return self.select_tree(self.get_best_edge)[0]

    def select_tree(self, choose_edge: Callable[[int], ParseEdge]) -> tuple[Tree, list[int]]:
        """Return the tree that `choose_edge` selects from the root, and its nodes in preorder."""
        nodes: list[int] = []
        ends: list[int] = []
        stack = [0]  # `~address` closes the subtree at that address.
        while stack:
            if (node := stack.pop()) < 0:
                ends[~node] = len(nodes)
                continue
            stack.append(~len(nodes))
            stack += () if self.is_word(node) else reversed(choose_edge(node).tails)
            nodes.append(node)
            ends.append(0)
        return Tree(tuple([self.labels[node] for node in nodes]), tuple(ends)), nodes

    @staticmethod
    def from_tree(tree: Tree) -> ParseForest:
        """Return the forest whose only tree is `tree`. The nodes keep their indices."""
        positions = [0]
        for node in range(len(tree)):
            positions.append(positions[-1] + tree.is_word(node))
        return ParseForest(
            tree.labels,
            tuple((positions[node], positions[end]) for node, end in enumerate(tree.ends)),
            tuple(
                () if tree.is_word(node) else (ParseEdge(tuple(tree.children(node)), 0.0),)
                for node in range(len(tree))
            ),
        )


class ParseForestBuilder:
    """Collects nodes and edges in any order. The ID of a word is its position in `words`."""

    def __init__(self, words: Sequence[str]) -> None:
        self.labels = list(words)
        self.spans = [(position, position + 1) for position in range(len(words))]
        self.edges: list[list[ParseEdge]] = [[] for _ in words]
        self._node_ids: dict[Hashable, int] = {}

    def intern_node(self, key: Hashable, label: str, span: Span) -> int:
        """Return the ID of the node that `key` identifies, and add the node if it is new."""
        node = self._node_ids.setdefault(key, len(self.labels))
        if node == len(self.labels):
            self.labels.append(label)
            self.spans.append(span)
            self.edges.append([])
        return node

    def add_edge(self, head: int, tails: Iterable[int], score: float) -> None:
        """Add an edge whose `score` is a natural log, relative to the other edges of `head`."""
        self.edges[head].append(ParseEdge(tuple(tails), score))

    def build(self, root: int) -> ParseForest:
        """Return the forest under `root`, with the scores of each node's edges normalized.

        A cycle raises `graphlib.CycleError`.
        """
        children: dict[int, list[int]] = {}
        stack = [root]
        while stack:
            if (node := stack.pop()) not in children:
                children[node] = [tail for edge in self.edges[node] for tail in edge.tails]
                stack += children[node]
        nodes = list(TopologicalSorter(children).static_order())[::-1]
        nodes.sort(key=lambda node: (self.spans[node][0], -self.spans[node][1]))
        indices = {node: index for index, node in enumerate(nodes)}

        def convert_edges(edges: list[ParseEdge]) -> tuple[ParseEdge, ...]:
            total = add_logs([edge.score for edge in edges]) if edges else 0.0
            return tuple(
                ParseEdge(tuple([indices[tail] for tail in tails]), score - total)
                for tails, score in edges
            )

        return ParseForest(
            tuple([self.labels[node] for node in nodes]),
            tuple([self.spans[node] for node in nodes]),
            tuple([convert_edges(self.edges[node]) for node in nodes]),
        )


def compute_edge_total(
    edge: ParseEdge, node_scores: Sequence[float] | Mapping[int, float]
) -> float:
    """Return the score of `edge` plus the `node_scores` of its tails."""
    return edge.score + sum([node_scores[tail] for tail in edge.tails])


def add_logs(scores: Sequence[float]) -> float:
    """Return the log of the sum of the probabilities whose logs are `scores`."""
    maximum = max(scores)
    return maximum + math.log(sum([math.exp(score - maximum) for score in scores]))
