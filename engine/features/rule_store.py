"""The rules that have matched so far, as far as feature functions read them."""

from __future__ import annotations

import cython

from engine.core import views
from engine.core.lists import IntList
from engine.grammar import packing
from engine.grammar.categories import GLUE
from engine.grammar.grammar import Grammar
from engine.grammar.restoration import Restoration
from engine.grammar.rule import Rule
from engine.grammar.virtual import VIRTUAL_ROW

_GLUE_LABEL = cython.declare(str, GLUE.source)


class RuleStore:
    """Rules get IDs in order of scoring. `rows` has each rule's row, or `~n` for `added_rules[n]`.

    A rule's target is the `steps` from `step_starts[rule]` up to `step_ends[rule]`. A step is a
    word, `~reference` for a segment of a child, or `GAP_STEP`, which ends a segment. A binarized
    grammar comes with its `lineage`.
    """

    def __init__(
        self,
        grammar: Grammar,
        lineage: Restoration | None,
        rule_capacity: cython.int,
        step_capacity: cython.int,
    ) -> None:
        self.grammar, self.lineage, self.token_texts = grammar, lineage, grammar.name_texts
        self.is_phrasal = grammar.shape.is_phrasal
        self.added_words: list[str] = []
        self.added_rules: list[Rule] = []
        self.rows, self.steps = IntList(capacity=rule_capacity), IntList(capacity=step_capacity)
        self.step_starts = IntList(capacity=rule_capacity)
        self.step_ends = IntList(capacity=rule_capacity)
        self.sentence_rule, self.virtual_rule_row = 0, ~1  # These two rules are added first.
        self.side_starts, self.sources, self.first_rows = (
            grammar.sources.starts,
            grammar.sources.values,
            grammar.rule_starts,
        )

    def get_word(self, step: cython.int) -> str:
        if step < len(self.token_texts):
            return self.token_texts[step]
        return self.added_words[step - len(self.token_texts)]

    def get_rule(self, rule: cython.int) -> Rule:
        row = self.rows.data[rule]
        return self.grammar[row] if row >= 0 else self.added_rules[~row]

    def get_original_rule(self, rule: cython.int) -> Rule | int:
        """Return the original rule whose top part is `rule`.

        If binarization added `rule`, return `VIRTUAL_ROW` or `WRAPPER_ROW`.
        """
        row = self.rows.data[rule]
        if row < 0 or self.lineage is None:
            return VIRTUAL_ROW if row == self.virtual_rule_row else self.get_rule(rule)
        row = self.lineage.rows[row]
        return self.lineage.original[row] if row >= 0 else row

    def is_structural(self, row: cython.int) -> cython.bint:
        """Return whether `row` only joins the model's rules, and so has no features of its own.

        These are the sentence rule, the virtual rule, and the rules that concatenate phrases.
        """
        return row < 0 and (
            row >= self.virtual_rule_row
            or (self.is_phrasal and self.added_rules[~row].source.label == _GLUE_LABEL)
        )

    def list_source_words(self, rule: cython.int) -> list[str]:
        row = self.rows.data[rule]
        if row < 0:
            return list(self.added_rules[~row].source.words)
        side = find_side(self.first_rows, row)
        return [
            self.token_texts[self.sources[offset] >> packing.KIND_BITS]
            for offset in range(self.side_starts[side], self.side_starts[side + 1])
            if self.sources[offset] & packing.KIND_MASK == packing.WORD
        ]


def find_side(first_rows: views.ReadInts, row: cython.int) -> cython.int:
    """Return the source side of the rule in `row`, given the first row of each side."""
    low: cython.int = 0
    high: cython.int = len(first_rows) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if first_rows[middle] <= row:
            low = middle
        else:
            high = middle
    return low
