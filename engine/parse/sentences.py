"""From a sentence, a word lattice or a pair of sentences to the forest of its derivations."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from engine.core.errors import SearchTooLarge, SentenceError
from engine.core.ragged import Ragged, compute_row_starts
from engine.core.views import Ints
from engine.corpus.word_lattice import WordLattice
from engine.forest.constituents import Constituents
from engine.forest.forest import Forest
from engine.forest.kbest import find_best_derivations, find_best_strings
from engine.forest.rules import ScoredRules
from engine.grammar.categories import GLUE, Category
from engine.grammar.rule import Rule, Side, Variable
from engine.grammar.trie import build_trie
from engine.grammar.weights import FALLBACK_FEATURE
from engine.parse.cky import Cky
from engine.parse.failure import NoParse, format_words
from engine.parse.gapped import parse_source, parse_target
from engine.parse.index import Index
from engine.parse.items import Items
from engine.parse.lattice import match_lattice_phrases, match_phrases
from engine.parse.parser_input import ParserInput, StringInput, check_length, prepare_parser_input
from engine.parse.settings import Parsing
from engine.parse.states import States
from engine.parse.table_spans import TableSpans

# The number of edges that unfolding cycles may create, beyond four times the chart's edge count.
_EXACT_UNFOLDING = 2_000_000
_EAGER_UNFOLDING_LIMIT = 20_000


class Pruning(NamedTuple):
    """The edges that a search ignores, and that the parser may therefore prune.

    These are a node's edges after the best `width`, and those more than `margin` below the best.
    """

    width: int = 0
    margin: float = math.inf
    left_to_right: bool = False
    """Whether glue branches right, so that a search need not predict all constituents first."""
    cell_margin: float | None = None
    """The threshold among all labels of a span. It is for the 1-best parse, which has no cycle."""
    exact_count: int = 0
    """If above 0, the forest must keep this many best derivations, whatever its cycles."""
    is_unique: bool = False
    """Whether `exact_count` counts distinct strings."""


class _Chart(NamedTuple):
    items: Items
    parsed: Constituents
    root: int
    cky: Cky | None


class SentenceParser:
    """A parser for one grammar, which caches trie states and added rules across sentences."""

    def __init__(self, index: Index, rules: ScoredRules) -> None:
        self.index, self.patterns, self.rules = index, index.patterns, rules
        patterns = index.patterns
        self._conventions = conventions = patterns.grammar.provenance.conventions
        self._glue_category = patterns.categories.get_id(GLUE)
        copy_categories = [Category(*labels) for labels in conventions.copy_labels]
        self._copy_categories = np.array(
            [*map(patterns.categories.get_id, copy_categories)], np.int32
        )
        self._table_spans: TableSpans | None = None
        self._table_span_limit: int | None = None
        self._states = self._create_states()
        self._get_glue_rules = cache(self._add_glue_rules)
        self._get_copy_rule = lru_cache(maxsize=100_000)(self._add_copy_rule)
        # The forests of one lattice share their rule IDs, so that their derivations are comparable.
        self._get_lattice_input = lru_cache(maxsize=1)(prepare_parser_input)

    def parse(self, source: StringInput, parsing: Parsing, pruning: Pruning) -> Forest:
        """Return the forest of the derivations of `source`, or raise `NoParse`.

        Cycles are cut only if unfolding them is expensive and `pruning` allows the loss.
        """
        items, parsed, root, cky = self._build_complete_chart(source, parsing, pruning)
        if pruning.exact_count and pruning.width and cky is not None and not cky.has_exact_scores:
            # CKY pruned by scores that may be too low.
            return self.parse(source, parsing, pruning._replace(width=0))
        if cky is not None and (not cky.has_cycles or pruning.cell_margin):
            return items.build_forest(root, parsed)
        parsed_with_cuts, acyclic_forest = replace(parsed, has_cut_cycles=True), None
        if cky is not None:
            acyclic_forest = items.build_forest(root, parsed_with_cuts)
            cky.add_deferred_edges()
        if not (pruning.width or pruning.exact_count):
            return self._unfold_cycles(items, root, parsed, _EXACT_UNFOLDING)
        with suppress(SearchTooLarge):
            return self._unfold_cycles(items, root, parsed, _EAGER_UNFOLDING_LIMIT)
        cut_keeps_best = cky is not None and cky.has_exact_scores
        if pruning.exact_count > (1 if cut_keeps_best else 0):
            return self._unfold_best_first(items, root, parsed, pruning)
        if acyclic_forest is None:
            items.cut_cycles(root)
        return acyclic_forest or items.build_forest(root, parsed_with_cuts)

    def parse_pair(self, source: Sequence[str], target: Sequence[str], parsing: Parsing) -> Forest:
        """Return the forest of the derivations that yield both `source` and `target`.

        A cycle in that forest consumes no word of either sentence.
        """
        check_length(target)
        items, parsed, root, cky = self._build_complete_chart(source, parsing, Pruning())
        if cky is not None:
            cky.add_deferred_edges()
        pair_items, covered_words = parse_target(
            target, self.rules, *items.get_reachable_edges(root)
        )
        source_items = pair_items.symbols.array()
        pair_constituents = Constituents(
            parsed.words,
            parsed.category_ids[source_items],
            parsed.categories,
            _concatenate_rows(parsed.span_bounds.take(source_items), pair_items.get_spans()),
            tuple(target),
        )
        if (root := pair_items.find_item(root, len(target))) >= 0:
            return self._unfold_cycles(pair_items, root, pair_constituents, _EXACT_UNFOLDING)
        if unknown := [word for word in target if word not in covered_words]:
            raise NoParse(
                pair_constituents,
                unknown,
                f"no translation of the source has {format_words(unknown)}",
            )
        raise NoParse(
            pair_constituents, [], "the source has a parse, but no derivation yields the target"
        )

    def build_lattice(self, source: StringInput, parsing: Parsing) -> Forest:
        """Return the phrase lattice of `source`, or raise `NoParse`.

        The grammar must have no variables.
        """
        prepared = self._prepare_input(source, parsing, False)
        words, length, _, sequences = prepared
        self._set_table_spans(None)
        get_copy_rule = (
            (lambda position: self._get_copy_rule(words[position], 0)) if parsing.copy else None
        )
        match = (
            match_phrases
            if sequences is None
            else partial(match_lattice_phrases, sequences=sequences)
        )
        items = match(
            self._get_word_ids(words),
            self._states,
            get_copy_rule,
            self._copy_categories[0],
            self._conventions.copy_policy == "all",
        )
        reached = {0}
        for start, end in () if parsing.copy else items.get_spans().values.reshape(-1, 2).tolist():
            reached |= {end} if start in reached else set()
        if not parsing.copy and length not in reached:
            raise self._make_parse_error(
                self._get_constituents(prepared, items), replace(parsing, glue=True)
            )
        items.add_span(self._glue_category, 0, length)
        distortion_limit = min(parsing.distortion_limit or 0, length)
        return items.build_lattice(self._get_constituents(prepared, items), distortion_limit)

    def match_rules(self, source: StringInput, parsing: Parsing) -> None:
        """Add every rule that matches anywhere in `source` to `rules`."""
        self._build_chart(source, parsing, Pruning(1, 0))

    def _unfold_cycles(
        self, items: Items, root: int, parsed: Constituents, extra_edges: int
    ) -> Forest:
        return items.build_unfolded_forest(
            root, parsed, self._get_virtual_flags(parsed), extra_edges
        )

    def _unfold_best_first(
        self, items: Items, root: int, parsed: Constituents, pruning: Pruning
    ) -> Forest:
        """Double the unfolded states until no other state can lead to a requested result."""
        is_virtual = self._get_virtual_flags(parsed)
        expansion, count = items.start_expansion(root, is_virtual), pruning.exact_count
        list_results = find_best_strings if pruning.is_unique else find_best_derivations
        while True:
            states = expansion.double_states()
            forest = items.build_unfolded_forest(root, parsed, is_virtual, _EXACT_UNFOLDING, states)
            results = list_results(forest, count)
            gap = results[0].score - results[-1].score if len(results) == count else math.inf
            if gap <= expansion.get_min_gap():
                return forest

    def _get_virtual_flags(self, parsed: Constituents) -> Ints:
        return self.patterns.is_virtual.take(parsed.category_ids, mode="clip")

    def _build_complete_chart(
        self, source: StringInput, parsing: Parsing, pruning: Pruning
    ) -> _Chart:
        chart = self._build_chart(source, parsing, pruning)
        if chart.root < 0:
            raise self._make_parse_error(chart.parsed, parsing)
        return chart

    def _make_parse_error(self, parsed: Constituents, parsing: Parsing) -> NoParse:
        words, noun = parsed.words, "the sentence"
        if parsed.lattice:
            words, noun = parsed.lattice.graph.vocabulary, "a path of the lattice"
        unknown = [word for word in words if word not in self.patterns.source_words]
        if unknown and not parsing.copy:
            cause = f"no rule has {format_words(unknown)}"
        elif parsing.glue:
            cause = f"no sequence of glued constituents covers {noun}"
        else:
            cause = f"no {self.patterns.start} covers {noun}"
            if 0 < (parsing.span_limit or 0) < len(parsed.words):
                cause += f" within the span limit of {parsing.span_limit}"
        return NoParse(parsed, unknown, cause)

    def _prepare_input(
        self, source: StringInput, parsing: Parsing, has_markers: bool
    ) -> ParserInput:
        if not isinstance(source, WordLattice):
            return prepare_parser_input(source, self.rules, None, has_markers)
        if self.patterns.grammar.shape.source_gaps:
            raise SentenceError("rules with adjunction or source gaps cannot parse a word lattice")
        return self._get_lattice_input(source, self.rules, parsing.lattice_values, has_markers)

    def _build_chart(self, source: StringInput, parsing: Parsing, pruning: Pruning) -> _Chart:
        patterns, grammar = self.patterns, self.patterns.grammar
        prepared = self._prepare_input(source, parsing, self._conventions.has_sentence_markers)
        words, length, _, sequences = prepared
        self._set_table_spans(parsing.span_limit or 0)
        limits = self._table_spans.span_limits if self._table_spans else [parsing.span_limit]
        span_limit = min(max(limit or length for limit in limits), length)
        word_ids, rule_filter, cky = self._get_word_ids(words), self.index.rule_filter, None
        copy_rules = self._list_copy_rules(prepared, word_ids) if parsing.copy else []
        # A lattice's span is as long as its shortest path, and a rule may match a longer one.
        max_rule_length = span_limit if sequences is None else length
        pattern_ids = (
            None
            if rule_filter is None
            else rule_filter.select_patterns(set(word_ids.tolist()) - {-1}, max_rule_length)
        )
        if pattern_ids is not None and grammar.shape.source_gaps:
            items = parse_source(
                words,
                patterns,
                pattern_ids,
                self.rules,
                span_limit,
                copy_rules,
                self._copy_categories[0],
            )
        else:
            if pattern_ids is not None:
                self._states.restrict_patterns(
                    build_trie(patterns.sides.take(pattern_ids))[0], pattern_ids
                )
            cky = Cky(
                self._states,
                pruning.width,
                pruning.margin,
                pruning.cell_margin or math.inf,
                sequences,
            )
            try:
                copy_categories = self._copy_categories[: None if copy_rules else 0]
                cky.parse(word_ids, span_limit, np.array(copy_rules, np.int32), copy_categories)
            except BaseException:
                self._states = self._create_states()  # Its scratch arrays were not reset.
                raise
            items = cky.items
        if parsing.glue:
            backwards = pruning.left_to_right
            items.add_glue_edges(
                self._glue_category, length, partial(self._get_glue_rules, backwards), backwards
            )
        start = self._glue_category if parsing.glue else patterns.categories.get_id(patterns.start)
        return _Chart(
            items, self._get_constituents(prepared, items), items.find_item(start, length), cky
        )

    def _get_word_ids(self, words: Sequence[str]) -> Ints:
        names = self.patterns.grammar.names
        return np.array([names.get(word, -1) for word in words], np.int32)

    def _get_constituents(self, source: ParserInput, items: Items) -> Constituents:
        categories, lattice = self.patterns.categories, source.lattice
        words = source.words if lattice is None else lattice.format_outgoing_words()
        return Constituents(
            words, items.symbols.array(), categories, items.get_spans(), lattice=lattice
        )

    def _create_states(self) -> States:
        return States(
            self.patterns.trie, self.rules, len(self.patterns.categories), self._table_spans
        )

    def _set_table_spans(self, span_limit: int | None) -> None:
        """Apply the tables' span limits, with `span_limit` for the main one, or none for None."""
        if self._conventions.tables and span_limit != self._table_span_limit:
            self._table_spans = (
                None if span_limit is None else self.index.get_table_spans(span_limit)
            )
            self._table_span_limit, self._states = span_limit, self._create_states()

    def _list_copy_rules(self, source: ParserInput, word_ids: Ints) -> list[int]:
        """Return for each word in turn its rule for each copy category, or -1 for none."""
        conventions, words = self._conventions, source.words
        is_copied = [True] * len(words)
        if conventions.copy_policy == "uncovered":
            is_copied = [not self._states.has_word_rule(word_id) for word_id in word_ids.tolist()]
        for marker_index in source.marker_indices:
            is_copied[marker_index] = False
        return [
            self._get_copy_rule(word, index) if needs_rule else -1
            for word, needs_rule in zip(words, is_copied, strict=True)
            for index in range(len(conventions.copy_labels))
        ]

    def _add_copy_rule(self, word: str, label_index: int) -> int:
        source_label, target_label = self._conventions.copy_labels[label_index]
        target = Side(target_label, self._conventions.get_copy_target(word))
        return self.rules.add(Rule(Side(source_label, (word,)), target, {FALLBACK_FEATURE: 1.0}))

    def _add_glue_rules(self, backwards: bool, category_id: int) -> tuple[int, ...]:
        """Add and return S -> X and its recursive rule for `category_id`, if it can be glued."""
        if not (category := self.patterns.categories[category_id]).is_standalone:
            return ()
        glue_variable, direction = Variable(int(backwards), GLUE.source), -1 if backwards else 1
        initial_sides = [Side(GLUE.source, (Variable(0, label),)) for label in category.labels]
        recursive_sides = [
            Side(GLUE.source, (glue_variable, Variable(1 - backwards, label))[::direction])
            for label in category.labels
        ]
        return self.rules.add(Rule(initial_sides[0], initial_sides[1])), self.rules.add(
            Rule(recursive_sides[0], recursive_sides[1], {"glue": 1.0})
        )


def _concatenate_rows(left: Ragged, right: Ragged) -> Ragged:
    direction = np.argsort(np.concatenate([left.row_indices, right.row_indices]), kind="stable")
    values = np.concatenate([left.values, right.values])[direction]
    return Ragged(compute_row_starts(left.lengths + right.lengths), values)
