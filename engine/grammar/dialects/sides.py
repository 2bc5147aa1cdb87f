"""Encodes the text of a rule's sides as tokens: validates the brackets and links the variables.

The dialect parses each distinct chunk once, in Python. After that a chunk costs one hash lookup.
"""

from __future__ import annotations

import cython

from engine.core.files import normalize_text
from engine.core.lists import IntList
from engine.core.table import Table
from engine.core.vocabulary import Vocabulary
from engine.grammar import packing
from engine.grammar.dialects.cursor import Cursor
from engine.grammar.dialects.text import HeadPosition, TextDialect
from engine.grammar.notation import check_comment

_MAX_SEGMENTS = 30


class SideReader:
    """Reads a source side, then any number of its target sides. Invalid input raises `ValueError`.

    For each leaf of a side, `source_leaves` or `target_leaves` holds its index among the words, or
    `~child`. If the alignment pairs the variables, `aligned_source_leaves` must hold the source
    leaf of each target leaf.
    """

    def __init__(self, dialect: TextDialect) -> None:
        self.names = Vocabulary()
        self.read_chunk, self.has_head_field = (
            dialect.read_chunk,
            dialect.head_position is HeadPosition.FIELD,
        )
        self.default_head = self.names[dialect.default_head] if dialect.default_head else -1
        self.source_leaves, self.target_leaves, self.aligned_source_leaves = (
            IntList(),
            IntList(),
            IntList(),
        )
        self.chunk_ids = Table()
        self.chunks: list[str] = []
        self.symbol_starts = IntList(1)
        self.kinds, self.symbol_names = IntList(), IntList()
        self.symbol_links, self.symbol_segments = IntList(), IntList()
        # For each child, the symbol that introduced it, and a bit for each segment seen so far.
        self.children, self.child_segments = IntList(), IntList()
        self.child_is_site = IntList()
        self.source_head = self.head = self.depth = self.word_count = 0

    def read_side(self, cursor: Cursor, tokens: IntList, is_source: cython.bint) -> cython.int:
        """Append the side that follows the cursor to `tokens`, and return its number of words."""
        side_start = tokens.size
        self.is_source, self.head, self.depth, self.word_count = is_source, -1, 0, 0
        self.leaves = self.source_leaves if is_source else self.target_leaves
        self.leaves.size, self.has_ended = 0, False
        if is_source:
            self.children.size = self.child_segments.size = self.child_is_site.size = 0
        if is_source and self.has_head_field:
            self.read_head_field(cursor)
        for child in range(self.child_segments.size):
            self.child_segments.data[child] = 0
        while cursor.advance_in_field():
            chunk_id = self.get_chunk_id(cursor)
            symbol = self.symbol_starts.data[chunk_id]
            kind = self.kinds.data[symbol]
            if kind == packing.COMMENT:
                start = cursor.start
                cursor.skip_to_line_end()
                spacing = cursor.block[max(start - 2, 0) : start]
                check_comment(
                    spacing, cursor.block[start : cursor.end].decode(), tokens.size == side_start
                )
                break
            if self.has_ended:
                raise ValueError("this side has extra symbols after its head")
            if kind in (packing.LABEL, packing.AT):
                next_symbol = self.read_next_symbol(cursor)
                if (
                    next_symbol >= 0
                    and kind == packing.AT
                    and self.kinds.data[next_symbol] in (packing.LABEL, packing.AT)
                ):
                    self.head, self.has_ended = self.symbol_names.data[next_symbol], True
                    continue
                if next_symbol < 0 or self.kinds.data[next_symbol] != packing.BRACKET:
                    name = self.get_symbol_text(symbol)
                    raise ValueError(f'{name} is not a "word", a variable, or a label before a (')
            for chunk_symbol in range(symbol, self.symbol_starts.data[chunk_id + 1]):
                self.add_symbol(chunk_symbol, tokens, side_start)
        self.finish_side(tokens, side_start)
        return self.word_count

    def read_head_field(self, cursor: Cursor) -> cython.int:
        head = self.read_next_symbol(cursor)
        if (
            head < 0
            or self.kinds.data[head] != packing.VARIABLE
            or self.symbol_names.data[head] < 0
        ):
            raise ValueError("a rule must start with its head, such as [X]")
        self.head = self.symbol_names.data[head]
        if cursor.advance_in_field():
            raise ValueError("expected ||| after the head")
        return 0

    def read_next_symbol(self, cursor: Cursor) -> cython.int:
        """Return the first symbol of the field's next chunk, or -1."""
        if not cursor.advance_in_field():
            return -1
        chunk_id = self.get_chunk_id(cursor)
        return self.symbol_starts.data[chunk_id]

    def get_chunk_id(self, cursor: Cursor) -> cython.int:
        """Return the id of the chunk at `cursor`, parsing it on its first occurrence."""
        chunk_hash = cursor.hash_chunk(cursor.end) << 1 | self.is_source
        chunk_id = self.chunk_ids.get(chunk_hash)
        if chunk_id >= 0:
            return chunk_id
        self.chunks.append(chunk := normalize_text(cursor.get_text(cursor.end)))
        for symbol in self.read_chunk(chunk, self.is_source):
            if symbol.segment >= _MAX_SEGMENTS:
                raise ValueError(f"a variable can have at most {_MAX_SEGMENTS} segments")
            self.kinds.append(symbol.kind)
            self.symbol_names.append(-1 if symbol.name is None else self.names[symbol.name])
            self.symbol_links.append(symbol.link)
            self.symbol_segments.append(symbol.segment + symbol.obligatory)
        return self.chunk_ids.put(chunk_hash, self.symbol_starts.append(self.kinds.size) - 1, 0)

    def add_symbol(self, symbol: cython.int, tokens: IntList, side_start: cython.int) -> cython.int:
        kind, name = self.kinds.data[symbol], self.symbol_names.data[symbol]
        previous = tokens.data[tokens.size - 1] if tokens.size > side_start else -1
        if kind == packing.ARROW:
            if (
                self.head >= 0
                or tokens.size != side_start + 1
                or previous & packing.KIND_MASK != packing.WORD
            ):
                raise ValueError('-> must follow one label at the start; the word is written "->"')
            self.head, self.word_count, self.leaves.size = previous >> packing.KIND_BITS, 0, 0
            tokens.size -= 1
            return 0
        if kind == packing.HEAD:
            self.head, self.has_ended = name, True
            return 0
        if kind == packing.BRACKET:
            raise ValueError("this ( has no label before it")
        if self.depth == 0 and previous >= 0 and previous & packing.KIND_MASK == packing.CLOSE:
            raise ValueError("this side has extra symbols after the end of its tree")
        if kind == packing.VARIABLE:
            return self.add_variable(
                symbol, tokens, previous >= 0 and previous & packing.KIND_MASK == packing.SITE
            )
        if kind in (packing.OPEN, packing.LABEL, packing.AT, packing.SITE):
            if self.depth == 0 and (previous >= 0 or self.head >= 0):
                raise ValueError(
                    "a side must be either one tree or a flat string, and this side mixes both"
                )
            if self.depth == 0:
                self.head = name
            self.depth += 1
            if self.depth > packing.MAX_DEPTH:
                raise ValueError(f"a rule's tree can be at most {packing.MAX_DEPTH} nodes deep")
            if kind == packing.SITE:
                return tokens.append(
                    self.symbol_segments.data[symbol] << packing.KIND_BITS | packing.SITE
                )
            kind = packing.OPEN
        elif kind == packing.CLOSE:
            if self.depth == 0:
                raise ValueError("this side has an unmatched closing bracket")
            if previous & packing.KIND_MASK == packing.OPEN:
                raise ValueError(
                    f"the node {self.names.strings[previous >> packing.KIND_BITS]} is empty"
                )
            self.depth -= 1
        elif kind == packing.WORD:
            self.leaves.append(self.word_count)
            self.word_count += 1
        return tokens.append(max(name, 0) << packing.KIND_BITS | kind)

    def add_variable(self, symbol: cython.int, tokens: IntList, is_site: cython.bint) -> cython.int:
        if is_site and self.symbol_segments.data[symbol]:
            raise ValueError(f"the node {self.get_symbol_text(symbol)} cannot be a segment")
        if self.is_source:
            child = self.add_source_variable(symbol, tokens, is_site)
        else:
            child = self.add_target_variable(symbol, tokens)
        if is_site != self.child_is_site.data[child]:
            raise ValueError(
                f"{self.get_symbol_text(symbol)} must be a node on both sides, or on neither"
            )
        if is_site:
            self.child_segments.data[child] = 3
            if self.head < 0:
                label = self.symbol_names.data[symbol]
                self.head = (
                    label if label >= 0 else self.symbol_names.data[self.children.data[child]]
                )
        return self.leaves.append(~child)

    def add_source_variable(
        self, symbol: cython.int, tokens: IntList, is_site: cython.bint
    ) -> cython.int:
        label, segment = self.symbol_names.data[symbol], self.symbol_segments.data[symbol]
        child = (
            -1 if self.symbol_links.data[symbol] == packing.BY_POSITION else self.find_child(symbol)
        )
        if child >= 0 and self.child_segments.data[child] == (1 << segment) - 1:
            self.child_segments.data[child] |= 1 << segment
            tokens.append(
                (child << packing.SEGMENT_BITS | segment) << packing.KIND_BITS | packing.REFERENCE
            )
            return child
        if segment > 0:
            raise ValueError(f"the segments of {self.get_symbol_text(symbol)} are out of order")
        if child >= 0:
            raise ValueError(
                f"{self.get_symbol_text(symbol)} occurs twice; give each its own number"
            )
        if label < 0:
            raise ValueError(f"{self.get_symbol_text(symbol)} needs a label on the source side")
        if self.children.size == packing.MAX_RANK:
            raise ValueError(f"a rule can have at most {packing.MAX_RANK:,} variables")
        tokens.append(label << packing.KIND_BITS | packing.VARIABLE)
        self.child_segments.append(1)
        self.child_is_site.append(is_site)
        return self.children.append(symbol)

    def add_target_variable(self, symbol: cython.int, tokens: IntList) -> cython.int:
        label, segment = self.symbol_names.data[symbol], self.symbol_segments.data[symbol]
        link = self.symbol_links.data[symbol]
        child = (
            self.find_aligned_child(symbol)
            if link == packing.BY_POSITION
            else self.find_child(symbol)
        )
        if child < 0 <= link < self.children.size:
            # A source variable without an explicit number is identified by its position.
            child = link if self.symbol_links.data[self.children.data[link]] < 0 else -1
        if child < 0:
            raise ValueError(f"{self.get_symbol_text(symbol)} is not on the source side")
        if self.child_segments.data[child] & 1 << segment:
            raise ValueError(f"{self.get_symbol_text(symbol)} occurs twice on the target side")
        self.child_segments.data[child] |= 1 << segment
        if label >= 0 and label != self.symbol_names.data[self.children.data[child]]:
            tokens.append(label << packing.KIND_BITS | packing.VARIABLE)
        tokens.append(
            (child << packing.SEGMENT_BITS | segment) << packing.KIND_BITS | packing.REFERENCE
        )
        return child

    def find_aligned_child(self, symbol: cython.int) -> cython.int:
        leaf = (
            self.aligned_source_leaves.data[self.leaves.size]
            if self.leaves.size < self.aligned_source_leaves.size
            else -1
        )
        if not 0 <= leaf < self.source_leaves.size or self.source_leaves.data[leaf] >= 0:
            raise ValueError(
                f"no link aligns the target's {self.get_symbol_text(symbol)} to a variable"
            )
        return ~self.source_leaves.data[leaf]

    def find_child(self, symbol: cython.int) -> cython.int:
        """Return the child that `symbol` refers to by number or, lacking one, by label; or -1."""
        label, link = self.symbol_names.data[symbol], self.symbol_links.data[symbol]
        matching_child: cython.int = -1
        for child in range(self.children.size):
            if link >= 0 and self.symbol_links.data[self.children.data[child]] == link:
                return child
            if link < 0 and self.symbol_names.data[self.children.data[child]] == label:
                if matching_child >= 0:
                    raise ValueError(
                        f"{self.get_symbol_text(symbol)} is ambiguous; give its number"
                    )
                matching_child = child
        return matching_child

    def finish_side(self, tokens: IntList, side_start: cython.int) -> cython.int:
        if self.depth:
            raise ValueError(f"this side has unclosed brackets: {self.depth}")
        if self.head < 0:
            self.head = self.default_head
        if self.is_source:
            if self.head < 0:
                raise ValueError("a rule must start with a tree, or with its head and ->")
            self.source_head = self.head
        for child in range(self.child_segments.size):
            segment_mask = self.child_segments.data[child]
            if segment_mask == 0 or segment_mask & (segment_mask + 1):
                problem = "skips a segment on" if segment_mask else "is not on"
                name = self.get_symbol_text(self.children.data[child])
                raise ValueError(f"{name} {problem} the target side")
        is_tree: cython.bint = tokens.size > side_start and tokens.data[
            side_start
        ] & packing.KIND_MASK in (
            packing.OPEN,
            packing.SITE,
        )
        if self.head >= 0 and not is_tree and (self.is_source or self.head != self.source_head):
            tokens.append(self.head << packing.KIND_BITS | packing.HEAD)
        return 0

    def get_symbol_text(self, symbol: cython.int) -> str:
        chunk = self.chunks[self.symbol_starts.array().searchsorted(symbol, "right") - 1]
        return chunk.strip("()")
