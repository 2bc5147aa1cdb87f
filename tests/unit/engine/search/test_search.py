import itertools
import math
import random

import pytest

from engine.core.errors import EspalierError
from engine.corpus import parse_tree
from engine.grammar import parse_grammar
from engine.lm import estimate, read_language_model, write_arpa
from engine.search import DECODERS, Translator
from support.tree_problems import EXACT, FOR_TREES, WEIGHTS, compute_score, generate_problems
from workbench.batch import translate_all


@pytest.fixture(scope="module", params=[2, 3, 5], ids="order{}".format)
def lm(request, tmp_path_factory):
    rng = random.Random(request.param)
    path = tmp_path_factory.mktemp("lm") / "lm.arpa"
    text = [rng.choices("uuuvvwxa", k=rng.randint(1, 8)) for _ in range(30)]
    write_arpa(estimate(text, request.param), path)
    return read_language_model(path)


@pytest.mark.parametrize("name", EXACT)
def test_unpruned_search_lists_every_derivation_in_order(lm, name):
    applied_lm = lm if DECODERS[name].uses_lm else None
    checked_count = 0
    for tree, grammar, all_derivations in generate_problems(60):
        actual = Translator(grammar, lm, WEIGHTS).nbest(tree, len(all_derivations) + 1, name, 0)
        expected = sorted(
            (compute_score(*derivation, applied_lm) for derivation in all_derivations), reverse=True
        )
        assert [derivation.score for derivation in actual] == pytest.approx(expected, abs=1e-4)
        assert sorted(derivation.words for derivation in actual) == sorted(
            tuple(words) for words, _, _ in all_derivations
        )
        best = Translator(grammar, lm, WEIGHTS).translate(tree, name, 0)
        assert best.score == pytest.approx(expected[0], abs=1e-4)
        checked_count += len(all_derivations)
    assert checked_count > 2000


@pytest.mark.parametrize("name", EXACT)
def test_short_lists_without_a_language_model_are_exact(name):
    for tree, grammar, all_derivations in generate_problems(40):
        actual = Translator(grammar, None, WEIGHTS).nbest(tree, 4, name, 0)
        expected = sorted(
            (compute_score(*derivation, None) for derivation in all_derivations), reverse=True
        )[:4]
        assert [derivation.score for derivation in actual] == pytest.approx(expected)


@pytest.mark.parametrize(("beam", "lm_weight"), [(1, 0.9), (5, 0.9), (2, 0), (2, -0.5)])
@pytest.mark.parametrize("name", FOR_TREES)
def test_pruned_results_survive_rescoring(lm, name, beam, lm_weight):
    applied_lm, weights = lm if DECODERS[name].uses_lm else None, WEIGHTS | {"lm": lm_weight}
    for tree, grammar, all_derivations in generate_problems(25):
        for result in Translator(grammar, lm, weights).nbest(tree, 3, name, beam):
            rules = [rule for _, rule, _ in result.applications]
            value, fallbacks = (
                sum(rule.features.get(f, 0) for rule in rules) for f in ("f", "unk")
            )
            assert result.score == pytest.approx(
                compute_score(result.words, value, fallbacks, applied_lm, weights), abs=1e-4
            )
            assert result.score == pytest.approx(
                sum(weights[f] * v for f, v in result.features.items()), abs=1e-4
            )
            assert list(result.words) in [words for words, _, _ in all_derivations]


@pytest.mark.parametrize("name", FOR_TREES)
def test_neither_tracing_nor_the_caches_change_a_result(lm, name, monkeypatch):
    for tree, grammar, _ in generate_problems(25):
        translator = Translator(grammar, lm, WEIGHTS)
        runs = [translator.nbest(tree, 5, name, 3), translator.record(tree, name, 3, 5)[0]]
        with monkeypatch.context() as patch:
            patch.setattr("engine.search.forests.MEMO_LIMIT", 0)
            runs.append(translator.nbest(tree, 5, name, 3))
        first, *others = (
            [(derivation.words, derivation.score) for derivation in run] for run in runs
        )
        assert others == [first, first]


@pytest.mark.parametrize("name", FOR_TREES)
def test_words_that_look_like_syntax_pass_through(lm, name):
    words = ("[X]", "x0", "|||", "<b>", '"', "<s>", "</s>", "<unk>")
    tree = f"(S {' '.join(f'(W {word})' for word in words)})"
    result = Translator(parse_grammar("(Z z) ||| u"), lm, WEIGHTS).translate(tree, name)
    assert result.words == words
    assert result.score == pytest.approx(
        compute_score(words, 0, 9, lm if DECODERS[name].uses_lm else None), abs=1e-4
    )


def test_unary_rules_fire_in_any_file_order():
    rules = ["(A [A]) ||| x [A]", "(S [A]) ||| y [A]", "(A a) ||| z"]
    for order in itertools.permutations(rules):
        assert (
            Translator(parse_grammar("\n".join(order))).translate("(S (A (A (A a))))").text
            == "y x x z"
        )


@pytest.mark.parametrize("name", FOR_TREES)
def test_a_very_deep_tree(name):
    translator = Translator(parse_grammar("%binarize-trees right\n(W a) ||| b"))
    assert translator.translate(f"(S {'(W a) ' * 3000})", name).words == ("b",) * 3000


def test_a_target_with_gaps_is_scored_when_they_close(lm):
    rules = "(S [V] [N]) ||| [1] [2] [1.2]\n(V a) ||| u [...] v w\n(V a) ||| x\n(N b) ||| x"
    [actual] = Translator(parse_grammar(rules), lm, WEIGHTS).nbest("(S (V a) (N b))", 2)
    assert (actual.text, actual.score) == ("u x v w", pytest.approx(0.9 * lm.score("u x v w")))


@pytest.mark.parametrize(("weights", "value"), [({"unk": -math.inf}, 0), ({"f": 10}, 1e308)])
def test_scores_that_would_overflow_are_rejected(weights, value):
    with pytest.raises(EspalierError, match=r"must be a number|out of range"):
        Translator(parse_grammar(f"(S a) ||| b ||| f={value}"), None, weights).translate("(S a)")


def test_a_tree_over_the_limit_fails_only_its_line():
    trees = [parse_tree("(S " * depth + "a" + ")" * depth) for depth in (100_000, 19_999)]
    outcomes = translate_all(Translator(parse_grammar("(S a) ||| b")), trees)
    assert [(outcome.text, bool(outcome.problem)) for outcome in outcomes] == [
        ("", True),
        ("b", False),
    ]
