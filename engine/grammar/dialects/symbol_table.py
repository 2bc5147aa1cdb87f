"""Assigns ids to the distinct symbols of rules being written, so that each is formatted once."""

from __future__ import annotations

import cython

from engine.core import table, views
from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.core.table import Table
from engine.grammar import packing
from engine.grammar.grammar import Grammar
from engine.grammar.symbols import Kind, Symbol
from engine.grammar.unpacking import UnpackedRule, UnpackedSide

# The width of a `Kind`, including the kinds that occur only in text.
_TEXT_KIND_BITS = cython.declare(cython.const[cython.int], 4)


@cython.final
@cython.cclass
class SymbolTable:
    distinct_symbols: list[tuple[Symbol, bool]]
    grammar: Grammar
    rule: UnpackedRule
    is_head_last: cython.bint
    symbol_ids: Table

    def __init__(self, grammar: Grammar, is_head_last: bool) -> None:
        self.grammar, self.is_head_last = grammar, is_head_last
        self.rule = UnpackedRule(grammar.sources, grammar.columns.targets)
        self.distinct_symbols, self.symbol_ids = [], Table()

    def get_symbols_from(self, first_id: int) -> list[tuple[Symbol, bool]]:
        """Return the symbols from `first_id` on, each with whether it is on the source side."""
        return self.distinct_symbols[first_id:]

    def encode_sides(
        self, source_ids: views.ReadInts, rows: views.ReadInts, on_source: cython.bint
    ) -> Ragged:
        """Return one side of each rule in `rows` as symbol ids, including a flat side's head."""
        side: UnpackedSide = self.rule.source if on_source else self.rule.target
        other_side: UnpackedSide = self.rule.target if on_source else self.rule.source
        starts: IntList = IntList(1)
        symbol_ids: IntList = IntList()
        for index in range(len(rows)):
            self.rule.read(source_ids[index], rows[index])
            if not side.is_tree and not self.is_head_last:
                symbol_ids.append(
                    self.get_symbol_id(packing.HEAD, side.head, other_side.head, -1, 0, on_source)
                )
            for position in range(side.kinds.size):
                kind, name = side.kinds.data[position], side.names.data[position]
                if kind in (packing.VARIABLE, packing.SITE):
                    child = side.children.data[position]
                    detail = (
                        side.sites.data[child]
                        if kind == packing.SITE
                        else side.segments.data[position]
                    )
                    label = other_side.labels.data[child]
                    symbol_ids.append(
                        self.get_symbol_id(kind, name, label, child, detail, on_source)
                    )
                else:
                    symbol_ids.append(self.get_symbol_id(kind, name, -1, -1, 0, on_source))
            if not side.is_tree and self.is_head_last:
                symbol_ids.append(
                    self.get_symbol_id(packing.HEAD, side.head, other_side.head, -1, 0, on_source)
                )
            starts.append(symbol_ids.size)
        return Ragged(starts.array(), symbol_ids.array())

    def compute_leaf_links(
        self, source_ids: views.ReadInts, rows: views.ReadInts, with_variables: cython.bint
    ) -> Ragged:
        """Return the alignment of each rule in `rows`, with positions that count variables too."""
        link_starts: views.ReadInts = self.grammar.columns.links.starts
        links: views.ReadInts = self.grammar.columns.links.values
        starts, leaf_links = IntList(1), IntList()
        source_words, source_children = IntList(), IntList()
        target_words, target_children = IntList(), IntList()
        for index in range(len(rows)):
            self.rule.read(source_ids[index], rows[index])
            _compute_leaf_positions(self.rule.source, source_words, source_children)
            _compute_leaf_positions(self.rule.target, target_words, target_children)
            for offset in range(link_starts[rows[index]], link_starts[rows[index] + 1]):
                source = source_words.data[links[offset] >> packing.LINK_BITS]
                leaf_links.append(
                    source << packing.LINK_BITS
                    | target_words.data[links[offset] % (1 << packing.LINK_BITS)]
                )
            for child in range(source_children.size if with_variables else 0):
                leaf_links.append(
                    source_children.data[child] << packing.LINK_BITS | target_children.data[child]
                )
            starts.append(leaf_links.size)
        return Ragged(starts.array(), leaf_links.array()).sort_rows()

    @cython.cfunc
    def get_symbol_id(
        self,
        kind: cython.int,
        name: cython.int,
        other_name: cython.int,
        child: cython.int,
        detail: cython.int,
        on_source: cython.bint,
    ) -> cython.int:
        """Return the symbol's id. `detail` is a variable's segment, or 1 for an obligatory site."""
        key = table.extend_digest(
            table.extend_digest(table.extend_digest(0, name), other_name), child
        )
        symbol_id = self.symbol_ids.intern_key(
            table.extend_digest(key, (detail << _TEXT_KIND_BITS | kind) << 1 | on_source)
        )
        if symbol_id == len(self.distinct_symbols):
            names = self.grammar.name_texts
            symbol = Symbol(
                Kind(kind),
                None if kind in (Kind.CLOSE, Kind.GAP) else names[name],
                child,
                detail if kind == packing.VARIABLE else 0,
                kind == packing.SITE and detail > 0,
                names[other_name] if other_name >= 0 else None,
            )
            self.distinct_symbols.append((symbol, on_source))
        return symbol_id


@cython.cfunc
def _compute_leaf_positions(side: UnpackedSide, words: IntList, children: IntList) -> cython.int:
    """Store the leaf positions of the words and children of `side` in `words` and `children`."""
    words.size = children.size = position = 0
    children.reserve(side.labels.size)
    for index in range(side.kinds.size):
        if side.kinds.data[index] == packing.WORD:
            words.append(position)
        elif side.kinds.data[index] == packing.VARIABLE:
            children.data[side.children.data[index]] = position
        position += side.kinds.data[index] in (packing.WORD, packing.VARIABLE)
    return 0
