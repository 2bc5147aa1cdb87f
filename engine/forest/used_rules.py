"""The rules that a trace refers to, copied from the model to be sent between processes."""

from __future__ import annotations

import cython
import numpy as np
from numpy.typing import NDArray

from engine.core import views
from engine.core.lists import FloatList, IntList
from engine.core.ragged import Ragged
from engine.core.table import Table
from engine.forest import codes
from engine.forest.events import EVENT_FIELDS, UsedRules
from engine.forest.rules import ScoredRules
from engine.lm.model import BEGIN

_RULE = cython.declare(cython.int, EVENT_FIELDS.index("rule"))


def copy_used_rules(
    rules: ScoredRules,
    events: NDArray[np.void],
    extra_rule_ids: NDArray[np.int32],
    shares_grammar: bool,
) -> UsedRules:
    """Return the `rules` that `events` refer to, and those in `extra_rule_ids`.

    If `shares_grammar` is true, the grammar's rules are referred to by row and not copied.
    """
    rule_ids: views.ReadInts = _find_used_rule_ids(
        events.view(np.int32), extra_rule_ids, rules.rows.size
    )
    starts, steps, scores, word_indices = IntList(1), IntList(), FloatList(), Table()
    words, unknown_words = [BEGIN], set()
    for index in range(len(rule_ids)):
        rule = rule_ids[index]
        if rule == rules.sentence_rule:
            steps.append(0)
        scores.append(rules.scores.data[rule])
        for offset in range(rules.step_starts.data[rule], rules.step_ends.data[rule]):
            step = rules.steps.data[offset]
            if step >= 0 and (step := word_indices.intern_key(step) + 1) == len(words):
                words.append(word := rules.get_word(rules.steps.data[offset]))
                if (
                    rules.scorer.model
                    and rules.step_words.data[offset] == rules.scorer.unknown_word
                ):
                    unknown_words.add(word)
            steps.append(step)
            scores.data[index] -= rules.lm_weight * rules.step_estimates.data[offset]
        starts.append(steps.size)
    rule_id_array = np.asarray(rule_ids)
    rows = rules.rows.array()[rule_id_array]
    added_rules, subgrammar = (
        {row: rules.added_rules[~row] for row in rows[rows < 0].tolist()},
        None,
    )
    if not shares_grammar:
        grammar_rows = np.unique(rows[rows >= 0])
        subgrammar, rows = (
            rules.grammar.select(grammar_rows),
            np.where(rows < 0, rows, grammar_rows.searchsorted(rows)),
        )
    targets = Ragged(starts.array(), steps.array())
    return UsedRules(
        rule_id_array,
        rows,
        scores.array(),
        rules.scores.array()[rule_id_array],
        targets,
        words,
        frozenset(unknown_words),
        added_rules,
        subgrammar,
    )


def _find_used_rule_ids(
    fields: views.ReadInts, extra_rule_ids: NDArray[np.int32], rule_count: int
) -> NDArray[np.int32]:
    is_used: IntList = IntList(rule_count)
    for offset in range(0, len(fields), codes.EVENT_WIDTH):
        if fields[offset] != codes.USE and fields[offset + _RULE] >= 0:
            is_used.data[fields[offset + _RULE]] = True
    is_used.array()[extra_rule_ids] = True
    return np.flatnonzero(is_used.array() > 0).astype(np.int32)
