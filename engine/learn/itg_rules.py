"""Converts a trained ITG to a phrase table or a synchronous grammar."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.grammar import Grammar, Provenance, Rule, Side, Variable, build_grammar_from_rules
from engine.grammar.weights import round_score
from engine.learn.itg import Itg
from engine.learn.itg_parser import FIRST_LEAF, PHRASE_CELL_SIZE

FEATURE = "itg"
MIN_COUNT = 0.01
"""Leaves with a lower expected count are omitted."""


class Leaf(NamedTuple):
    source: tuple[str, ...]
    target: tuple[str, ...]
    expected_count: float
    weight: float


def list_leaves(itg: Itg) -> list[Leaf]:
    """Return the leaves of `itg`, in descending order of expected count."""
    bitext, counts, weights = (
        itg.bitext,
        itg.counts[FIRST_LEAF:],
        itg.estimate_log_weights(itg.counts)[1],
    )
    cells, word_pair_count = itg.phrase_cells.reshape(-1, PHRASE_CELL_SIZE), len(bitext.counts)

    def build_leaf(leaf_index: int) -> Leaf:
        if leaf_index < word_pair_count:
            sides = tuple(bitext.word_pairs[leaf_index, :, None])
        else:
            pair_index, s, t, u, v = cells[leaf_index - word_pair_count].tolist()
            sides = (
                bitext.sources[pair_index][s + 1 : t + 1],
                bitext.targets[pair_index][u + 1 : v + 1],
            )
        source, target = (
            tuple(bitext.token_texts[word_id] for word_id in side.tolist() if word_id)
            for side in sides
        )
        return Leaf(source, target, float(counts[leaf_index]), float(weights[leaf_index]))

    kept_indices = np.flatnonzero(counts >= MIN_COUNT)
    return [
        build_leaf(leaf_index)
        for leaf_index in kept_indices[np.argsort(-counts[kept_indices], kind="stable")].tolist()
    ]


def build_phrase_table(leaves: list[Leaf]) -> Grammar:
    """Return a phrase table of those `leaves` that have words on both sides."""
    rules = _score_leaves([leaf for leaf in leaves if leaf.source and leaf.target])
    return build_grammar_from_rules(rules, Provenance("extracted"))


def build_itg_grammar(itg: Itg, leaves: list[Leaf]) -> Grammar:
    """Return `itg` with `leaves` as a grammar, in which X and C are one symbol.

    The feature `itg` alone is the trained model. It is a joint model, under which translating a
    rare word costs more than leaving it untranslated. The leaves therefore also have phrase table
    features, which the default weights use.
    """
    *branching_weights, terminal_weight = itg.estimate_log_weights(itg.counts)[0]
    variables = Variable(0, "X"), Variable(1, "X")
    rules = [
        Rule(
            Side("X", variables),
            Side("X", order),
            {FEATURE: round_score(weight), "egfp": round_score(weight)},
        )
        for order, weight in zip((variables, variables[::-1]), branching_weights, strict=True)
    ]
    rules += [
        replace(
            rule, features={**rule.features, FEATURE: round_score(terminal_weight + leaf.weight)}
        )
        for rule, leaf in zip(_score_leaves(leaves), leaves, strict=True)
    ]
    return build_grammar_from_rules(rules, Provenance("extracted", start=("X",)))


def _score_leaves(leaves: list[Leaf]) -> Iterator[Rule]:
    """Yield a rule for each of `leaves`, with features estimated from the expected counts."""
    totals: dict[tuple[int, tuple[str, ...]], float] = defaultdict(float)
    for leaf in leaves:
        totals[0, leaf.source] += leaf.expected_count
        totals[1, leaf.target] += leaf.expected_count
    for source, target, expected_count, _ in leaves:
        counts = expected_count, totals[0, source], totals[1, target]
        egfp, fgep = (round_score(math.log(expected_count / total)) for total in counts[1:])
        features = {"egfp": egfp, "fgep": fgep, "p": int(bool(source and target)), "w": len(target)}
        yield Rule(Side("X", source), Side("X", target), features, tuple(map(round_score, counts)))
