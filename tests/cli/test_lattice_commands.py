"""Word lattices in the commands."""

import json
import shutil

import pytest

from engine.core.errors import InputError
from engine.corpus import parse_lattice
from engine.grammar import read_weights
from workbench.project import examples

PROJECT = examples.EXAMPLES_DIRECTORY / "speech-lattice"
INPUT, REFERENCE = PROJECT / "input.plf", PROJECT / "reference.txt"
OPTIONS = "--project", PROJECT, "--jobs", "1"


@pytest.mark.parametrize("decoder", ["phrase", "cube"])
def test_json_output_has_the_chosen_path_and_its_alignment(run_command, decoder):
    output = run_command("decode", INPUT, *OPTIONS, "--decoder", decoder, "--format", "jsonl")
    first, second = map(json.loads, output.out.splitlines())
    assert [first["translation"], second["translation"]] == REFERENCE.read_text().splitlines()
    assert (second["source"], second["path"]) == ("ella tuvo un gato negro", [*range(7)])
    assert second["links"] == "0-0 1-1 2-2 3-3 3-4 4-3 4-4"
    assert not output.err


def test_ambiguous_values_and_unweighted_features_are_reported(run_command, write):
    path = write("costs", "la\n((('casa',2.5,{'asr':1},1),('caza',0.1,1),),)\n")
    with pytest.raises(InputError, match=r"costs:2: .*--lattice-values"):
        run_command("decode", path, *OPTIONS)
    output = run_command("decode", path, *OPTIONS, "--lattice-values", "costs")
    assert output.out == "the\nhunt\n"
    assert "weight 0: asr" in output.err


def test_tuning_learns_to_trust_the_lattice(run_command, write, tmp_path):
    references = write("references", "we go have the white hunt\nshe pipe a black while\n")
    weights = write("weights", "lm=1\nlogp=1\n")
    run_command("tune", INPUT, references, *OPTIONS, "--weights", weights, "-o", "tuned")
    tuned = read_weights(tmp_path / "tuned")
    assert tuned["lattice"] > tuned["lm"]
    output = run_command("decode", INPUT, *OPTIONS, "--weights", "tuned")
    assert output.out == references.read_text()


@pytest.mark.parametrize(
    ("target", "options", "verdict"),
    [
        ("let us see the white hunt", (), "model"),
        ("let us see the white house", ("--decoder", "incremental", "--beam", "1"), "search"),
        ("let us see the dog", (), "unreachable"),
    ],
)
def test_why_not_considers_every_path(run_command, write, target, options, verdict):
    path, targets = write("input", INPUT.read_text().split("\n")[0]), write("targets", target)
    output = run_command(
        "explain", path, *OPTIONS, "--want", targets, "--format", "jsonl", *options
    )
    record = json.loads(output.out)
    assert record["verdict"] == verdict
    assert ("loss" in record) == (verdict == "search")
    assert ("problem" in record) == (verdict == "unreachable")


def test_a_filtered_grammar_and_an_exported_forest_have_every_path(run_command, write):
    path = write("input", "((('casa',0.5,1),('caza',0.25,1),),)")
    rules = run_command("convert", PROJECT / "grammar.txt", "--filter", path, "--to", "cdec").out
    assert sorted(line.split(" ||| ")[2] for line in rules.splitlines()) == [
        "home",
        "house",
        "hunt",
    ]
    forest = json.loads(run_command("forest", path, *OPTIONS).out)
    [rule] = [rule for rule in forest["rules"] if "hunt" in rule["rule"]]
    assert rule["features"] == {"lattice": pytest.approx(rule["score"], abs=1e-5)}
    assert parse_lattice(forest["lattice"]) == parse_lattice(path.read_text())


def test_an_experiment_decodes_and_stores_lattices(run_command, tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "project")
    options = "--project", project, "--decoder", "phrase,cube", "--beam", "20", "--jobs", "1"
    output = run_command(
        "experiment", INPUT, "--reference", REFERENCE, *options, "--format", "jsonl"
    )
    assert [json.loads(line)["bleu"] for line in output.out.splitlines()] == [100, 100]
    assert any("('caza',0.55,1)" in path.read_text() for path in project.rglob("*.json"))
