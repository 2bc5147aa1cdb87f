import itertools
import random
import signal
import subprocess
import sys

import numpy as np
import pytest
from sacrebleu.metrics.bleu import BLEU

from engine.grammar import read_weights
from engine.search import DECODERS, Parsing, Translator
from engine.tune import Pool, References, compute_bleu, line_search
from support import phrase_problems as phrases
from support.tree_problems import EXACT, WEIGHTS, compute_score, generate_problems
from workbench.project import read_project
from workbench.ui.actions.model_actions import create_tuning_window


def generate_sentence(rng):
    return " ".join(rng.choices("abc", k=rng.randint(0, 9)))


@pytest.mark.parametrize("count", [1, 2, 30])
def test_bleu_matches_sacrebleu(count):
    for rng in map(random.Random, range(40)):
        hypotheses, *references = ([generate_sentence(rng) for _ in range(count)] for _ in range(3))
        rows = [
            References(texts).compute_statistics([hypothesis])[0]
            for hypothesis, *texts in zip(hypotheses, *references, strict=True)
        ]
        assert compute_bleu(sum(rows)) == pytest.approx(
            BLEU(tokenize="none").corpus_score(hypotheses, references).score
        )


@pytest.mark.parametrize("seed", range(20))
def test_the_line_search_agrees_with_dense_sampling(seed):
    rng, numpy_rng = random.Random(seed), np.random.default_rng(seed)
    # Integer features give many parallel and equal lines.
    features = [np.unique(numpy_rng.integers(-2, 3, (12, 3)), axis=0) * 1.0 for _ in range(6)]
    statistics = [
        References([generate_sentence(rng) + " a b c a"]).compute_statistics(
            [generate_sentence(rng) for _ in rows]
        )
        for rows in features
    ]
    start, direction = (
        numpy_rng.normal(size=3),
        np.eye(3)[0] if seed % 2 else numpy_rng.normal(size=3),
    )

    def compute_bleu_at(weights):
        best_statistics = (
            s[(f @ weights).argmax(axis=0)] for f, s in zip(features, statistics, strict=True)
        )
        return compute_bleu(sum(best_statistics))

    result = line_search(Pool(features, statistics), start, direction)
    steps = np.tan(np.linspace(-1.5707, 1.5707, 60_001))
    assert result.score == pytest.approx(
        compute_bleu_at(start[:, None] + np.outer(direction, steps)).max()
    )
    assert result.score == pytest.approx(compute_bleu_at(result.weights))


def get_best_scores(scored):
    best = {}
    for words, value in scored:
        best[tuple(words)] = max(value, best.get(tuple(words), value))
    return best


def check_strings(translations, best):
    assert [translation.score for translation in translations] == pytest.approx(
        sorted(best.values())[::-1][:20], abs=1e-3
    )
    assert [translation.score for translation in translations] == pytest.approx(
        [best[d.words] for d in translations], abs=1e-3
    )
    assert len({translation.words for translation in translations}) == len(translations)


@pytest.mark.parametrize(("name", "scheme"), [*itertools.product(EXACT, ["none", "source"])])
def test_unique_lists_have_the_best_of_each_string(small_lm, name, scheme):
    lm = small_lm if DECODERS[name].uses_lm else None
    for tree, grammar, derivations in generate_problems(60):
        translator = Translator(grammar, small_lm, WEIGHTS, Parsing(binarize=scheme))
        best = get_best_scores(
            (derivation[0], compute_score(*derivation, lm)) for derivation in derivations
        )
        check_strings(translator.nbest(tree, 20, name, 0, unique=True), best)


def test_unique_lists_of_phrases(small_lm):
    for words, table, grammar in map(phrases.generate_problem, range(20)):
        translator = Translator(grammar, small_lm, phrases.WEIGHTS, Parsing(copy=True))
        best = get_best_scores(
            (target, rule_score + phrases.WEIGHTS["lm"] * small_lm.score(" ".join(target)))
            for target, rule_score in phrases.enumerate_translations(words, table, 6)
        )
        check_strings(translator.nbest(words, 20, "phrase", 0, unique=True), best)


@pytest.fixture
def corpus(chinese):
    trees, target, links = (chinese / f"train.{kind}" for kind in ("zh.trees", "en", "links"))
    return ["--source", trees, "--target", target, "--align", links, "--method", "phrases"]


def test_tuning_improves_bleu_and_is_deterministic(espalier, chinese, corpus, tmp_path):
    def measure_bleu(project):
        translations = espalier("decode", dev, "--project", project).stdout
        return espalier("score", "-", references, stdin=translations).stdout.split()[2]

    dev, references = chinese / "test.zh.trees", chinese / "test.en"
    espalier("train", *corpus, "-o", "plain")
    espalier("train", *corpus, "--dev-source", dev, "--dev-target", references, "-o", "tuned")
    assert float(measure_bleu("tuned")) > float(measure_bleu("plain")) + 5
    run = espalier("tune", dev, references, "--project", "plain", "--jobs", 1, "--save")
    assert run.stdout == (tmp_path / "tuned/weights").read_text()
    assert f"best so far {measure_bleu('plain')};" in run.stderr.splitlines()[-1]
    assert read_weights(tmp_path / "plain/weights")["unk"] == -10
    swapped = espalier("tune", references, dev, "--project", "plain", "--save", fails=True)
    assert "give the input first" in swapped.stderr


def test_an_interrupt_keeps_the_best_weights_so_far(espalier, chinese, corpus, tmp_path):
    espalier("train", *corpus, "-o", "model")
    files = chinese / "train.zh.trees", chinese / "train.en"
    command = [sys.executable, "-m", "workbench", "tune", *files, "--project", "model"]
    popen_options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell ignores SIGINT in its background jobs, and so would the command.
    popen_options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*command, "--restarts", "999999", "--jobs", "1"], cwd=tmp_path, **popen_options
    ) as process:
        assert "iteration 0" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        weights, stderr = process.communicate()
    assert "stopped" in stderr and weights == (tmp_path / "model/weights").read_text()


def test_tuning_in_the_window(user, qtbot, chinese, tmp_path):
    user.open_chinese()
    user.actions["model.train"].trigger()
    dialog = user.get_dialog()
    user.choose(dialog.extraction.method, "Phrase pairs")
    dialog.directory_field.edit.setText(str(tmp_path / "model"))
    dialog.dev.edit.setText(str(chinese / "test.zh.trees"))
    dialog.dev_references[0].edit.setText(str(chinese / "test.en"))
    user.click(dialog.go)
    user.wait()
    first, *_, last = user.context.get_component(create_tuning_window).iterations
    assert (
        last.best_score > first.bleu
        and user.context.get_component(create_tuning_window).plot.series[1].ys[-1]
        == last.best_score
    )
    assert user.session.model_state.weights == {"logp": 1, **last.best_weights}
    assert read_weights(read_project(tmp_path / "model").model.weights) == last.best_weights
    user.click(user.context.get_component(create_tuning_window).stop)

    user.actions["model.tune"].trigger()
    dialog = user.get_dialog()
    dialog.input.edit.setText(str(chinese / "train.zh.trees"))
    dialog.references[0].edit.setText(str(chinese / "train.en"))
    user.click(dialog.go)
    qtbot.waitUntil(
        lambda: len(user.context.get_component(create_tuning_window).iterations) > 0, timeout=60_000
    )
    user.click(user.context.get_component(create_tuning_window).stop)
    user.wait()
    assert user.session.model.weights == tmp_path / "model/tuned.weights"
