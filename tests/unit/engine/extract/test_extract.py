import math
from collections import Counter

import pytest

from engine.core.errors import EspalierError
from engine.corpus import Corpus, SentencePair, read_corpus
from engine.extract import GhkmSettings, extract_rules, minimal_rules
from engine.search import Translator
from support import oracles
from support.sentence_pairs import create_pair, generate_pairs


def test_the_worked_example():
    example = create_pair(
        "(S (NP (PRP he)) (VP (AUX does) (RB not) (VB go)))", "il ne va pas", "0-0 2-1 3-2 2-3"
    )
    actual = minimal_rules(example)
    assert [(str(rule), span) for rule, span in actual.values()] == [
        ("(S [NP:1] [VP:2]) ||| [1] [2]", (0, 4)),
        ("(NP [PRP:1]) ||| [1]", (0, 1)),
        ("(PRP he) ||| il", (0, 1)),
        ("(VP (AUX does) (RB not) [VB:1]) ||| ne [1] pas", (1, 4)),
        ("(VB go) ||| va", (2, 3)),
    ]
    assert actual[4].rule.links == ((1, 0), (1, 1))


@pytest.mark.parametrize(
    ("compose", "variables", "words"), [(1, None, None), (3, None, None), (4, 2, 3), (2, 0, None)]
)
def test_rules_and_counts_follow_the_definition(compose, variables, words):
    trees, pairs = zip(*generate_pairs(compose, 60), strict=True)
    expected = Counter()
    for tree, sentence_pair in zip(trees, pairs, strict=True):
        for source, target in oracles.extract_ghkm(
            tree, sentence_pair.target, sentence_pair.links, compose
        ):
            rank = sum(isinstance(item, int) for item in target)
            max_length = max(len(oracles.list_leaves(source)), len(target)) - rank
            if (variables is None or rank <= variables) and (words is None or max_length <= words):
                expected[source, target] += 1
    sources, targets = Counter(), Counter()
    for (source, target), count in expected.items():
        sources[source] += count
        targets[target] += count
    grammar = extract_rules(
        Corpus(pairs), GhkmSettings(compose, "none", variables, words, keep=None)
    )
    assert {str(rule): rule.counts for rule in grammar} == {
        oracles.format_rule(source, target): (count, sources[source], targets[target])
        for (source, target), count in expected.items()
    }


def test_minimal_rules_derive_their_own_pair_again():
    for _, sentence_pair in generate_pairs(7, 25):
        if sentence_pair.links and len(sentence_pair.target) < 9:
            grammar = extract_rules(
                Corpus([sentence_pair]), GhkmSettings(1, "head", None, None, keep=None)
            )
            assert sentence_pair.target in [
                derivation.words
                for derivation in Translator(grammar).nbest(sentence_pair.tree, 20_000)
            ]


def test_extracted_rules_have_the_expected_features():
    corpus = Corpus(
        [
            create_pair("(A a b)", "x y", "0-0 1-0"),
            create_pair("(A a b)", "z", "0-0"),
            create_pair("(B a)", "x y", "0-0 0-1"),
        ]
    )
    # p(x|a) = 2/4, p(x|b) = 1, p(y|NULL) = 1; p(a|x) = 2/3, p(b|x) = 1/3
    probabilities = {
        "egfp": 1 / 2,
        "fgep": 1 / 2,
        "egfl": (2 / 4 + 1) / 2 * 1,
        "fgel": 2 / 3 * 1 / 3,
    }
    expected = {name: math.log(value) for name, value in probabilities.items()} | {"p": 1, "w": 2}
    [rule] = [
        rule for rule in extract_rules(corpus, GhkmSettings(1)) if str(rule) == "(A a b) ||| x y"
    ]
    assert rule.features == pytest.approx(expected, abs=1e-6)
    assert (rule.counts, rule.links, rule.examples) == ((1, 2, 2), ((0, 0), (1, 0)), (0,))


def test_keep_selects_the_most_frequent_and_preserves_probabilities():
    corpus = Corpus([create_pair("(A a)", word, "0-0") for word in "xyyzzz"])
    pruned = extract_rules(corpus, GhkmSettings(keep=2))
    assert [(rule.target.words, rule.counts[:2]) for rule in pruned] == [
        (("z",), (3, 6)),
        (("y",), (2, 6)),
    ]


def test_the_number_of_threads_changes_nothing(chinese):
    corpus = read_corpus(chinese / "train.zh.trees", chinese / "train.en", chinese / "train.links")
    assert list(extract_rules(corpus, jobs=1)) == list(extract_rules(corpus, jobs=4))


@pytest.mark.parametrize("pairs", [[], [SentencePair(None, ("a",), ())]])
def test_a_corpus_with_no_usable_pair_is_rejected(pairs):
    with pytest.raises(EspalierError, match="no rule"):
        extract_rules(Corpus(pairs))


def test_an_out_of_range_link_is_rejected():
    with pytest.raises(EspalierError, match="pair 1 has a link that is out of range"):
        extract_rules(Corpus([create_pair("(A a)", "x", "0-1"), create_pair("(A a)", "x", "0-0")]))


def test_nodes_without_rules_due_to_limits_are_reported():
    warnings = []
    corpus = Corpus([create_pair("(S (A a) (A a) (A a))", "x x x", "0-0 1-1 2-2")])
    assert len(extract_rules(corpus, GhkmSettings(1, "none"), note=warnings.append)) == 1
    assert warnings == ["frontier nodes with no rule within the size limits: 1"]
