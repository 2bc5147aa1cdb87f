"""The fields of a batch of rules as columns of text, which a dialect joins into lines."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.core.arrow import cast_to_strings, concatenate, join_rows
from engine.core.errors import EspalierError
from engine.core.ragged import Ragged
from engine.core.views import Floats, Ints
from engine.grammar.grammar import Grammar, RuleColumns, count_words
from engine.grammar.packing import LINK_BITS


class Formatter(Protocol):
    """The dialect-specific operations on the rules at `rows`, whose sources are `source_ids`."""

    grammar: Grammar

    def format_sides(self, source_ids: Ints, rows: Ints, on_source: bool) -> pa.Array: ...

    def reindex_links(self, source_ids: Ints, rows: Ints, word_links: Ragged) -> Ragged: ...

    def make_rule_error(self, row: int, reason: str) -> EspalierError: ...


class RuleBatch:
    """A batch of rules. Its methods format one field of every rule, for a dialect to join."""

    concatenate = staticmethod(concatenate)
    replace_regex = staticmethod(pc.replace_substring_regex)

    def __init__(self, formatter: Formatter, source_ids: Ints, rows: Ints) -> None:
        self.grammar = formatter.grammar
        self._formatter, self._source_ids, self._rows = formatter, source_ids, rows

    @cached_property
    def _columns(self) -> RuleColumns:
        return self.grammar.columns.take(self._rows)

    def format_sources(self) -> pa.Array:
        return self._formatter.format_sides(self._source_ids, self._rows, True)

    def format_targets(self) -> pa.Array:
        return self._formatter.format_sides(self._source_ids, self._rows, False)

    def join_fields(self, *other_fields: pa.Array, trim: bool = False) -> pa.Array:
        """Join the sides and `other_fields` with |||. With `trim`, omit trailing empty fields."""
        tail = concatenate("", *other_fields, between=" ||| ")
        tail = pc.ascii_rtrim(tail, " |") if trim else tail
        return concatenate(self.format_sources(), " ||| ", self.format_targets(), tail)

    def format_features(
        self,
        prefix: str | Callable[[str], str] = "{}=",
        separator: str = " ",
        excluded: Collection[str] = (),
    ) -> pa.Array:
        """Format the features not in `excluded`. `prefix` maps a name to its value's prefix."""
        names = self.grammar.feature_names
        ids, values = self._columns.feature_ids, self._columns.feature_values
        if excluded:
            is_included = np.array([name not in excluded for name in names], bool)[ids.values]
            ids, values = ids.where(is_included), values.where(is_included)
        prefixes = pa.array(
            map(prefix.format if isinstance(prefix, str) else prefix, names), pa.string()
        )
        pieces = concatenate(prefixes.take(ids.values), cast_to_strings(values.values))
        return join_rows(ids.starts, pieces, separator)

    def append_feature(
        self, texts: pa.Array, prefix: str, values: Floats, default: Any
    ) -> pa.Array:
        """Return `texts`, with `prefix` and the value appended where `values` is not `default`."""
        extended = pc.ascii_ltrim(concatenate(texts, f" {prefix}", cast_to_strings(values)), " ")
        return pc.if_else(values == default, texts, extended)

    def format_feature_values(self, name: str) -> pa.Array:
        values = self.get_feature_values(name, np.nan)
        return cast_to_strings(pa.array(values, mask=np.isnan(values))).fill_null("")

    def get_feature_values(self, name: str, default: float = 0.0) -> Floats:
        return self._columns.get_feature_values(self.grammar.feature_names, name, default)

    def format_matrix(self, matrix: NDArray[Any]) -> pa.Array:
        rows = Ragged.from_matrix(matrix)
        return join_rows(rows.starts, cast_to_strings(rows.values), " ")

    def count_target_words(self) -> NDArray[np.intp]:
        return count_words(self._columns.targets)

    def format_counts(self, separator: str = " ", reverse: bool = False) -> pa.Array:
        """Format the counts. With `reverse`, write only complete triples, in reverse order."""
        counts = self._columns.counts
        if reverse:
            counts = counts.where((counts.lengths == 3)[counts.row_indices])
            counts = Ragged(counts.starts, counts.values.reshape(-1, 3)[:, ::-1].reshape(-1))
        return join_rows(counts.starts, cast_to_strings(counts.values), separator)

    def format_links(self) -> pa.Array:
        links = self._formatter.reindex_links(self._source_ids, self._rows, self._columns.links)
        sources, targets = np.divmod(links.values, 1 << LINK_BITS)
        return join_rows(
            links.starts, concatenate(cast_to_strings(sources), "-", cast_to_strings(targets)), " "
        )

    def reject_rules(self, is_invalid: NDArray[np.bool_], reason: str) -> None:
        """Raise `EspalierError` with `reason` for the first rule for which `is_invalid` is true."""
        if is_invalid.any():
            raise self._formatter.make_rule_error(self._rows[is_invalid][0], reason)
