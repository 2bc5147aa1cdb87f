"""The source tree to draw at one step: the input itself, or one tree of a parse forest."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from engine.corpus import ParseForest, Tree
from engine.corpus.parse_forest import ParseEdge, compute_edge_total
from engine.grammar.rule import Fragment, Side, Variable
from workbench.replay.scene import Shade

type _EdgeChoices = dict[int, ParseEdge]


class Match(NamedTuple):
    """A rule's `source` side at the node `head`, with its variables at `tails`."""

    head: int
    source: Side
    tails: tuple[int, ...]


@dataclass(frozen=True)
class DisplayedTree:
    """A tree whose methods take nodes of the search's input, and return its own addresses."""

    tree: Tree
    addresses: Mapping[int, int]
    edge_counts: Mapping[int, int] = field(default_factory=dict)
    """The number of alternative expansions at each address that has several."""

    @staticmethod
    def from_tree(tree: Tree) -> DisplayedTree:
        return DisplayedTree(tree, {node: node for node in range(len(tree))})

    def mark_finished(self, shades: list[Shade], node: int) -> None:
        """Mark the subtree at `node` as finished in `shades`, if this tree has `node`."""
        if (address := self.addresses.get(node)) is not None:
            end = self.tree.ends[address]
            shades[address:end] = [Shade.BLACK] * (end - address)

    def find_fragment(self, head: int, tails: Sequence[int]) -> list[int]:
        """Return the addresses in the subtree at `head`, excluding the subtrees at `tails`."""
        if head not in self.addresses:  # It is the goal.
            return []
        fragment, address, ends = [], self.addresses[head], self.tree.ends
        end, tail_addresses = ends[address], {self.addresses[tail] for tail in tails}
        while address < end:
            if address in tail_addresses:
                address = ends[address]
            else:
                fragment.append(address)
                address += 1
        return fragment


class TreeSelector:
    """Selects the tree to display. For a forest, it is the most probable that fits the step."""

    def __init__(self, source: Tree | ParseForest) -> None:
        self._source = source
        self._get_choices = cache(self._find_choices)

    def select_tree(self, matches: Iterable[Match], node: int = 0) -> DisplayedTree:
        """Return a tree that has `node` and `matches`, which form a derivation from `node` down.

        `matches` is not read for a single tree.
        """
        forest = self._source
        if isinstance(forest, Tree):
            return self._single_tree
        choices: _EdgeChoices = {}
        while 0 < node < len(forest):
            node, edge = self._best_parents[node]
            choices[node] = edge
        for match in matches:
            choices |= self._get_choices(match)
        tree, nodes = forest.select_tree(lambda head: choices.get(head) or self._best_edges[head])
        edge_counts = (len(forest.edges[tree_node]) for tree_node in nodes)
        return DisplayedTree(
            tree,
            {tree_node: address for address, tree_node in enumerate(nodes)},
            {address: count for address, count in enumerate(edge_counts) if count > 1},
        )

    def compute_parse_score(self, match: Match) -> float:
        """Return the sum of the scores of the forest's edges that `match` covers."""
        return _sum_scores(self._get_choices(match))

    @cached_property
    def _single_tree(self) -> DisplayedTree:
        assert isinstance(self._source, Tree)
        return DisplayedTree.from_tree(self._source)

    @property
    def _forest(self) -> ParseForest:
        assert isinstance(self._source, ParseForest)
        return self._source

    @cached_property
    def _best_edges(self) -> _EdgeChoices:
        forest = self._forest
        return {
            node: forest.get_best_edge(node) for node in range(len(forest)) if forest.edges[node]
        }

    @cached_property
    def _best_parents(self) -> dict[int, tuple[int, ParseEdge]]:
        """Map each node to its parent and that parent's edge, in the best tree with the node."""
        forest, parents = self._forest, {}
        losses = [0.0] + [math.inf] * (len(forest) - 1)
        for head, edges in enumerate(forest.edges):
            for edge in edges:
                total = compute_edge_total(edge, forest.best_scores)
                loss = losses[head] + forest.best_scores[head] - total
                for tail in edge.tails:
                    if loss < losses[tail]:
                        losses[tail], parents[tail] = loss, (head, edge)
        return parents

    def _find_choices(self, match: Match) -> _EdgeChoices:
        return max(self._bind_fragment(match.source, match.head, match.tails), key=_sum_scores)

    def _bind_fragment(
        self, pattern: object, node: int, tails: tuple[int, ...]
    ) -> Iterator[_EdgeChoices]:
        """Yield each choice of edges by which `pattern`, a part of a rule, matches at `node`."""
        forest = self._forest
        if isinstance(pattern, Variable):
            yield from [{}] if tails[pattern.child] == node else []
        elif not isinstance(pattern, Fragment):
            yield from [{}] if forest.is_word(node) and forest.labels[node] == pattern else []
        elif pattern.label == forest.labels[node]:
            for edge in forest.edges[node]:
                options = [{node: edge}] if len(edge.tails) == len(pattern.children) else []
                for child, tail in zip(pattern.children, edge.tails, strict=False):
                    options = [
                        option | choices
                        for option in options
                        for choices in self._bind_fragment(child, tail, tails)
                    ]
                yield from options


def _sum_scores(choices: _EdgeChoices) -> float:
    return sum(edge.score for edge in choices.values())
