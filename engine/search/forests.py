"""Builds the forest of each input under one model, with caches that persist between inputs."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from engine.core.errors import EspalierError
from engine.core.ragged import Ragged, concatenate_ranges
from engine.core.views import Ints
from engine.corpus.inputs import ParsedInput
from engine.corpus.parse_forest import ParseForest
from engine.corpus.tree import Tree
from engine.corpus.word_lattice import WordLattice
from engine.features.interface import Feature
from engine.forest.forest import Forest
from engine.forest.rules import ScoredRules
from engine.grammar.conventions import Conventions
from engine.grammar.grammar import Grammar
from engine.grammar.restoration import Restoration, compute_restoration
from engine.grammar.weights import INPUT_WEIGHTS, Weights
from engine.lm.model import BEGIN, END, LanguageModel
from engine.lm.scorer import Scorer
from engine.parse.applicable_sides import find_applicable_sides
from engine.parse.index import Index, index_grammar
from engine.parse.matching import match_tree
from engine.parse.parser_input import StringInput
from engine.parse.relabel import split_by_category
from engine.parse.sentences import Pruning, SentenceParser
from engine.parse.settings import Parsing
from engine.transform.edges import EdgeBinarizer
from engine.transform.parse_forests import binarize_forest
from engine.transform.rules import binarize_for_parsing
from engine.transform.schemes import SCHEMES
from engine.transform.trees import binarize_tree

MEMO_LIMIT = 2_000_000
"""Between sentences, the caches are cleared once they hold this many n-grams and rules."""


class ForestFactory:
    """Builds forests for sentences and trees.

    A sentence is parsed with binarized rules. A tree is matched with unbinarized rules, and then
    its edges are binarized. With no scheme, a sentence is parsed with the grammar as it was given.
    Without `with_lm`, a forest has no language model and no other stateful feature function.
    """

    def __init__(
        self,
        grammar: Grammar,
        lm: LanguageModel | None,
        weights: Weights,
        features: Sequence[Feature] = (),
    ) -> None:
        self._grammar, self._lm, self._features = grammar, lm, features
        self._weights = {**INPUT_WEIGHTS, **weights}
        self.get_index = lru_cache(maxsize=3)(self._build_index)
        self.clear_cache()

    def clear_cache(self) -> None:
        """Discard every cached score, as a timed run must."""
        self._tree_rules: dict[bool, ScoredRules] = {}
        self._last_matches: dict[bool, tuple[ParseForest, Forest]] = {}
        self._binarizers: dict[str, EdgeBinarizer] = {}
        self._parsers: dict[tuple[bool, str | None], SentenceParser] = {}

    @cached_property
    def lineage(self) -> Restoration | None:
        return compute_restoration(self._grammar) if self._grammar.shape.virtual_symbols else None

    @property
    def original(self) -> Grammar:
        return self._grammar if self.lineage is None else self.lineage.original

    def build_sentence_forest(
        self, source: StringInput, with_lm: bool, parsing: Parsing, pruning: Pruning
    ) -> Forest:
        return self.get_parser(with_lm, parsing.binarize).parse(source, parsing, pruning)

    def build_tree_forest(
        self, tree: Tree | ParseForest, with_lm: bool, scheme: str | None
    ) -> Forest:
        forest, shape = self.match_source_tree(tree, with_lm), self.original.shape
        if shape.target_labels or shape.target_gaps:
            forest = split_by_category(forest)
        if scheme is None or scheme == "none":
            return forest
        self._check_allows_binarization(with_lm)
        binarizer = self._binarizers.get(scheme)
        if binarizer is None or binarizer.rules is not forest.rules:
            binarizer = self._binarizers[scheme] = EdgeBinarizer(forest.rules, SCHEMES[scheme])
        return binarizer.binarize(forest)

    def match_source_tree(self, tree: Tree | ParseForest, with_lm: bool) -> Forest:
        """Return the forest of the rules that match `tree`, by source labels alone."""
        # Matching a parse forest again would give new rule IDs, which Why Not could not compare.
        if (last_match := self._last_matches.get(with_lm)) and last_match[0] == tree:
            return last_match[1]
        rules, grammar = self._tree_rules.get(with_lm), self.original
        if rules is None or _exceeds_memo_limit(rules):
            rules = self._create_rules(with_lm, grammar, None, None)
            self._tree_rules[with_lm] = rules
        forest = match_tree(self._binarize_tree(tree), rules)
        if isinstance(tree, ParseForest):
            self._last_matches[with_lm] = tree, forest
        return forest

    def find_reachable_rows(self, source: ParsedInput) -> Ints:
        """Return the rows of the rules that `source` might use, even with other rules added."""
        original = self.original
        if isinstance(source, Tree | ParseForest):
            # A table's rule limit depends on the weights, which edits may change.
            rules = ScoredRules(original.with_conventions(Conventions()), {}, Scorer(None))
            match_tree(self._binarize_tree(source), rules, True)
            rows = np.sort(rules.rows.array()[rules.rows.array() >= 0])
        else:
            words = source.vocabulary if isinstance(source, WordLattice) else source
            if original.provenance.conventions.has_sentence_markers:
                words = (BEGIN, *words, END)
            is_ordered = not isinstance(source, WordLattice)
            sides = np.sort(find_applicable_sides(words, original, is_ordered))
            first_rows = original.rule_starts[sides]
            rows = concatenate_ranges(first_rows, original.rule_starts[sides + 1] - first_rows)
        if self.lineage is None:
            return rows
        is_reachable = np.bincount(rows, minlength=len(original)) > 0
        return np.flatnonzero(self.lineage.find_required_rows(is_reachable)).astype(np.int32)

    def find_matching_rows(self, sources: Iterable[ParsedInput], parsing: Parsing) -> list[int]:
        """Return the rows of the rules that match any of `sources`, with their binarized parts."""
        is_matched, is_parsed = (
            np.zeros(len(rules) + 1, bool) for rules in (self.original, self._grammar)
        )
        parser, lineage = None, self.lineage
        for source in sources:
            if isinstance(source, Tree | ParseForest):
                forest = self.match_source_tree(source, False)
                first_rules, end_rules = (
                    forest.edges.first_rules.array(),
                    forest.edges.end_rules.array(),
                )
                rows = forest.rules.rows.array()[
                    concatenate_ranges(first_rules, end_rules - first_rules)
                ]
                is_matched[np.maximum(rows, -1)] = True
            else:
                parser = parser or self.create_parser(False, "none")
                parser.match_rules(source, parsing)
        if parser:
            is_parsed[np.maximum(parser.rules.rows.array(), -1)] = True
        if lineage is None:
            return np.flatnonzero((is_matched | is_parsed)[:-1]).tolist()
        is_matched[lineage.rows[is_parsed[:-1]].clip(-1)] = True
        return np.flatnonzero(lineage.find_required_rows(is_matched)).tolist()

    def get_parser(self, with_lm: bool, scheme: str | None) -> SentenceParser:
        parser = self._parsers.get((with_lm, scheme))
        if parser is None or _exceeds_memo_limit(parser.rules):
            parser = self._parsers[with_lm, scheme] = self.create_parser(with_lm, scheme)
        return parser

    def create_parser(self, with_lm: bool, scheme: str | None) -> SentenceParser:
        index = self.get_index(scheme or "none")
        if index.lineage is not None:
            if self._grammar.provenance.conventions.tables:
                raise EspalierError(
                    "binarization would change which rules this system's span and table limits "
                    "allow; use binarize=none"
                )
            self._check_allows_binarization(with_lm)
        rules = self._create_rules(
            with_lm, index.patterns.grammar, index.patterns.rows, index.lineage
        )
        return SentenceParser(index, rules)

    def _binarize_tree(self, tree: Tree | ParseForest) -> Tree | ParseForest:
        direction, splits = self.original.provenance.tree_binarization, self.original.splits
        if isinstance(tree, ParseForest):
            return binarize_forest(tree, direction, splits)
        return binarize_tree(tree, direction, splits)

    def _build_index(self, scheme: str) -> Index:
        if scheme == "none":
            return index_grammar(self._grammar, self.lineage)
        lineage = binarize_for_parsing(self.original, SCHEMES[scheme])
        return index_grammar(self.original if lineage is None else lineage.binarized, lineage)

    def _create_rules(
        self, with_lm: bool, grammar: Grammar, groups: Ragged | None, lineage: Restoration | None
    ) -> ScoredRules:
        features = [feature for feature in self._features if with_lm or feature.kind == "rule"]
        scorer = Scorer(self._lm if with_lm else None)
        return ScoredRules(grammar, self._weights, scorer, groups, lineage, features)

    def _check_allows_binarization(self, with_lm: bool) -> None:
        for feature in self._features:
            if with_lm and feature.is_python_stateful:
                raise EspalierError(
                    f"the feature {feature.title} scores whole rules, so they cannot be binarized; "
                    "use binarize=none and an unbinarized grammar"
                )


def _exceeds_memo_limit(rules: ScoredRules) -> bool:
    return rules.get_cache_size() > MEMO_LIMIT
