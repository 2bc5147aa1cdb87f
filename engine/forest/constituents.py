"""The constituents that a parser found in a sentence, a word lattice or a sentence pair."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.core.ragged import Ragged
from engine.core.views import Ints
from engine.forest.scored_lattice import ScoredLattice
from engine.grammar.categories import Categories, Category

Span = tuple[int, int]

GAP_MARK = "⊔"


@dataclass(frozen=True, eq=False)
class Constituents:
    """Each constituent is a category with one span for each segment, the source segments first.

    Their indices are the node keys of a parsed forest, as tree nodes are those of a matched forest.
    They include the constituents that are part of no complete parse.
    """

    words: tuple[str, ...]
    category_ids: Ints
    categories: Categories | Mapping[int, Category]
    span_bounds: Ragged
    """For each constituent, the start and the end of each of its spans."""
    target_words: tuple[str, ...] = ()
    has_cut_cycles: bool = False
    """Whether the parser dropped edges to break cycles, so that the forest lacks derivations."""
    lattice: ScoredLattice | None = None
    """If set, spans are between its nodes, and `words` lists the words that leave each node."""

    def __len__(self) -> int:
        return len(self.category_ids)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickle only the categories in use, and not the grammar's vocabulary."""
        used_categories = {
            category_id: self.categories[category_id]
            for category_id in np.unique(self.category_ids).tolist()
        }
        fields = (
            self.words,
            self.category_ids,
            used_categories,
            self.span_bounds,
            self.target_words,
            self.has_cut_cycles,
            self.lattice,
        )
        return Constituents, fields

    @cached_property
    def labels(self) -> tuple[str, ...]:
        names = {
            category_id: str(self.categories[category_id])
            for category_id in np.unique(self.category_ids).tolist()
        }
        return tuple(names[category_id] for category_id in self.category_ids.tolist())

    @property
    def widths(self) -> Ints:
        """The number of words that each constituent covers, summed over both sides."""
        ends = self.span_bounds.values
        return np.add.reduceat(ends[1::2] - ends[::2], self.span_bounds.starts[:-1] >> 1)

    def get_category(self, index: int) -> Category:
        return self.categories[int(self.category_ids[index])]

    def get_source_spans(self, index: int) -> list[Span]:
        return self._get_all_spans(index)[: self.get_category(index).source_segments]

    def get_target_spans(self, index: int) -> list[Span]:
        return self._get_all_spans(index)[self.get_category(index).source_segments :]

    def get_words(self, index: int) -> tuple[str, ...]:
        segments = (self.get_span_words(*span) for span in self.get_source_spans(index))
        return tuple(word for words in segments for word in (GAP_MARK, *words))[1:]

    def get_span_words(self, start: int, end: int) -> tuple[str, ...]:
        """Return the words from `start` to `end` or a summary of a lattice's alternatives."""
        return self.lattice.format_span_words(start, end) if self.lattice else self.words[start:end]

    def get_distance(self, first: int, second: int) -> int:
        """Return the number of words between two positions, on the shortest path of a lattice."""
        start, end = sorted((first, second))
        return int(self.lattice.distances[start, end]) if self.lattice else end - start

    def format_span(self, index: int) -> str:
        """Return the label of constituent `index` with its source spans, as in X[2,9]."""
        return format_labelled_spans(self.labels[index], self.get_source_spans(index))

    def _get_all_spans(self, index: int) -> list[Span]:
        ends = self.span_bounds[index].tolist()
        return list(zip(ends[::2], ends[1::2], strict=True))


def format_labelled_spans(label: str, spans: list[Span]) -> str:
    return label + "".join(f"[{start},{end}]" for start, end in spans)


def get_covered_words(words: tuple[str, ...], spans: list[Span]) -> tuple[str, ...]:
    """Return the `words` in `spans`, with `GAP_MARK` between consecutive spans."""
    return tuple(word for start, end in spans for word in (GAP_MARK, *words[start:end]))[1:]
