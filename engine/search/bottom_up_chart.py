"""The interface for a bottom-up search that is written in plain Python.

It wraps a `Combiner`, so the search gets the language models, the feature functions, recombination,
k-best lists and the trace, and only decides which hypotheses to build. The kernels do not check
indices, so every argument is checked here.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cython

from engine.core.errors import EspalierError
from engine.forest import codes
from engine.forest.events import Reason
from engine.forest.forest import Forest
from engine.forest.trace import Trace
from engine.search.combiner import Combiner


class Edge(NamedTuple):
    """A source side that rewrites the node `head` as `tails`, with its rule IDs, best first."""

    id: int
    head: int
    tails: tuple[int, ...]
    rules: range


class Item(NamedTuple):
    """A hypothesis that the closed `node` has kept. The best one has the `rank` 0."""

    node: int
    rank: int
    score: float


class Hypothesis(NamedTuple):
    """`rule` of `edge` applied to `children`. `number` is the one that the debugger shows."""

    number: int
    score: float
    edge: Edge
    rule: int
    children: tuple[Item, ...]


class BottomUpChart:
    """The chart of one search of `forest`. The arguments are those that a decoder receives.

    The search closes the `nodes` in order. The first that is not closed is the *open* node, and
    only it accepts hypotheses.
    """

    def __init__(self, forest: Forest, nbest_size: int = 1, trace: Trace | None = None) -> None:
        self.forest, self.combiner = forest, Combiner(forest, nbest_size, trace, False)
        self.pending_hypotheses: dict[int, Hypothesis] = {}
        self.open_node, self.is_built = 0, False
        self.combiner.start_node(0)

    @property
    def nodes(self) -> range:
        """The nodes, with each tail before its head. The last one is the goal."""
        return range(self.forest.root + 1)

    def get_edges(self, node: int) -> list[Edge]:
        _check_index("node", node, self.nodes)
        edge_starts = self.forest.edge_starts
        return [*map(self._get_edge, range(edge_starts.data[node], edge_starts.data[node + 1]))]

    def get_rule_score(self, rule: int) -> float:
        """Return the weighted score of `rule`, with a language-model estimate for its words."""
        _check_index("rule", rule, range(self.forest.rules.scores.size))
        return self.forest.rules.scores.data[rule]

    def get_items(self, node: int) -> list[Item]:
        """Return the items of the closed `node`, best first."""
        _check_index("node", node, self.nodes)
        if node >= self.open_node:
            raise EspalierError(f"node {node} has no items until close_node is called for it")
        chart = self.combiner.chart
        return [
            Item(node, rank, chart.get_score(node, rank))
            for rank in range(chart.get_item_count(node))
        ]

    def combine(self, edge: Edge, rule: int, children: Sequence[Item] = ()) -> Hypothesis:
        """Apply `rule` of `edge` to `children`, one item of each tail, and score the result."""
        combiner, children = self.combiner, tuple(children)
        self._check_combination(edge, rule, children)
        candidate = combiner.frontier.create_corner(edge.id)
        combiner.frontier.set_rule(candidate, rule)
        for child_index, child in enumerate(children):
            combiner.frontier.set_rank(candidate, child_index, child.rank)
        candidate_index = combiner.score_candidate(candidate)
        if combiner.trace is not None:
            combiner.record_creation(candidate_index)
        number, score = (
            combiner.first_hypothesis + candidate_index,
            combiner.scores.data[candidate_index],
        )
        self.pending_hypotheses[number] = Hypothesis(number, score, edge, rule, children)
        return self.pending_hypotheses[number]

    def offer(self, hypothesis: Hypothesis) -> bool:
        """Add `hypothesis` to the open node. Return False if it recombines with a better one."""
        if self.pending_hypotheses.get(hypothesis.number) != hypothesis:
            raise EspalierError(
                f"hypothesis {hypothesis.number} was offered before, or is not of the open node"
            )
        del self.pending_hypotheses[hypothesis.number]
        return self.combiner.offer(hypothesis.number - self.combiner.first_hypothesis, 0) >= 0

    def close_node(self, node: int, beam: int = 0, threshold: float = math.inf) -> None:
        """Keep the best `beam` items of `node`, or all for 0, within `threshold` of the best.

        The hypotheses that were not offered are pruned, and the next node opens.
        """
        self._check_is_open(node)
        if not (beam >= 0 and threshold >= 0):
            raise EspalierError(f"beam and threshold must be at least 0, got {beam}, {threshold}")
        combiner = self.combiner
        if combiner.trace is not None:
            for number, hypothesis in self.pending_hypotheses.items():
                candidate_index = number - combiner.first_hypothesis
                combiner.record_event(
                    codes.PRUNE, candidate_index, hypothesis.score, Reason.NOT_OFFERED
                )
        self.pending_hypotheses.clear()
        combiner.chart.close_cell(node, beam, threshold)
        self.open_node += 1
        if self.open_node <= self.forest.root:
            combiner.start_node(self.open_node)

    def build_forest(self) -> Forest:
        """Return the result of the search. Call this once, after closing the last node."""
        if self.is_built:
            raise EspalierError("build_forest can be called only once for a chart")
        if not self.get_items(self.forest.root):
            raise EspalierError(
                f"the search offered no hypothesis to the goal, node {self.forest.root}"
            )
        self.is_built = True
        return self.combiner.build_forest()

    def _get_edge(self, edge: cython.int) -> Edge:
        forest = self.forest
        tails = tuple([forest.get_tail(edge, child) for child in range(forest.get_arity(edge))])
        rules = range(forest.edges.first_rules.data[edge], forest.edges.end_rules.data[edge])
        return Edge(edge, forest.heads.data[edge], tails, rules)

    def _check_is_open(self, node: int) -> None:
        _check_index("node", node, self.nodes)
        if node < self.open_node:
            raise EspalierError(f"node {node} is already closed")
        if node > self.open_node:
            raise EspalierError(f"node {node} is not open; close node {self.open_node} first")

    def _check_combination(self, edge: Edge, rule: int, children: tuple[Item, ...]) -> None:
        _check_index("edge.id", edge.id, range(self.forest.heads.size))
        if edge != self._get_edge(edge.id):
            raise EspalierError(f"edge must come from this chart's get_edges, got {edge}")
        self._check_is_open(edge.head)
        _check_index("rule", rule, edge.rules)
        if (child_nodes := tuple([child.node for child in children])) != edge.tails:
            raise EspalierError(
                f"children must be items of the nodes {edge.tails}, got items of {child_nodes}"
            )
        for child in children:
            _check_index("rank", child.rank, range(self.combiner.chart.get_item_count(child.node)))


def _check_index(name: str, index: Any, valid_indices: range) -> None:
    if index not in valid_indices:
        raise EspalierError(f"{name} must be in {valid_indices}, got {index!r}")
