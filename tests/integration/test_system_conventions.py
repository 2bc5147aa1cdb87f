"""Another toolkit's conventions hold in the outputs, edits and runs that derive from its system."""

from dataclasses import replace

import pytest

from engine.core.errors import EspalierError
from engine.core.progress import ignore_progress
from engine.corpus.segments import get_grammar_paths
from engine.grammar import Edits, parse_rule
from engine.grammar.weights import get_weight
from support import toolkit_systems as systems
from support.toolkit_systems import write_system
from workbench.experiments import Plan
from workbench.experiments.running import System, run_trials
from workbench.forest_export import describe_forest
from workbench.model import load_generator, load_translator
from workbench.project import read_project
from workbench.reporting.diagnostics import check_export
from workbench.tasks.translation_tasks import translate_file
from workbench.translation.file_translator import OutputRequest

FOREST = "sentence 1:\na\nN[0,0] => a ||| -2\n\n"


@pytest.fixture
def open_system(tmp_path, write):
    def open_system(files, text="a b\n"):
        project = read_project(write_system(tmp_path / "system", files))
        return replace(project, decode=replace(project.decode, input=write("input", text)))

    return open_system


def get_texts(run):
    return [outcome.translations[0].text for outcome in run.outcomes]


def test_sentence_markers_are_in_no_alignment_or_target_tree(open_system):
    translator = load_translator(open_system(systems.MOSES_CHART).model)
    best = translator.translate("a b")
    assert best.target_tree.words == best.words == ("y", "x")
    assert best.steps.alignment() == translator.biparse("a b", "y x").alignment == [(0, 1), (1, 0)]


def test_a_marker_that_is_copied_from_the_input_is_a_word(open_system):
    configuration = systems.JOSHUA["joshua.config"].replace("Mark_OOVs = true", "")
    project = open_system(systems.JOSHUA | {"joshua.config": configuration})
    best = load_translator(project.model).translate("<s> a")
    assert best.target_tree.words == best.words == ("<s>", "x")
    assert best.steps.alignment() == [(0, 0), (1, 1)]


@pytest.mark.parametrize(
    ("files", "source"),
    [
        (systems.MOSES_CHART, "a b"),
        (systems.CDEC, "((('a',-1,1),('q',-2,1),),)"),
        (systems.TRAVATAR, FOREST),
    ],
)
def test_an_exported_forests_features_sum_to_its_scores(files, source, open_system):
    translator = load_translator(open_system(files).model)
    rules = describe_forest(translator, source)["rules"]
    assert rules
    for rule in rules:
        features = rule["features"].items()
        total = sum(get_weight(translator.weights, name) * value for name, value in features)
        assert total == pytest.approx(rule["score"], abs=1e-5)
        assert "@table" not in rule["features"]


def test_a_replaced_glue_rule_keeps_its_span_limit(open_system):
    translator = load_translator(open_system(systems.CDEC).model)
    translator.parsing = replace(translator.parsing, span_limit=1)
    edits = Edits().adding(parse_rule("S -> [S:1] [X:2] ||| [1] [2] ||| Glue=3"))
    assert translator.edited(edits).translate("a a a").features["Glue"] == 6


def test_generation_refuses_sentence_markers(open_system):
    with pytest.raises(EspalierError, match="glue rules contain <s>"):
        load_generator(open_system(systems.JOSHUA).model)


def test_a_text_export_warns_about_lost_conventions(open_system):
    grammar = load_translator(open_system(systems.CDEC).model).grammar
    assert "table limits" in check_export(grammar, "espalier")[0]
    assert not check_export(grammar, "compiled")


@pytest.mark.parametrize(
    ("files", "text", "rule_text", "expected_text"),
    [
        (systems.MOSES_PHRASES, "&apos;b\n", "X -> 'b ||| y ||| TranslationModel0_0=9", "y"),
        (systems.JOSHUA, "a\n", "GOAL -> <s> ||| <s> y ||| tm_glue_0=99", "y x"),
    ],
)
def test_a_rule_edit_updates_the_previous_run(files, text, rule_text, expected_text, open_system):
    project = open_system(files, text)
    previous = translate_file(project, OutputRequest(), progress=ignore_progress)
    model = replace(project.model, edits=Edits().adding(parse_rule(rule_text)))
    edited = replace(project, model=model)
    run = translate_file(edited, OutputRequest(), previous, progress=ignore_progress)
    assert get_texts(run) == [expected_text] != get_texts(previous)


def test_a_changed_sentence_grammar_updates_the_previous_run(open_system, write):
    project, run = open_system(systems.CDEC, '<seg grammar="own">b</seg>\n'), None
    for word in "x", "y":
        write("own", f"[X] ||| b ||| {word} ||| F=1\n")
        run = translate_file(project, OutputRequest(), run, progress=ignore_progress)
        assert get_texts(run) == [word]


def test_an_experiments_sentence_keeps_its_grammar(open_system, write):
    path = write("own", "[X] ||| b ||| y ||| F=1\n")
    system = System("cdec", load_translator(open_system(systems.CDEC).model))
    inputs = [f'<seg grammar="{path}">b</seg>']
    *_, experiment = run_trials([system], inputs, (), Plan(("viterbi",)), 1, ignore_progress)
    assert get_grammar_paths(experiment.sentences[0].text) == (path,)
