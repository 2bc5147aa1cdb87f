"""A grammar stored as integer columns, in which the rules of each source side are contiguous."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import EspalierError
from engine.core.files import normalize_text
from engine.core.gather import select_by_key
from engine.core.ragged import Ragged, compute_row_starts, concatenate_ranges
from engine.core.spill import release_mapped_pages
from engine.core.views import Floats, Ints
from engine.core.vocabulary import Vocabulary
from engine.grammar.categories import get_head_category
from engine.grammar.conventions import Conventions
from engine.grammar.packing import KIND_BITS, KIND_MASK, LINK_BITS, SEGMENT_MASK
from engine.grammar.provenance import Provenance
from engine.grammar.rule import Rule, unpack_sides
from engine.grammar.symbols import Kind
from engine.grammar.trie import Trie, build_trie
from engine.grammar.virtual import FRAGMENT, PART

ORIGINS = ("typed", "extracted", "imported")
TREE_BINARIZATIONS = ("none", "left", "right", "head")
LEARNED_BINARIZATION = "em"
BAR = "'"
"""Ends the label of each node that binarization adds."""
_MAX_DISPLAYED_RULES = 10


def check_binarization(name: str) -> None:
    if name not in (*TREE_BINARIZATIONS, LEARNED_BINARIZATION):
        raise EspalierError(
            f"tree_binarization must be one of {', '.join(TREE_BINARIZATIONS)}, got {name!r}"
        )


class Shape(NamedTuple):
    """The constructs that occur in a grammar, which determine how it is parsed and written."""

    source_trees: bool
    target_trees: bool
    variables: bool
    target_labels: bool
    """Whether some target label differs from the corresponding source label."""
    source_gaps: bool
    target_gaps: bool
    virtual_symbols: bool = False
    virtual_trees: bool = False
    """Whether some virtual symbols encode the inner nodes of trees."""

    @property
    def has_syntax(self) -> bool:
        return self.source_trees or self.target_trees or self.target_labels or self.virtual_trees

    @property
    def has_gaps(self) -> bool:
        return self.source_gaps or self.target_gaps

    @property
    def matches_trees(self) -> bool:
        return self.source_trees and not self.source_gaps

    @property
    def is_phrasal(self) -> bool:
        return not (self.has_syntax or self.has_gaps or self.variables)


class RuleColumns(NamedTuple):
    """Columns with one row per rule. `Rule` documents their meaning."""

    targets: Ragged
    feature_ids: Ragged
    feature_values: Ragged
    counts: Ragged
    links: Ragged
    examples: Ragged

    def get_feature_values(self, names: Sequence[str], name: str, default: float = 0.0) -> Floats:
        """Return each rule's value of feature `name`, or `default`. `names` is indexed by id."""
        column = np.full(len(self.targets), default)
        if name in names:
            ids = self.feature_ids
            select_by_key(
                ids.values, ids.starts, self.feature_values.values, names.index(name), column
            )
        return column

    def take(self, rows: NDArray[np.integer[Any]]) -> RuleColumns:
        return RuleColumns(*(column.take(rows) for column in self))


def _skip_verification(first_source_id: int, end_source_id: int) -> None:
    """Do nothing: columns that were not read from a file have no checksums."""


@dataclass(frozen=True, eq=False, repr=False)
class Grammar:
    """An immutable sequence of rules. Indexing constructs a `Rule` on demand."""

    name_texts: list[str]
    """The text of each word and label, by id."""
    feature_names: Sequence[str]
    sources: Ragged
    """The distinct source sides. Side `n` has the rules from `rule_starts[n]` to the next."""
    rule_starts: Ints
    trie: Trie
    columns: RuleColumns
    provenance: Provenance
    verify: Callable[[int, int], None] = _skip_verification
    """Must be called on a range of source sides before their rows or their rules are read."""
    stored_shape: Shape | None = None
    """A precomputed shape, which avoids reading all the rules of a file."""

    @staticmethod
    def assemble(
        name_texts: list[str],
        feature_names: Sequence[str],
        sources: Ragged,
        rule_starts: Ints,
        columns: RuleColumns,
        provenance: Provenance,
    ) -> Grammar:
        """Build a grammar from rules that are grouped by source side, merging equal `sources`."""
        trie, first_rows, source_ids = build_trie(sources)
        if len(first_rows) < len(sources):
            group_order = np.argsort(source_ids, kind="stable")
            lengths = np.diff(rule_starts)
            columns = columns.take(
                concatenate_ranges(rule_starts[group_order], lengths[group_order])
            )
            rule_starts = compute_row_starts(np.bincount(source_ids, lengths).astype(np.int32))
            sources = sources.take(first_rows)
        return Grammar(name_texts, feature_names, sources, rule_starts, trie, columns, provenance)

    def replace_sides(
        self, name_texts: list[str], sources: Ragged, targets: Ragged, rows: Ints, link_rows: Ints
    ) -> tuple[Grammar, Ints]:
        """Return a grammar of `sources` and `targets`, and the input index of each of its rules.

        Input rule i has the features, counts and examples of rule `rows[i]` of this grammar, and
        the alignment of rule `link_rows[i]`. A negative row gives empty values.
        """
        trie, first_rows, source_ids = build_trie(sources)
        rows_by_source, original_columns = Ragged.group_indices(source_ids), self.columns
        rows = rows[rows_by_source.values]
        columns = RuleColumns(
            targets.take(rows_by_source.values),
            original_columns.feature_ids.take(rows),
            original_columns.feature_values.take(rows),
            original_columns.counts.take(rows),
            original_columns.links.take(link_rows[rows_by_source.values]),
            original_columns.examples.take(rows),
        )
        parts = (sources.take(first_rows), rows_by_source.starts, trie, columns, self.provenance)
        return Grammar(name_texts, self.feature_names, *parts), rows_by_source.values

    @cached_property
    def names(self) -> Vocabulary:
        """The vocabulary of `name_texts`, built on first use."""
        return Vocabulary(self.name_texts)

    @cached_property
    def _source_label_ids(self) -> set[int]:
        self.verify_all()
        tokens = np.unique(self.sources.values)
        is_label = np.isin(tokens & KIND_MASK, (Kind.OPEN, Kind.VARIABLE, Kind.HEAD))
        return set((tokens[is_label] >> KIND_BITS).tolist())

    def has_label(self, name: str) -> bool:
        """Return whether `name` labels a node, a variable or a head on some source side."""
        return name in self.names and self.names[name] in self._source_label_ids

    @cached_property
    def splits(self) -> dict[tuple[str, ...], str]:
        return {split[:-1]: split[-1] for split in self.provenance.splits}

    def __len__(self) -> int:
        return int(self.rule_starts[-1])

    def __repr__(self) -> str:
        return f"<Grammar of {len(self):,} rules>"

    def _repr_html_(self) -> str:
        from engine.core import notebook

        rows = [
            (row, rule.source_text, rule.target_text, notebook.format_features(rule.features))
            for row, rule in enumerate(islice(self, _MAX_DISPLAYED_RULES))
        ]
        return notebook.format_output(
            notebook.format_caption(f"Rules shown: {len(rows)} of {len(self):,}"),
            notebook.format_table(("", "Source", "Target", "Features"), rows),
        )

    def __iter__(self) -> Iterator[Rule]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, row: int) -> Rule:
        row = range(len(self))[row]
        # With a Python integer, NumPy would first convert the whole column to 64 bits.
        source_id = int(self.rule_starts.searchsorted(np.int32(row), "right")) - 1
        self.verify(source_id, source_id + 1)
        target, ids, values, counts, links, examples = (
            column[row].tolist() for column in self.columns
        )
        return Rule(
            *unpack_sides(self.sources[source_id].tolist(), target, self.name_texts),
            {
                self.feature_names[feature_id]: value
                for feature_id, value in zip(ids, values, strict=True)
            },
            tuple(counts),
            tuple(divmod(link, 1 << LINK_BITS) for link in links),
            tuple(examples),
            self.provenance,
        )

    def verify_all(self) -> None:
        self.verify(0, len(self.sources))

    @property
    def source_ids(self) -> Ints:
        return np.repeat(np.arange(len(self.sources), dtype=np.int32), np.diff(self.rule_starts))

    @cached_property
    def shape(self) -> Shape:
        if self.stored_shape:
            return self.stored_shape
        self.verify_all()
        return compute_shape(self.name_texts, self.sources, self.rule_starts, self.columns.targets)

    def release(self) -> None:
        """Release memory-mapped pages, so that a pass over a large file does not fill memory."""
        for column in self.sources, *self.columns:
            release_mapped_pages(column.starts)
            release_mapped_pages(column.values)

    def with_start(self, *labels: str) -> Grammar:
        """Return a copy whose start symbol is `labels`: one label, or one for each side."""
        start = tuple(map(normalize_text, labels))
        return replace(self, provenance=self.provenance._replace(start=start))

    def for_trees(self, binarization: str) -> Grammar:
        """Return a copy that records `binarization` as the one that its input trees need."""
        check_binarization(binarization)
        return replace(self, provenance=self.provenance._replace(tree_binarization=binarization))

    def with_conventions(self, conventions: Conventions) -> Grammar:
        return replace(self, provenance=self.provenance._replace(conventions=conventions))

    def select(self, rows: NDArray[np.integer[Any]] | Sequence[int]) -> Grammar:
        """Return the grammar of the rules at `rows`, in their current order."""
        self.verify_all()
        kept_rows = np.unique(np.asarray(rows, np.int32))
        provenance = self.provenance
        if (
            len(kept_rows)
            and kept_rows[0]
            and provenance.origin == "typed"
            and not provenance.start
        ):
            # The implicit start symbol was the head of rule 0, which is not selected.
            labels = (side.label for side in self[0].sides)
            provenance = provenance._replace(start=tuple(labels))
        return self._take_rows(kept_rows, provenance)

    def take_subgrammar(self, rows: NDArray[np.integer[Any]]) -> Grammar:
        """Return the grammar of the ascending `rows`, with this start symbol and shape.

        Keeping both makes the result parse input in the same way as this grammar.
        """
        self.verify_all()
        part = replace(self._take_rows(rows, self.provenance), stored_shape=self.shape)
        start = self.provenance.start or self._find_first_head()
        return part if start == part._find_first_head() else part.with_start(*start)

    def _find_first_head(self) -> tuple[str, ...]:
        heads = (get_head_category(rule) for rule in self)
        return next((head.labels for head in heads if head.is_standalone), ())

    def _take_rows(self, rows: NDArray[np.integer[Any]], provenance: Provenance) -> Grammar:
        source_ids = self.rule_starts.searchsorted(rows.astype(np.int32), "right") - 1
        group_starts = np.flatnonzero(np.diff(source_ids, prepend=-1))
        return Grammar.assemble(
            self.name_texts,
            self.feature_names,
            self.sources.take(source_ids[group_starts]),
            np.append(group_starts, len(rows)).astype(np.int32),
            self.columns.take(rows),
            provenance,
        )

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        self.verify_all()
        parts = (self.sources, self.rule_starts, self.trie, self.columns, self.provenance)
        return Grammar, (
            self.name_texts,
            self.feature_names,
            *parts,
            _skip_verification,
            self.shape,
        )


def compute_shape(
    name_texts: list[str], sources: Ragged, rule_starts: Ints, targets: Ragged
) -> Shape:
    source_kinds, target_kinds = _collect_token_kinds(sources), _collect_token_kinds(targets)
    gap_kinds = {Kind.GAP, Kind.SITE}
    has_target_labels = bool(target_kinds & {Kind.VARIABLE, Kind.HEAD, Kind.SITE})
    last_tokens = sources.values[sources.starts[1:] - 1]
    flat_heads = np.flatnonzero(
        np.bincount(last_tokens[last_tokens & KIND_MASK == Kind.HEAD] >> KIND_BITS)
    )
    if Kind.OPEN in target_kinds and not has_target_labels:
        first_tokens = sources.values[sources.starts[:-1]]
        heads = (
            np.where(first_tokens & KIND_MASK == Kind.OPEN, first_tokens, last_tokens) >> KIND_BITS
        )
        nonempty_rows = np.flatnonzero(targets.lengths)
        roots = targets.values[targets.starts[nonempty_rows]]
        root_differs = roots >> KIND_BITS != np.repeat(heads, np.diff(rule_starts))[nonempty_rows]
        has_target_labels = bool((root_differs & (roots & KIND_MASK == Kind.OPEN)).any())
    source_gaps = bool(source_kinds & {*gap_kinds, Kind.REFERENCE})
    references = targets.values[targets.values & KIND_MASK == Kind.REFERENCE]
    return Shape(
        Kind.CLOSE in source_kinds,
        Kind.CLOSE in target_kinds,
        Kind.VARIABLE in source_kinds,
        has_target_labels,
        source_gaps,
        bool(target_kinds & gap_kinds or (references >> KIND_BITS & SEGMENT_MASK).any()),
        *(
            any(name_texts[head].startswith(prefixes) for head in flat_heads)
            for prefixes in ((PART, FRAGMENT), FRAGMENT)
        ),
    )


def count_words(sides: Ragged) -> NDArray[np.intp]:
    return sides.count(sides.values & KIND_MASK == Kind.WORD)


def count_children(sources: Ragged) -> NDArray[np.intp]:
    return sources.count(sources.values & KIND_MASK == Kind.VARIABLE)


def _collect_token_kinds(sides: Ragged) -> set[Kind]:
    bits = int(np.bitwise_or.reduce(np.uint8(1) << (sides.values.astype(np.uint8) & KIND_MASK)))
    return {kind for kind in Kind if bits >> kind & 1}
