"""Forest-to-string decoding, against the decoding of each of the forest's trees."""

from contextlib import suppress

import pytest

from engine.core.errors import SentenceError
from engine.corpus import ParseForest, parse_egret, parse_tree
from engine.extract.spans import compute_tree_spans
from engine.grammar import parse_grammar
from engine.grammar.conventions import Conventions
from engine.search import DECODERS, Parsing, Translator
from support.forest_problems import generate_problems
from support.tree_problems import EXACT, FOR_TREES
from support.tree_problems import WEIGHTS as TREE_WEIGHTS

WEIGHTS = TREE_WEIGHTS | {"parse": 0.8}
MAX_DERIVATIONS = 150


def list_tree_derivations(translator, trees, decoder):
    """Return each derivation of each of the scored `trees`, with that tree's `parse` score."""
    derivations = []
    for tree, score in trees:
        with suppress(SentenceError):
            results = translator.nbest(parse_tree(tree), MAX_DERIVATIONS, decoder, 0)
            derivations += [(derivation, score) for derivation in results]
    return derivations


def list_applied_nodes(derivation, is_fallback):
    tree, spans = derivation.tree, compute_tree_spans(derivation.tree)
    return {
        (tree.labels[node], spans[node])
        for node, rule, _ in derivation.applications
        if ("unk" in rule.features) == is_fallback
    }


@pytest.fixture(scope="module")
def problems(small_lm):
    """For each (policy, uses_lm), a list of (forest, grammar, expected derivations)."""
    problems = {}
    for text, grammar, trees in generate_problems(30):
        for uses_lm, decoder in (True, "cube"), (False, "viterbi"):
            grammars = {
                policy: grammar.with_conventions(Conventions(copy_policy=policy))
                for policy in ("all", "none", "default")
            }
            expected = {
                policy: list_tree_derivations(
                    Translator(grammars[policy], small_lm, WEIGHTS), trees, decoder
                )
                for policy in ("all", "none")
            }
            if len(expected["all"]) >= MAX_DERIVATIONS:
                break
            # By default, a fallback applies only where no rule matches in any of the trees.
            matched = set().union(*(list_applied_nodes(d, False) for d, _ in expected["all"]))
            expected["default"] = [
                item for item in expected["all"] if not matched & list_applied_nodes(item[0], True)
            ]
            for policy in grammars:
                problem = parse_egret(text), grammars[policy], expected[policy]
                problems.setdefault((policy, uses_lm), []).append(problem)
    return problems


def check_all_derivations(problems, small_lm, decoder, policy="default", scheme=None):
    checked_count = 0
    for forest, grammar, expected in problems[policy, DECODERS[decoder].uses_lm]:
        translator = Translator(grammar, small_lm, WEIGHTS, Parsing(binarize=scheme))
        if not expected:
            with pytest.raises(SentenceError, match="no derivation"):
                translator.translate(forest, decoder)
            continue
        actual = translator.nbest(forest, len(expected) + 1, decoder, 0)
        scores = [derivation.score + WEIGHTS["parse"] * score for derivation, score in expected]
        assert [d.score for d in actual] == pytest.approx(sorted(scores, reverse=True), abs=1e-4)
        assert sorted(
            (str(d.tree), d.words, round(d.features.get("parse", 0), 6)) for d in actual
        ) == sorted((str(d.tree), d.words, round(score, 6)) for d, score in expected)
        checked_count += len(expected)
    assert checked_count > 40


@pytest.mark.parametrize("decoder", EXACT)
def test_unpruned_search_lists_the_derivations_of_every_tree(problems, small_lm, decoder):
    check_all_derivations(problems, small_lm, decoder)


@pytest.mark.parametrize("policy", ["all", "none"])
def test_the_copy_policy_decides_the_fallback_rules(problems, small_lm, policy):
    check_all_derivations(problems, small_lm, "cube", policy)


@pytest.mark.parametrize("scheme", ["target", "synchronous"])
def test_binarized_edges_keep_their_parse_scores(problems, small_lm, scheme):
    check_all_derivations(problems, small_lm, "cube", "all", scheme)


@pytest.mark.parametrize("decoder", FOR_TREES)
def test_a_pruned_search_scores_its_results_by_their_features(problems, small_lm, decoder):
    for forest, grammar, _ in problems["default", True]:
        for result in Translator(grammar, small_lm, WEIGHTS).nbest(forest, 3, decoder, 2):
            total = sum(WEIGHTS[name] * value for name, value in result.features.items())
            assert result.score == pytest.approx(total, abs=1e-4)


def test_the_parse_weight_has_a_default_and_the_forest_is_binarized_like_the_training_trees():
    tags = "sentence 1 :\na b c\nA[0,0] => a ||| 0\nB[1,1] => b ||| 0\nC[2,2] => c ||| 0\n"
    grammar = parse_grammar(
        "(S [A] (S' [B] [C])) ||| [3] [2] [1]\n(S [A] [D]) ||| [2] [1]\n(D [B] [C]) ||| [1] [2]"
    )
    translator = Translator(grammar.for_trees("right"), weights={"unk": -1})
    for flat_score, expected in (-1, "c b a"), (-3, "b c a"):
        text = (
            f"{tags}D[1,2] => B[1,1] C[2,2] ||| 0\nS[0,2] => A[0,0] D[1,2] ||| -2\n"
            f"S[0,2] => A[0,0] B[1,1] C[2,2] ||| {flat_score}\n"
        )
        assert translator.translate(text).text == expected
    tree = parse_tree("(S (A a) (B b) (C c))")
    assert translator.translate(ParseForest.from_tree(tree)).tree == translator.translate(tree).tree
