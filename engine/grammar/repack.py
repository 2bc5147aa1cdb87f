"""Re-encodes rules with their sides exchanged, or without the inner nodes of their trees."""

from __future__ import annotations

from dataclasses import replace

import cython
import numpy as np

from engine.core import views
from engine.core.errors import EspalierError
from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.core.vocabulary import Vocabulary
from engine.grammar import packing
from engine.grammar.grammar import Grammar, count_words
from engine.grammar.restoration import restore
from engine.grammar.unpacking import UnpackedRule, UnpackedSide

_INVERSE_FEATURES = {"egfp": "fgep", "fgep": "egfp", "egfl": "fgel", "fgel": "egfl"}


def invert(grammar: Grammar) -> Grammar:
    """Return `grammar` for the opposite direction, with its directional features exchanged.

    A binarization is specific to one direction, so it is undone.

    >>> from engine.grammar import parse_grammar
    >>> print(*invert(parse_grammar("X -> [A] de [B] ||| (NP [B] (PP of [A]))")))
    (NP [B:1] (PP of [A:2])) ||| X -> [2] de [1]
    """
    inverse = exchange_sides(restore(grammar))
    names, columns = grammar.feature_names, inverse.columns
    values = columns.feature_values.values.copy()
    if "w" in names:
        word_counts = count_words(columns.targets)
        is_word_count = columns.feature_ids.values == names.index("w")
        values[is_word_count] = word_counts[columns.feature_ids.row_indices[is_word_count]]
    counts = columns.counts.values.copy()
    target_count_offsets = columns.counts.starts[1:][columns.counts.lengths == 3] - 1
    counts[target_count_offsets - 1], counts[target_count_offsets] = (
        counts[target_count_offsets],
        counts[target_count_offsets - 1],
    )
    return Grammar(
        inverse.name_texts,
        [_INVERSE_FEATURES.get(name, name) for name in names],
        inverse.sources,
        inverse.rule_starts,
        inverse.trie,
        columns._replace(
            feature_values=Ragged(columns.feature_values.starts, values),
            counts=Ragged(columns.counts.starts, counts),
        ),
        inverse.provenance,
    )


def exchange_sides(grammar: Grammar) -> Grammar:
    """Return `grammar` with its sides exchanged. Unlike `invert`, keep its features and counts."""
    inverse = _repack_grammar(grammar, _Packer(flat=False), True)
    return inverse.with_start(*reversed(grammar.provenance.start))


def flatten(grammar: Grammar, string_label: str | None = None) -> Grammar:
    """Return the context-free grammar with the same string pairs and scores as `grammar`.

    If one side has trees and the other only repeats their labels, all labels of the string side
    become `string_label`.
    """
    grammar = restore(grammar) if grammar.shape.virtual_trees else grammar
    shape, packer = grammar.shape, _Packer(flat=True)
    if shape.has_gaps:
        raise EspalierError("a grammar with gaps or adjunction has no context-free form")
    if string_label and shape.source_trees != shape.target_trees and not shape.target_labels:
        names = Vocabulary(grammar.name_texts)
        packer.override_labels(shape.target_trees, names[string_label])
        grammar = replace(grammar, name_texts=names.strings)
    return _repack_grammar(grammar, packer, False).for_trees("none")


def invert_rows(sources: Ragged, targets: Ragged, links: Ragged) -> tuple[Ragged, Ragged, Ragged]:
    """Return `sources`, `targets` and `links`, which have one row per rule, inverted."""
    source_ids = np.arange(len(sources), dtype=np.int32)
    return *_Packer(flat=False).pack_rules(
        UnpackedRule(sources, targets), source_ids, True
    ), _reverse_links(links)


def _repack_grammar(grammar: Grammar, packer: _Packer, invert: bool) -> Grammar:
    grammar.verify_all()
    columns = grammar.columns
    try:
        sources, targets = packer.pack_rules(
            UnpackedRule(grammar.sources, columns.targets), grammar.source_ids, invert
        )
    except ValueError as error:
        rule = grammar[packer.source_starts.size - 1]
        raise EspalierError(f"cannot invert the rule {rule}: {error}") from None
    return Grammar.assemble(
        grammar.name_texts,
        grammar.feature_names,
        sources,
        np.arange(len(grammar) + 1, dtype=np.int32),
        columns._replace(
            targets=targets, links=_reverse_links(columns.links) if invert else columns.links
        ),
        grammar.provenance,
    )


def _reverse_links(links: Ragged) -> Ragged:
    sources, targets = np.divmod(links.values, 1 << packing.LINK_BITS)
    return Ragged(links.starts, targets << packing.LINK_BITS | sources).sort_rows()


@cython.final
@cython.cclass
class _Packer:
    flat: cython.bint
    # A label that replaces all of one side's, or -1.
    source_label: cython.int
    target_label: cython.int
    source_starts: IntList
    sources: IntList
    target_starts: IntList
    targets: IntList
    # For each old child: its new index, and how many of its source segments are packed.
    new_child_indices: IntList
    segment_counts: IntList

    def __init__(self, flat: bool) -> None:
        self.flat, self.source_label, self.target_label = flat, -1, -1
        self.source_starts, self.sources = IntList(1), IntList()
        self.target_starts, self.targets = IntList(1), IntList()
        self.new_child_indices, self.segment_counts = IntList(), IntList()

    def override_labels(self, on_source: bool, label: int) -> None:
        self.source_label, self.target_label = (label, -1) if on_source else (-1, label)

    def pack_rules(
        self, rule: UnpackedRule, source_ids: views.ReadInts, invert: cython.bint
    ) -> tuple[Ragged, Ragged]:
        source: UnpackedSide = rule.target if invert else rule.source
        target: UnpackedSide = rule.source if invert else rule.target
        for row in range(len(source_ids)):
            rule.read(source_ids[row], row)
            self.pack_source(source)
            self.pack_target(target, source)
            self.source_starts.append(self.sources.size)
            self.target_starts.append(self.targets.size)
        return (
            Ragged(self.source_starts.array(), self.sources.array()),
            Ragged(self.target_starts.array(), self.targets.array()),
        )

    @cython.cfunc
    def pack_source(self, side: UnpackedSide) -> cython.int:
        self.new_child_indices.size = self.segment_counts.size = rank = 0
        for _ in range(side.labels.size):
            self.new_child_indices.append(-1)
            self.segment_counts.append(0)
        for index in range(side.kinds.size):
            child, segment = side.children.data[index], side.segments.data[index]
            if not self.pack_structure(side, index, self.sources):
                continue
            if segment != self.segment_counts.data[child]:
                raise ValueError("a source side must have each variable's segments in order")
            self.segment_counts.data[child] += 1
            if segment:
                self.sources.append(self.encode_reference(child, segment))
            else:
                self.new_child_indices.data[child] = rank
                rank += 1
                label = _choose_label(self.source_label, side.labels.data[child])
                self.sources.append(label << packing.KIND_BITS | packing.VARIABLE)
        if self.flat or not side.is_tree:
            self.sources.append(
                _choose_label(self.source_label, side.head) << packing.KIND_BITS | packing.HEAD
            )
        return 0

    @cython.cfunc
    def pack_target(self, side: UnpackedSide, source: UnpackedSide) -> cython.int:
        for index in range(side.kinds.size):
            child = side.children.data[index]
            if self.pack_structure(side, index, self.targets):
                label = _choose_label(self.target_label, side.labels.data[child])
                if label != _choose_label(self.source_label, source.labels.data[child]):
                    self.targets.append(label << packing.KIND_BITS | packing.VARIABLE)
                self.targets.append(self.encode_reference(child, side.segments.data[index]))
        head = _choose_label(self.target_label, side.head)
        if (self.flat or not side.is_tree) and head != _choose_label(
            self.source_label, source.head
        ):
            self.targets.append(head << packing.KIND_BITS | packing.HEAD)
        return 0

    @cython.cfunc
    def pack_structure(self, side: UnpackedSide, index: cython.int, tokens: IntList) -> cython.bint:
        """Append symbol `index` to `tokens`, except its variable, and return whether it has one."""
        kind = side.kinds.data[index]
        if kind == packing.SITE:
            tokens.append(
                side.sites.data[side.children.data[index]] << packing.KIND_BITS | packing.SITE
            )
        elif kind != packing.VARIABLE and not (self.flat and kind in (packing.OPEN, packing.CLOSE)):
            tokens.append(side.names.data[index] << packing.KIND_BITS | kind)
        return kind in (packing.VARIABLE, packing.SITE)

    @cython.cfunc
    @cython.exceptval(check=False)
    def encode_reference(self, child: cython.int, segment: cython.int) -> cython.int:
        return (
            self.new_child_indices.data[child] << packing.SEGMENT_BITS | segment
        ) << packing.KIND_BITS | packing.REFERENCE


@cython.cfunc
@cython.exceptval(check=False)
def _choose_label(override: cython.int, default: cython.int) -> cython.int:
    return override if override >= 0 else default
