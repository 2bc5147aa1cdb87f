"""A packed forest: every derivation of one input, in arrays.

An edge is its tails plus a range of rules that share a source side, best first, so twenty
translations of one pattern cost one match. A derivation selects an edge and one of its rules at
each node it reaches, and its score is the sum of its rule scores and edge scores.

A builder of forests, such as the tree matcher, creates edges with an edge score of 0. A search
turns that forest into another, whose nodes are its items and whose edges each hold one rule and the
language model's correction. Such an edge's *origin* is its edge in the source forest.
"""

from __future__ import annotations

import cython

from engine.core import views
from engine.core.lists import FloatList, IntList
from engine.corpus.parse_forest import ParseForest
from engine.corpus.tree import Tree
from engine.forest.constituents import Constituents
from engine.forest.events import Work
from engine.forest.rules import ScoredRules


class Edges:
    """The edges of a hypergraph, in parallel arrays. Edge `e` has the rules from `first_rules[e]`
    up to `end_rules[e]`, and the `tails` from `tail_starts[e]` up to `tail_starts[e + 1]`.
    """

    def __init__(self) -> None:
        self.tail_starts, self.tails = IntList(1), IntList()
        self.first_rules, self.end_rules, self.origins = IntList(), IntList(), IntList()
        self.scores = FloatList()

    def add(
        self, first_rule: cython.int, end_rule: cython.int, score: cython.double, origin: cython.int
    ) -> cython.int:
        """Add an edge over the tails appended since the previous edge, and return its index."""
        self.tail_starts.append(self.tails.size)
        self.first_rules.append(first_rule)
        self.end_rules.append(end_rule)
        self.scores.append(score)
        return self.origins.append(origin)


class Forest:
    """An immutable hypergraph in topological order: tails precede their heads, and `root` is last.

    For each node, `edge_starts` has the start of its edges, `node_keys` its key in the builder, and
    `best_scores` and `best_edges` the score and top edge of its best derivation. A search's result
    has the forest that was searched as its `source`. A builder's forest has its `input`, the tree
    or the constituents that node keys refer to. For a tree, `sizes` has the number of tree nodes
    that each node covers. Only a phrase lattice has a `distortion_limit`, and optionally
    `forced_edges`: for each number of words covered, the edge that must come next, or -1.

    A left-to-right search produces a *chain*: each edge adds its rule to one earlier item. If a
    search does not rank derivations by model score, `model_scores` has each edge's model score.
    """

    source: Forest | None
    input: Tree | ParseForest | Constituents
    sizes: IntList
    forced_edges: IntList | None
    work: Work
    is_chain: bool
    model_scores: FloatList | None

    def __init__(self, rules: ScoredRules) -> None:
        self.rules = rules
        self.edges = Edges()
        self.edge_starts, self.heads, self.node_keys = IntList(1), IntList(), IntList()
        self.best_edges, self.best_scores = IntList(), FloatList()
        self.root = self.distortion_limit = -1

    def get_arity(self, edge: cython.int) -> cython.int:
        return self.edges.tail_starts.data[edge + 1] - self.edges.tail_starts.data[edge]

    def get_source_nodes(self) -> IntList:
        """Return the node of `source` for each node of this result of a bottom-up search."""
        assert self.source is not None
        nodes = IntList()
        for node in range(self.root + 1):
            nodes.append(
                self.source.heads.data[self.edges.origins.data[self.best_edges.data[node]]]
            )
        return nodes

    def get_tail(self, edge: cython.int, child: cython.int) -> cython.int:
        return self.edges.tails.data[self.edges.tail_starts.data[edge] + child]


class ForestBuilder:
    """Collects edges in any order, between *node keys*: small integers that the caller chooses."""

    def __init__(self, rules: ScoredRules) -> None:
        self.rules = rules
        self.edges = Edges()
        self.first_edges, self.last_edges, self.next_edges = IntList(), IntList(), IntList()
        self.nodes = IntList()

    def add_tail(self, node_key: cython.int) -> cython.int:
        """Append `node_key` to the tails of the next edge."""
        return self.edges.tails.append(node_key)

    def add_edge(
        self,
        node_key: cython.int,
        first_rule: cython.int,
        end_rule: cython.int,
        score: cython.double,
        origin: cython.int,
    ) -> cython.int:
        """Add an edge from the pending tails to the head `node_key`, and return its index."""
        while self.nodes.size <= node_key:
            self.nodes.append(-1)
            self.first_edges.append(-1)
            self.last_edges.append(-1)
        edge = self.edges.add(first_rule, end_rule, score, origin)
        self.next_edges.append(-1)
        if self.first_edges.data[node_key] < 0:
            self.first_edges.data[node_key] = edge
        else:
            self.next_edges.data[self.last_edges.data[node_key]] = edge
        self.last_edges.data[node_key] = edge
        return edge

    def build(self, root: cython.int) -> Forest:
        """Return the forest of the nodes reachable from `root`.

        Each of those nodes must have an edge, and they must not form a cycle.
        """
        forest = Forest(self.rules)
        forest.root = self.copy_node(root, forest)
        return forest

    def build_in_order(self, root: cython.int, order: views.ReadInts) -> Forest:
        """Return the forest under `root`, with its node keys in `order` as far as their tails
        allow.
        """
        is_reachable = self.mark_reachable(root)
        forest = Forest(self.rules)
        for index in range(len(order)):
            if is_reachable.data[order[index]] and order[index] != root:
                self.copy_node(order[index], forest)
        forest.root = self.copy_node(root, forest)
        return forest

    def mark_reachable(self, root: cython.int) -> IntList:
        """Return whether each node key is reachable from `root`. Cycles are allowed."""
        edges = self.edges
        is_reachable, stack = IntList(self.nodes.size), IntList(1, root)
        is_reachable.data[root] = True
        while stack.size:
            stack.size -= 1
            edge = self.first_edges.data[stack.data[stack.size]]
            while edge >= 0:
                for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
                    if not is_reachable.data[edges.tails.data[offset]]:
                        is_reachable.data[edges.tails.data[offset]] = True
                        stack.append(edges.tails.data[offset])
                edge = self.next_edges.data[edge]
        return is_reachable

    def copy_node(self, node_key: cython.int, forest: Forest) -> cython.int:
        """Copy `node_key` into `forest` after its descendants, once, and return its node."""
        if self.nodes.data[node_key] >= 0:
            return self.nodes.data[node_key]
        edges = self.edges
        edge = self.first_edges.data[node_key]
        while edge >= 0:
            for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
                self.copy_node(edges.tails.data[offset], forest)
            edge = self.next_edges.data[edge]

        node = self.nodes.data[node_key] = forest.node_keys.append(node_key)
        forest.best_edges.append(-1)
        forest.best_scores.append(0)
        edge = self.first_edges.data[node_key]
        while edge >= 0:
            first_rule, edge_score = edges.first_rules.data[edge], edges.scores.data[edge]
            score = self.rules.scores.data[first_rule] + edge_score
            for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
                tail = self.nodes.data[edges.tails.data[offset]]
                forest.edges.tails.append(tail)
                score += forest.best_scores.data[tail]
            new_edge = forest.edges.add(
                first_rule, edges.end_rules.data[edge], edge_score, edges.origins.data[edge]
            )
            forest.heads.append(node)
            if forest.best_edges.data[node] < 0 or score > forest.best_scores.data[node]:
                forest.best_edges.data[node], forest.best_scores.data[node] = new_edge, score
            edge = self.next_edges.data[edge]
        forest.edge_starts.append(forest.heads.size)
        return node
