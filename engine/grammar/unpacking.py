"""Unpacks the tokens of rules, so that both sides have one layout and every label is explicit.

Whole-grammar transformations read rules through this module: inversion, flattening and printing.
"""

from __future__ import annotations

import cython

from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.grammar import packing


class UnpackedSide:
    """One unpacked side. Each symbol has a kind, a name, a child (or -1) and a segment.

    A SITE is the first segment of its child, and its CLOSE the second. For each child, `labels` and
    `widths` hold its label and its segment count, and `sites` the payload of its SITE, or -1.
    """

    def __init__(self, sides: Ragged) -> None:
        self.starts, self.tokens = sides.starts, sides.values
        self.kinds, self.names = IntList(), IntList()
        self.children, self.segments = IntList(), IntList()
        self.labels, self.widths, self.sites = IntList(), IntList(), IntList()
        self.open_node_children = IntList()
        self.row = self.head = -1

    def read(self, row: cython.int, source: UnpackedSide | None) -> cython.int:
        """Unpack side `row`: a source side if `source` is None, otherwise a target side of it."""
        self.row, self.head = row, -1 if source is None else source.head
        self.width, self.word_count, self.is_tree = 1, 0, False
        if (token_count := self.starts[row + 1] - self.starts[row]) > self.names.size:
            self.reserve_symbols(token_count)
        self.kinds.size = 0
        self.labels.size = self.widths.size = self.sites.size = 0
        if source is not None:
            for child in range(source.labels.size):
                self.add_child(source.labels.data[child])
        label: cython.int = -1
        site: cython.int = -1
        for offset in range(self.starts[row], self.starts[row + 1]):
            kind, payload = (
                self.tokens[offset] & packing.KIND_MASK,
                self.tokens[offset] >> packing.KIND_BITS,
            )
            if kind == packing.SITE:
                site = payload
            elif kind == packing.VARIABLE and source is not None:
                label = payload
            elif kind in (packing.VARIABLE, packing.REFERENCE):
                reference = (
                    self.add_child(payload) << packing.SEGMENT_BITS
                    if kind == packing.VARIABLE
                    else payload
                )
                self.add_variable(
                    reference >> packing.SEGMENT_BITS, reference & packing.SEGMENT_MASK, label, site
                )
                label = site = -1
            elif kind == packing.HEAD:
                self.head = payload
            elif kind == packing.CLOSE:
                self.open_node_children.size -= 1
                self.add_symbol(
                    packing.CLOSE, 0, self.open_node_children.data[self.open_node_children.size], 1
                )
            else:
                self.add_symbol(kind, payload, -1, 0)
        return 0

    def reserve_symbols(self, symbol_count: cython.int) -> cython.int:
        """Grow the symbol arrays by `symbol_count` entries.

        Only `kinds.size` tracks the side's length, so that adding a symbol needs no `append` call.
        """
        self.kinds.reserve(self.names.size + symbol_count)
        self.children.reserve(symbol_count)
        self.segments.reserve(symbol_count)
        return self.names.reserve(symbol_count)

    def add_child(self, label: cython.int) -> cython.int:
        self.widths.append(0)
        self.sites.append(-1)
        return self.labels.append(label)

    def add_variable(
        self, child: cython.int, segment: cython.int, label: cython.int, site: cython.int
    ) -> cython.int:
        if label >= 0:
            self.labels.data[child] = label
        self.widths.data[child] += 1 if site < 0 else 2
        self.sites.data[child] = site
        return self.add_symbol(
            packing.VARIABLE if site < 0 else packing.SITE, self.labels.data[child], child, segment
        )

    def add_symbol(
        self, kind: cython.int, name: cython.int, child: cython.int, segment: cython.int
    ) -> cython.int:
        """Append a symbol within the reserved capacity, and return its index."""
        if kind in (packing.OPEN, packing.SITE):
            if self.kinds.size == 0:
                self.head, self.is_tree = name, True
            self.open_node_children.append(child)
        self.word_count += kind == packing.WORD
        self.width += kind == packing.GAP
        index = self.kinds.size
        self.kinds.size += 1
        self.kinds.data[index], self.names.data[index] = kind, name
        self.children.data[index], self.segments.data[index] = child, segment
        return index


class UnpackedRule:
    """Both unpacked sides of one rule. The buffers are reused for each rule."""

    def __init__(self, sources: Ragged, targets: Ragged) -> None:
        self.source, self.target = UnpackedSide(sources), UnpackedSide(targets)

    def read(self, source_id: cython.int, row: cython.int) -> cython.int:
        """Unpack target side `row` and, unless it is already loaded, source side `source_id`."""
        if source_id != self.source.row:
            self.source.read(source_id, None)
        return self.target.read(row, self.source)
