"""The search for suggested rules and its soft alignment, against exhaustive enumeration."""

import itertools
import math
import random

import numpy as np
import pytest

from engine.grammar import Variable, parse_grammar
from engine.search import Parsing, Translator
from engine.search.forced import posteriors
from engine.search.forced.bottom_up import force_decode
from engine.search.forced.bridging import BridgeCosts, Bridging
from engine.search.forced.lexicon import compute_associations
from engine.search.forced.phrases import force_decode_phrases
from support import phrase_problems
from workbench.forced_decoding import build_unpruned_forest

COSTS = BridgeCosts(threshold=math.inf)
HIERO_RULES = """
X -> a ||| u
X -> a b ||| v u
X -> b [X:1] ||| [1] v
X -> [X:1] c ||| [1]
X -> [X:1] b [X:2] ||| [2] u [1]
"""


def build_forest(grammar, words, decoder, **parsing):
    translator = Translator(grammar, None, phrase_problems.WEIGHTS, Parsing(copy=True, **parsing))
    return build_unpruned_forest(translator, words, translator.get_decoder(decoder))


def get_positions(forest, node):
    [span] = forest.input.get_source_spans(int(forest.node_keys.array()[node]))
    return set(range(*span))


def score_rule(links, source_positions, rank, target_positions, is_bridge):
    """Return the objective's value for one rule, as `BridgeCosts` defines it."""
    sums = [sum(links[i, j] for i in source_positions) for j in target_positions]
    score = COSTS.link * sum(sums)
    if is_bridge:
        score -= COSTS.rule + COSTS.symbol * (len(source_positions) + rank + len(sums))
        score -= COSTS.composition * max(len(source_positions) - 1, 0)
        score -= COSTS.support * sum(max(1 - total, 0) for total in sums)
        score -= COSTS.deletion * (bool(source_positions) and not sums)
    return score


def enumerate_applications(forest, links, words, edge, tails, start, end):
    """Yield (score, choice, child spans) for each way that `edge` covers `words[start:end]`."""
    positions = get_positions(forest, forest.heads.array()[edge])
    positions = positions.difference(*(get_positions(forest, tail) for tail in tails))
    rule_ids = range(forest.edges.first_rules.array()[edge], forest.edges.end_rules.array()[edge])
    rules = {rule_id: forest.rules.get_rule(rule_id) for rule_id in rule_ids}
    for order, bounds in itertools.product(
        itertools.permutations(range(len(tails))),
        itertools.combinations_with_replacement(range(start, end + 1), 2 * len(tails)),
    ):
        spans = dict(zip(order, zip(bounds[::2], bounds[1::2], strict=True), strict=True))
        symbols, position = [], start
        for child, (child_start, child_end) in spans.items():
            symbols += [*range(position, child_start), ~child]
            position = child_end
        symbols += range(position, end)
        rule_links = links, positions, len(tails), [symbol for symbol in symbols if symbol >= 0]
        target = [words[symbol] if symbol >= 0 else ~symbol for symbol in symbols]
        for rule_id, rule in rules.items():
            leaves = rule.target.leaves
            if [leaf.child if isinstance(leaf, Variable) else leaf for leaf in leaves] == target:
                yield score_rule(*rule_links, False), (edge, rule_id, None), spans
        if rules[rule_ids[0]].source.label != "GLUE":
            yield score_rule(*rule_links, True), (edge, rule_ids[0], tuple(symbols)), spans


def enumerate_derivations(forest, links, words, node, start, end):
    for edge in range(*forest.edge_starts.array()[node : node + 2]):
        tails = forest.edges.tails.array()[
            slice(*forest.edges.tail_starts.array()[edge : edge + 2])
        ]
        for score, choice, spans in enumerate_applications(
            forest, links, words, edge, tails, start, end
        ):
            children = (
                enumerate_derivations(forest, links, words, tail, *spans[child])
                for child, tail in enumerate(tails)
            )
            for parts in itertools.product(*children):
                choices = (choice, *(choice for part in parts for choice in part[1]))
                yield score + sum(part[0] for part in parts), choices


def enumerate_phrase_orders(lattice, links, words, uncovered, start):
    if not uncovered and start == len(words):
        yield 0, ()
    for edge, end in itertools.product(range(lattice.root), range(start, len(words) + 1)):
        if (positions := get_positions(lattice, edge)) <= uncovered:
            for (score, choice, _), (rest_score, rest) in itertools.product(
                enumerate_applications(lattice, links, words, edge, [], start, end),
                enumerate_phrase_orders(lattice, links, words, uncovered - positions, end),
            ):
                yield score + rest_score, (choice, *rest)


def check_optimal(choices, derivations):
    derivations = list(derivations)
    scores = [score for score, others in derivations if others == tuple(choices)]
    assert max(scores) == pytest.approx(max(score for score, _ in derivations), abs=1e-5)


def generate_problems(count):
    for seed in range(count):
        rng = random.Random(seed)
        source = rng.choice(["abc", "aba", "bac", "abb"])
        words = rng.choices("uvc", k=rng.randint(0, 3))
        yield list(source), words, np.random.default_rng(seed).random((3, len(words))) ** 4


def test_bridges_in_a_chart_are_optimal():
    grammar = parse_grammar(HIERO_RULES)
    for source, words, links in generate_problems(25):
        forest = build_forest(grammar, source, "viterbi", glue=True)
        root = forest.edges.tails.array()[-1]
        choices = force_decode(forest, words, Bridging(forest, links, COSTS))
        check_optimal(choices[1:], enumerate_derivations(forest, links, words, root, 0, len(words)))


def test_bridges_in_a_lattice_are_optimal(small_lm):
    grammar = parse_grammar("X -> a ||| u\nX -> a b ||| v u\nX -> b |||\nX -> b a c ||| v")
    translator = Translator(grammar, small_lm, parsing=Parsing(copy=True))
    for source, words, links in generate_problems(25):
        lattice = build_unpruned_forest(translator, source, translator.get_decoder("phrase"))
        choices = force_decode_phrases(lattice, words, Bridging(lattice, links, COSTS))
        check_optimal(choices, enumerate_phrase_orders(lattice, links, words, {0, 1, 2}, 0))


def test_the_threshold_is_raised_if_no_derivation_survives():
    forest = build_forest(parse_grammar("X -> a ||| u"), list("ab"), "viterbi", glue=True)
    crossed_links = np.array([[0.0, 1.0], [1.0, 0.0]])  # Glue cannot invert.
    assert force_decode(forest, "vu", Bridging(forest, crossed_links, BridgeCosts(threshold=0)))


def test_posteriors_equal_a_sum_over_all_alignments():
    associations = np.random.default_rng(0).random((3, 4)) * 9
    null = posteriors._NULL_PROBABILITY

    def get_jump_weight(state, row):
        return posteriors._JUMP_DECAY ** abs(row - state - 1) + posteriors._LONG_JUMP_WEIGHT

    expected, total = np.zeros_like(associations), 0
    for alignment in itertools.product([None, *range(3)], repeat=4):
        probability, state = null ** alignment.count(None), -1
        links = [(row, column) for column, row in enumerate(alignment) if row is not None]
        for row, column in links:
            jump = get_jump_weight(state, row) / sum(get_jump_weight(state, n) for n in range(3))
            probability, state = probability * (1 - null) * jump * associations[row, column], row
        total += probability
        for link in links:
            expected[link] += probability
    assert posteriors._run_forward_backward(associations) == pytest.approx(expected / total)


def test_associations_follow_links_inflections_and_cognates():
    grammar = parse_grammar("X -> red house ||| haus rotes ||| ||| 3 ||| 0-1 1-0")
    forest = build_forest(grammar, ["red", "house", "Café"], "viterbi", glue=True)
    associations = compute_associations(forest, ["cafe", "hauses", "rotes", "und"])
    assert associations.argmax(axis=1).tolist() == [2, 1, 0]
    assert associations[:, 3].argmax() == 2  # An unknown word takes the unexplained one.
