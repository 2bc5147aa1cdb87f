"""Parse forests on the command line, and in Why Not."""

import gzip
import json

import pytest

from engine.core.errors import InputError
from engine.core.progress import ignore_progress
from engine.corpus import parse_egret, read_corpus, read_forests
from engine.grammar import Edits, parse_rule, read_weights
from engine.search import Parsing, Translator
from support.forest_problems import (
    ATTACHMENT_FOREST,
    ATTACHMENT_GRAMMAR,
    ATTACHMENT_TREEBANK,
    generate_problems,
)
from support.tree_problems import WEIGHTS
from workbench.explaining import explain
from workbench.project import ModelFiles
from workbench.queries import model_cache


@pytest.fixture
def model(write):
    write("forests", ATTACHMENT_FOREST)
    return "--grammar", write("grammar", ATTACHMENT_GRAMMAR), "--jobs", 1


def test_decode_reads_forests_and_keeps_the_line_of_a_failed_parse(run_command, write, model):
    text = f"\ufeff{ATTACHMENT_FOREST}sentence 2 :\neat\n\n\n{ATTACHMENT_FOREST}"
    path = write("input.gz", gzip.compress(text.replace("\n", "\r\n").encode()))
    output = run_command("decode", path, *model)
    assert output.out == "chi kuaizi de fan\n\nchi kuaizi de fan\n"
    assert "failed parse" in output.err
    lines = run_command("decode", "forests", *model, "--nbest", 3, "--format", "jsonl").out
    scores = [json.loads(line)["features"]["parse"] for line in lines.splitlines()]
    assert scores == pytest.approx([-1.313262, -0.313262])


def test_a_corpus_of_forests_is_refused(write):
    with pytest.raises(InputError, match="forests:1: the file has Egret forests"):
        read_corpus(
            write("forests", ATTACHMENT_FOREST), write("target", "chi\n"), write("links", "0-0\n")
        )


def test_a_pipe_of_forests_is_decoded(espalier, model):
    output = espalier("decode", "-", *model, stdin=2 * ATTACHMENT_FOREST)
    assert output.stdout == "chi kuaizi de fan\n" * 2


def test_the_parser_writes_the_forest_that_decode_uses(run_command, write, model):
    write("sentences", "eat rice with sticks\n\neat rice with sticks\n")
    parser = "--parser", write("treebank", ATTACHMENT_TREEBANK)
    run_command("parse", "sentences", *parser, "--format", "egret", "-o", "parsed", "--jobs", 1)
    forests = read_forests("parsed")
    assert [forest and forest.count_trees() for forest in forests] == [2, None, 2]
    options = *model, *parser, "--format", "nbest"
    from_forests = run_command("decode", "parsed", *options).out
    assert "chi kuaizi de fan" in from_forests
    assert run_command("decode", "sentences", *options, "--forest-threshold", 5).out == from_forests
    assert "yong kuaizi chi fan" in run_command("decode", "sentences", *options).out


def test_tuning_sets_the_parse_weight(run_command, write, model):
    write("references", "yong kuaizi chi fan\n")
    write("weights", "logp=1\n")
    run_command("tune", "forests", "references", *model, "--weights", "weights", "-o", "tuned")
    assert "parse" in read_weights("tuned")
    assert run_command("decode", "forests", *model, "--weights", "tuned").out.startswith("yong")


def test_explain_weights_the_parse_feature_by_its_default(run_command, write, model):
    write("references", "yong kuaizi chi fan\n")
    output = run_command("explain", "forests", *model, "--want", "references").out
    [row] = [line.split() for line in output.splitlines() if line.split()[:1] == ["parse"]]
    assert [float(cell) for cell in row[1:]] == pytest.approx([-0.313, -1.313, 0.2, 0.2], abs=1e-3)


def test_an_experiment_decodes_forests(run_command, model):
    output = run_command("experiment", "forests", *model, "--decoder", "cube,incremental").out
    rows = [line for line in output.splitlines() if "cube" in line or "incremental" in line]
    # The score is the default weight times the noun attachment's log probability.
    assert len(rows) > 1 and all("-0.2627" in row for row in rows)


@pytest.mark.parametrize("decoder", ["cube", "incremental"])
def test_why_not_finds_the_step_that_lost_the_best_translation(small_lm, decoder):
    statuses, weights = set(), WEIGHTS | {"parse": 0.8}
    for text, grammar, _ in generate_problems(100):
        translator, forest = Translator(grammar, small_lm, weights), parse_egret(text)
        best = translator.translate(forest, decoder, 0)
        explanation = explain(translator, forest, best.words, decoder, 1)
        if explanation.verdict == "search":
            assert explanation.forced.score == pytest.approx(best.score, abs=1e-4)
            statuses.add(explanation.loss.status)
    assert any(status.startswith("pruned") for status in statuses)
    assert "kept but never extended" not in statuses


def test_an_edit_keeps_the_rules_of_every_tree_in_the_parsers_forest(write, monkeypatch):
    monkeypatch.setattr(model_cache, "MAX_RULES_COPIED", 0)
    files = ModelFiles(
        write("grammar", ATTACHMENT_GRAMMAR),
        parser=write("treebank", ATTACHMENT_TREEBANK),
        edits=Edits().adding(parse_rule("(N rice) ||| mifan ||| logp=1")),
    )
    sentence = "eat rice with sticks"
    for threshold, expected in (None, "yong kuaizi chi mifan"), (6, "chi kuaizi de mifan"):
        model = model_cache.Model(files, 0, Parsing(forest_threshold=threshold))
        translator = model_cache.get_translator(model, sentence, ignore_progress)
        assert translator.translate(sentence).text == expected
