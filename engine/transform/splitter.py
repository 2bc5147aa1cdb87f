"""Splits every rule of a grammar according to a planner (Zhang, Huang, Gildea and Knight 2006).

    ADJP -> [RB] fuze [PP] de [NN] ||| [RB] responsible for the [NN] [PP]

    ADJP -> [V·1] [V·3] ||| [V·1] [V·3]            with the rule's features
    V·1 -> [RB] fuze ||| [RB]
    V·2 -> [PP] de ||| [PP]
    V·3 -> [V·2] [NN] ||| responsible for the [NN] [V·2]

Source words join the child on their left, or the first child. A virtual symbol's key is the
whole content of its rule, so rules that have a part in common share it.
"""

from __future__ import annotations

from typing import NamedTuple

import cython
import numpy as np

from engine.core import table, views
from engine.core.errors import EspalierError, SearchTooLarge
from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.grammar import packing, virtual
from engine.grammar.grammar import Grammar
from engine.grammar.restoration import Restoration
from engine.grammar.unpacking import UnpackedRule, UnpackedSide
from engine.transform.planner import Planner
from engine.transform.side_splitter import SideSplitter
from engine.transform.virtual_symbols import VirtualSymbols

VIRTUAL_ROW = cython.declare(cython.int, virtual.VIRTUAL_ROW)
WRAPPER_ROW = cython.declare(cython.int, virtual.WRAPPER_ROW)


class SplitConfig(NamedTuple):
    """The grammar to split, and how.

    A rule that has gaps or adjunction is unchanged. Every other rule becomes flat.
    """

    grammar: Grammar
    planner: Planner
    keep_trees: bool
    """Whether a T symbol represents the inner nodes of the original rule."""
    isolate_words: bool = False
    """Whether each source word gets a rule of its own, and is joined in a step of its own."""


class SplitRuleCounts(NamedTuple):
    rules: int
    parts: int
    """The number of rules whose head is a V symbol."""
    fragments: int
    """The number of wrapper rules, which rewrite a head as a T symbol."""


def split_rules(config: SplitConfig) -> Restoration:
    """Split the rules of `config.grammar`, and return the result with its lineage.

    A rule that is split loses its alignment, which would link the words of different parts.
    """
    grammar, splitter = config.grammar, _GrammarSplitter(config, True)
    splitter.split_all(grammar.source_ids)
    sources, targets, rows = splitter.get_result()
    alignment_rows = np.where(splitter.is_unsplit.array()[rows.clip(0)], rows, VIRTUAL_ROW)
    binarized, order = grammar.replace_sides(
        splitter.symbols.names, sources, targets, rows, alignment_rows
    )
    return Restoration(grammar, binarized, rows[order])


def count_split_rules(config: SplitConfig) -> SplitRuleCounts:
    """Count the rules that `split_rules(config)` would create, in far less time and memory."""
    splitter = _GrammarSplitter(config, False)
    splitter.split_all(config.grammar.source_ids)
    part_count, rule_count = (
        splitter.part_rules.count,
        splitter.top_rules.count + splitter.part_rules.count,
    )
    return SplitRuleCounts(rule_count, part_count, splitter.top_rules.count - len(config.grammar))


@cython.final
@cython.cclass
class _RuleBuffer:
    """A buffer of rules. Append tokens, then call `add_rule` or `discard_rule`."""

    source_starts: IntList
    sources: IntList
    target_starts: IntList
    targets: IntList
    rows: IntList
    count: cython.int
    stores_rules: cython.bint

    def __init__(self, capacity: int, stores_rules: bool) -> None:
        self.count, self.stores_rules, capacity = 0, stores_rules, capacity * stores_rules
        self.source_starts, self.target_starts = (
            IntList(1, capacity=capacity),
            IntList(1, capacity=capacity),
        )
        self.sources, self.targets = IntList(capacity=4 * capacity), IntList(capacity=4 * capacity)
        self.rows = IntList(capacity=capacity)

    @cython.cfunc
    def add_rule(
        self, row: cython.int, source_head: cython.int, target_head: cython.int
    ) -> cython.int:
        """End the pending rule, which originates from `row`. Negative heads are not written."""
        self.count += 1
        if not self.stores_rules:
            self.discard_rule()
            return 0
        if source_head >= 0:
            self.sources.append(source_head << packing.KIND_BITS | packing.HEAD)
        if target_head != source_head:
            self.targets.append(target_head << packing.KIND_BITS | packing.HEAD)
        self.source_starts.append(self.sources.size)
        self.target_starts.append(self.targets.size)
        return self.rows.append(row)

    @cython.cfunc
    @cython.exceptval(check=False)
    def compute_digest(self) -> cython.longlong:
        digest: cython.longlong = 0
        for index in range(self.source_starts.data[self.rows.size], self.sources.size):
            digest = table.extend_digest(digest, self.sources.data[index])
        digest = table.extend_digest(digest, packing.HEAD)
        for index in range(self.target_starts.data[self.rows.size], self.targets.size):
            digest = table.extend_digest(digest, self.targets.data[index])
        return digest

    @cython.cfunc
    def discard_rule(self) -> None:
        self.sources.size = self.source_starts.data[self.rows.size]
        self.targets.size = self.target_starts.data[self.rows.size]

    def get_sides(self) -> list[Ragged]:
        return [
            Ragged(self.source_starts.array(), self.sources.array()),
            Ragged(self.target_starts.array(), self.targets.array()),
        ]


@cython.final
@cython.cclass
class _GrammarSplitter:
    grammar: Grammar
    row: cython.int
    symbols: VirtualSymbols
    is_unsplit: IntList
    rule: UnpackedRule
    planner: Planner
    keep_trees: cython.bint
    isolate_words: cython.bint
    source: SideSplitter
    target: SideSplitter
    # The top rules come first in the result, so that it starts as the original grammar does.
    top_rules: _RuleBuffer
    part_rules: _RuleBuffer
    source_head: cython.int
    target_head: cython.int
    # The labels of each side splitter node, and the side splitter node of each planner node.
    source_labels: IntList
    target_labels: IntList
    nodes: IntList
    members: IntList
    members_by_source: IntList
    members_by_target: IntList

    def __init__(self, config: SplitConfig, stores_rules: bool) -> None:
        grammar, self.planner, self.keep_trees, self.isolate_words = config
        grammar.verify_all()
        self.grammar = grammar
        self.symbols = VirtualSymbols(grammar, not stores_rules)
        self.is_unsplit = IntList(len(grammar), True)
        self.rule = UnpackedRule(grammar.sources, grammar.columns.targets)
        self.source, self.target = SideSplitter(), SideSplitter()
        self.top_rules, self.part_rules = (
            _RuleBuffer(2 * len(grammar), stores_rules),
            _RuleBuffer(4 * len(grammar), stores_rules),
        )
        self.source_labels, self.target_labels = IntList(), IntList()
        self.nodes, self.members = IntList(), IntList()
        self.members_by_source, self.members_by_target = IntList(), IntList()

    def split_all(self, sides: views.ReadInts) -> None:
        for row in range(len(sides)):
            self.row = row
            self.rule.read(sides[row], row)
            if _has_gaps(self.rule.source) or _has_gaps(self.rule.target):
                _copy_tokens(self.rule.source, self.top_rules.sources)
                _copy_tokens(self.rule.target, self.top_rules.targets)
                self.top_rules.add_rule(row, -1, -1)
                continue
            try:
                self.start_rule()
                self.split_rule()
            except SearchTooLarge as error:
                raise EspalierError(f"cannot split the rule {self.grammar[row]}: {error}") from None

    def get_result(self) -> tuple[Ragged, Ragged, views.Ints]:
        sources, targets = map(
            Ragged.concatenate,
            zip(self.top_rules.get_sides(), self.part_rules.get_sides(), strict=True),
        )
        return (
            sources,
            targets,
            np.concatenate([self.top_rules.rows.array(), self.part_rules.rows.array()]),
        )

    @cython.cfunc
    def start_rule(self) -> cython.int:
        source, target = self.rule.source, self.rule.target
        self.source_head, self.target_head = source.head, target.head
        if self.keep_trees and (source.is_tree or target.is_tree):
            self.source_head = self.target_head = self.wrap_fragment()
        rank = source.labels.size
        self.source_labels.size = self.target_labels.size = self.nodes.size = 0
        self.source_labels.reserve(rank)
        self.target_labels.reserve(rank)
        self.nodes.reserve(rank)
        for child in range(rank):
            self.source_labels.data[child] = source.labels.data[child]
            self.target_labels.data[child] = target.labels.data[child]
            self.nodes.data[child] = child
        _load_side(source, self.source)
        _load_side(target, self.target)
        self.planner.order.size = 0
        for index in range(self.target.side.size):
            if self.target.side.data[index] < 0:
                self.planner.order.append(~self.target.side.data[index])
        return 0

    @cython.cfunc
    def split_rule(self) -> cython.int:
        planner, rank = self.planner, self.nodes.size
        group_count = planner.plan_groups()
        if self.isolate_words and self.source.side.size > 1:
            self.join_isolated_words()
        elif group_count > 1:
            for child in range(rank):
                if self.has_free_word(
                    self.source.segment_starts.data[child] - 1
                ) or self.has_free_word(self.source.segment_ends.data[child]):
                    self.members.size = 0
                    self.members.append(child)
                    node = self.join_members(True, False)
                    self.nodes.data[child] = node
        else:
            self.members.size = 0
            for child in range(rank):
                self.members.append(child)
            self.source.join_nodes(self.members, True)
            return self.add_top()
        for group in range(group_count):
            self.members.size = 0
            for index in range(planner.starts.data[group], planner.starts.data[group + 1]):
                self.members.append(self.nodes.data[planner.members.data[index]])
            self.nodes.append(self.join_members(False, True))
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def has_free_word(self, position: cython.int) -> cython.bint:
        return 0 <= position < self.source.side.size and self.source.is_free_word.data[position]

    @cython.cfunc
    def join_isolated_words(self) -> cython.int:
        node: cython.int = -1
        child: cython.int = -1
        for position in range(self.source.side.size):
            next_node = ~self.source.side.data[position]
            if next_node >= 0:
                child, node = next_node, node if child < 0 else -1
            else:
                self.source.add_word_node(position, position + 1)
                self.target.add_word_node(0, 0)
                self.members.size = 0
                next_node = self.add_part()
            if node >= 0:
                self.members.size = 0
                self.members.append(node)
                self.members.append(next_node)
                next_node = self.join_members(False, False)
            node = next_node
            if child >= 0:
                self.nodes.data[child] = node
        return 0

    @cython.cfunc
    def join_members(
        self, consumes_source_words: cython.bint, consumes_target_words: cython.bint
    ) -> cython.int:
        """Add the rule for `members`, optionally with adjacent words, and return its node."""
        node = self.source.join_nodes(self.members, consumes_source_words)
        if self.source.covers_side(node):
            self.add_top()
            return node
        self.target.join_nodes(self.members, consumes_target_words)
        return self.add_part()

    @cython.cfunc
    def add_top(self) -> cython.int:
        self.target.join_nodes(self.members, True)
        self.write_tokens(self.top_rules)
        return self.top_rules.add_rule(self.row, self.source_head, self.target_head)

    @cython.cfunc
    def add_part(self) -> cython.int:
        """Add the virtual rule for the last join, unless it exists, and return its node."""
        self.is_unsplit.data[self.row] = False
        self.write_tokens(self.part_rules)
        label = self.symbols.get_part_symbol(self.part_rules.compute_digest())
        if self.symbols.is_new:
            self.part_rules.add_rule(VIRTUAL_ROW, label, label)
        else:
            self.part_rules.discard_rule()
        self.source_labels.append(label)
        return self.target_labels.append(label)

    @cython.cfunc
    def write_tokens(self, rules: _RuleBuffer) -> cython.int:
        """Append the source and target tokens of the last join to `rules`."""
        _invert_permutation(self.source.member_indices, self.members.size, self.members_by_source)
        _invert_permutation(self.target.member_indices, self.members.size, self.members_by_target)
        first = rules.sources.reserve(self.source.group_steps.size)
        for index in range(self.source.group_steps.size):
            step = self.source.group_steps.data[index]
            if step < 0 and step != packing.GAP_STEP and not ~step & packing.SEGMENT_MASK:
                node = self.members.data[self.members_by_source.data[~step >> packing.SEGMENT_BITS]]
                rules.sources.data[first + index] = (
                    self.source_labels.data[node] << packing.KIND_BITS | packing.VARIABLE
                )
            else:
                rules.sources.data[first + index] = _encode_step(step)
        for index in range(self.target.group_steps.size):
            step = self.target.group_steps.data[index]
            if step < 0 and step != packing.GAP_STEP:
                member = self.members_by_target.data[~step >> packing.SEGMENT_BITS]
                label = self.target_labels.data[self.members.data[member]]
                if label != self.source_labels.data[self.members.data[member]]:
                    rules.targets.append(label << packing.KIND_BITS | packing.VARIABLE)
                step = ~(
                    self.source.member_indices.data[member] << packing.SEGMENT_BITS
                    | ~step & packing.SEGMENT_MASK
                )
            rules.targets.append(_encode_step(step))
        return 0

    @cython.cfunc
    def wrap_fragment(self) -> cython.int:
        """Return the T symbol for the rule's inner nodes, and add its wrapper rule if it is new."""
        source, target = self.rule.source, self.rule.target
        label = self.symbols.get_fragment_symbol(source, target)
        if self.symbols.is_new:
            self.top_rules.sources.append(label << packing.KIND_BITS | packing.VARIABLE)
            self.top_rules.targets.append(packing.REFERENCE)
            self.top_rules.add_rule(WRAPPER_ROW, source.head, target.head)
        return label


@cython.cfunc
@cython.exceptval(check=False)
def _has_gaps(side: UnpackedSide) -> cython.bint:
    for child in range(side.widths.size):
        if side.widths.data[child] > 1:
            return True
    return side.width > 1


@cython.cfunc
def _copy_tokens(side: UnpackedSide, tokens: IntList) -> cython.int:
    for index in range(side.starts[side.row], side.starts[side.row + 1]):
        tokens.append(side.tokens[index])
    return 0


@cython.cfunc
def _load_side(side: UnpackedSide, splitter: SideSplitter) -> cython.int:
    splitter.start_rule(side.labels.size, side.kinds.size)
    for index in range(side.kinds.size):
        if side.kinds.data[index] == packing.WORD:
            splitter.add_step(side.names.data[index])
        elif side.kinds.data[index] == packing.VARIABLE:
            splitter.add_step(~side.children.data[index])
    return 0


@cython.cfunc
def _invert_permutation(member_indices: IntList, count: cython.int, members: IntList) -> cython.int:
    members.size = 0
    members.reserve(count)
    for member in range(count):
        members.data[member_indices.data[member]] = member
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def _encode_step(step: cython.int) -> cython.int:
    if step >= 0:
        return step << packing.KIND_BITS | packing.WORD
    return (
        packing.GAP if step == packing.GAP_STEP else ~step << packing.KIND_BITS | packing.REFERENCE
    )
