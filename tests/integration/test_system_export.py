"""Exported systems: their files, their refusals, and their scores when they are opened again."""

import gzip
import re
import shutil
from dataclasses import replace

import pytest

from engine.core.errors import EspalierError, InputError
from engine.features import RuleFeature
from engine.grammar import parse_grammar
from engine.lm import read_language_model
from engine.search import Parsing, Translator
from support.exported_models import SENTENCES, TREES, create_translators
from support.paths import ROOT
from workbench.model import load_translator
from workbench.project import Decoding, Project, examples, read_project
from workbench.system_export import (
    TOOLKITS,
    UnsupportedModel,
    export_translator,
    find_refusals,
)
from workbench.translation.inputs import read_sources


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return create_translators(tmp_path_factory.mktemp("models"))


def read_gzipped_lines(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def export_and_open(translator, toolkit, directory, project):
    exported = export_translator(translator, toolkit, directory, project)
    opened = read_project(exported.configuration)
    opened = replace(opened, decode=replace(opened.decode, input=directory / "input"))
    return load_translator(opened.model, parsing=opened.decode.parsing), opened


def list_scores(translator, project):
    """Return the scores of the best few strings of each input, under an exact search."""
    _, sources = read_sources(project.decode.input, translator, project)
    lists = (translator.nbest(source, 4, beam=0, unique=True) for source in sources)
    # The toolkits that offer a fallback everywhere have more derivations, with far lower scores.
    return [[item.score for item in nbest if item.score > nbest[0].score - 20] for nbest in lists]


@pytest.mark.parametrize(
    ("name", "toolkits"),
    [
        ("phrases", ["moses", "moses"]),
        ("monotone", ["travatar", "moses", "cdec"]),
        ("monotone", ["joshua"]),
        ("hiero", ["moses", "cdec", "joshua", "moses"]),
        ("hiero", ["joshua", "cdec", "cdec"]),
        ("string-to-tree", ["moses"]),
        ("string-to-tree", ["cdec", "joshua"]),
        ("trees", ["travatar", "cdec", "travatar"]),
    ],
)
def test_scores_survive_each_export_in_turn(name, toolkits, models, write, tmp_path):
    translator = models[name]
    project = Project(
        decode=Decoding(write("in", "\n".join(TREES if name == "trees" else SENTENCES)))
    )
    expected = list_scores(translator, project)
    for index, toolkit in enumerate(toolkits):
        translator, project = export_and_open(translator, toolkit, tmp_path / str(index), project)
        for actual_scores, scores in zip(list_scores(translator, project), expected, strict=True):
            assert actual_scores == pytest.approx(scores, abs=1e-4), toolkit


def test_moses_gets_the_same_escapes_in_every_file(models, write, tmp_path):
    decoding = Decoding(write("in", "\ufeff\r\n's [ a\r\n"), write("ref", "'s &\nu\n"))
    export_translator(
        models["phrases"], "moses", directory := tmp_path / "moses", Project(decode=decoding)
    )
    assert (directory / "input").read_text() == "\n&apos;s &#91; a\n"
    assert (directory / "references").read_text() == "&apos;s &amp;\nu\n"
    assert "&apos;s ||| &#124; ||| 0.2 0.6 0.2 0.1 0.1 0.8" in read_gzipped_lines(
        directory / "reordering-table.gz"
    )
    assert any(
        line.startswith("a ||| &apos;s v |||")
        for line in read_gzipped_lines(directory / "phrase-table.gz")
    )
    original, exported = models["phrases"].lm, read_language_model(directory / "lm.arpa")
    assert "'s" not in exported and "<" not in exported
    assert exported.score("&apos;s &lt; u &amp;") == pytest.approx(original.score("'s < u &"))
    assert str(tmp_path) not in (directory / "moses.ini").read_text()


def test_cdec_gets_binarized_trees_and_no_empty_line(models, write, tmp_path):
    decoding = Decoding(write("in", f"(())\n{TREES[0]}\n"), write("ref", "u\nv\n"))
    exported = export_translator(
        models["trees"], "cdec", tmp_path / "cdec", Project(decode=decoding)
    )
    assert (tmp_path / "cdec/input").read_text() == "(S (NP (N a) (NP' (COMMA ,) (N b))) (V c))\n"
    assert (tmp_path / "cdec/references").read_text() == "v\n"
    readme = " ".join((tmp_path / "cdec/README.md").read_text().split())
    assert "left out: 1." in readme
    assert all(difference in readme for difference in exported.differences)


class LengthFeature(RuleFeature):
    feature_names = ("length",)

    def score_rule(self, rule):
        return {"length": len(str(rule))}


@pytest.mark.parametrize(
    ("text", "options", "toolkit", "cause"),
    [
        (
            "S -> a ||| u",
            {"features": [LengthFeature()]},
            "cdec",
            "no feature function like length",
        ),
        ("S -> a [...] b ||| u [...] v", {}, "cdec", "gaps"),
        ("S -> a ||| u\nS -> ||| v", {}, "cdec", "empty source side"),
        ("S -> [A] ||| [A]\nA -> a ||| u", {}, "moses", "unary rule"),
        ("S -> [A] ||| [A]\nA -> [S] ||| u [S]", {}, "joshua", "unary cycle"),
        ("S -> a ||| ", {}, "joshua", "empty target"),
        ("S -> a ||| u", {"parsing": Parsing(span_limit=5)}, "travatar", "to 5 words"),
        ('(S "(") ||| u\n(S -LRB-) ||| v', {}, "travatar", "both be written as -LRB-"),
        ("(S a) ||| u", {}, "moses", "input trees"),
        ("(S [A]) ||| (T [B:1])", {}, "travatar", "target labels"),
        ("(S a) ||| u ||| f=1", {"weights": {"f": 1, "unk": -1}}, "cdec", "score of -1"),
    ],
)
def test_an_unsupported_part_is_refused_by_name(text, options, toolkit, cause, tmp_path):
    translator = Translator(parse_grammar(text), **options)
    assert cause in find_refusals(translator)[toolkit]
    with pytest.raises(
        UnsupportedModel, match=f"cannot export to {TOOLKITS[toolkit].title}.*{cause}"
    ):
        export_translator(translator, toolkit, tmp_path / "system")
    assert not any(tmp_path.iterdir())


def test_a_binary_language_model_is_copied_unless_it_must_change(write, tmp_path):
    lm = read_language_model(path := ROOT / "tests/data/tiny.kenlm")
    translator = Translator(parse_grammar("S -> a ||| u"), lm, {"lm": 1, "lmunk": -1})
    assert "tiny.kenlm cannot be changed" in find_refusals(translator)["moses"]
    export_translator(translator, "cdec", tmp_path / "cdec")
    assert (tmp_path / "cdec/lm.binary").read_bytes() == path.read_bytes()
    # The file ends with its vocabulary, whose last word is met.
    lm = read_language_model(write("other.kenlm", path.read_bytes()[:-2] + b"&\0"))
    assert "me&amp; for me&" in find_refusals(Translator(translator.grammar, lm))["moses"]


def test_an_export_replaces_nothing_and_is_complete_or_absent(models, write, tmp_path):
    notes = write("notes", "mine")
    for path in tmp_path, notes:
        with pytest.raises(InputError, match="the path exists"):
            export_translator(models["hiero"], "moses", path)
    project = Project(decode=Decoding(write("in", "a\nb\n"), notes))
    with pytest.raises(EspalierError, match="notes"):
        export_translator(models["hiero"], "moses", tmp_path / "system", project)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "notes"]
    assert notes.read_text() == "mine"


def test_the_command_exports_a_project_with_its_edits(run_command, tmp_path):
    shutil.copytree(examples.EXAMPLES_DIRECTORY / "hiero-de", directory := tmp_path / "project")
    run_command("edit", directory, "--add", "X -> zebra ||| stripes", "--weight", "lm=0.75")
    (tmp_path / "system").mkdir()
    assert "cdec.ini" in run_command("export", directory, "--to", "cdec", "-o", "system").err
    assert "LanguageModel 0.75" in (tmp_path / "system/weights").read_text().splitlines()
    rules = read_gzipped_lines(tmp_path / "system/grammar.gz")
    assert any(rule.startswith("[X] ||| zebra ||| stripes") for rule in rules)


@pytest.mark.parametrize("name", ["monotone", "string-to-tree"])
def test_a_table_limit_is_applied_for_a_toolkit_without_one(name, models, write, tmp_path):
    project = Project(decode=Decoding(write("in", "\n".join(SENTENCES))))
    _, project = export_and_open(models[name], "moses", tmp_path / "moses", project)
    configuration, scores_by_limit = tmp_path / "moses/moses.ini", {}
    text = re.sub("(UnknownWordPenalty0=) .*", r"\1 1", configuration.read_text())
    for limit in 0, 1:
        configuration.write_text(text.replace("table-limit=0", f"table-limit={limit}", 1))
        translator = load_translator(read_project(configuration).model)
        scores_by_limit[limit] = list_scores(translator, project)
    assert (expected := scores_by_limit[1]) != scores_by_limit[0]
    actual = list_scores(*export_and_open(translator, "cdec", tmp_path / "cdec", project))
    assert actual == [pytest.approx(scores, abs=1e-4) for scores in expected]
