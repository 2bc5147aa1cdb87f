"""Reads lines of rules directly into a grammar's columns, with no Python object per rule."""

from __future__ import annotations

from collections.abc import Callable

import cython
import numpy as np

from engine.core.errors import InputError
from engine.core.files import FilePath
from engine.core.lists import FloatList, IntList
from engine.core.ragged import Ragged
from engine.grammar import packing
from engine.grammar.dialects.cursor import Cursor
from engine.grammar.dialects.features import FeatureReader
from engine.grammar.dialects.sides import SideReader
from engine.grammar.dialects.text import Field, LineError, LinkIndexing, TextDialect, UnnamedValue
from engine.grammar.grammar import Grammar, RuleColumns
from engine.grammar.provenance import Provenance
from engine.grammar.trie import build_trie

COUNTS = cython.declare(cython.int, Field.COUNTS)
LINKS = cython.declare(cython.int, Field.LINKS)
REVERSED_COUNTS = cython.declare(cython.int, Field.REVERSED_COUNTS)
SPARSE_FEATURES = cython.declare(cython.int, Field.SPARSE_FEATURES)

_COUNTS_PER_RULE = cython.declare(cython.const[cython.int], 3)


@cython.final
@cython.cclass
class Scanner:
    dialect: TextDialect
    path: FilePath
    provenance: Provenance
    rewrite: Callable[[bytes], bytes] | None
    has_comments: cython.bint
    allows_count_field: cython.bint
    links_index_leaves: cython.bint
    joins_variables: cython.bint
    fields: IntList
    line_number: cython.int
    cursor: Cursor
    side_reader: SideReader
    feature_reader: FeatureReader
    # Sorted tables repeat a source side on consecutive lines, so the last one is cached.
    last_source_start: cython.int
    last_source_end: cython.int
    source_word_count: cython.int
    line_numbers: IntList
    rule_starts: IntList
    source_starts: IntList
    sources: IntList
    target_starts: IntList
    targets: IntList
    count_starts: IntList
    counts: FloatList
    link_starts: IntList
    links: IntList

    def __init__(self, dialect: TextDialect, path: FilePath) -> None:
        self.dialect, self.path, self.provenance = dialect, path, dialect.provenance
        self.has_comments = dialect.read_directive is not None
        self.rewrite = dialect.make_rewriter() if dialect.make_rewriter else None
        self.allows_count_field = dialect.unnamed_value is UnnamedValue.COUNT
        self.links_index_leaves = dialect.link_indexing is not LinkIndexing.WORDS
        self.joins_variables = dialect.link_indexing is LinkIndexing.JOIN_VARIABLES
        self.fields = IntList()
        for field in dialect.fields:
            self.fields.append(field)
        self.line_number = 0
        self.side_reader, self.feature_reader = SideReader(dialect), FeatureReader(dialect)
        self.line_numbers, self.rule_starts = IntList(), IntList()
        self.source_starts, self.sources = IntList(1), IntList()
        self.target_starts, self.targets = IntList(1), IntList()
        self.count_starts, self.counts = IntList(1), FloatList()
        self.link_starts, self.links = IntList(1), IntList()

    def scan(self, block: bytes) -> None:
        """Parse `block`, which holds the whole lines that follow those of the previous call."""
        self.last_source_start = self.last_source_end = 0
        try:
            block = self.rewrite(block) if self.rewrite else block
            self.cursor = Cursor(block, self.has_comments)
            while self.cursor.end < len(block):
                self.line_number += 1
                self.read_line()
                self.cursor.end += 1
        except LineError as error:
            raise InputError(
                self.path, self.line_number + error.args[0] + 1, error.args[1]
            ) from None
        except ValueError as error:
            raise InputError(self.path, self.line_number, str(error)) from None

    def get_line_count(self) -> int:
        return self.line_number

    def has_unnamed_scores(self) -> bool:
        return self.feature_reader.score_ids.size > 0

    def get_rule_line_numbers(self) -> list[int]:
        """Return each rule's line number, in grammar order, which groups rules by source side."""
        _, _, source_ids = build_trie(Ragged(self.source_starts.array(), self.sources.array()))
        lengths = np.diff(self.rule_starts.array(), append=self.line_numbers.size)
        return self.line_numbers.array()[
            np.argsort(np.repeat(source_ids, lengths), kind="stable")
        ].tolist()

    def build_grammar(self) -> Grammar:
        rule_count = self.target_starts.size - 1
        feature_starts = self.feature_reader.starts.array()
        columns = RuleColumns(
            Ragged(self.target_starts.array(), self.targets.array()),
            Ragged(feature_starts, self.feature_reader.ids.array()),
            Ragged(feature_starts, self.feature_reader.values.array()),
            Ragged(self.count_starts.array(), self.counts.array()),
            Ragged(self.link_starts.array(), self.links.array()),
            Ragged.from_matrix(np.empty((rule_count, 0), np.int32)),
        )
        return Grammar.assemble(
            self.side_reader.names.strings,
            self.feature_reader.names.strings,
            Ragged(self.source_starts.array(), self.sources.array()),
            np.append(self.rule_starts.array(), np.int32(rule_count)),
            columns,
            self.provenance,
        )

    @cython.cfunc
    def read_line(self) -> None:
        cursor = self.cursor
        if not cursor.advance() or cursor.skip_comment():
            return
        start = cursor.start
        if cursor.data[start] == ord("%") and self.has_comments:
            assert self.dialect.read_directive
            cursor.skip_to_line_end()
            directive = cursor.block[start : cursor.end].decode()
            self.provenance = self.dialect.read_directive(directive, self.provenance)
            return
        if not cursor.skip_if_equal(self.last_source_start, self.last_source_end):
            cursor.end = start
            self.read_source()
            self.last_source_start, self.last_source_end = start, cursor.end
        if self.joins_variables and self.side_reader.children.size:
            self.read_variable_alignment()
        target_word_count = self.side_reader.read_side(cursor, self.targets, False)
        first_field: cython.int = 0
        if self.allows_count_field and self.read_count_field():
            first_field = 1
        else:
            self.feature_reader.read_field(cursor)
        for field_index in range(first_field, self.fields.size):
            self.read_field(self.fields.data[field_index], target_word_count)
        while cursor.is_at_separator():
            if cursor.advance_to_value():
                raise ValueError("this rule has too many fields")
        self.line_numbers.append(self.line_number)
        self.feature_reader.finish_rule(target_word_count)
        self.target_starts.append(self.targets.size)
        self.count_starts.append(self.counts.size)
        self.link_starts.append(self.links.size)

    @cython.cfunc
    def read_source(self) -> None:
        self.source_word_count = self.side_reader.read_side(self.cursor, self.sources, True)
        if not self.cursor.is_at_separator():
            raise ValueError("expected ||| between the source side and the target side")
        self.source_starts.append(self.sources.size)
        self.rule_starts.append(self.target_starts.size - 1)

    @cython.cfunc
    def read_variable_alignment(self) -> cython.int:
        """Look ahead, past the target and the scores, to the alignment that pairs the variables."""
        cursor, aligned_leaves = self.cursor, self.side_reader.aligned_source_leaves
        start, end, aligned_leaves.size = cursor.start, cursor.end, 0
        for _ in range(2):
            while cursor.advance_in_field():
                pass
        while cursor.advance_in_field():
            source, target = self.parse_link()
            while aligned_leaves.size <= target < 1 << packing.LINK_BITS:
                aligned_leaves.append(-1)
            if 0 <= target < aligned_leaves.size:
                aligned_leaves.data[target] = source
        cursor.start, cursor.end = start, end
        return 0

    @cython.cfunc
    def read_count_field(self) -> cython.bint:
        """Read the third field and return True if it is one count, as in raw extractor output."""
        cursor = self.cursor
        start, end = cursor.start, cursor.end
        if not cursor.advance_to_value() or cursor.find_last(ord("=")) >= 0:
            cursor.start, cursor.end = start, end
            return False
        self.counts.append(cursor.parse_float(cursor.start))
        if cursor.advance_to_value():
            raise ValueError("expected features as name=value, or one count")
        return True

    @cython.cfunc
    def read_field(self, field: cython.int, target_word_count: cython.int) -> cython.int:
        cursor, counts, count_start = self.cursor, self.counts, self.counts.size
        while cursor.advance_to_value():
            if field == LINKS:
                self.read_link(target_word_count)
            elif field in (COUNTS, REVERSED_COUNTS):
                counts.append(cursor.parse_float(cursor.start))
            elif field == SPARSE_FEATURES:
                self.feature_reader.read_sparse(cursor)
        if field == REVERSED_COUNTS and counts.size == count_start + _COUNTS_PER_RULE:
            last = counts.size - 1
            counts.data[count_start], counts.data[last] = (
                counts.data[last],
                counts.data[count_start],
            )
        elif field == REVERSED_COUNTS:
            counts.size = count_start  # Old tables lack the pair count, which must come first.
        return 0

    @cython.cfunc
    def read_link(self, target_word_count: cython.int) -> cython.int:
        source, target = self.parse_link()
        sources, targets = self.side_reader.source_leaves, self.side_reader.target_leaves
        source_length = sources.size if self.links_index_leaves else self.source_word_count
        target_length = targets.size if self.links_index_leaves else target_word_count
        if not (0 <= source < source_length and 0 <= target < target_length):
            unit = "symbols" if self.links_index_leaves else "words"
            raise ValueError(
                f"expected a link between the rule's {source_length} source and {target_length} "
                f"target {unit}, such as 0-0; found {self.cursor.get_text(self.cursor.end)!r}"
            )
        if self.links_index_leaves:
            source, target = sources.data[source], targets.data[target]
        if (source < 0) != (target < 0):
            raise ValueError(
                f"the link {self.cursor.get_text(self.cursor.end)} aligns a word to a variable"
            )
        return self.links.append(source << packing.LINK_BITS | target) if source >= 0 else 0

    @cython.cfunc
    def parse_link(self) -> tuple[cython.int, cython.int]:
        cursor = self.cursor
        dash_offset = cursor.find_last(ord("-"))
        source = cursor.parse_integer(cursor.start, dash_offset)
        return source, cursor.parse_integer(dash_offset + 1, cursor.end) if source >= 0 else -1
