"""No feature silently gets a weight of 0."""

import math

import pytest

from engine.core.errors import EspalierError
from engine.corpus import parse_tree, read_corpus
from engine.extract import GhkmSettings, PhraseSettings, extract_rules
from engine.generate import Generator
from engine.grammar import (
    DEFAULT_WEIGHTS,
    Edits,
    build_grammar_from_rules,
    format_grammar,
    parse_grammar,
    parse_rule,
    to_nltk,
)
from engine.search import Parsing, Translator

SCORED = "S -> a ||| bad ||| score=-9 p=1\nS -> a ||| good ||| score=-1 p=1\n"
TREE = "(NP (DT a) (JJ red) (NN pen))"


@pytest.fixture
def corpus(write):
    return read_corpus(write("s", TREE), write("t", "un stylo rouge"), write("l", "0-0 1-2 2-1"))


@pytest.mark.parametrize("use", [Translator, Generator, to_nltk])
def test_a_feature_without_a_default_weight_is_rejected(use):
    with pytest.raises(EspalierError, match="no default weight for score"):
        use(parse_grammar(SCORED))


def test_an_edit_or_tuning_can_supply_the_missing_weight(run_command, write):
    write("rules", SCORED), write("input", "a\n"), write("reference", "good\n")
    write("project.toml", 'format = 1\n[model]\ngrammar = "rules"\n')
    with pytest.raises(EspalierError, match="no default weight for score"):
        run_command("decode", "input", "--project", ".")
    assert "score=" in run_command("tune", "input", "reference", "--project", ".").out
    run_command("edit", ".", "--weight", "score=1")
    assert run_command("decode", "input", "--project", ".").out == "good\n"
    with pytest.raises(EspalierError, match="#c would start a comment"):
        run_command("edit", ".", "--add", "S -> b ||| b #c")
    with pytest.raises(EspalierError, match="new feature scoer needs a weight"):
        run_command("edit", ".", "--add", "S -> b ||| c ||| scoer=1")


@pytest.mark.parametrize(
    ("weights", "feature"),
    [({"scoer": 1, "p": 1}, "score"), ({"egfp": 1}, "score"), ({"score": 1, "Unk": -1}, "unk")],
)
def test_a_misspelt_weight_beside_an_unweighted_feature_is_rejected(weights, feature):
    with pytest.raises(EspalierError, match=f"no weight named {feature}"):
        Translator(parse_grammar(SCORED), weights=weights)


def test_weights_may_omit_a_feature_or_have_an_extra_one():
    for weights in {"score": 1}, {"score": 1, "p": 0, "other": 3}:
        assert Translator(parse_grammar(SCORED), weights=weights).translate("a").score == -1


def test_weights_that_omit_the_decoders_features_get_their_defaults(small_lm):
    grammar = parse_grammar("X -> a ||| u ||| score=-1")
    translator = Translator(grammar, small_lm, {"score": 1}, Parsing(glue=True, copy=True))
    best = translator.translate("a b")
    assert best.text == "u b"
    assert best.score == pytest.approx(-1 - 10 + 0.3 * small_lm.score("u b"))


def test_an_added_rule_scores_its_probability_and_its_words(corpus):
    weights = {"egfp": 1, "p": 0.5, "w": 0.25, "unk": -100}
    translator = Translator(extract_rules(corpus, PhraseSettings()), weights=weights)
    edits = Edits().adding(parse_rule("X -> bird ||| petit oiseau ||| 0.001"))
    score = translator.edited(edits).translate("bird").score
    assert score == pytest.approx(math.log(0.001) + 0.5 + 2 * 0.25)


@pytest.mark.parametrize("direction", ["left", "right"])
def test_rules_keep_their_tree_binarization(corpus, direction):
    grammar = extract_rules(corpus, GhkmSettings(tree_binarization=direction))
    imported = parse_grammar(format_grammar(grammar, "travatar"))
    for copy in build_grammar_from_rules(grammar), imported:
        assert copy.provenance.tree_binarization == direction
        assert Translator(copy).translate(parse_tree(TREE)).features["unk"] == 0


def test_rules_of_different_binarizations_need_one_named(corpus, run_command, write):
    rules = [
        rule
        for direction in ("left", "right")
        for rule in extract_rules(corpus, GhkmSettings(tree_binarization=direction))
    ]
    with pytest.raises(EspalierError, match="different tree binarizations"):
        build_grammar_from_rules(rules)
    write("mixed", format_grammar(build_grammar_from_rules(rules, rules[0].provenance), "travatar"))
    command = "decode", write("input", TREE), "--grammar", "mixed"
    with pytest.raises(EspalierError, match="--binarize-trees"):
        run_command(*command)
    assert run_command(*command, "--binarize-trees", "right").out == "un stylo rouge\n"


def test_x_bar_rules_are_not_detected_as_binarized():
    rules = "NP ( x0:DT x1:NP' ) ||| x0 x1 ||| p=1\nNP' ( x0:JJ x1:JJ x2:NN ) ||| x2 x0 x1 ||| p=1"
    assert parse_grammar(rules).provenance.tree_binarization == "none"


def test_a_misspelt_weight_is_found_among_sparse_features():
    sparse = " ".join(f"f{index}=1" for index in range(30))
    grammar = parse_grammar(f"S -> a ||| b ||| score=2 {sparse}")
    assert Translator(grammar, weights={"score": 1, "other": 1}).translate("a").score == 2
    with pytest.raises(EspalierError, match="no weight named score"):
        Translator(grammar, weights={"scor": 1})


def test_a_typed_rule_joins_binarized_ones(corpus):
    rules = [parse_rule("(NP I) ||| je"), *extract_rules(corpus, GhkmSettings())]
    assert build_grammar_from_rules(rules).provenance.tree_binarization == "right"


def test_exactly_the_default_weights_do_not_hide_a_feature_without_a_weight():
    grammar = parse_grammar("S -> a ||| b ||| score=1")
    with pytest.raises(EspalierError, match="no default weight for score"):
        Translator(grammar, None, dict(DEFAULT_WEIGHTS)).translate("a")
