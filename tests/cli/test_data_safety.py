"""No command overwrites an input file or discards project data."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.core.files import write_text
from engine.corpus import parse_tree
from engine.grammar import DEFAULT_WEIGHTS, Edits, parse_rule, read_weights
from workbench.cli import tuning
from workbench.project import (
    About,
    CorpusFiles,
    Debugger,
    Decoding,
    ModelFiles,
    Project,
    read_project,
    write_project,
)

COMMENTED_PROJECT = """format = 1
# for chapter 3

[about]
notes = "kept"  # why

[model]
grammar = "rules"  # from March
invert = false

[model.edits]
# reviewed
added = [
    "S -> b ||| y",  # rare
    "S -> c ||| z",
]

[decode]
beam = 7
"""
CORPUS = "--source source --target target --align links"


@pytest.fixture
def trained(run_command, write, tmp_path):
    write("source", "(S (D the) (N cat))\n(S (D the) (N dog))\n")
    write("target", "le chat\nle chien\n"), write("links", "0-0 1-1\n" * 2)
    run_command("train", *CORPUS.split(), "--method", "phrases", "-o", "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    "command",
    [
        "convert rules --to cdec -o rules",
        "convert rules --to espalier -o link",
        "binarize rules --blocked rules",
        "sample --project model -o model/lm.arpa",
        "biparse source target --project model -o model/project.toml",
        "decode source --project model -o links",
        "decode source --project model -o model/project.runs/1.json",
        "runs model -o model/weights",
        "experiment source --project model --system other.toml -o rules",
        "experiment source --project model --system other.toml -o other.toml",
        "parse source --parser source --save-parser source",
        f"align itg {CORPUS} --phrase-table target",
        "edit model --export-weights model/weights",
        "train --source source --target model/lm.arpa -o model --overwrite",
    ],
)
def test_no_output_replaces_an_input(run_command, write, trained, tmp_path, command):
    (tmp_path / "link").symlink_to(write("rules", "# notes\nS -> a ||| x\n"))
    write("other.toml", 'format = 1\n[model]\ngrammar = "rules"\n')
    (trained / "project.runs").mkdir(), write("model/project.runs/1.json", "{}")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(InputError, match="also an input"):
        run_command(*command.split())
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_no_output_replaces_the_file_redirected_to_standard_input(write):
    path = write("text", "a b\n")
    with path.open() as stdin:
        command = [sys.executable, "-m", "workbench", "lm", "-", "-o", path]
        result = subprocess.run(command, stdin=stdin, capture_output=True, text=True)
    assert "also an input" in result.stderr and path.read_text() == "a b\n"


def test_an_edit_changes_only_its_own_lines(run_command, write):
    write("rules", "S -> a ||| x\n")
    file = write("project.toml", COMMENTED_PROJECT)
    run_command("edit", ".", "--revert", "S -> c ||| z", "--add", "S -> d ||| w")
    assert file.read_text() == COMMENTED_PROJECT.replace("c ||| z", "d ||| w")
    run_command("edit", ".", "--clear")
    assert "# reviewed" in file.read_text() and not read_project(file).model.edits


RULES = st.lists(st.sampled_from(["S -> b ||| y", "S -> c ||| z", "S -> d ||| w ||| 0.5"]))


@settings(max_examples=30)
@given(RULES, RULES, st.none() | st.integers(0, 9), st.booleans(), st.text('a#"\n', max_size=3))
def test_any_update_of_a_project_file_round_trips(
    tmp_path_factory, added, disabled, beam, has_corpus, notes
):
    file = tmp_path_factory.mktemp("project").resolve() / "project.toml"
    edits = Edits({"lm": 0.5} if beam else {}).adding(*map(parse_rule, added))
    project = Project(
        About(notes=notes),
        CorpusFiles(file.with_name("s"), file.with_name("t")) if has_corpus else None,
        ModelFiles(lm=file.with_name("lm"), edits=edits.disabling(*map(parse_rule, disabled))),
        Decoding(beam=beam),
    )
    inline = 'format = 1\n# for chapter 3\nmodel.lm = "x"\ndecode = { beam = 3 }\n'
    for text in COMMENTED_PROJECT, inline:
        file.write_text(text)
        for expected in project, Project():
            write_project(expected, file)
            assert read_project(file) == expected and "# for chapter 3" in file.read_text()


def test_concurrent_edits_are_all_kept(write, tmp_path):
    write("rules", "S -> a ||| x\n")
    file = write("project.toml", 'format = 1\n[model]\ngrammar = "rules"\n')
    rules = {f"S -> b ||| word{index}" for index in range(4)}
    command = [sys.executable, "-m", "workbench", "edit", file, "--add"]
    processes = [subprocess.Popen([*command, rule], stdout=subprocess.DEVNULL) for rule in rules]
    assert [process.wait() for process in processes] == [0] * 4
    assert set(map(str, read_project(file).model.edits.added)) == rules
    assert sorted(path.name for path in tmp_path.iterdir()) == ["project.toml", "rules"]


def test_retraining_keeps_all_that_it_does_not_produce(run_command, trained):
    edits = Edits({"lm": 0.9}).adding(parse_rule("X -> bird ||| oiseau"))
    project = replace(
        project := read_project(trained),
        about=About("Title", "Notes"),
        model=replace(project.model, edits=edits),
        decode=Decoding(decoder="phrase-stack", beam=7),
        debugger=Debugger(trees=(parse_tree("(NP (D the) (N cat))"),)),
    )
    write_project(project, trained)
    text = (trained / "project.toml").read_text() + "# for chapter 3\n"
    weights = "# tuned in March\n" + (trained / "weights").read_text().replace("0.085", "0.5")
    (trained / "project.toml").write_text(text), (trained / "weights").write_text(weights)
    command = "train", "--project", "model", "-o", "model", "--overwrite"

    assert "kept the project's tuned weights" in run_command(*command, "--method", "phrases").err
    assert (trained / "project.toml").read_text() == text
    assert (trained / "weights").read_text() == weights

    tuning_options = "--dev-source", "source", "--dev-target", "target"
    warnings = run_command(*command, "--method", "ghkm", *tuning_options).err
    assert "weights.previous" in warnings and "lm=0.9" in warnings and "default decoder" in warnings
    assert (trained / "weights.previous").read_text() == weights
    assert read_project(trained).debugger == project.debugger


def test_tuning_the_inverse_keeps_the_forward_weights(run_command, trained):
    forward = "# forward\n" + (trained / "weights").read_text()
    (trained / "weights").write_text(forward)
    run_command("edit", "model", "--weight", "p=3")
    run_command("tune", "target", "source", "--project", "model", "--invert", "--save")
    model = read_project(trained).model
    assert (trained / "weights").read_text() == forward and model.edits.weights == {"p": 3}
    assert read_weights(model.inverted().weights)["p"] == 3

    write_text(model.inverse_weights, "".join(f"{name}=0\n" for name in DEFAULT_WEIGHTS))
    scored = run_command("decode", "target", "--project", "model", "--invert", "--format", "nbest")
    assert all(line.endswith("||| 0") for line in scored.out.splitlines())

    run_command("tune", "source", "target", "--project", "model", "--save")
    assert (trained / "weights").read_text().startswith("# forward\n")
    assert read_weights(trained / "weights")["p"] == 3 and not read_project(trained).model.edits


def test_commands_use_a_projects_corrected_trees(run_command, write):
    write("rules", "(A [X:1] [X:2]) ||| [1] [2]\n(B [X:1] [X:2]) ||| [2] [1]\n")
    trees = '[debugger]\ntrees = ["(B (X a) (X b))"]\n'
    write("project.toml", f'format = 1\n[model]\ngrammar = "rules"\n{trees}')
    source = write("input", "(A (X a) (X b))\n(A (X a) (X c))\n")
    assert run_command("decode", source, "--project", ".").out == "b a\na c\n"
    assert run_command("derive", source, "--project", ".").out.startswith("b a\n")


def test_a_save_is_flushed_before_it_replaces_the_old_file(write, tmp_path, monkeypatch):
    def record_flush(descriptor):
        flushes.append((os.fstat(descriptor).st_ino, path.read_text()))

    path, flushes = write("file", "old"), []
    monkeypatch.setattr(os, "fsync", record_flush)
    write_text(path, "new")
    assert flushes == [(path.stat().st_ino, "old"), (tmp_path.stat().st_ino, "new")]


def test_retraining_keeps_an_external_model_and_backs_up_edited_weights(run_command, trained):
    project = read_project(trained)
    external = project.model.lm.copy(trained.with_name("large.arpa"))
    write_project(replace(project, model=replace(project.model, lm=external)), trained)
    (trained / "weights").write_text(text := (trained / "weights").read_text().replace("w=", "#w="))
    run_command("train", "--project", "model", "-o", "model", "--overwrite")
    assert read_project(trained).model.lm == external.resolve()
    assert (trained / "weights.previous").read_text() == text


def test_tuning_keeps_a_weight_that_is_edited_concurrently(run_command, trained, monkeypatch):
    def edit_then_report(iterations):
        run_command("edit", "model", "--weight", "glue=-7")
        return report_iterations(iterations)

    report_iterations = tuning.report_iterations
    monkeypatch.setattr(tuning, "report_iterations", edit_then_report)
    run_command("edit", "model", "--weight", "p=3")
    run_command("tune", "source", "target", "--project", "model", "--save")
    assert read_project(trained).model.edits.weights == {"glue": -7}
