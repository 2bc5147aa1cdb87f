"""The tuning metrics, against sacrebleu and against counts made by hand."""

import random

import pytest
from sacrebleu.metrics.chrf import CHRF

from engine.core.errors import EspalierError
from engine.grammar import parse_grammar
from engine.search import Translator
from engine.tune import METRICS
from workbench.tuning import Tuning, tune


def compute_corpus_score(name, texts, references):
    metric = METRICS[name]
    sentences = zip(texts, zip(*references, strict=True), strict=True)
    return metric.compute_score(
        sum(metric.compute_statistics([text], expected)[0] for text, expected in sentences)
    )


@pytest.mark.parametrize("max_length", [4, 20])
@pytest.mark.parametrize("reference_count", [1, 3])
def test_chrf_matches_sacrebleu(max_length, reference_count):
    rng = random.Random(0)
    texts, *references = (
        ["".join(rng.choices("abc ", k=rng.randint(0, max_length))) for _ in range(30)]
        for _ in range(1 + reference_count)
    )
    expected = CHRF().corpus_score(texts, references).score
    assert compute_corpus_score("chrf", texts, references) == pytest.approx(expected)


def test_accuracy_and_word_error_rate_use_the_nearest_reference():
    texts, references = ["a b", "c", "", "e f"], [["a b", "x", "d", "e"], ["a", "c", "d d", "y"]]
    assert compute_corpus_score("accuracy", texts, references) == 50
    assert compute_corpus_score("wer", texts, references) == pytest.approx(100 - 100 * 2 / 5)


@pytest.mark.parametrize("metric", ["accuracy", "wer", "chrf"])
def test_tuning_counts_each_repetition_of_a_sentence(metric):
    grammar = parse_grammar("S -> a ||| x ||| f=1\nS -> a ||| y ||| g=1")
    translator = Translator(grammar, weights={"f": 1.0, "g": 0.5})
    first, *_, last = tune(translator, ["a"] * 4, [list("xyyy")], Tuning(metric=metric), jobs=1)
    assert (first.score, last.best_score, last.bleu) == (pytest.approx(25), pytest.approx(75), None)


def test_an_unknown_metric_is_refused():
    translator = Translator(parse_grammar("S -> a ||| x"))
    with pytest.raises(EspalierError, match=r"metric must be one of .* got 'ter'"):
        next(tune(translator, ["a"], [["x"]], Tuning(metric="ter")))
