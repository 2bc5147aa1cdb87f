"""A grammar as a hypergraph: for each category, the ways to rewrite it.

Rules with the same categories and the same numbers of words are interchangeable in a derivation,
under any limit. They form one *option*, so millions of rules need only thousands of edges.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from engine.core.ragged import Ragged
from engine.grammar.categories import Category
from engine.grammar.packing import KIND_BITS, KIND_MASK
from engine.grammar.patterns import Patterns
from engine.grammar.symbols import Kind
from engine.grammar.trie import build_trie


class Option(NamedTuple):
    head: Category
    tails: tuple[Category, ...]
    source_words: int
    target_words: int

    @property
    def lengths(self) -> tuple[int, int]:
        return self.source_words, self.target_words


def find_options(patterns: Patterns) -> tuple[list[Option], Ragged]:
    """Return the options of `patterns`, and the grammar rows of each option's rules.

    Options after the last list of rows are null adjunctions.
    """
    grammar, sides = patterns.grammar, patterns.sides
    grammar.verify_all()
    kinds = sides.values & KIND_MASK
    signatures = sides.where((kinds == Kind.VARIABLE) | (kinds == Kind.HEAD))
    _, _, signature_ids = build_trie(signatures)
    rule_patterns, targets = patterns.get_rule_pattern_ids(), grammar.columns.targets
    source_words = sides.count(kinds == Kind.WORD)[rule_patterns]
    target_words = targets.count(targets.values & KIND_MASK == Kind.WORD)
    keys = signature_ids[rule_patterns].astype(np.int64) << 32 | source_words << 16 | target_words
    _, first_rows, groups = np.unique(keys, return_index=True, return_inverse=True)
    options = []
    for row in first_rows.tolist():
        *tails, head = (
            patterns.categories[category_id]
            for category_id in (signatures[rule_patterns[row]] >> KIND_BITS).tolist()
        )
        options.append(Option(head, tuple(tails), int(source_words[row]), int(target_words[row])))
    rows = Ragged.group_indices(groups)
    return options + [Option(null, (), 0, 0) for null in patterns.implied_nulls], rows


def group_options_by_category(
    options: list[Option], patterns: Patterns
) -> dict[Category, list[int]]:
    """Map each category that a variable may have to the indices of the `options` that fill it."""
    category_options: dict[Category, list[int]] = defaultdict(list)
    for option_index, option in enumerate(options):
        category_options[option.head].append(option_index)
    for site in patterns.categories.list_optional_sites():
        category_options[site] = [
            option_index for filler in site.fillers for option_index in category_options[filler]
        ]
    return category_options
