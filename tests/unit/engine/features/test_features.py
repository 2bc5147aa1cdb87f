"""Feature functions in every decoder, against the enumeration of all derivations."""

import itertools
import math
import pickle
import random

import pytest

from engine.core.errors import EspalierError
from engine.features import (
    ArityPenalty,
    BottomUpFeature,
    FeatureError,
    LanguageModelFeature,
    RenamedFeature,
    RuleFeature,
    RulePenalty,
    SourceWordPenalty,
    WordPenalty,
)
from engine.grammar import parse_grammar
from engine.lm import estimate, read_language_model, write_arpa
from engine.search import DECODERS, Parsing, Translator
from engine.transform import binarize
from support import phrase_problems, sentence_problems, synchronous, tree_problems
from support.feature_functions import Jumps, Repeats

STATEFUL = [name for name in tree_problems.EXACT if name not in ("viterbi", "hooks")]
BOTTOM_UP = [name for name in STATEFUL if DECODERS[name].direction == "bottom-up"]
LEFT_TO_RIGHT = [name for name in STATEFUL if name not in BOTTOM_UP]
FUNCTION_WEIGHTS = {"lm2": 0.4, "lm2unk": -0.3, "words": 0.2, "repeats": -1.1, "ends_in_u": 0.7}


@pytest.fixture(scope="module")
def second_lm(tmp_path_factory):
    """It has another order than `small_lm`, and other words."""
    rng, path = random.Random(1), tmp_path_factory.mktemp("lm") / "lm.arpa"
    vocabulary = [*"uvvvwwb?", "unknown"]
    write_arpa(estimate([rng.choices(vocabulary, k=rng.randint(1, 8)) for _ in range(40)], 4), path)
    return read_language_model(path)


def compute_jumps(spans):
    starts = [0, *(start for start, _ in spans)]
    return sum(abs(right - left) for left, right in itertools.pairwise(starts)) + spans[-1][1]


def create_features(second_lm, has_repeats=False):
    features = [LanguageModelFeature(second_lm, "lm2", "lm2unk"), WordPenalty("words")]
    return features + [Repeats()] * has_repeats


def score_words(words, second_lm, has_repeats=False):
    values = {
        "lm2": second_lm.score(" ".join(words)),
        "lm2unk": sum(word not in second_lm for word in words),
        "words": len(words),
        "repeats": has_repeats * sum(a == b for a, b in itertools.pairwise(words)),
        "ends_in_u": has_repeats * (tuple(words[-1:]) == ("u",)),
    }
    return sum(FUNCTION_WEIGHTS[name] * value for name, value in values.items())


def create_translator(grammar, lm, weights, features, **parsing):
    names = {name for feature in features for name in feature.feature_names}
    weights = weights | {name: FUNCTION_WEIGHTS[name] for name in names & FUNCTION_WEIGHTS.keys()}
    return Translator(grammar, lm, weights, Parsing(**parsing), features=features)


def check_search(translator, source, decoder, scores):
    """The unpruned list has `scores`, and all results have the scores of their features."""
    expected = sorted(scores, reverse=True)[:300]
    actual = translator.nbest(source, 300, decoder, 0)
    assert [derivation.score for derivation in actual] == pytest.approx(expected, abs=1e-3)
    assert translator.translate(source, decoder, 0).score == pytest.approx(expected[0], abs=1e-3)
    for derivation in (*actual[:5], *translator.record(source, decoder, 2, 2)[0]):
        values = derivation.features.items()
        total = sum(translator.weights.get(name, 0) * value for name, value in values)
        assert derivation.score == pytest.approx(total, abs=1e-3)
    return len(expected)


@pytest.mark.parametrize("decoder", STATEFUL)
def test_trees(small_lm, second_lm, decoder):
    has_repeats, checked_count = decoder in BOTTOM_UP, 0
    features = create_features(second_lm, has_repeats)
    for tree, grammar, derivations in tree_problems.generate_problems(25):
        translator = create_translator(grammar, small_lm, tree_problems.WEIGHTS, features)
        scores = [
            tree_problems.compute_score(*derivation, small_lm)
            + score_words(derivation[0], second_lm, has_repeats)
            for derivation in derivations
        ]
        checked_count += check_search(translator, tree, decoder, scores)
    assert checked_count > 500


@pytest.mark.parametrize(
    ("decoder", "scheme"),
    [*((name, "none") for name in STATEFUL), ("cube", "synchronous"), ("cube", "grammar")],
)
def test_sentences(small_lm, second_lm, decoder, scheme):
    has_repeats, checked_count = decoder in BOTTOM_UP and scheme == "none", 0
    features = create_features(second_lm, has_repeats)
    for _, derive, grammar in sentence_problems.generate_grammars(25):
        if DECODERS[decoder].get_validation_error(grammar):
            continue
        translator = create_translator(
            binarize(grammar, "synchronous") if scheme == "grammar" else grammar,
            small_lm,
            sentence_problems.WEIGHTS,
            features,
            binarize="none" if scheme == "grammar" else scheme,
        )
        for words in synchronous.enumerate_sentences("ab", 3):
            if derivations := derive(words):
                scores = [
                    derivation.value
                    + 0.9 * small_lm.score(" ".join(derivation.target))
                    + score_words(derivation.target, second_lm, has_repeats)
                    for derivation in derivations
                ]
                checked_count += check_search(translator, words, decoder, scores)
    assert checked_count > 100


def test_binarized_edges_keep_the_scores_of_compiled_features(small_lm, second_lm):
    for tree, grammar, derivations in tree_problems.generate_problems(25):
        translator = create_translator(
            grammar, small_lm, tree_problems.WEIGHTS, create_features(second_lm), binarize="target"
        )
        scores = [
            tree_problems.compute_score(*derivation, small_lm)
            + score_words(derivation[0], second_lm)
            for derivation in derivations
        ]
        check_search(translator, tree, "cube", scores)


@pytest.mark.parametrize("decoder", ["phrase", "phrase-stack"])
def test_phrases(small_lm, second_lm, decoder):
    features = [*create_features(second_lm), Jumps(), RulePenalty("phrases")]
    weights = phrase_problems.WEIGHTS | {"jumps": -0.4, "phrases": 0.3}
    for words, table, grammar in map(phrase_problems.generate_problem, range(20)):
        scores = []
        for phrases in phrase_problems.enumerate_phrase_sequences(words, table, 3):
            output = [word for _, _, target, _ in phrases for word in target]
            scores.append(
                sum(phrase[3] + 0.3 for phrase in phrases)
                + 0.9 * small_lm.score(" ".join(output))
                + score_words(output, second_lm)
                - 0.4 * compute_jumps([phrase[:2] for phrase in phrases])
            )
        translator = create_translator(
            grammar, small_lm, weights, features, copy=True, distortion_limit=3
        )
        check_search(translator, words, decoder, scores)


@pytest.mark.parametrize("decoder", LEFT_TO_RIGHT)
def test_a_left_to_right_feature_sees_tree_rules_in_the_order_of_prediction(decoder):
    for tree, grammar, derivations in tree_problems.generate_problems(25):
        scores = []
        for derivation in Translator(grammar, None, tree_problems.WEIGHTS).nbest(tree, 2000):
            matched = derivation.tree
            spans = [
                tuple(sum(map(matched.is_word, range(end))) for end in (node, matched.ends[node]))
                for node, _, _ in derivation.applications
            ]
            scores.append(derivation.score - 0.4 * compute_jumps(spans))
        assert len(scores) == len(derivations)
        weights = tree_problems.WEIGHTS | {"jumps": -0.4}
        check_search(Translator(grammar, None, weights, features=[Jumps()]), tree, decoder, scores)


GRAMMAR = "S -> [A:1] c [A:2] ||| [2] u [1]\nA -> a ||| u v\nA -> b b ||| w"


class HeadCount(RuleFeature):
    feature_names = ("heads",)

    def score_rule(self, rule):
        return {"heads": rule.source.label == "A"}


@pytest.mark.parametrize("decoder", tree_problems.FOR_TREES)
def test_every_decoder_supports_rule_features(small_lm, decoder):
    features = [
        WordPenalty("words", -1),
        SourceWordPenalty("source", 2),
        RulePenalty("rules"),
        ArityPenalty(),
        HeadCount(),
    ]
    translator = Translator(parse_grammar(GRAMMAR), small_lm, {"lm": 0}, features=features)
    best = pickle.loads(pickle.dumps(translator)).translate("a c b b", decoder)
    expected = {"words": -4, "source": 8, "rules": 3, "Arity_0": 2, "Arity_2": 1, "heads": 2}
    assert best.features.items() >= expected.items()
    assert best.score == pytest.approx(-4 + 8 + 3 + 2)


def test_renamed_features_have_their_own_weights_and_scales(small_lm):
    features = [RenamedFeature("lm", "LM0", math.log(10)), RenamedFeature("unk", "OOV", -100)]
    parsing = Parsing(glue=True, copy=True)
    grammar = parse_grammar("X -> a ||| u ||| OOV=3")
    translator = Translator(grammar, small_lm, {"LM0": 0.5, "OOV": 2}, parsing, features=features)
    best, natural_log = translator.translate("a z"), small_lm.score("u z") * math.log(10)
    assert best.features == pytest.approx({"LM0": natural_log, "OOV": -97, "glue": 1, "lmunk": 1})
    assert best.score == pytest.approx(0.5 * natural_log - 194)
    assert not {"lm", "unk"} & {*translator.weights, *translator.feature_names}
    assert translator.lm_weight == pytest.approx(0.5 * math.log(10))


@pytest.mark.parametrize(
    ("decoder", "feature", "message"),
    [
        ("viterbi", Jumps(), "viterbi does not support the left-to-right feature jumps; use incr"),
        ("cube", Jumps(), "cube does not support the left-to-right feature jumps"),
        ("hooks", Repeats(), "hooks does not support the bottom-up feature Repeats; use cube"),
        ("incremental", Repeats(), "incremental does not support the bottom-up feature Repeats"),
    ],
)
def test_a_decoder_refuses_a_kind_by_name(decoder, feature, message):
    translator = Translator(parse_grammar(GRAMMAR), features=[feature])
    assert translator.translate("a c a").text == "u v u u v"
    with pytest.raises(EspalierError, match=message):
        translator.nbest("a c a", 2, decoder, unique=True)


def test_python_features_refuse_binarization():
    grammar = parse_grammar("S -> [A:1] [A:2] [A:3] ||| [3] [2] [1]\nA -> a ||| u")
    translator = Translator(grammar, parsing=Parsing(binarize="synchronous"), features=[Repeats()])
    with pytest.raises(EspalierError, match="Repeats scores whole rules"):
        translator.translate("a a a")


@pytest.mark.parametrize(
    ("score_edge", "message"),
    [
        (lambda *_: 1 / 0, r"test_features.py:\d+: Faulty.<lambda> raised ZeroDivisionError"),
        (lambda *_: {"faulty": 1}, "must return a dict of feature values and a state"),
        (lambda *_: (1.0, None), "must return a dict of feature values, got 1.0"),
        (lambda *_: ({"fault": 1}, None), "returned 'fault', which is not in its feature_names"),
        (lambda *_: ({"faulty": math.nan}, None), "must return a finite faulty, got nan"),
        (lambda *_: ({}, []), "must be hashable"),
    ],
)
def test_a_faulty_feature_is_reported(score_edge, message):
    members = {"feature_names": ["faulty"], "score_edge": score_edge}
    feature = type("Faulty", (BottomUpFeature,), members)()
    with pytest.raises(FeatureError, match=message):
        Translator(parse_grammar(GRAMMAR), features=[feature]).translate("a c a")


@pytest.mark.parametrize(
    ("features", "weights", "message"),
    [
        ([HeadCount], None, "must be an instance"),
        ([WordPenalty("two words")], None, "names without spaces"),
        ([WordPenalty("n"), RulePenalty("n")], None, "two feature functions are named n"),
        ([HeadCount()], {"haeds": 2}, "no feature named haeds"),
    ],
)
def test_an_invalid_model_is_refused(features, weights, message):
    with pytest.raises(EspalierError, match=message):
        Translator(parse_grammar(GRAMMAR), None, weights, features=features)
