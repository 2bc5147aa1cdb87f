"""The spans over which the rules of a system's tables apply, precomputed for CKY."""

from typing import NamedTuple

import numpy as np

from engine.grammar.conventions import TABLE_FEATURE
from engine.grammar.patterns import Patterns

NO_LIMIT = 2**31 - 1


class TableSpans(NamedTuple):
    """Only a few rules, such as glue, apply to wide spans. The parser extends a path over more than
    `default_limit` words only from a trie state that leads to such a rule.
    """

    span_limits: list[int]
    """For each table, the maximum number of words under a rule."""
    starts_sentence: list[bool]
    default_limit: int
    state_limits: dict[int, int]


def compute_table_spans(patterns: Patterns, main_span_limit: int) -> TableSpans:
    """Return the spans of the tables of `patterns`, of which the first has `main_span_limit`."""
    grammar = patterns.grammar
    tables = grammar.provenance.conventions.tables
    limits = [main_span_limit or NO_LIMIT, *(table.span_limit or NO_LIMIT for table in tables[1:])]
    grammar.verify_all()
    values = grammar.columns.get_feature_values(grammar.feature_names, TABLE_FEATURE)
    rule_tables = values.clip(0, len(tables) - 1).astype(np.int32)
    default_limit = limits[np.bincount(rule_tables, minlength=1).argmax()]
    wide_rows = np.flatnonzero((np.array(limits) > default_limit)[rule_tables])
    state_limits: dict[int, int] = {}
    for pattern, table_index in zip(
        patterns.get_rule_pattern_ids()[wide_rows], rule_tables[wide_rows], strict=True
    ):
        state = 0
        for token in patterns.sides[pattern].tolist():
            state_limits[state] = max(state_limits.get(state, 0), limits[table_index])
            state = patterns.trie.step(state, token)
    return TableSpans(
        limits, [table.starts_sentence for table in tables], default_limit, state_limits
    )
