"""The data that is precomputed once for a grammar, before any sentence is parsed."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from engine.grammar.grammar import Grammar
from engine.grammar.patterns import Patterns, find_patterns
from engine.grammar.restoration import Restoration
from engine.parse.rule_filter import SentenceRuleFilter
from engine.parse.table_spans import TableSpans, compute_table_spans


class Index(NamedTuple):
    patterns: Patterns
    lineage: Restoration | None
    rule_filter: SentenceRuleFilter | None
    """None for unbinarized rules without gaps, whose full trie is as fast to traverse."""
    get_table_spans: Callable[[int], TableSpans]


def index_grammar(grammar: Grammar, lineage: Restoration | None) -> Index:
    patterns, needs_filter = find_patterns(grammar), lineage or grammar.shape.source_gaps
    return Index(
        patterns,
        lineage,
        SentenceRuleFilter(patterns) if needs_filter else None,
        cache(partial(compute_table_spans, patterns)),
    )
