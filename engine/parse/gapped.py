"""The two uses of the span parser: a source side with gaps, and the target side of a pair."""

from __future__ import annotations

from collections.abc import Sequence

import cython
import numpy as np

from engine.core import views
from engine.core.lists import IntList
from engine.core.vocabulary import Vocabulary
from engine.forest.forest import Edges
from engine.forest.rules import ScoredRules
from engine.grammar import packing
from engine.grammar.patterns import Patterns
from engine.parse.items import Items
from engine.parse.spans import SpanParser

_UNSEEN = cython.declare(cython.int, -2)


def parse_source(
    words: Sequence[str],
    patterns: Patterns,
    pattern_ids: views.ReadInts,
    rules: ScoredRules,
    span_limit: cython.int,
    copy_rules: Sequence[int],
    copy_category: cython.int,
) -> Items:
    """Parse `words` with the `patterns` listed in `pattern_ids`, and return the items.

    `copy_rules` is empty, or has a rule of `copy_category` for each word.
    """
    vocabulary, categories = Vocabulary(), patterns.categories
    word_ids = np.array([vocabulary[word] for word in words], np.int32)
    parser = SpanParser(word_ids, rules)
    names, length = patterns.grammar.names, len(words)
    local_ids = {names[word]: word_id for word, word_id in vocabulary.items() if word in names}
    starts: views.ReadInts = patterns.sides.starts
    tokens: views.ReadInts = patterns.sides.values
    is_part: views.ReadInts = patterns.is_part
    for pattern in pattern_ids:
        first_tail = parser.tails.size
        for offset in range(starts[pattern], starts[pattern + 1] - 1):
            kind, payload = tokens[offset] & packing.KIND_MASK, tokens[offset] >> packing.KIND_BITS
            if kind == packing.VARIABLE:
                parser.steps.append(
                    ~(parser.tails.append(payload) - first_tail << packing.SEGMENT_BITS)
                )
            elif kind == packing.WORD:
                parser.steps.append(local_ids[payload])
            else:
                parser.steps.append(~payload if kind == packing.REFERENCE else packing.GAP_STEP)
        first_rule, end_rule = rules.get_rule_range(pattern)
        head = tokens[starts[pattern + 1] - 1] >> packing.KIND_BITS
        # The rule that a part belongs to will fill its gaps, and must then be within the limit.
        parser.add_production(head, first_rule, end_rule, span_limit if is_part[head] else length)
    for null in patterns.implied_nulls:
        parser.steps.append(packing.GAP_STEP)
        rule = rules.add(null.null_rule)
        parser.add_production(categories.get_id(null), rule, rule + 1, length)
    for site in categories.list_optional_sites():
        for filler in site.fillers:
            parser.add_supertype(categories.get_id(filler), categories.get_id(site))
    for rule, word_id in dict(zip(copy_rules, word_ids.tolist(), strict=False)).items():
        parser.steps.append(word_id)
        parser.add_production(copy_category, rule, rule + 1, length)
    return parser.parse(span_limit)


def parse_target(
    words: Sequence[str], rules: ScoredRules, edges: Edges, heads: IntList
) -> tuple[Items, set[str]]:
    """Parse `words` with the target sides of `edges`: the second of Dyer's (2010) two parses.

    The symbols are the `heads` of the edges, and a head of -1 excludes its edge. Return the items,
    and the words of the sentence that occur in some rule of those edges.
    """
    vocabulary = Vocabulary()
    parser = SpanParser(np.array([vocabulary[word] for word in words], np.int32), rules)
    local_ids: IntList = IntList(rules.lm_words.size, _UNSEEN)
    for edge in range(heads.size):
        if heads.data[edge] < 0:
            continue
        for rule in range(edges.first_rules.data[edge], edges.end_rules.data[edge]):
            has_all_words: cython.bint = True
            for offset in range(rules.step_starts.data[rule], rules.step_ends.data[rule]):
                step = rules.steps.data[offset]
                if step >= 0 and local_ids.data[step] == _UNSEEN:
                    local_ids.data[step] = vocabulary.get(rules.get_word(step), -1)
                has_all_words &= step < 0 or local_ids.data[step] >= 0
                parser.steps.append(step if step < 0 else local_ids.data[step])
            if not has_all_words:
                parser.discard_production()
            else:
                for offset in range(edges.tail_starts.data[edge], edges.tail_starts.data[edge + 1]):
                    parser.tails.append(edges.tails.data[offset])
                parser.add_production(heads.data[edge], rule, rule + 1, len(words))
    covered_words = {
        rules.get_word(word) for word in np.flatnonzero(local_ids.array() >= 0).tolist()
    }
    return parser.parse(len(words)), covered_words
