"""The phrases that match in a sentence or a word lattice, for a search that chooses their order.

Their forest is a *lattice*: a node for each span and label, from left to right, and a goal that has
no tails. Its last constituent, the whole sentence, is for the search's derivations.
"""

from __future__ import annotations

from collections.abc import Callable

import cython

from engine.core import views
from engine.grammar import packing
from engine.parse import state_fields
from engine.parse.arc_sequences import ArcSequences
from engine.parse.items import Items
from engine.parse.states import States


def match_phrases(
    words: views.ReadInts,
    states: States,
    get_copy_rule: Callable[[int], int] | None,
    copy_category: cython.int,
    copies_all: cython.bint,
) -> Items:
    """Return an item for each span of `words` and each category that `states` has for it.

    A word with no one-word phrase or, if `copies_all`, every word gets an item of `copy_category`,
    whose rule is `get_copy_rule(position)`, unless `get_copy_rule` is None.
    """
    items = Items(states.rules)
    for start in range(len(words)):
        state, first_item = states.get_state(0), items.symbols.size
        for end in range(start + 1, len(words) + 1):
            word = words[end - 1]
            state = (
                states.follow_token(state, word << packing.KIND_BITS | packing.WORD)
                if word >= 0
                else -1
            )
            if state >= 0:
                records = states.records
                for offset in range(
                    records.data[state + state_fields.ARCS_END],
                    records.data[state + state_fields.HEADS_END],
                    3,
                ):
                    item = items.add_span(records.data[offset + state_fields.CATEGORY], start, end)
                    items.add_edge(
                        item,
                        records.data[offset + state_fields.FIRST_RULE],
                        records.data[offset + state_fields.END_RULE],
                    )
            needs_copy = end == start + 1 and (copies_all or items.symbols.size == first_item)
            if needs_copy and get_copy_rule is not None:
                rule: cython.int = get_copy_rule(start)
                items.add_edge(items.add_span(copy_category, start, end), rule, rule + 1)
            if state < 0:
                break
    return items


def match_lattice_phrases(
    words: views.ReadInts,
    states: States,
    get_copy_rule: Callable[[int], int] | None,
    copy_category: cython.int,
    copies_all: cython.bint,
    sequences: ArcSequences,
) -> Items:
    """Do as `match_phrases` for a word lattice, whose transitions have `words`.

    Each sequence of transitions has its own items, whose rules have the features of its arcs.
    """
    # Each is (start, end, category, first rule, end rule, sequence).
    matches: list[tuple[int, int, int, int, int, int]] = []
    # For each node, the (start, state, sequence) of each prefix of a phrase that ends there.
    prefixes = [[(node, states.get_state(0), 0)] for node in range(sequences.node_count)]
    state: cython.int
    index: cython.int
    for index, (middle, end, *_) in enumerate(sequences.lattice.transitions):
        token = words[index] << packing.KIND_BITS | packing.WORD
        for start, state, prefix in prefixes[middle] if words[index] >= 0 else ():
            if (state := states.follow_token(state, token)) >= 0:
                sequence, records = sequences.extend(prefix, index), states.records
                prefixes[end].append((start, state, sequence))
                for offset in range(
                    records.data[state + state_fields.ARCS_END],
                    records.data[state + state_fields.HEADS_END],
                    3,
                ):
                    category = records.data[offset + state_fields.CATEGORY]
                    first_rule = records.data[offset + state_fields.FIRST_RULE]
                    end_rule = records.data[offset + state_fields.END_RULE]
                    matches.append((start, end, category, first_rule, end_rule, sequence))
        if get_copy_rule is not None and (copies_all or not states.has_word_rule(words[index])):
            rule = get_copy_rule(index)
            matches.append((middle, end, copy_category, rule, rule + 1, sequences.extend(0, index)))
    items = Items(states.rules)
    for start, end, category, first_rule, end_rule, sequence in sorted(matches):
        first_copy = sequences.copy_rules(first_rule, end_rule, sequence)
        item = items.add_span(category, start, end)
        items.add_edge(item, first_copy, first_copy + end_rule - first_rule)
    return items
