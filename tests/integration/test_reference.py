"""Tests on real corpora against the reference results of other toolkits."""

import csv
import gzip
import statistics

import pytest

from engine.corpus import Corpus, read_corpus, read_sentences, read_trees
from engine.extract import PRESETS, GhkmSettings, extract_rules
from engine.forest.inside import count_derivations
from engine.grammar import format_grammar, read_grammar, read_weights, write_grammar
from engine.grammar.query import find_rule
from engine.lm import estimate, read_language_model, write_arpa
from engine.search import DECODERS, Parsing, Translator
from support.reference_tasks import OTHER_TASKS, TASKS, load_task
from workbench.batch import translate_all

CORPORA = [("europarl-en-de", "de"), ("tatoeba-en-zh", "zh")]


def compute_best_scores(translator, trees, decoder, beam=None):
    outcomes = translate_all(translator, trees, decoder, beam, features=False)
    return [outcome.translations[0].score for outcome in outcomes]


@pytest.mark.parametrize("task", TASKS)
def test_viterbi_is_exact(shared, task):
    translator, trees, expected = load_task(shared, task)
    assert compute_best_scores(translator, trees, "viterbi") == pytest.approx(
        expected["no_lm"], abs=0.001
    )


@pytest.mark.parametrize(
    ("task", "decoder", "beam", "column", "tolerance"),
    [
        ("t2s-europarl", "cube", None, "timed", 0),
        ("t2s-tatoeba", "cube", None, "timed", 0),
        ("t2s-europarl", "hook-cube", 10, "timed", 0),
        ("t2s-europarl", "hook-cube", 150, "wide", 0),
        ("t2s-tatoeba", None, None, "timed", 0),
        ("t2s-europarl", "incremental-cube", None, "timed", 0),
        ("t2s-europarl", "incremental", None, "timed", 0),
        ("t2s-tatoeba", "incremental", 120, "timed", 0),
        ("t2s-tatoeba", "cube", 2000, "wide", 0.005),
    ],
)
def test_mean_score_reaches_travatars(shared, task, decoder, beam, column, tolerance):
    translator, trees, expected = load_task(shared, task)
    assert (
        statistics.mean(compute_best_scores(translator, trees, decoder, beam))
        >= statistics.mean(expected[column]) - tolerance
    )


@pytest.mark.parametrize("task", [*TASKS, *OTHER_TASKS])
def test_each_decoders_real_scores_survive_rescoring(shared, task):
    translator, inputs, _ = load_task(shared, task)
    weights, decoder_count = translator.weights, 0
    for decoder in DECODERS.values():
        if decoder.uses_lm and not decoder.get_validation_error(translator.grammar):
            decoder_count += 1
            for source in inputs[:4]:
                for translation in translator.nbest(source, 3, decoder.name):
                    features = (
                        feature
                        for _, rule, _ in translation.applications
                        for feature in rule.features.items()
                    )
                    rule_score = sum(weights.get(name, 0) * value for name, value in features)
                    lm = weights["lm"] * translator.lm.score(translation.text)
                    assert translation.score == pytest.approx(rule_score + lm, abs=1e-4)
    assert decoder_count >= len(DECODERS) - 3


def test_a_real_table_survives_every_dialect(shared, tmp_path):
    original = grammar = load_task(shared, "t2s-tatoeba")[0].grammar
    for dialect in "espalier", "compiled", "travatar":
        write_grammar(grammar, tmp_path / dialect, dialect)
        grammar = read_grammar(tmp_path / dialect)
    assert len(grammar) == len(original)
    assert sorted(format_grammar(grammar).split("\n")) == sorted(
        format_grammar(original).split("\n")
    )


def test_minimal_rules_equal_the_reference(shared):
    data = shared / "data/europarl-en-de"
    corpus = read_corpus(data / "train.en.tree.gz", data / "train.de.gz", data / "train.align.gz")
    minimal = GhkmSettings(1, "none", None, None, keep=None)
    actual, expected = (
        {str(rule): rule.counts[0] for rule in grammar}
        for grammar in (
            extract_rules(Corpus(corpus.pairs[:2000]), minimal),
            read_grammar(shared / "reference/extract/ghkm-minimal.gz"),
        )
    )
    assert actual == expected
    full_grammar = extract_rules(corpus, minimal)
    assert (len(full_grammar), full_grammar.columns.counts.values[::3].sum()) == (173_533, 937_438)


@pytest.mark.parametrize(("corpus", "language"), [*CORPORA, ("tatoeba-en-zh", "en")])
def test_language_models_match_lmplz(shared, tmp_path, corpus, language):
    data = shared / "data" / corpus
    write_arpa(estimate(read_sentences(data / f"train.{language}.gz"), 3), tmp_path / "lm")
    actual = read_language_model(tmp_path / "lm")
    expected = read_language_model(
        shared / f"reference/lm/{corpus.split('-')[0]}.{language}.3.arpa.gz"
    )
    test_sentences = [" ".join(words) for words in read_sentences(data / f"test.{language}.gz")]
    assert list(map(actual.score, test_sentences)) == pytest.approx(
        list(map(expected.score, test_sentences)), rel=1e-5
    )


@pytest.mark.parametrize(
    ("corpus", "language", "min_bleu"), [(*CORPORA[0], 13.5), (*CORPORA[1], 24.5)]
)
def test_an_untuned_system_translates_well(shared, espalier, corpus, language, min_bleu):
    data = shared / "data" / corpus
    files = ["--source", data / "train.en.tree.gz", "--target", data / f"train.{language}.gz"]
    espalier("train", *files, "--align", data / "train.align.gz", "-o", "model")
    translations = espalier("decode", data / "test.en.tree.gz", "--project", "model").stdout
    report = espalier("score", "-", data / f"test.{language}.gz", stdin=translations).stdout
    assert float(report.split()[2]) >= min_bleu


@pytest.mark.parametrize(("corpus", "language"), [("europarl", "de"), ("tatoeba", "en")])
def test_hiero_tasks_are_decoded_as_well_as_cdec_does(shared, corpus, language):
    directory = shared / "reference" / f"hiero-{corpus}"
    with (directory / "expected.tsv").open(encoding="utf-8") as file:
        expected = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    lm = read_language_model(shared / f"reference/lm/{corpus}.{language}.3.arpa.gz")
    translator = Translator(
        read_grammar(directory / "rules.gz"), lm, read_weights(directory / "weights")
    )
    sentences = read_sentences(directory / "input")
    exact = [translator.translate(words, "viterbi").score for words in sentences]
    assert exact == pytest.approx([float(row["no_lm"]) for row in expected], abs=1e-4)
    translations = [translator.translate(words) for words in sentences]
    assert sum(translation.score for translation in translations) >= sum(
        float(row["timed"]) for row in expected
    )
    for words, translation in list(zip(sentences, translations, strict=True))[:15]:
        features = translation.features | {"lm": lm.score(translation.text)}
        rescored = sum(translator.weights.get(name, 0) * value for name, value in features.items())
        assert translation.score == pytest.approx(rescored, abs=1e-3)
        without_lm = translation.score - translator.weights["lm"] * features["lm"]
        assert translator.biparse(words, translation.words).best.score >= without_lm - 1e-3


def test_files_as_other_toolkits_wrote_them(shared):
    directory = shared / "reference" / "third-party"
    australia = read_grammar(directory / "cdec-australia.rules.gz")
    weights = read_weights(directory / "cdec-australia.weights")
    translator = Translator(australia, None, weights, Parsing(copy=False))
    [words] = read_sentences(directory / "cdec-australia.input")
    assert len(australia) == 33_737
    assert count_derivations(translator.build_forest(words)) == pytest.approx(3.79555e28, rel=1e-5)
    assert translator.translate(words).score == pytest.approx(-12.7893, abs=1e-4)

    trees = read_grammar(directory / "cdec-tree.rules")
    [tree] = read_trees(directory / "cdec-tree.input", trees.names)
    result = Translator(trees, None, read_weights(directory / "cdec-tree.weights")).translate(tree)
    assert result.text == "qiangshou bei jingfang jibi ."

    assert len(read_grammar(directory / "joshua-bn-en.rules.gz")) == 15_917

    hiero = read_grammar(shared / "reference/hiero-tatoeba/rules.gz")
    moses = read_grammar(directory / "moses-hiero.rules.gz")
    assert len(moses) == len(hiero) // 50
    for row in range(0, len(moses), 7):
        assert find_rule(hiero, moses[row]).features == pytest.approx(moses[row].features, abs=1e-3)


def test_string_to_tree_rules_derive_their_own_pairs_and_trees(shared):
    stem = shared / "data/tatoeba-en-zh/train"
    corpus = read_corpus(
        f"{stem}.zh.gz", f"{stem}.en.tree.gz", f"{stem}.align.gz", reverse_links=True
    )
    pairs = [pair for pair in corpus.pairs[:150] if not pair.get_unusable_reason()]
    grammar = extract_rules(
        Corpus(pairs, corpus.inverted), GhkmSettings(2, "right", None, None, keep=None)
    )
    translator = Translator(grammar, parsing=Parsing(glue=False, copy=False))
    for pair in pairs[:40]:
        result = translator.biparse(pair.target, pair.source)
        assert result.count > 3000 or pair.tree in [
            derivation.target_tree for derivation in result.nbest(3000)
        ]
        assert translator.translate(pair.target).target_tree.labels[0] == pair.tree.labels[0]


def test_phrase_pairs_equal_the_reference(shared):
    data = shared / "data/europarl-en-de"
    corpus = read_corpus(data / "train.en.gz", data / "train.de.gz", data / "train.align.gz")
    actual = extract_rules(Corpus(corpus.pairs[:2000]), PRESETS["moses"]["phrases"])
    with gzip.open(shared / "reference/extract/phrases-7.gz", "rt", encoding="utf-8") as file:
        expected = [line.rstrip("\n").split(" ||| ") for line in file]
    assert {(*(" ".join(side.words) for side in r.sides), r.counts[0]) for r in actual} == {
        (source, target, int(count)) for source, target, count in expected
    }


def test_phrases_are_decoded_as_well_as_moses_does(shared):
    directory = shared / "reference/phrase-europarl"
    with (directory / "expected.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        timed = statistics.mean(float(row["timed"]) for row in rows)
    lm = read_language_model(shared / "reference/lm/europarl.de.3.arpa.gz")
    translator = Translator(
        read_grammar(directory / "rules.gz"), lm, read_weights(directory / "weights")
    )
    for decoder in None, "phrase-stack":
        assert (
            statistics.mean(
                compute_best_scores(translator, read_sentences(directory / "input"), decoder)
            )
            >= timed
        )
