"""Numbers and names the symbols that splitting rules adds; see `engine.grammar.virtual`."""

from __future__ import annotations

import cython
import numpy as np

from engine.core import table
from engine.core.table import Table
from engine.grammar import packing, virtual
from engine.grammar.grammar import Grammar
from engine.grammar.unpacking import UnpackedSide

PART = cython.declare(str, virtual.PART)
FRAGMENT = cython.declare(bytes, virtual.FRAGMENT.encode())
OPENS = cython.declare(cython.uchar, ord(virtual.OPENS))
CLOSES = cython.declare(cython.uchar, ord(virtual.CLOSES))
LEAF = cython.declare(cython.uchar, ord(virtual.LEAF))
BETWEEN_SIDES = cython.declare(cython.uchar, ord(virtual.BETWEEN_SIDES))


class VirtualSymbols:
    """The table of virtual symbols. After a lookup, `is_new` tells whether a rule is still needed.

    Each new name is appended to `names`, unless `is_counting`.
    """

    def __init__(self, grammar: Grammar, is_counting: bool) -> None:
        names = grammar.name_texts
        self.names, self.is_counting = names.copy(), is_counting
        self.existing_ids = {
            name: name_id for name_id, name in enumerate(names) if virtual.is_virtual(name)
        }
        tokens = grammar.sources.values if self.existing_ids else grammar.sources.values[:0]
        labels = np.unique(
            tokens[tokens & packing.KIND_MASK != packing.WORD] >> packing.KIND_BITS
        ).tolist()
        self.original_labels = {names[label] for label in labels if label < len(names)}
        self.escaped_names: list[bytes | None] = [None] * len(names)
        self.ids_by_digest, self.text = Table(len(grammar).bit_length() + 1), bytearray()
        self.next_id, self.part_count, self.is_new = len(names), 0, False

    def get_part_symbol(self, digest: cython.longlong) -> cython.int:
        """Return the ID of the V symbol for a rule whose tokens have `digest`."""
        symbol_id = self.intern_digest(digest)
        while self.is_new and not self.is_counting:
            self.part_count += 1
            text = f"{PART}{self.part_count}"
            if not self.original_labels or text not in self.original_labels:
                return self.register_name(digest, text)
        return symbol_id

    def get_fragment_symbol(self, source: UnpackedSide, target: UnpackedSide) -> cython.int:
        """Return the ID of the T symbol for the inner nodes of `source` and `target`."""
        digest = _hash_brackets(target, _hash_brackets(source, -1))
        symbol_id = self.intern_digest(digest)
        if not self.is_new or self.is_counting:
            return symbol_id
        self.text = bytearray(FRAGMENT)
        self.write_brackets(source, target)
        self.text.append(BETWEEN_SIDES)
        self.write_brackets(target, source)
        return self.register_name(digest, self.text.decode())

    def intern_digest(self, digest: cython.longlong) -> cython.int:
        symbol_id = self.ids_by_digest.setdefault(digest, self.next_id)
        self.is_new = symbol_id == self.next_id
        self.next_id += self.is_new
        return symbol_id

    def register_name(self, digest: cython.longlong, text: str) -> cython.int:
        """Register `text` as the name of the new symbol for `digest`, and return its ID.

        A word, or an undone binarization, may already have that name. Its ID is then reused.
        """
        if self.existing_ids and text in self.existing_ids:
            self.next_id -= 1
            return self.ids_by_digest.put(digest, self.existing_ids[text], 0)
        self.names.append(text)
        return self.next_id - 1

    def write_brackets(self, side: UnpackedSide, other_side: UnpackedSide) -> cython.int:
        if not side.is_tree and side.head != other_side.head:
            self.write_label(side.head)
        for index in range(side.kinds.size if side.is_tree else 0):
            if (kind := side.kinds.data[index]) == packing.OPEN:
                self.write_label(side.names.data[index])
            self.text.append(
                OPENS if kind == packing.OPEN else CLOSES if kind == packing.CLOSE else LEAF
            )
        return 0

    def write_label(self, label: cython.int) -> cython.int:
        if self.escaped_names[label] is None:
            self.escaped_names[label] = virtual.escape_label(self.names[label]).encode()
        byte: cython.uchar
        for byte in cython.cast(bytes, self.escaped_names[label]):
            self.text.append(byte)
        return 0


@cython.cfunc
@cython.exceptval(check=False)
def _hash_brackets(side: UnpackedSide, digest: cython.longlong) -> cython.longlong:
    for index in range(side.kinds.size if side.is_tree else 0):
        kind = side.kinds.data[index]
        token = (
            side.names.data[index] << packing.KIND_BITS | kind
            if kind in (packing.OPEN, packing.CLOSE)
            else packing.WORD
        )
        digest = table.extend_digest(digest, token)
    return table.extend_digest(digest, side.head << packing.KIND_BITS | packing.HEAD)
