"""Feature functions in forced decoding, Why Not, the replay, manual derivation and tuning."""

import pytest

from engine.features import LanguageModelFeature, RenamedFeature, WordPenalty
from engine.grammar import parse_grammar
from engine.search import Parsing, Translator
from support import phrase_problems, tree_problems
from support.feature_functions import Jumps, Siblings
from workbench.choosing import chooser
from workbench.explaining import explain
from workbench.replay import replay
from workbench.tuning import Tuning, tune

CASES = [("phrase", Jumps), ("incremental", Jumps), ("cube", Siblings)]


def generate_translators(lm, decoder, feature_type, count):
    """Yield inputs with translators that have a second language model and a `feature_type`."""
    features = [LanguageModelFeature(lm, "lm2"), feature_type()]
    weights = {"lm2": 0.5, feature_type.feature_names[0]: -1.5}
    if decoder == "phrase":
        for words, _, grammar in map(phrase_problems.generate_problem, range(count)):
            parsing, all_weights = Parsing(copy=True), phrase_problems.WEIGHTS | weights
            yield words, Translator(grammar, lm, all_weights, parsing, features=features)
    else:
        for tree, grammar, _ in tree_problems.generate_problems(count):
            yield tree, Translator(grammar, lm, tree_problems.WEIGHTS | weights, features=features)


@pytest.mark.parametrize(("decoder", "feature_type"), CASES)
def test_why_not_forces_the_best_derivation_under_all_features(small_lm, decoder, feature_type):
    verdicts = set()
    for source, translator in generate_translators(small_lm, decoder, feature_type, 25):
        best_scores = {}
        for derivation in translator.nbest(source, 2000, decoder, 0):
            best_scores.setdefault(derivation.words, derivation.score)
        for words, score in list(best_scores.items())[:4]:
            explanation = explain(translator, source, words, decoder, 1)
            verdicts.add(explanation.verdict)
            if explanation.verdict != "found":
                assert explanation.forced.score == pytest.approx(score, abs=1e-3)
                assert feature_type.feature_names[0] in explanation.forced.features
    assert verdicts == {"found", "model", "search"}


@pytest.mark.parametrize(("decoder", "feature_type"), [*CASES, ("multipass", Siblings)])
@pytest.mark.parametrize("window_events", [400, 1_000_000])
def test_the_replay_shows_each_features_score(small_lm, decoder, feature_type, window_events):
    name = feature_type.feature_names[0]
    for source, translator in generate_translators(small_lm, decoder, feature_type, 8):
        [best], recording = translator.record(source, decoder, 3, window_events=window_events)
        search = replay(recording, translator.grammar)
        hypotheses = [search.history.goal]
        for hypothesis in hypotheses:
            hypotheses += search.get_antecedents(hypothesis)
        total = sum(search.history.get_feature_scores(item).get(name, 0) for item in hypotheses)
        assert total == pytest.approx(-1.5 * best.features[name])
        assert search.get_score_and_output(hypotheses[0])[0] == pytest.approx(best.score)
        sentences = [search.scene(time).sentence for time in search.get_all_times()]
        assert any(f"{name} state" in sentence for sentence in sentences)
        assert "FEATURE" not in {search.scene(time).action for time in search.winning_times()}


@pytest.mark.parametrize(("decoder", "feature_type"), CASES)
def test_manual_derivation_starts_from_the_best_one(small_lm, decoder, feature_type):
    for source, translator in generate_translators(small_lm, decoder, feature_type, 8):
        editor = chooser(translator, source, decoder)
        expected = translator.translate(source, decoder, 0).score
        assert editor.best.score == pytest.approx(expected, abs=1e-3)


def test_tuning_sets_the_weights_of_functions_and_keeps_the_fallback_weight():
    grammar = parse_grammar("X -> a ||| x ||| f=-1\nX -> a ||| x y z w v ||| f=-2")
    features = [WordPenalty("words"), RenamedFeature("unk", "OOV", -100)]
    weights = {"f": 1.0, "words": -1.0, "OOV": 1.0}
    translator = Translator(grammar, None, weights, Parsing(copy=True), features=features)
    *_, last = tune(translator, ["a"], [["x y z w v"]], Tuning(iterations=2), jobs=1)
    assert translator.reweighted(last.best_weights).translate("a").text == "x y z w v"
    assert last.best_weights["OOV"] == 1
    assert last.best_weights["words"] != -1
