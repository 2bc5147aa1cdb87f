"""`train` and `extract phrases` learn lexicalized reordering, and projects keep it consistent."""

import math
import shutil
from dataclasses import replace

import pytest

from engine.core.errors import EspalierError
from engine.extract import HieroSettings, PhraseSettings
from engine.grammar import read_grammar, read_weights, write_weights
from engine.grammar.dialects.reordering_table import write_reordering_table
from workbench.experiments import Plan, run_experiment
from workbench.model import load_translator
from workbench.packing import pack_project
from workbench.project import CorpusFiles, Decoding, read_project, write_project
from workbench.training import train

FEATURES = {f"reordering_{index}" for index in range(6)}


@pytest.fixture
def corpus(write):
    return CorpusFiles(
        write("source", "a b\na c e\nd b\n"),
        write("target", "v u\nu w y\nv x\n"),
        write("links", "0-1 1-0\n0-0 1-1 2-2\n0-1 1-0\n"),
    )


@pytest.fixture
def corpus_options(corpus):
    return "--source", corpus.source, "--target", corpus.target, "--align", corpus.links


@pytest.fixture
def train_phrases(corpus, tmp_path):
    def train_phrases(settings=None, **options):
        settings = settings or PhraseSettings()
        return train(corpus, tmp_path / "model", settings, overwrite=True, jobs=1, **options)

    return train_phrases


def has_reordering(project):
    """Return whether `project` has reordering, after checking that its parts agree."""
    expected = project.training.reordering
    assert bool(project.model.reordering) == expected
    assert (read_weights(project.model.weights).keys() >= FEATURES) == expected
    return expected


def test_train_stores_the_table_that_extract_writes(run_command, corpus_options, tmp_path):
    run_command("extract", "phrases", *corpus_options, "-o", "rules", "--reordering", "actual")
    run_command("train", "--method", "phrases", *corpus_options, "-o", "model")
    project = read_project(tmp_path / "model")
    assert has_reordering(project)
    write_reordering_table(read_grammar(project.model.reordering), tmp_path / "expected")
    lines = (tmp_path / "actual").read_text().splitlines()
    assert lines == (tmp_path / "expected").read_text().splitlines()
    assert "d ||| x ||| 0.2 0.6 0.2 0.2 0.2 0.6" in lines


def test_only_the_direction_of_training_uses_the_table(train_phrases):
    model = train_phrases(PhraseSettings(max_length=1)).project.model
    best = load_translator(model).translate("d b")
    assert best.text == "v x"
    # The backward and the forward swap between "b ||| v", seen twice, and "d ||| x", seen once.
    assert best.features["reordering_1"] == pytest.approx(math.log(1.5 / 2.5), abs=1e-5)
    assert best.features["reordering_4"] == pytest.approx(math.log(2.5 / 3.5), abs=1e-5)
    assert not FEATURES & load_translator(model.inverted()).translate("v x").features.keys()


def test_retraining_repeats_the_choice_unless_it_is_given(run_command, corpus_options, tmp_path):
    run_command("train", "--method", "phrases", "--no-reordering", *corpus_options, "-o", "0")
    for index, (options, expected) in enumerate(
        [
            ((), False),
            (("--reordering",), True),
            ((), True),
            (("--method", "hiero"), False),
            (("--method", "phrases"), True),
        ]
    ):
        run_command("train", "--project", index, *options, "-o", index + 1, "--jobs", 1)
        assert has_reordering(read_project(tmp_path / str(index + 1))) == expected, index


def test_tuned_weights_are_kept_only_for_the_features_that_they_have(train_phrases):
    path = train_phrases(reordering=False).project.model.weights
    write_weights(tuned := read_weights(path) | {"lm": 0.77}, path)
    assert not has_reordering(train_phrases().project) and read_weights(path) == tuned

    assert has_reordering(train_phrases(reordering=True).project)
    assert read_weights(path.with_name("weights.previous")) == tuned
    assert not any("weights" in note for note in train_phrases().notes)
    write_weights(tuned := read_weights(path) | {"reordering_1": 0.77}, path)
    assert has_reordering(train_phrases().project) and read_weights(path) == tuned


def test_retraining_drops_a_decoder_that_cannot_use_the_table(train_phrases, tmp_path):
    project = train_phrases(HieroSettings()).project
    write_project(replace(project, decode=Decoding(decoder="cube")), tmp_path / "model")
    trained = train_phrases()
    assert trained.project.decode.decoder is None
    assert any("cube does not support lexicalized reordering" in note for note in trained.notes)


def test_an_experiment_skips_a_decoder_that_cannot_use_the_table(train_phrases):
    translator, plan = load_translator(train_phrases().project.model), Plan(["cube", "phrase"])
    experiment = run_experiment(translator, ["d b"], plan=plan, jobs=1)
    assert {run.trial.decoder for run in experiment.runs} == {"phrase"}
    assert experiment.notes == ["model: cube does not support the left-to-right feature reordering"]


def test_retraining_keeps_a_table_of_the_user(train_phrases, tmp_path):
    project = train_phrases().project
    shutil.copy(project.model.reordering, path := tmp_path / "table")
    write_project(
        replace(project, model=replace(project.model, reordering=path)), tmp_path / "model"
    )
    assert train_phrases(reordering=False).project.model.reordering == path
    assert not has_reordering(train_phrases(HieroSettings()).project)


def test_an_inverted_project_keeps_the_table_for_its_own_direction(train_phrases, tmp_path):
    project = train_phrases().project
    write_project(replace(project, model=project.model.inverted()), tmp_path / "model")
    model = train_phrases().project.model
    assert (model.reordering, model.inverse_reordering) == (None, project.model.reordering)


def test_a_packed_project_has_the_table(train_phrases, tmp_path):
    train_phrases()
    pack_project(tmp_path / "model", tmp_path / "packed", includes_corpus=False)
    assert has_reordering(project := read_project(tmp_path / "packed"))
    assert project.model.reordering == tmp_path / "packed/reordering.compiled"


def test_other_methods_are_refused(train_phrases, tmp_path):
    with pytest.raises(EspalierError, match="needs the method phrases, got hiero"):
        train_phrases(HieroSettings(), reordering=True)
    assert not (tmp_path / "model").exists()


def test_another_grammar_keeps_the_table_if_it_is_phrasal(train_phrases, run_command, write):
    grammar = train_phrases().project.model.grammar
    decode = "decode", write("input", "d b\n"), "--project", "model", "--format", "nbest"
    run_command("convert", grammar, "--filter", "input", "--to", "espalier", "-o", "filtered")
    assert run_command(*decode, "--grammar", "filtered").out == run_command(*decode).out
    write("hierarchical", "X -> d [X] ||| [X] x ||| egfp=0\nX -> b ||| v ||| egfp=0\n")
    output = run_command(*decode, "--grammar", "hierarchical").out
    assert "v x" in output
    assert "reordering" not in output
