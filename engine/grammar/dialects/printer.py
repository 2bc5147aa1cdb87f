"""Writes a grammar as text, a column at a time.

The dialect formats each distinct symbol once, and Arrow joins the pieces into lines.
"""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.arrow import join_rows, write_lines
from engine.core.errors import EspalierError
from engine.core.progress import Progress
from engine.core.ragged import Ragged, concatenate_ranges
from engine.core.views import Ints
from engine.grammar.dialects.rule_batch import RuleBatch
from engine.grammar.dialects.symbol_table import SymbolTable
from engine.grammar.dialects.text import HeadPosition, LinkIndexing, TextDialect
from engine.grammar.grammar import Grammar

_BATCH_SIZE = 25_000
_SORT_GROUP_SIZE = 300_000


def write_text(
    grammar: Grammar, dialect: TextDialect, stream: BinaryIO, progress: Progress
) -> None:
    if dialect.format_preamble:
        stream.write(dialect.format_preamble(grammar).encode())
    formatter = SideFormatter(grammar, dialect)
    if not dialect.allows_empty_sources and (is_empty := grammar.sources.lengths == 1).any():
        raise formatter.make_rule_error(
            grammar.rule_starts[is_empty.argmax()],
            "the dialect does not support empty source sides",
        )
    source_ids = np.arange(len(grammar.sources), dtype=np.int32)
    if dialect.requires_sorted_lines:
        source_ids = pc.sort_indices(formatter.format_all_sources()).to_numpy().astype(np.int32)
    lengths = np.diff(grammar.rule_starts)

    def format_batch(batch_ids: Ints) -> pa.Array:
        grammar.release()
        rows = concatenate_ranges(grammar.rule_starts[batch_ids], lengths[batch_ids])
        return dialect.format_lines(
            RuleBatch(formatter, np.repeat(batch_ids, lengths[batch_ids]), rows)
        )

    written_count = 0
    for group in _split_batches(
        source_ids, _SORT_GROUP_SIZE if dialect.requires_sorted_lines else _BATCH_SIZE
    ):
        progress("Writing rules", written_count, len(grammar))
        # Read in grammar order, or each batch would page in the whole of a large file.
        order = np.argsort(group)
        lines = pa.concat_arrays(
            [format_batch(batch_ids) for batch_ids in _split_batches(group[order])]
        )
        if dialect.requires_sorted_lines:
            by_source = np.argsort(np.repeat(order, lengths[group[order]]), kind="stable")
            lines = lines.take(by_source).sort()
        write_lines(lines, stream)
        written_count += len(lines)


class SideFormatter:
    def __init__(self, grammar: Grammar, dialect: TextDialect) -> None:
        self.grammar, self.dialect = grammar, dialect
        self.symbol_table = SymbolTable(grammar, dialect.head_position is HeadPosition.LAST)
        self._symbol_texts = pa.array([], pa.string())

    def format_all_sources(self) -> pa.Array:
        source_ids = np.arange(len(self.grammar.sources), dtype=np.int32)
        first_rows = self.grammar.rule_starts
        return _concatenate_arrays(
            self.format_sides(batch_ids, first_rows[batch_ids], True)
            for batch_ids in _split_batches(source_ids)
        )

    def format_all_targets(self) -> pa.Array:
        rows, source_ids = np.arange(len(self.grammar), dtype=np.int32), self.grammar.source_ids
        return _concatenate_arrays(
            self.format_sides(source_ids[batch_rows], batch_rows, False)
            for batch_rows in _split_batches(rows)
        )

    def format_sides(self, source_ids: Ints, rows: Ints, on_source: bool) -> pa.Array:
        symbol_ids, new_texts = self.symbol_table.encode_sides(source_ids, rows, on_source), []
        for symbol in self.symbol_table.get_symbols_from(len(self._symbol_texts)):
            try:
                new_texts.append(self.dialect.format_symbol(*symbol))
            except ValueError as error:
                is_failed_symbol = symbol_ids.values == len(self._symbol_texts) + len(new_texts)
                raise self.make_rule_error(
                    rows[symbol_ids.row_indices[is_failed_symbol][0]], str(error)
                ) from None
        self._symbol_texts = pa.concat_arrays(
            [self._symbol_texts, pa.array(new_texts, pa.string())]
        )
        return pc.ascii_ltrim(
            join_rows(symbol_ids.starts, self._symbol_texts.take(symbol_ids.values), ""), " "
        )

    def reindex_links(self, source_ids: Ints, rows: Ints, word_links: Ragged) -> Ragged:
        """Return `word_links`, the alignments of `rows`, with the dialect's `link_indexing`."""
        if self.dialect.link_indexing is LinkIndexing.WORDS:
            return word_links
        with_variables = self.dialect.link_indexing is LinkIndexing.JOIN_VARIABLES
        return self.symbol_table.compute_leaf_links(source_ids, rows, with_variables)

    def make_rule_error(self, row: int, reason: str) -> EspalierError:
        rule = self.grammar[int(row)]
        rule = rule.inverse if self.dialect.sides_exchanged else rule
        return EspalierError(f"{self.dialect.name} cannot represent the rule {rule}: {reason}")


def _split_batches(ids: Ints, size: int = _BATCH_SIZE) -> Iterator[Ints]:
    return (ids[start : start + size] for start in range(0, len(ids), size))


def _concatenate_arrays(parts: Iterator[pa.Array]) -> pa.Array:
    return pa.chunked_array(
        [part.cast(pa.large_string()) for part in parts], pa.large_string()
    ).combine_chunks()
