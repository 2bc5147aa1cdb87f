"""The rules that remain under the rule limits of a grammar's tables."""

from __future__ import annotations

import cython

from engine.core.views import Ints
from engine.forest.rules import ScoredRules


def list_kept_rows(rules: ScoredRules, side_count: cython.int) -> Ints:
    """Score all `side_count` sides of `rules`, and return the rows that no limit removes."""
    side: cython.int
    for side in range(side_count):
        rules.get_rule_range(side)
    rows = rules.rows.array()
    return rows[rows >= 0]
