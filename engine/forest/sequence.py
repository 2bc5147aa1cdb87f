"""Conversion of the choices of a left-to-right search, in search order, to a derivation."""

from __future__ import annotations

from functools import lru_cache

import cython

from engine.core.lists import IntList
from engine.forest.constituents import Constituents
from engine.forest.derivation import Derivation
from engine.forest.forest import Forest, ForestBuilder
from engine.grammar import packing
from engine.grammar.categories import GLUE, Category
from engine.grammar.rule import Rule, Side, Variable
from engine.grammar.weights import DISTORTION_FEATURE

_get_variable = lru_cache(maxsize=4096)(Variable)


def build_predicted_derivation(
    forest: Forest, edges: list[int], rules: list[int], score: cython.double
) -> Derivation:
    """Return the derivation of `forest` whose `edges` and `rules` are given in prediction order.

    Prediction visits a rule's children in target order, and a derivation in source order.
    """
    scored_rules, children, starts = forest.rules, IntList(), IntList()
    open_slots = IntList(1, children.append(0))
    for choice in range(len(edges)):
        open_slots.size -= 1
        children.data[open_slots.data[open_slots.size]] = choice
        start = children.reserve(forest.get_arity(edges[choice]))
        starts.append(start)
        rule: cython.int = rules[choice]
        for step in range(
            scored_rules.step_ends.data[rule] - 1, scored_rules.step_starts.data[rule] - 1, -1
        ):
            reference = ~scored_rules.steps.data[step]
            if reference >= 0 and not reference & packing.SEGMENT_MASK:
                open_slots.append(start + (reference >> packing.SEGMENT_BITS))
    starts.append(children.size)

    preorder: list[int] = []
    stack = IntList(1, 0)
    while stack.size:
        stack.size -= 1
        preorder.append(choice := stack.data[stack.size])
        for offset in range(starts.data[choice + 1] - 1, starts.data[choice] - 1, -1):
            stack.append(children.data[offset])
    return Derivation(
        forest, [edges[index] for index in preorder], [rules[index] for index in preorder], score
    )


def build_phrase_derivation(
    lattice: Forest, choices: list[tuple[int, int]], score: cython.double
) -> Derivation:
    """Return the derivation of `lattice` that outputs the phrases of `choices` in order.

    `choices` has an edge and a rule for each phrase. One added rule expresses their permutation.
    """
    parsed, rules = lattice.input, lattice.rules
    assert isinstance(parsed, Constituents)
    ends, category_ids = parsed.span_bounds.values.tolist(), parsed.category_ids.tolist()
    phrases = lattice.heads.array()[[edge for edge, _ in choices]].tolist()
    distortion, position = 0, 0
    for phrase in phrases:
        start = ends[2 * phrase]
        distortion += 0 if start == position else parsed.get_distance(position, start)
        position = ends[2 * phrase + 1]
    in_source_order = sorted(zip(phrases, choices, strict=True))
    children = {phrase: child for child, (phrase, _) in enumerate(in_source_order)}
    categories = [parsed.categories[category_ids[phrase]] for phrase in children]
    order = tuple([children[phrase] for phrase in phrases])
    glue_rule = rules.add(_make_permutation_rule(tuple(categories), order, distortion))

    builder, sentence_key = ForestBuilder(rules), len(parsed) - 1
    for phrase, (_, rule) in in_source_order:
        builder.add_edge(phrase, rule, rule + 1, 0, -1)
    for phrase in children:
        builder.add_tail(phrase)
    builder.add_edge(sentence_key, glue_rule, glue_rule + 1, 0, -1)
    builder.add_tail(sentence_key)
    builder.add_edge(sentence_key + 1, rules.sentence_rule, rules.sentence_rule + 1, 0, -1)
    forest = builder.build(sentence_key + 1)
    forest.input = parsed
    edges = [len(choices) + 1, len(choices), *range(len(choices))]
    return Derivation(forest, edges, forest.edges.first_rules.array()[edges].tolist(), score)


@lru_cache(maxsize=4096)
def _make_permutation_rule(
    categories: tuple[Category, ...], order: tuple[int, ...], distortion: int
) -> Rule:
    """Return the rule that outputs phrases of `categories` in `order`, by their source indices."""
    source = [_get_variable(child, category.source) for child, category in enumerate(categories)]
    target = [_get_variable(child, categories[child].target) for child in order]
    sides = Side(GLUE.source, tuple(source)), Side(GLUE.source, tuple(target))
    return Rule(*sides, {DISTORTION_FEATURE: -float(distortion)})
