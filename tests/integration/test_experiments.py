import csv
import io
import shutil
import statistics
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from engine.core.errors import EspalierError, InputError
from engine.corpus import read_trees
from engine.grammar import Edits, parse_grammar, parse_rule
from engine.search import DECODERS, Parsing, Translator
from support.paths import STORED
from workbench.experiments import Plan, System, compare, reports, run_experiment, storage
from workbench.experiments.running import STANDARD_SCHEMES
from workbench.model import load_translator
from workbench.project import examples, read_project, write_project

FRONTING = examples.EXAMPLES_DIRECTORY / "fronting"


@pytest.fixture
def systems(chinese_systems, tmp_path):
    return [
        shutil.copytree(chinese_systems / name, tmp_path / name) for name in ("trees", "phrases")
    ]


@pytest.fixture(scope="module")
def measured(chinese_systems, chinese):
    translators = [
        System(n, load_translator(read_project(chinese_systems / n).model))
        for n in ("trees", "phrases")
    ]
    plan = Plan(["viterbi", "rescore", "cube", "phrase"], beams=[1, 50], distortion_limits=[0, 3])
    references = (chinese / "test.en").read_text(encoding="utf-8").splitlines()
    return translators, run_experiment(
        translators, read_trees(chinese / "test.zh.trees"), references, plan
    )


def test_each_measurement_matches_a_direct_decode(measured):
    (trees, phrases), experiment = measured
    assert len(experiment.runs) == 5 + 5 + 4
    assert experiment.notes == ["trees: phrase needs phrase pairs, and these rules have variables"]
    references, scores = [item.reference for item in experiment.sentences], {}
    for run, measurement in zip(experiment.runs, experiment.measurements, strict=True):
        system, decoder, _, beam, limit = run.trial
        translator = (trees if system == "trees" else phrases).translator
        trial_translator = Translator(
            translator.grammar, translator.lm, translator.weights, Parsing(distortion_limit=limit)
        )
        translations = [
            trial_translator.translate(item.text, decoder, beam) for item in experiment.sentences
        ]
        scores[system, decoder, beam] = np.array([item.score for item in translations])
        assert measurement.score == pytest.approx(
            statistics.mean(item.score for item in translations)
        )
        bleu = sacrebleu.corpus_bleu(
            [item.text for item in translations], [references], tokenize="none"
        )
        assert measurement.bleu == pytest.approx(bleu.score)
        lengths = [len(item.words.split()) for item in experiment.sentences]
        slope = np.polyfit(np.log(lengths), np.log([item.seconds for item in run.attempts]), 1)[0]
        assert measurement.exponent == pytest.approx(slope)
    best = np.max([s for key, s in scores.items() if key[0] == "trees" and key[2]], axis=0)
    errors = np.mean(scores["trees", "rescore", 1] < best - 1e-4)
    assert experiment.measurements[1].search_errors == pytest.approx(errors) != 0
    assert experiment.measurements[0].search_errors == 0


def test_depths_by_length(measured, chinese):
    heights = {}
    for tree in read_trees(chinese / "test.zh.trees"):
        heights.setdefault(len(tree.words), []).append(tree.to_nltk().height() - 1)
    expected = [(n, len(h), np.mean(h), np.var(h)) for n, h in sorted(heights.items())]
    assert np.allclose(measured[1].compute_depth_statistics(), expected)


def test_two_runs_compare_as_in_sacrebleu(measured):
    experiment = measured[1]
    first, second = experiment.runs[0].texts, experiment.runs[4].texts
    comparison = compare(experiment, 0, 4)
    assert (
        [d.sentence for d in comparison.differences]
        == [n for n in range(20) if first[n] != second[n]]
        != []
    )
    for index, first_diff, second_diff in comparison.differences:
        assert (first_diff.mark_differences("", ""), second_diff.mark_differences("", "")) == (
            first[index],
            second[index],
        )
        assert [w for w, is_different in first_diff.segments if not is_different] == [
            w for w, is_different in second_diff.segments if not is_different
        ]
    metrics = {"BLEU": sacrebleu.BLEU(tokenize="none")}
    references = [[sentence.reference for sentence in experiment.sentences]]
    expected = PairedTest([("a", first), ("b", second)], metrics, references, "bs")()[1]["BLEU"]
    assert comparison.significance.p_value == expected[1].p_value
    assert compare(experiment, 4, 4).significance.p_value == 1


def test_means_exclude_a_sentence_that_fails():
    translator = load_translator(read_project(FRONTING).model)
    inputs = ["Paul read the letter", "Paul slept", None]
    experiment = run_experiment(
        translator, inputs, plan=Plan(schemes=["none", "target"], beams=[5])
    )
    assert (experiment.compared_indices, sorted(experiment.failures.values())) == ([0], [[2], [3]])
    best = translator.translate(inputs[0]).score
    assert [(measurement.score, measurement.failed) for measurement in experiment.measurements] == [
        (pytest.approx(best), 2)
    ] * 2
    with pytest.raises(EspalierError, match="translated none of the sentences compared: no parse"):
        run_experiment(translator, ["Paul slept"])


def test_words_are_escaped_in_each_format(tmp_path):
    words = '=1+1 a|b *c* <i> \\emph{x} 50% "q",'
    experiment = run_experiment(
        Translator(parse_grammar("%origin imported\nX -> z ||| z")), [words]
    )
    texts = {}
    for output_format in "csv", "markdown", "latex":
        reports.build_sentence_report(experiment).write(tmp_path / output_format, output_format)
        texts[output_format] = (tmp_path / output_format).read_text()
    assert next(csv.DictReader(io.StringIO(texts["csv"])))["translation"] == f" {words}"
    assert r"a\|b \*c\* \<i\> \\emph{x}" in texts["markdown"]
    assert r"\textbackslash{}emph\{x\} 50\%" in texts["latex"]


def test_an_experiment_round_trips_and_moves_with_its_directory(measured, tmp_path):
    experiment = measured[1]
    assert (
        storage.read_experiment(storage.save_experiment(experiment, tmp_path / "runs"))
        == experiment
    )
    stored = storage.read_experiment(STORED / "runs-1.json")
    assert [run.trial.decoder for run in stored.runs] == ["hooks", "multipass"] * 2
    assert stored.systems["other"] == (STORED.parent / "other" / "project.toml").resolve()
    assert stored.measurements[0].bleu == pytest.approx(100)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "upgrade"),
        ('"decoder"', '"x"', "damaged"),
        ("]}", "", ":1: not an"),
    ],
)
def test_a_corrupt_experiment_is_rejected(write, old, new, message):
    text = (STORED / "runs-1.json").read_text(encoding="utf-8")
    with pytest.raises(InputError, match=message):
        storage.read_experiment(write("1.json", text.replace(old, new)))


def test_the_experiment_and_runs_commands(espalier, systems, chinese):
    data = [chinese / "test.zh.trees", "--reference", chinese / "test.en", "--format", "csv"]
    assert "no runs yet" in espalier("runs", "trees", fails=True).stderr
    flags = ["--project", "trees", "--system", "phrases", "--decoder", "all", "--beam", "3"]
    table = espalier("experiment", *data, *flags).stdout
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [row["decoder"] for row in rows if row["system"] == "phrases"] == list(DECODERS)
    assert espalier("runs", "trees", "1", "--format", "csv").stdout == table
    espalier("experiment", *data, "--project", "trees")
    assert espalier("runs", "trees").stdout.count("\n") == 2 + 2
    compared = espalier("runs", "trees", "--compare", "1.1,12")
    assert "{+" in compared.stdout
    assert "paired bootstrap" in compared.stderr
    assert "no run 13" in espalier("runs", "trees", "--compare", "1,13", fails=True).stderr


def test_a_run_records_its_weights_edits_and_grammar_size(run_command, tmp_path):
    shutil.copytree(FRONTING, tmp_path, dirs_exist_ok=True)
    edits = Edits({"lm": 0.25}).adding(parse_rule("NP -> Zoe ||| Zoe"))
    project = read_project(tmp_path)
    write_project(replace(project, model=replace(project.model, edits=edits)), tmp_path)
    (tmp_path / "input").write_text("Anna read this letter on Monday\n")
    plan_options = "--binarize", "none,source", "--beam", "5"
    run_command("experiment", "input", "--project", ".", "--jobs", "1", *plan_options)
    experiment = storage.read_experiment(tmp_path / "project.runs" / "1.json")
    [model] = experiment.models.values()
    assert model.edits == edits and model.weights["lm"] == 0.25
    grammar = load_translator(read_project(tmp_path).model).grammar
    unbinarized, binarized = experiment.runs
    assert len(grammar) == unbinarized.rule_count < binarized.rule_count
    assert "edited weight  lm=0.25" in run_command("runs", ".", "--report", "models").out


def test_one_command_exports_chosen_columns_and_a_plot(run_command, qapp, tmp_path):
    project = read_project(FRONTING)
    command = "experiment", project.decode.input, "--project", FRONTING, "--jobs", "1"
    command += "--reference", project.decode.references, "--preset", "binarizations"
    titles, _, *rows = run_command(*command, "--beam", "5").out.splitlines()
    assert titles.split() == ["Scheme", "Beam", "ms", "Score", "BLEU", "Nodes", "Edges"]
    assert [row.split()[0] for row in rows] == list(STANDARD_SCHEMES)
    plot_options = "--plot", "plot.svg", "--plot-size", "4x3in", "--plot-x", "edges"
    run_command(*command, "--columns", "bleu,scheme", "-o", "table.csv", *plot_options)
    assert (tmp_path / "table.csv").read_text().splitlines()[:2] == ["bleu,scheme", "100.0,none"]
    svg = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert 'width="101.6mm" height="76.2mm"' in svg and "Forest edges" in svg
    assert "<image" not in svg
    for flags, message in (
        (("--columns", "speed"), "unknown column 'speed'"),
        (("--plot", "plot.gif"), "must end in"),
        (("--plot", "plot.svg", "--plot-size", "4x3"), "a unit"),
        (("--plot", "plot.svg", "--plot-size", "1x1cm"), "between 3.81 and 101.6 cm"),
        (("--plot", "plot.svg", "-o", "plot.svg"), "same path"),
    ):
        with pytest.raises(EspalierError, match=message):
            run_command(*command, *flags)


@pytest.mark.parametrize("example", ["fronting", "hiero-de"])
def test_each_decoder_steps_in_the_window(user, example):
    user.open_example(example)
    for name in (
        name for name, decoder in DECODERS.items() if decoder.supported_rules != "phrases"
    ):
        user.choose_decoder(name)
        inset = user.timeline.position.replay.inset
        assert user.result.history.recording.decoder == name
        assert (user.search.cube.isVisible(), user.search.structure.isVisible()) == (
            inset == "cube",
            inset == "structure",
        )
        for follow_index in 1, 0:
            user.timeline.path_box.setCurrentIndex(follow_index)
            for step in np.linspace(0, user.timeline.last_step, 8, dtype=int).tolist():
                user.timeline.go_to(step)
                user.window.repaint()
                assert user.scene.sentence
