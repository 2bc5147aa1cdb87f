"""Parallel binarization, and the minimal rules of its forest (Wang, Knight and Marcu 2007).

A *part* is a contiguous sequence of one node's children: all of them, or those under a bar node. A
part of three or more children splits off its last child (left binarization) or its first (right),
wherever that can produce a new frontier node. If neither can, the part stays flat.

The forest has a node for each part that is a frontier node, and an edge for each minimal rule. A
rule is identified only by a digest.
"""

from __future__ import annotations

from typing import Any

import cython

from engine.core import table
from engine.core.lists import IntList
from engine.extract.encoding import EncodedCorpus
from engine.extract.extractor import Extractor
from engine.forest.forest import Forest, ForestBuilder
from engine.forest.stored import get_empty_rules

# The kinds of symbol in the digest of a fragment.
_INNER_NODE = cython.declare(cython.const[cython.int], 0)
_WORD = cython.declare(cython.const[cython.int], 1)
_VARIABLE = cython.declare(cython.const[cython.int], 2)

_BAR_FLAG = cython.declare(cython.const[cython.int], 1)

MAX_FRAGMENTS = 32
"""The limit per part. The count can grow exponentially where few nodes are frontier nodes."""

Part = tuple[int, int, int]
"""The address of the node, the address of the part's first child, and the end of its last child."""
Fragment = tuple[int, tuple[Any, ...], tuple[Any, ...]]
"""A digest, the parts that are the fragment's variables, and the parts under its bar nodes."""


class BarForestBuilder(Extractor):
    """Builds the binarization forest of one sentence pair at a time.

    For the latest forest, `rule_digests`, `root_labels` and `bar_parts` are indexed by edge origin,
    and `node_ids` maps each frontier part to its node.
    """

    rule_digests: list[int]
    root_labels: list[int]
    bar_parts: list[tuple[Part, ...]]
    node_ids: dict[Part, int]
    fragment_cache: dict[Part, list[Fragment]]

    def __init__(self, corpus: EncodedCorpus) -> None:
        super().__init__(corpus)
        self.word_offsets = IntList()

    def build_forest(self, pair_index: cython.int) -> Forest | None:
        """Return the forest of pair `pair_index`, or None if the pair is unusable."""
        if not self.load_pair(pair_index):
            return None
        starts = self.corpus.labels.starts
        nodes = slice(starts.item(pair_index), starts.item(pair_index + 1))
        self.labels, self.ends = self.corpus.labels.values[nodes], self.corpus.ends[nodes]
        self.word_offsets.size = 0
        self.word_offsets.append(0)
        for node in range(len(self.ends)):
            self.word_offsets.append(self.word_offsets.data[node] + (self.ends[node] == node + 1))
        self.builder, self.node_ids, self.fragment_cache = ForestBuilder(get_empty_rules()), {}, {}
        self.rule_digests, self.root_labels, self.bar_parts = [], [], []
        return self.builder.build(self.add_node((0, 1, self.ends[0])))

    def add_node(self, part: Part) -> cython.int:
        """Return the node ID of the frontier `part`, adding the node and its edges if it is new."""
        if part in self.node_ids:
            return self.node_ids[part]
        head = self.node_ids[part] = len(self.node_ids)
        for digest, variables, bars in self.get_fragments(part):
            tails = [self.add_node(variable) for variable in variables]
            for tail in tails:
                self.builder.add_tail(tail)
            self.builder.add_edge(head, 0, 1, 0, len(self.rule_digests))
            self.rule_digests.append(self.mix_target_digest(digest, part, variables))
            self.root_labels.append(self.get_label_id(part))
            self.bar_parts.append(bars)
        return head

    def get_fragments(self, part: Part) -> list[Fragment]:
        """Return the tree fragments that extend from `part` down to frontier nodes and words."""
        if part not in self.fragment_cache:
            fragments: list[Fragment] = []
            for split in self.list_splits(part):
                partial_fragments: list[Fragment] = [
                    (_hash_symbol(_INNER_NODE, self.get_label_id(part)), (), ())
                ]
                for child in split:
                    partial_fragments = [
                        (
                            _combine_digests(digest, child_digest),
                            variables + child_variables,
                            bars + child_bars,
                        )
                        for digest, variables, bars in partial_fragments
                        for child_digest, child_variables, child_bars in self.get_child_fragments(
                            child
                        )
                    ][: MAX_FRAGMENTS // 2]
                fragments += partial_fragments
            self.fragment_cache[part] = fragments
        return self.fragment_cache[part]

    def get_child_fragments(self, part: Part) -> list[Fragment]:
        """Return the fragments that `part` contributes as a child of a larger fragment."""
        node, start, end = part
        if start == end:
            return [(_hash_symbol(_WORD, self.labels[node]), (), ())]
        root_bars = (part,) if self.get_label_id(part) & _BAR_FLAG else ()
        if self.is_frontier(start, end):
            return [(_hash_symbol(_VARIABLE, self.get_label_id(part)), (part,), root_bars)]
        return [
            (digest, variables, root_bars + bars)
            for digest, variables, bars in self.get_fragments(part)
        ]

    def list_splits(self, part: Part) -> list[list[Part]]:
        """Return the alternative ways to split `part`, each as a list of child parts."""
        node, start, end = part
        children, child = [], start
        while child < end:
            children.append((child, child + 1, self.ends[child]))
            child = self.ends[child]
        if len(children) < 3 or end - start == len(children):
            return [children]
        splits, last_child = [], children[len(children) - 1]
        for sibling in children[1:]:
            if self.can_start_frontier(sibling[0], end):
                splits.append([children[0], (node, children[1][0], end)])
                break
        if self.can_start_frontier(start, last_child[0]):
            splits.append([(node, start, last_child[0]), last_child])
        return splits or [children]

    def can_start_frontier(self, start: cython.int, end: cython.int) -> cython.bint:
        """Return whether the child at `start` and some next siblings could form a frontier node.

        Only siblings before the address `end` are considered.
        """
        candidate_end = self.ends[start]
        while candidate_end < end:
            candidate_end = self.ends[candidate_end]
            if self.is_frontier(start, candidate_end):
                return True
        return False

    def is_frontier(self, start: cython.int, end: cython.int) -> cython.bint:
        return self.project_span(self.word_offsets.data[start], self.word_offsets.data[end])

    def get_label_id(self, part: Part) -> cython.int:
        """Return twice the label ID of `part`, plus `_BAR_FLAG` if it is a bar node."""
        node: cython.int = part[0]
        return 2 * self.labels[node] + (part[1] > node + 1 or part[2] < self.ends[node])

    def mix_target_digest(
        self, digest: cython.longlong, part: Part, variables: tuple[Part, ...]
    ) -> cython.longlong:
        """Return `digest` mixed with the target side of the rule at `part` that has `variables`."""
        spans = {}
        for child, (_, start, end) in enumerate(variables):
            self.is_frontier(start, end)
            spans[self.projection_start] = child, self.projection_end
        self.is_frontier(part[1], part[2])
        position, target_end = self.projection_start, self.projection_end
        if part == (0, 1, self.ends[0]):
            position, target_end = 0, len(self.target)
        while position < target_end:
            if position in spans:
                child, position = spans[position]
                digest = table.extend_digest(digest, -2 - child)
            else:
                digest, position = table.extend_digest(digest, self.target[position]), position + 1
        return digest


@cython.cfunc
def _hash_symbol(kind: cython.int, label_id: cython.int) -> cython.longlong:
    return table.extend_digest(table.extend_digest(0, kind), label_id)


@cython.cfunc
def _combine_digests(digest: cython.longlong, other: cython.longlong) -> cython.longlong:
    return table.extend_digest(
        table.extend_digest(digest, other >> 32), cython.cast(cython.int, other)
    )
