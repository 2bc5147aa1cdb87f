"""Searches in plain Python, against enumeration."""

from dataclasses import replace
from itertools import product

import pytest

from engine.core.errors import EspalierError
from engine.features import BottomUpFeature, LanguageModelFeature
from engine.grammar import parse_grammar
from engine.search import DECODERS, BottomUpChart, Decoder, Translator, register_decoder
from support.tree_problems import WEIGHTS, compute_score, generate_problems
from workbench.replay import replay

GRAMMAR = parse_grammar("""
    S -> [A:1] [A:2] ||| [2] [1] ||| f=-1
    S -> [A:1] [A:2] ||| [1] x [2] ||| f=-1.5
    A -> a ||| u ||| f=-0.3
    A -> a ||| v w ||| f=-0.2
    A -> a ||| w ||| f=-2
""")


class OddLength(BottomUpFeature):
    """Fires if the translation has an odd number of words. A state is that parity."""

    feature_names = ("odd",)

    def score_edge(self, context, child_states):
        return {}, (len(context.rule.target.words) + sum(child_states)) % 2

    def score_final(self, state):
        return {"odd": state}


def list_hypotheses(chart, node):
    return [
        chart.combine(edge, rule, children)
        for edge in chart.get_edges(node)
        for rule, *children in product(edge.rules, *map(chart.get_items, edge.tails))
    ]


def run_beam_search(forest, beam, nbest_size, trace):
    """Offer the best `2 * beam` hypotheses of each node, and keep `beam` items."""
    chart = BottomUpChart(forest, nbest_size, trace)
    for node in chart.nodes:
        hypotheses = sorted(list_hypotheses(chart, node), key=lambda hypothesis: -hypothesis.score)
        for hypothesis in hypotheses[: 2 * beam or None]:
            chart.offer(hypothesis)
        chart.close_node(node, beam)
    return chart.build_forest()


DECODER = Decoder(
    "plain", "Beam search.", "", run_beam_search, 5, title="Plain", replay_schedule="generic"
)


@pytest.fixture(autouse=True)
def registered_decoder():
    register_decoder(DECODER)
    yield
    del DECODERS[DECODER.name]


@pytest.fixture
def translator(small_lm):
    return Translator(GRAMMAR, small_lm, WEIGHTS)


@pytest.fixture
def chart(translator):
    """A chart whose two `A` nodes are closed, so that the open node has binary edges."""
    chart = BottomUpChart(translator.build_forest("a a", with_lm=True))
    for node in 0, 1:
        for hypothesis in list_hypotheses(chart, node):
            chart.offer(hypothesis)
        chart.close_node(node)
    return chart


@pytest.mark.parametrize("has_features", [False, True])
def test_unpruned_search_lists_every_derivation_in_order(small_lm, has_features):
    def score_derivation(words, value, fallbacks):
        feature_score = 0.4 * small_lm.score(" ".join(words)) + 3 * (len(words) % 2)
        return compute_score(words, value, fallbacks, small_lm) + has_features * feature_score

    features = [LanguageModelFeature(small_lm, "lm2"), OddLength()] if has_features else []
    weights, checked_count = WEIGHTS | ({"lm2": 0.4, "odd": 3} if has_features else {}), 0
    for tree, grammar, derivations in generate_problems(30):
        translator = Translator(grammar, small_lm, weights, features=features)
        actual = translator.nbest(tree, len(derivations) + 1, "plain", 0)
        expected = sorted((score_derivation(*entry) for entry in derivations), reverse=True)
        assert [derivation.score for derivation in actual] == pytest.approx(expected, abs=1e-4)
        assert sorted(d.words for d in actual) == sorted(tuple(d[0]) for d in derivations)
        assert translator.translate(tree, "plain", 0).score == pytest.approx(expected[0], abs=1e-4)
        checked_count += len(derivations)
    assert checked_count > 500


def test_recorded_search_replays_each_kind_of_decision(translator):
    (best,), recording = translator.record("a a", "plain", 1)
    assert best.score == translator.translate("a a", "plain", 1).score
    search = replay(recording, GRAMMAR)
    scenes = [search.scene(time) for time in search.get_all_times()]
    assert {scene.action for scene in scenes} >= {"OPEN", "COMBINE", "KEEP", "PRUNE", "GOAL"}
    assert any("did not offer it" in scene.sentence for scene in scenes)
    assert best.text in " ".join(scenes[-1].output)


def test_closing_ranks_the_items_within_the_beam_and_the_threshold(translator):
    def list_item_scores(**limits):
        chart = BottomUpChart(translator.build_forest("a a", with_lm=True))
        hypotheses = list_hypotheses(chart, 0)
        assert all(map(chart.offer, hypotheses))
        assert [h.score for h in hypotheses] == [chart.get_rule_score(h.rule) for h in hypotheses]
        chart.close_node(0, **limits)
        return [item.score for item in chart.get_items(0)]

    first, second, third = list_item_scores()
    assert first > second > third
    assert list_item_scores(beam=1) == [first]
    assert list_item_scores(threshold=first - (second + third) / 2) == [first, second]


def test_invalid_arguments_raise_errors(chart):
    edge = chart.get_edges(2)[0]
    rule, (left, right) = edge.rules[0], (chart.get_items(tail)[0] for tail in edge.tails)
    chart.offer(hypothesis := chart.combine(edge, rule, (left, right)))
    closed_edge = chart.get_edges(0)[0]
    for message, function, *arguments in [
        ("node must be in", chart.get_edges, -1),
        ("node must be in", chart.get_items, len(chart.nodes)),
        ("node 2 has no items until", chart.get_items, 2),
        ("rule must be in", chart.get_rule_score, 10**6),
        ("rule must be in", chart.combine, edge, edge.rules.stop, (left, right)),
        ("edge.id must be in", chart.combine, edge._replace(id=10**6), rule),
        ("edge must come from", chart.combine, edge._replace(tails=()), rule),
        ("children must be items of", chart.combine, edge, rule, (right, left)),
        ("children must be items of", chart.combine, edge, rule, (left,)),
        ("rank must be in", chart.combine, edge, rule, (left, right._replace(rank=3))),
        ("node 0 is already closed", chart.combine, closed_edge, closed_edge.rules[0]),
        ("was offered before", chart.offer, hypothesis),
        ("close node 2 first", chart.close_node, 3),
        ("must be at least 0", chart.close_node, 2, -1),
        ("has no items until", chart.build_forest),
    ]:
        with pytest.raises(EspalierError, match=message):
            function(*arguments)


def test_search_that_misses_the_goal_raises_an_error(chart):
    for node in chart.nodes[2:]:
        chart.close_node(node)
    with pytest.raises(EspalierError, match="no hypothesis to the goal"):
        chart.build_forest()


def test_registration_replaces_only_registered_decoders():
    register_decoder(replace(DECODER, default_beam=7))
    assert DECODERS["plain"].default_beam == 7
    for name, message in ("cube", "is a built-in decoder"), ("a,b", "no space or comma"):
        with pytest.raises(EspalierError, match=message):
            register_decoder(replace(DECODER, name=name))
