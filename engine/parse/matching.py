"""Matching tree-to-string rules (Huang, Knight and Joshi 2006; Mi, Huang and Liu 2008).

From each node, the input is read in preorder while the grammar's trie is walked. At every node on
the way the walk branches: the rule has a variable there, or descends into one of the node's edges.
Nodes are matched top down, and only those that some variable binds. Time is linear in a tree.

A tree is a parse forest with one edge at each node. The scores of the edges that a match descends
into become the feature `parse` of its rules.
"""

from __future__ import annotations

from functools import lru_cache

import cython

from engine.core.errors import SearchTooLarge, SentenceError
from engine.core.lists import FloatList, IntList
from engine.corpus.parse_forest import ParseForest
from engine.corpus.tree import Tree
from engine.forest.forest import Forest, ForestBuilder
from engine.forest.rules import ScoredRules
from engine.grammar import packing
from engine.grammar.rule import Rule, Side, Variable
from engine.grammar.trie import Trie
from engine.grammar.weights import FALLBACK_FEATURE, PARSE_FEATURE

MAX_TREE_SIZE = 20_000
"""Forests are traversed recursively, and this limit prevents a stack overflow."""
MAX_SCORED_RULES = 20_000_000
"""Each match in a parse forest has its own copy of the rules, and this limit bounds the memory."""
_END_OF_NODE = cython.declare(cython.const[cython.int], -1)


def match_tree(
    source: Tree | ParseForest, rules: ScoredRules, match_all_nodes: bool = False
) -> Forest:
    """Return the forest of all derivations of `source` under `rules`.

    A node that no rule matches gets a fallback rule for each of its edges. The grammar's
    `copy_policy` may give them to every node, or to none. If `match_all_nodes`, the rules that
    match at nodes which no derivation reaches are also added to `rules`.
    """
    return _Matcher(source, rules).build_forest(match_all_nodes)


@lru_cache(maxsize=4096)
def make_fallback_rule(
    label: str, children: tuple[tuple[str, bool], ...], drops_words: bool = False
) -> Rule:
    """Return a rule for `label` that keeps `children` in order and copies or drops their words.

    Each child is (text, is_word).
    """
    leaves: list[str | Variable] = []
    rank = 0
    for text, is_word in children:
        leaves.append(text if is_word else Variable(rank, text))
        rank += not is_word
    source = Side(label, tuple(leaves), is_tree=True)
    target = Side(
        label, tuple([leaf for leaf in leaves if not (drops_words and isinstance(leaf, str))])
    )
    return Rule(source, target, {FALLBACK_FEATURE: 1.0})


@cython.final
@cython.cclass
class _Matcher:
    source: Tree | ParseForest
    labels: tuple[str, ...]
    rules: ScoredRules
    trie: Trie
    builder: ForestBuilder
    copies_all: cython.bint
    copies_none: cython.bint
    drops_words: cython.bint
    # For each node of the input: its name in the grammar, and its range of edges.
    names: IntList
    edge_starts: IntList
    is_needed: IntList
    is_dead_end: IntList
    """Whether the node has no derivation, which only the lack of fallback rules can cause."""
    # For each edge of the input.
    child_starts: IntList
    children: IntList
    edge_scores: FloatList
    # The current match.
    match_root: cython.int
    unread: IntList
    """A stack of the nodes that remain to be read, with `_END_OF_NODE` after each edge's last."""
    tails: IntList

    def __init__(self, source: Tree | ParseForest, rules: ScoredRules) -> None:
        self.source, self.labels = source, source.labels
        self.rules, self.trie, self.builder = rules, rules.grammar.trie, ForestBuilder(rules)
        conventions = rules.grammar.provenance.conventions
        self.copies_all = conventions.copy_policy == "all"
        self.copies_none = conventions.copy_policy == "none"
        self.drops_words = conventions.drops_copies
        node_count = len(self.labels)
        self.names, self.children = IntList(capacity=node_count), IntList(capacity=node_count)
        get_name = rules.grammar.names.get
        for label in self.labels:
            self.names.append(get_name(label, -1))
        self.edge_starts, self.child_starts = IntList(node_count + 1), IntList(1)
        self.is_needed, self.is_dead_end = IntList(node_count), IntList(node_count)
        self.edge_scores, self.unread, self.tails = FloatList(), IntList(), IntList()
        if isinstance(source, Tree):
            self.load_tree(source.ends)
        else:
            self.load_forest(source)

    @cython.cfunc
    def load_tree(self, ends: tuple[int, ...]) -> None:
        for node in range(self.names.size):
            child: cython.int = node + 1
            end: cython.int = ends[node]
            while child < end:
                self.children.append(child)
                child = ends[child]
            if end > node + 1:
                self.child_starts.append(self.children.size)
                self.edge_scores.append(0)
            self.edge_starts.data[node + 1] = self.edge_scores.size

    @cython.cfunc
    def load_forest(self, source: ParseForest) -> None:
        for node in range(self.names.size):
            for children, score in source.edges[node]:
                for child in children:
                    self.children.append(child)
                self.child_starts.append(self.children.size)
                self.edge_scores.append(score)
            self.edge_starts.data[node + 1] = self.edge_scores.size

    @cython.cfunc
    def build_forest(self, match_all_nodes: cython.bint) -> Forest:
        goal, node_sizes = self.names.size, self.compute_sizes()
        self.tails.append(0)
        self.add_edge(goal, self.rules.sentence_rule, self.rules.sentence_rule + 1, 0)
        for index in range(goal):
            # Dead ends must be known before a variable binds them.
            node: cython.int = goal - 1 - index if self.copies_none else index
            if self.is_needed.data[node] or match_all_nodes or self.copies_none:
                self.match_node(node)
        if self.is_dead_end.data[0]:
            raise SentenceError("no derivation: the rules do not cover this tree")
        forest = self.builder.build(goal)
        forest.input, forest.sizes = self.source, IntList()
        for node in range(forest.root):
            forest.sizes.append(node_sizes.data[forest.node_keys.data[node]])
        forest.sizes.append(node_sizes.data[0])
        return forest

    @cython.cfunc
    def match_node(self, node: cython.int) -> None:
        if self.is_word(node):
            return
        self.match_root = node
        self.tails.size = self.unread.size = 0
        edges_before = self.builder.edges.origins.size
        self.enter_node(0, node, 0)
        is_unmatched: cython.bint = self.builder.edges.origins.size == edges_before
        if self.copies_none:
            self.is_dead_end.data[node] = is_unmatched
        elif is_unmatched or self.copies_all:
            for edge in range(self.edge_starts.data[node], self.edge_starts.data[node + 1]):
                self.add_fallback_edge(node, edge)

    @cython.cfunc
    def enter_node(self, state: cython.int, node: cython.int, score: cython.double) -> cython.int:
        """Continue matching from `state` inside `node`. `score` sums the edges entered so far."""
        state = self.follow_node(state, node, packing.OPEN)
        if state == 0:
            return 0
        unread, depth = self.unread, self.unread.size
        for edge in range(self.edge_starts.data[node], self.edge_starts.data[node + 1]):
            end_child = self.child_starts.data[edge + 1]
            child_count = end_child - self.child_starts.data[edge]
            unread.reserve(child_count + 1)
            unread.data[depth] = _END_OF_NODE
            for index in range(1, child_count + 1):
                unread.data[depth + index] = self.children.data[end_child - index]
            self.read_next(state, score + self.edge_scores.data[edge])
            unread.size = depth
        return 0

    @cython.cfunc
    def read_next(self, state: cython.int, score: cython.double) -> cython.int:
        """Continue matching from `state` with the top of `unread`, and then restore that stack."""
        self.unread.size -= 1
        node = self.unread.data[self.unread.size]
        if node == _END_OF_NODE:
            next_state = self.trie.step(state, packing.CLOSE)
            if next_state and self.unread.size:
                self.read_next(next_state, score)
            elif next_state:
                first_rule, end_rule = self.rules.get_rule_range(~next_state)
                self.add_edge(self.match_root, first_rule, end_rule, score)
        elif self.is_word(node):
            if next_state := self.follow_node(state, node, packing.WORD):
                self.read_next(next_state, score)
        else:
            next_state = self.follow_node(state, node, packing.VARIABLE)
            if next_state and not self.is_dead_end.data[node]:
                self.tails.append(node)
                self.read_next(next_state, score)
                self.tails.size -= 1
            self.enter_node(state, node, score)
        self.unread.data[self.unread.size] = node
        self.unread.size += 1
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def follow_node(self, state: cython.int, node: cython.int, kind: cython.int) -> cython.int:
        """Return the trie state after `state` on the label of `node` as a `kind` token, or 0."""
        name = self.names.data[node]
        return self.trie.step(state, name << packing.KIND_BITS | kind) if name >= 0 else 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def is_word(self, node: cython.int) -> cython.bint:
        return self.edge_starts.data[node] == self.edge_starts.data[node + 1]

    @cython.cfunc
    def add_fallback_edge(self, node: cython.int, edge: cython.int) -> cython.int:
        children, self.tails.size = [], 0
        for offset in range(self.child_starts.data[edge], self.child_starts.data[edge + 1]):
            child = self.children.data[offset]
            children.append((self.labels[child], self.is_word(child)))
            if not self.is_word(child):
                self.tails.append(child)
        if self.tails.size > packing.MAX_RANK:
            raise SearchTooLarge(f"a node has more than {packing.MAX_RANK:,} children")
        fallback = make_fallback_rule(self.labels[node], tuple(children), self.drops_words)
        rule = self.rules.add(fallback)
        return self.add_edge(node, rule, rule + 1, self.edge_scores.data[edge])

    @cython.cfunc
    def add_edge(
        self, node: cython.int, first_rule: cython.int, end_rule: cython.int, score: cython.double
    ) -> cython.int:
        """Add an edge from `tails` to `node`, whose rules have `score` as their `parse` feature."""
        rule_count = end_rule - first_rule
        if score:
            if self.rules.rows.size > MAX_SCORED_RULES:
                raise SearchTooLarge(
                    f"the parse forest matches more than {MAX_SCORED_RULES:,} rules; prune it more"
                )
            first_rule = self.rules.add_with_features(first_rule, end_rule, {PARSE_FEATURE: score})
        for child in range(self.tails.size):
            self.is_needed.data[self.tails.data[child]] = True
            self.builder.add_tail(self.tails.data[child])
        return self.builder.add_edge(node, first_rule, first_rule + rule_count, 0, -1)

    @cython.cfunc
    def compute_sizes(self) -> IntList:
        """Return the number of nodes, without words, in the largest subtree at each input node."""
        sizes = IntList(self.names.size)
        for node in range(sizes.size - 1, -1, -1):
            for edge in range(self.edge_starts.data[node], self.edge_starts.data[node + 1]):
                size: cython.int = 1
                for offset in range(self.child_starts.data[edge], self.child_starts.data[edge + 1]):
                    size += sizes.data[self.children.data[offset]]
                sizes.data[node] = max(sizes.data[node], size)
        word_count: cython.int = 0
        for node in range(sizes.size):
            word_count += self.is_word(node)
        if sizes.data[0] + word_count > MAX_TREE_SIZE:
            raise SearchTooLarge(f"the tree has more than {MAX_TREE_SIZE:,} nodes and words")
        return sizes
