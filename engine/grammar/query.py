"""Whole-grammar columns and filters, for tables of millions of rules."""

import operator
import re
from collections.abc import Container, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import EspalierError
from engine.core.files import split_words
from engine.core.gather import repeat_per_row, select_by_key, sum_row_weights
from engine.core.views import Floats, Ints
from engine.core.vocabulary import split_term
from engine.grammar.dialects import build_grammar_from_rules
from engine.grammar.grammar import Grammar
from engine.grammar.kinds import KINDS, kinds_of
from engine.grammar.packing import KIND_BITS, KIND_MASK
from engine.grammar.provenance import Provenance
from engine.grammar.rule import Rule
from engine.grammar.symbols import NAMED_KINDS, Kind

type Mask = NDArray[np.bool_]

KIND_TERM = "kind:"
_OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_match_comparison = re.compile(r"(.+?)(<=|>=|<|>|=)(-?(?:\d+\.?\d*|\.\d+))").fullmatch


def list_numeric_columns(grammar: Grammar) -> list[str]:
    return [
        "rank",
        *(["count"] if len(grammar.columns.counts.values) else []),
        *grammar.feature_names,
    ]


def compute_numeric_column(grammar: Grammar, name: str) -> Floats:
    """Return column `name` of `grammar`: `rank`, `count` or a feature. A missing value is 0."""
    if name in grammar.feature_names:
        return grammar.columns.get_feature_values(grammar.feature_names, name)
    column = np.zeros(len(grammar))
    if name == "rank":
        column[:] = _count_tokens(
            grammar, True, _build_token_mask(grammar, slice(None), [Kind.VARIABLE])
        )
    elif name == "count":
        counts = grammar.columns.counts
        select_by_key(counts.starts, counts.starts, counts.values, -1, column)
    else:
        raise EspalierError(
            f"the column must be one of {', '.join(list_numeric_columns(grammar))}, got {name!r}"
        )
    return column


def filter_rules(grammar: Grammar, query: str, kinds: Ints | None = None) -> Mask:
    """Return the mask of the rules of `grammar` that satisfy every term of `query`.

    A term is a word or label (`*` matches any characters), optionally after `source:` or `target:`,
    a comparison such as `count>=2`, `rank=0` or `egfp>-1`, or a kind: `kind:phrasal`. `kinds` gives
    precomputed `RuleKind` flags. Checksums are verified only when the rules are read.
    """
    is_match = np.ones(len(grammar), bool)
    for term in split_words(query):
        if term not in grammar.names and (comparison := _match_comparison(term)):
            name, operator_symbol, bound = comparison.groups()
            is_match &= _OPERATORS[operator_symbol](
                compute_numeric_column(grammar, name), float(bound)
            )
        elif term not in grammar.names and term.startswith(KIND_TERM):
            if (kind := KINDS.get(term.removeprefix(KIND_TERM))) is None:
                raise EspalierError(
                    f"the rule kind must be one of {', '.join(KINDS)}, got "
                    f"{term.removeprefix(KIND_TERM)!r}"
                )
            is_match &= (kinds_of(grammar) if kinds is None else kinds) & kind > 0
        else:
            is_match &= _match_term(grammar, term)
    return is_match


def _match_term(grammar: Grammar, term: str) -> Mask:
    side, pattern = split_term(term)
    token_mask = _build_token_mask(
        grammar, np.array(grammar.names.find_matching_ids(pattern), int), NAMED_KINDS
    )
    is_match = np.zeros(len(grammar), bool)
    for side_name in [side] if side else ["source", "target"]:
        is_match |= _count_tokens(grammar, side_name == "source", token_mask) > 0
    return is_match


def _build_token_mask(
    grammar: Grammar, name_ids: NDArray[np.intp] | slice, kinds: Sequence[int]
) -> Ints:
    """Return an array indexed by token: 1 for a token with one of `name_ids` and one of `kinds`."""
    token_mask = np.zeros((len(grammar.name_texts), 1 << KIND_BITS), np.int32)
    token_mask[name_ids] = np.isin(np.arange(1 << KIND_BITS), kinds)
    return token_mask.reshape(-1)


def _count_tokens(grammar: Grammar, on_source: bool, token_mask: Ints) -> Ints:
    """Return, for each rule, how many tokens of its source or target side are in `token_mask`."""
    sides = grammar.sources if on_source else grammar.columns.targets
    sum_row_weights(
        sides.values, sides.starts, token_mask, counts := np.zeros(len(sides), np.int32)
    )
    if not on_source:
        return counts
    repeat_per_row(counts, grammar.rule_starts, rule_counts := np.zeros(len(grammar), np.int32))
    return rule_counts


def find_rows_with_source_words(grammar: Grammar, words: Container[str]) -> NDArray[np.intp]:
    """Return the rows whose source side has any of `words`."""
    name_ids = np.flatnonzero([name in words for name in grammar.name_texts])
    token_mask = _build_token_mask(grammar, name_ids, [Kind.WORD])
    return np.flatnonzero(_count_tokens(grammar, True, token_mask))


def find_rule(grammar: Grammar, rule: Rule) -> Rule | None:
    """Return the rule of `grammar` with the same two sides as `rule`, or None."""
    return next((grammar[row] for row in find_matching_rows(grammar, [rule])), None)


def find_matching_rows(grammar: Grammar, rules: Iterable[Rule]) -> list[int]:
    """Return the rows of `grammar` that have the same two sides as one of `rules`."""
    probe, names, rows = build_grammar_from_rules(rules, Provenance()), grammar.names, list[int]()

    def renumber_tokens(tokens: list[int]) -> list[int]:
        return [
            names.get(probe.name_texts[token >> KIND_BITS], len(names)) << KIND_BITS | kind
            if (kind := token & KIND_MASK) in NAMED_KINDS
            else token
            for token in tokens
        ]

    for source_id, probe_target in zip(probe.source_ids, probe.columns.targets, strict=True):
        state, target = 0, renumber_tokens(probe_target.tolist())
        for token in renumber_tokens(probe.sources[source_id].tolist()):
            if not (state := grammar.trie.step(state, token)):
                break
        else:
            grammar.verify(~state, ~state + 1)
            candidate_rows = range(*grammar.rule_starts[~state : ~state + 2])
            rows += [
                row for row in candidate_rows if grammar.columns.targets[row].tolist() == target
            ]
    return rows


class RuleFinder:
    """Filters and sorts the rules of one grammar, and caches each sort order."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self.kinds: Ints | None = None
        self._orders: dict[str, NDArray[np.intp]] = {}

    def find(self, query: str = "", by: str = "row", descending: bool = False) -> NDArray[np.intp]:
        """Return the rows matching `query`, sorted `by` row, source, target or a numeric column."""
        is_match = filter_rules(self._grammar, query, self.kinds)
        if by == "row":
            return np.flatnonzero(is_match)[:: -1 if descending else 1]
        if by not in self._orders:
            self._orders[by] = np.argsort(self._compute_sort_keys(by), kind="stable")
        order = self._orders[by]
        return order[is_match[order]][:: -1 if descending else 1]

    def prefetch_sides(self) -> None:
        """Page in a memory-mapped grammar's sides, so that the first filter is not slower."""
        _match_term(self._grammar, " ")

    def _compute_sort_keys(self, column_name: str) -> NDArray[np.generic]:
        if column_name not in ("source", "target"):
            return compute_numeric_column(self._grammar, column_name)
        self._grammar.verify_all()
        import pyarrow.compute as pc

        from engine.grammar.dialects.native import NATIVE
        from engine.grammar.dialects.printer import SideFormatter

        formatter = SideFormatter(self._grammar, NATIVE)
        if column_name == "target":
            return pc.rank(formatter.format_all_targets()).to_numpy()
        return pc.rank(formatter.format_all_sources()).to_numpy()[self._grammar.source_ids]
