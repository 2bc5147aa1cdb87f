"""A grammar as input to a string parser: the leaves of each source side, and its categories.

A *pattern* is encoded like a flat source side, with categories as labels. Rules that share one are
interchangeable in any derivation. The source sides of a plain context-free grammar are already
patterns, so its trie is reused, and a compiled grammar stays on disk.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cython
import numpy as np

from engine.core import table, views
from engine.core.errors import EspalierError
from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.core.table import Table
from engine.grammar import packing
from engine.grammar.categories import Categories, Category, Role
from engine.grammar.grammar import Grammar
from engine.grammar.trie import Trie, build_trie
from engine.grammar.unpacking import UnpackedRule
from engine.grammar.virtual import FRAGMENT, PART

NOTHING = cython.declare(cython.int, Role.NOTHING)
OPTIONAL = cython.declare(cython.int, Role.OPTIONAL)

# The bit positions of the widths in a category's key. The role takes the lowest bits.
_SOURCE_WIDTH_SHIFT = cython.declare(cython.const[cython.int], 16)
_TARGET_WIDTH_SHIFT = cython.declare(cython.const[cython.int], 2)


@dataclass(frozen=True, eq=False)
class Patterns:
    """The patterns of a grammar, numbered in order of first appearance."""

    grammar: Grammar
    categories: Categories
    sides: Ragged
    trie: Trie
    rows: Ragged | None
    """The rules of each pattern; None where those are the rules of the same source side."""

    @cached_property
    def heads(self) -> views.Ints:
        self.grammar.verify_all()
        return self.sides.values[self.sides.starts[1:] - 1] >> packing.KIND_BITS

    @cached_property
    def start(self) -> Category:
        """The declared start category or, by default, the head of the first rule without gaps."""
        _, first_patterns = np.unique(self.heads, return_index=True)
        heads = [self.categories[head] for head in self.heads[np.sort(first_patterns)].tolist()]
        heads = [head for head in heads if head.is_standalone]
        declared = self.grammar.provenance.start
        if len(declared) == 1:
            heads = [head for side in (0, 1) for head in heads if head.labels[side] == declared[0]]
        elif declared:
            heads = [Category(declared[0], declared[1])]
        if declared and not heads:
            return Category(declared[0], declared[0])
        if not heads:
            raise EspalierError("no rule of this grammar can start a derivation")
        return heads[0]

    @cached_property
    def source_words(self) -> frozenset[str]:
        self.grammar.verify_all()
        tokens = self.sides.values
        word_ids = np.flatnonzero(
            np.bincount(tokens[tokens & packing.KIND_MASK == packing.WORD] >> packing.KIND_BITS)
        )
        return frozenset([self.grammar.name_texts[word] for word in word_ids.tolist()])

    @cached_property
    def implied_nulls(self) -> list[Category]:
        """The null adjunction categories of optional sites that have no explicit null rule."""
        nulls = [site.fillers[1] for site in self.categories.list_optional_sites()]
        return [null for null in nulls if self.categories.get_id(null) not in self.heads]

    @cached_property
    def is_part(self) -> views.Ints:
        """For each category, whether it is a V of `engine.grammar.virtual`."""
        return self.categories.match_label_prefixes(PART)

    @cached_property
    def is_virtual(self) -> views.Ints:
        return self.categories.match_label_prefixes(PART, FRAGMENT)

    def get_rule_pattern_ids(self) -> views.Ints:
        """Return the pattern id of each rule."""
        if self.rows is None:
            return self.grammar.source_ids
        patterns = np.empty(len(self.grammar), np.int32)
        patterns[self.rows.values] = self.rows.row_indices
        return patterns


def find_patterns(grammar: Grammar) -> Patterns:
    categories, shape = Categories(grammar.names), grammar.shape
    if not (shape.source_trees or shape.target_labels or shape.has_gaps):
        return Patterns(grammar, categories, grammar.sources, grammar.trie, None)
    grammar.verify_all()
    sides = _Flattener(grammar, categories).build_patterns(grammar.source_ids)
    trie, first_rows, pattern_ids = build_trie(sides)
    rows = Ragged.group_indices(pattern_ids)
    return Patterns(grammar, categories, sides.take(first_rows), trie, rows)


@cython.final
@cython.cclass
class _Flattener:
    rule: UnpackedRule
    names: list[str]
    categories: Categories
    label_pairs: Table
    category_ids: Table

    def __init__(self, grammar: Grammar, categories: Categories) -> None:
        self.rule = UnpackedRule(grammar.sources, grammar.columns.targets)
        self.names, self.categories = grammar.name_texts, categories
        self.label_pairs, self.category_ids = Table(), Table()

    def build_patterns(self, source_ids: views.ReadInts) -> Ragged:
        starts: IntList = IntList(1)
        tokens: IntList = IntList()
        source = self.rule.source
        for row in range(len(source_ids)):
            self.rule.read(source_ids[row], row)
            for index in range(source.kinds.size):
                kind, child = source.kinds.data[index], source.children.data[index]
                if kind in (packing.WORD, packing.GAP):
                    tokens.append(source.names.data[index] << packing.KIND_BITS | kind)
                elif child >= 0 and (segment := source.segments.data[index]):
                    tokens.append(
                        (child << packing.SEGMENT_BITS | segment) << packing.KIND_BITS
                        | packing.REFERENCE
                    )
                elif child >= 0:
                    tokens.append(
                        self.get_tail_category(child) << packing.KIND_BITS | packing.VARIABLE
                    )
            tokens.append(self.get_head_category() << packing.KIND_BITS | packing.HEAD)
            starts.append(tokens.size)
        return Ragged(starts.array(), tokens.array())

    @cython.cfunc
    def get_head_category(self) -> cython.int:
        source, target = self.rule.source, self.rule.target
        is_null: cython.bint = (
            source.is_tree
            and target.is_tree
            and source.labels.size == 0
            and source.kinds.size == target.kinds.size == 3
            and source.width == target.width == 2
        )
        return self.get_category_id(
            source.head, target.head, source.width, target.width, NOTHING * is_null
        )

    @cython.cfunc
    def get_tail_category(self, child: cython.int) -> cython.int:
        source, target = self.rule.source, self.rule.target
        return self.get_category_id(
            source.labels.data[child],
            target.labels.data[child],
            source.widths.data[child],
            target.widths.data[child],
            OPTIONAL * (max(source.sites.data[child], target.sites.data[child]) == 0),
        )

    @cython.cfunc
    def get_category_id(
        self,
        source: cython.int,
        target: cython.int,
        source_width: cython.int,
        target_width: cython.int,
        role: cython.int,
    ) -> cython.int:
        label_pair_id = self.label_pairs.intern_key(table.pack_key(source, target))
        widths = source_width << _SOURCE_WIDTH_SHIFT | target_width << _TARGET_WIDTH_SHIFT
        key = table.pack_key(label_pair_id, widths | role)
        if (category_id := self.category_ids.get(key)) >= 0:
            return category_id
        source_label, target_label = self.names[source], self.names[target]
        category = Category(source_label, target_label, source_width, target_width, Role(role))
        return self.category_ids.put(key, self.categories.get_id(category), 0)
