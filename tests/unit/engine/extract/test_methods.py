"""Phrases, Hiero, SPMT and the options of GHKM; kinds, reasons and origins."""

import math
from collections import Counter
from dataclasses import replace
from itertools import product

import pytest

from engine.core.errors import EspalierError
from engine.corpus import Corpus, SentencePair
from engine.corpus.concordance import Concordance
from engine.extract import (
    GhkmSettings,
    HieroSettings,
    PhraseSettings,
    SpmtSettings,
    extract_rules,
    rules_of,
)
from engine.extract.one_pair import Tiling
from engine.extract.origins import origins
from engine.extract.reasons import explain
from engine.extract.settings import choose_settings
from engine.grammar import parse_grammar
from engine.grammar.kinds import get_kind_names, kinds_of
from engine.grammar.query import RuleFinder
from support import extraction_oracles as oracle
from support import oracles
from support.sentence_pairs import create_pair, generate_pairs

UNLIMITED = {"tree_binarization": "none", "max_variables": None, "max_words": None, "keep": None}
METHODS = [
    PhraseSettings(3, keep=None),
    PhraseSettings(4, tight=True, keep=None),
    HieroSettings(4, max_symbols=3, min_hole=1, keep=None),
    GhkmSettings(2, keep=None),
    GhkmSettings(2, "none", attach="all", keep=None),
    SpmtSettings(0, "head", max_length=3, keep=None),
]
NOT_GO = create_pair(
    "(S (NP (PRP he)) (VP (AUX does) (RB not) (VB go)))", "il ne va pas", "0-0 2-1 3-2 2-3"
)


def generate_short_pairs(seed, count=150):
    return [
        (tree, sentence_pair)
        for tree, sentence_pair in generate_pairs(seed, count)
        if len(sentence_pair.source) <= 7
    ]


def extract_counts(pairs, settings, inverted=False):
    return {str(rule): rule.counts[0] for rule in extract_rules(Corpus(pairs, inverted), settings)}


def sum_counters(counters):
    return pytest.approx(dict(sum(counters, Counter())), rel=1e-4)


@pytest.mark.parametrize(("longest", "tight"), [*product([2, 7], [False, True])])
def test_phrases_follow_the_definition(longest, tight):
    pairs = [sentence_pair for _, sentence_pair in generate_short_pairs(longest)]
    expected = sum_counters(
        oracle.extract_hiero(sentence_pair, longest, tight, 0, math.inf, 1)
        for sentence_pair in pairs
    )
    assert extract_counts(pairs, PhraseSettings(longest, tight, keep=None)) == expected


@pytest.mark.parametrize(
    "limits", [(10, False, 2, 5, 2), (10, True, 2, 5, 1), (5, False, 3, 99, 1), (6, False, 1, 3, 2)]
)
def test_hiero_follows_the_definition(limits):
    max_length, tight, *hiero_limits = limits
    pairs = [sentence_pair for _, sentence_pair in generate_short_pairs(sum(limits))]
    expected = sum_counters(oracle.extract_hiero(sentence_pair, *limits) for sentence_pair in pairs)
    assert (
        extract_counts(pairs, HieroSettings(max_length, tight, None, *hiero_limits, keep=None))
        == expected
    )


@pytest.mark.parametrize(("longest", "compose"), [(1, 0), (3, 0), (9, 0), (4, 1), (3, 3)])
def test_spmt_follows_the_definition(longest, compose):
    problems = generate_short_pairs(longest + compose)
    expected = sum_counters(oracle.extract_spmt(*problem, longest, compose) for problem in problems)
    settings = SpmtSettings(compose, max_length=longest, **UNLIMITED)
    assert extract_counts([sentence_pair for _, sentence_pair in problems], settings) == expected


def test_spmt_gives_the_papers_example():
    example = create_pair(
        "(NP (NP (NNP france)) (CC and) (NP (NNP russia)))", "FRANCE AND RUSSIA", "0-0 1-1 2-2"
    )
    rule = "(NP (NP (NNP france)) (CC and) [NP:1]) ||| FRANCE AND [1]"
    assert rule in extract_counts([example], SpmtSettings(0, "none"))


@pytest.mark.parametrize("compose", [1, 3])
def test_every_attachment_shares_the_count(compose):
    problems, expected = generate_short_pairs(compose), Counter()
    for cut in (
        cut
        for problem in problems
        for cut in oracle.enumerate_cuts(*problem)
        if cut.joined <= compose
    ):
        for side in cut.attachments.values():
            expected[oracles.format_rule(cut.fragment, side)] += 1 / len(cut.attachments)
    settings = GhkmSettings(compose, attach="all", **UNLIMITED)
    assert extract_counts(
        [sentence_pair for _, sentence_pair in problems], settings
    ) == sum_counters([expected])


@pytest.mark.parametrize("max_nodes", [0, 1, 3])
def test_the_node_limit_exempts_minimal_rules(max_nodes):
    problems = generate_short_pairs(max_nodes)
    expected = Counter(
        oracles.format_rule(cut.fragment, cut.highest[1])
        for problem in problems
        for cut in oracle.enumerate_cuts(*problem)
        if cut.joined == 1
        or sum(node[0] in "XY" for node in oracle.list_nodes(cut.fragment)) <= max_nodes
    )
    settings = GhkmSettings(None, max_nodes=max_nodes, **UNLIMITED)
    assert extract_counts([sentence_pair for _, sentence_pair in problems], settings) == expected


@pytest.mark.parametrize("settings", METHODS[:2] + METHODS[3:])
def test_the_other_direction_gives_the_inverse_rules(settings):
    pairs = [sentence_pair for _, sentence_pair in generate_short_pairs(1)]
    forwards = extract_rules(Corpus(pairs), settings)
    assert extract_counts(pairs, settings, True) == sum_counters(
        [Counter({str(r.inverse): r.counts[0] for r in forwards})]
    )


def test_pruning_by_count_and_smoothing():
    words = "aaaabbbccddefghijk"
    corpus = Corpus([SentencePair(None, (word,), ((0, 0),), ("x",)) for word in words])

    def extract_probabilities(**changes):
        rules = extract_rules(corpus, PhraseSettings(**changes))
        return {rule.target_text: math.exp(rule.features["egfp"]) for rule in rules}

    assert extract_probabilities(min_count=3) == pytest.approx({"a": 4 / 18, "b": 3 / 18})
    # Seven rules are seen once and two twice, so a count of 1 becomes 2 * 2 / 7.
    assert extract_probabilities(smoothing="good-turing")["e"] == pytest.approx(4 / 7 / 18)
    smoothed = extract_probabilities(smoothing="kneser-ney")
    singleton_discount, doubleton_discount, frequent_discount = (
        7 / 11,
        2 - 3 * 7 / 11 / 2,
        3 - 4 * 7 / 11,
    )
    discounted_mass = 7 * singleton_discount + 2 * doubleton_discount + 2 * frequent_discount
    assert smoothed["a"] == pytest.approx((4 - frequent_discount + discounted_mass / 11) / 18)
    assert sum(smoothed.values()) == pytest.approx(1)


def test_presets_and_invalid_settings():
    assert choose_settings("ghkm", "moses", compose=2)[0].max_nodes is None
    with pytest.raises(EspalierError, match="travatar is for ghkm"):
        choose_settings("hiero", "travatar")
    with pytest.raises(EspalierError, match="needs trees"):
        extract_rules(Corpus([replace(NOT_GO, tree=None)]), SpmtSettings())
    with pytest.raises(EspalierError, match="needs a limit"):
        GhkmSettings(None)


def test_connected_tiles_compose_the_rules_of_the_definition():
    for tree, sentence_pair in generate_short_pairs(3, 40):
        tiling = Tiling(sentence_pair)
        masks = product([False, True], repeat=len(tiling.spans)) if len(tiling.spans) < 10 else None
        if masks:
            sets = ([n for n, has in zip(tiling.spans, mask, strict=True) if has] for mask in masks)
            composed = [
                str(tiling.compose_rule(tiles)) for tiles in sets if tiling.is_connected(tiles)
            ]
            expected = [
                oracles.format_rule(c.fragment, c.highest[1])
                for c in oracle.enumerate_cuts(tree, sentence_pair)
            ]
            assert sorted(composed) == sorted(expected)


@pytest.mark.parametrize(
    ("rule", "kinds"),
    [
        ("(VP (VBZ is) (VBG singing)) ||| está cantando", "phrasal"),
        ("(S (EX there) (VP (VBP are) [NP])) ||| hay [NP]", "phrasal non-constituent"),
        ("(VP (VB put) [NP] (PRT on)) ||| poner [NP]", "non-contiguous"),
        ("(NP (DT the) [NNS]) ||| [NNS]", "word-insertion"),
        ("(S [NP:1] (VP [VB:2] [NP:3])) ||| [2] [1] [3]", "multilevel-reordering"),
        ("(S [NP:1] (VP [VB:2] [NP:3])) ||| [3] [2] [1]", ""),
        ("X -> [X:1] de [X:2] ||| [2] of [1]", "phrasal lexicalized-reordering"),
    ],
)
def test_rules_are_classified_by_kind(rule, kinds):
    grammar = parse_grammar(rule)
    assert get_kind_names(kinds_of(grammar)[0]) == kinds.split()
    assert len(RuleFinder(grammar).find("kind:phrasal")) == ("phrasal" in kinds)


@pytest.mark.parametrize("settings", METHODS)
def test_a_reason_is_given_for_just_the_spans_that_get_no_rule(settings):
    for _, sentence_pair in generate_short_pairs(5, 25):
        rules = rules_of(sentence_pair, settings)
        for source, target in product(
            oracle.list_spans(len(sentence_pair.source)),
            oracle.list_spans(len(sentence_pair.target)),
        ):
            spans = (source.start, source.stop), (target.start, target.stop)
            reason = explain(sentence_pair, *spans, settings)
            assert (reason.cause is None) == bool(rules.find_phrasal_rows(*spans))
            is_linked = reason.cause not in ("blocking link", "no link")
            assert (
                is_linked == oracle.is_consistent(sentence_pair.links, source, target)
                or reason.rule
            )
            if reason.link:
                assert (reason.link[0] in source) != (reason.link[1] in target)
            if reason.rule:
                assert reason.rule.target.words == sentence_pair.target[target.start : target.stop]


@pytest.mark.parametrize(
    ("changes", "spans", "compose", "cause"),
    [
        ({"tree": None}, ((0, 1), (0, 1)), 4, "failed parse"),
        ({}, ((0, 3), (0, 3)), 2, "rule too large"),
        ({}, ((0, 2), (0, 2)), 2, "not a constituent"),
        ({"links": ((0, 0), (2, 2))}, ((0, 1), (0, 2)), 1, "unaligned target word"),
        ({"links": ((0, 0), (2, 1), (2, 2))}, ((0, 2), (0, 1)), 1, "unaligned source word"),
    ],
)
def test_each_extraction_failure_reports_its_cause(changes, spans, compose, cause):
    example = replace(create_pair("(S (A a) (T (B b) (C c)))", "x y z", "0-0 1-1 2-2"), **changes)
    assert explain(example, *spans, GhkmSettings(compose, "none")).cause == cause


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("settings", METHODS)
def test_a_rule_is_found_in_each_pair_that_gives_it(settings, inverted):
    corpus = Corpus([sentence_pair for _, sentence_pair in generate_short_pairs(2, 20)], inverted)
    concordance, sources = Concordance(corpus), {}
    for index, sentence_pair in enumerate(corpus):
        for rule in rules_of(sentence_pair, settings, inverted):
            sources.setdefault(str(rule), (rule, set()))[1].add(index)
    direction = getattr(settings, "tree_binarization", "none")
    for rule, expected in sources.values():
        pair_indices = {
            origin.pair for origin in origins(corpus, concordance, rule, direction) if origin
        }
        assert pair_indices >= expected
        assert pair_indices == expected or settings is not METHODS[0]


@pytest.mark.parametrize("attach", ["highest", "all"])
def test_without_limits_no_rule_is_too_large(attach):
    for settings in (kind(99, attach=attach, **UNLIMITED) for kind in (GhkmSettings, SpmtSettings)):
        for _, sentence_pair in generate_short_pairs(4, 12):
            for source, target in oracle.list_phrase_pairs(sentence_pair, 4):
                spans = (source.start, source.stop), (target.start, target.stop)
                assert "the limit is" not in explain(sentence_pair, *spans, settings).text
