"""Tests that a model with `Edits` applied equals a grammar with the same changes in its text."""

import pickle
import random
import shutil
from dataclasses import replace

import pytest

from engine.core.errors import EspalierError, InputError, SentenceError
from engine.grammar import (
    Edits,
    Rule,
    build_grammar_from_rules,
    format_grammar,
    parse_grammar,
    parse_rule,
)
from engine.search import Translator
from engine.transform import binarize
from support import sentence_problems as sentences
from support import synchronous as brute
from support.reference_tasks import load_task
from support.tree_problems import WEIGHTS, generate_problems
from workbench.model import load_translator
from workbench.project import examples, read_project, write_project


def generate_edits(grammar, rng):
    """Return a variant of `grammar`, random edits to it, and the expected edited grammar."""
    rules = list(dict.fromkeys(Rule(*rule.sides) for rule in grammar))
    rules = [replace(rule, features={"f": -rng.randint(0, 40) / 8}) for rule in rules]
    operations = ["stays", *rng.choices(["stays", "added", "changed", "gone"], [5, 3, 1, 1], k=99)]
    rule_operations = list(zip(rules, operations, strict=False))
    before = [
        replace(r, features={"f": 3.0}) if f == "changed" else r
        for r, f in rule_operations
        if f != "added"
    ]
    edits = Edits().adding(
        *(r for r, operation in rule_operations if operation in ("added", "changed"))
    )
    edits = edits.disabling(*(r for r, operation in rule_operations if operation == "gone"))
    return (
        build_grammar_from_rules(before),
        edits,
        build_grammar_from_rules(r for r, operation in rule_operations if operation != "gone"),
    )


def list_translations(translator, source):
    try:
        translations = translator.nbest(source, 3000, "cube", 0)
    except SentenceError:
        return None
    return (
        sorted((translation.text, round(translation.score, 3)) for translation in translations)
        if len(translations) < 3000
        else 0
    )


def test_edited_rules_match_trees_as_a_changed_file_would(small_lm):
    changed_count = 0
    for seed, (tree, grammar, _) in enumerate(generate_problems(150)):
        before, edits, after = generate_edits(grammar, random.Random(seed))
        translator, edits = Translator(before, small_lm, WEIGHTS), edits.with_weight("lm", 0.2)
        expected = list_translations(Translator(after, small_lm, WEIGHTS | {"lm": 0.2}), tree)
        assert list_translations(translator.edited(edits), tree) == expected
        assert list_translations(translator.narrowed(tree).edited(edits), tree) == expected
        changed_count += (
            list_translations(translator.edited(Edits(edits.weights)), tree) != expected
        )
    assert changed_count > 50


@pytest.mark.parametrize("scheme", [None, "synchronous"])
def test_edited_rules_parse_as_a_changed_file_would(small_lm, scheme):
    parsed_count = filtered_count = 0
    for seed, (_, _, grammar) in enumerate(sentences.generate_grammars(80)):
        before, edits, after = generate_edits(grammar, random.Random(seed))
        translator = Translator(binarize(before, scheme) if scheme else before, small_lm, WEIGHTS)
        for words in brute.enumerate_sentences("ab", 3):
            expected, filtered = (
                list_translations(Translator(after, small_lm, WEIGHTS), words),
                translator.narrowed(words),
            )
            assert list_translations(translator.edited(edits), words) == expected
            assert list_translations(filtered.edited(edits), words) == expected
            parsed_count += bool(expected)
            filtered_count += len(filtered.grammar) < len(translator.grammar)
    assert min(parsed_count, filtered_count) > 100


@pytest.mark.parametrize("task", ["t2s-europarl", "hiero-europarl", "phrase-europarl"])
def test_a_real_model_is_narrowed_and_edited(shared, task):
    translator, inputs, _ = load_task(shared, task)
    for source in inputs[:4]:
        best, filtered = translator.translate(source), translator.narrowed(source)
        assert len(filtered.grammar) < len(translator.grammar) / 3
        assert filtered.translate(source).score == pytest.approx(best.score)
    rule = next(
        rule for _, rule, _ in best.applications if rule.target.words and "egfp" in rule.features
    )
    edits = Edits().disabling(rule)
    after = filtered.edited(edits).translate(source)
    assert rule not in [application.rule for application in after.applications]
    assert after.score == pytest.approx(translator.edited(edits).translate(source).score)
    assert list(pickle.loads(pickle.dumps(filtered.grammar)))[::97] == list(filtered.grammar)[::97]


def test_the_start_symbol_persists_and_every_rule_can_be_disabled():
    grammar = parse_grammar("S -> [A] ||| [A] !\nA -> a ||| b\nS -> [A] ||| [A] ?")
    first, *others = grammar
    assert Translator(grammar).edited(Edits().disabling(first)).translate("a").text == "b ?"
    with pytest.raises(SentenceError):
        Translator(grammar).edited(Edits().disabling(first, *others)).translate("a")


def test_edits_are_inverted_with_the_model():
    model = read_project(examples.EXAMPLES_DIRECTORY / "english-japanese").model
    edits = Edits().adding(parse_rule("N -> window ||| mado ||| 0.5"))
    edits = edits.disabling(parse_rule("N -> box ||| hako"))
    inverse_translator = load_translator(replace(model, edits=edits).inverted())
    assert inverse_translator.translate("watashi wa mado o aketa").text.endswith("window")
    assert "hako" not in format_grammar(inverse_translator.grammar)


def test_a_part_of_a_binarized_rule_is_rejected():
    with pytest.raises(EspalierError, match="original rule"):
        Edits().adding(parse_rule("V·1 -> a ||| b"))


def test_the_edit_command(espalier, tmp_path):
    directory = shutil.copytree(examples.EXAMPLES_DIRECTORY / "hiero-de", tmp_path / "p")
    files = {path: path.read_bytes() for path in directory.iterdir() if path.suffix != ".toml"}
    before = espalier("decode", "p/input.txt", "--project", "p").stdout
    rule = "X -> 北韩 ||| ab <i> ||| 1"
    listing = espalier(
        "edit", "p", "--add", rule, "--disable", "X -> 北韩 ||| north korea", "--weight", "lm=0.01"
    )
    assert [line.split()[0] for line in listing.stdout.splitlines()] == [
        "weight",
        "added",
        "disabled",
    ]
    after = espalier("decode", "p/input.txt", "--project", "p").stdout
    assert ("north korea" in before, "north korea" in after, "ab <i>" in after) == (
        True,
        False,
        True,
    )
    espalier("edit", "p", "--export-rules", "rules", "--export-weights", "weights")
    exported = ["--project", "p", "--grammar", "rules", "--weights", "weights"]
    assert espalier("decode", "p/input.txt", *exported).stdout == after
    for flag, value, cause in (
        ("--disable", "X -> 北韩 ||| Korea", "has no rule"),
        ("--weight", "ln=1", "one of"),
        ("--weight", "lm=nan", "must be a number"),
        ("--export-rules", "p/grammar.txt", "would be overwritten"),
    ):
        assert cause in espalier("edit", "p", flag, value, fails=True).stderr
    assert len(espalier("edit", "p", "--revert", "lm").stdout.splitlines()) == 2
    assert not espalier("edit", "p", "--clear").stdout
    assert all(path.read_bytes() == content for path, content in files.items())

    (tmp_path / "moved").mkdir()
    for name in "grammar.txt", "lm.arpa":
        shutil.move(directory / name, tmp_path / "moved")
    espalier("edit", "p", "--locate", "moved/lm.arpa")
    assert espalier("decode", "p/input.txt", "--project", "p").stdout == before


def test_tuned_weights_are_not_hidden_by_edited_ones(espalier, tmp_path):
    directory = shutil.copytree(examples.EXAMPLES_DIRECTORY / "hiero-de", tmp_path / "p")
    espalier("edit", "p", "--weight", "lm=-3", "--add", "X -> a ||| b")
    espalier(
        "tune", "p/input.txt", "p/reference.txt", "--project", "p", "--save", "--iterations", 1
    )
    assert read_project(directory).model.edits == Edits().adding(parse_rule("X -> a ||| b"))


def test_a_bad_edit_in_a_project_is_reported_with_its_line(write, tmp_path):
    path = write("project.toml", 'format = 1\n[model.edits]\nadded = ["S -> [A] ||| b"]')
    with pytest.raises(InputError, match=r"toml:3: in 'S -> \[A\]"):
        read_project(path)
    path = write("project.toml", "format = 1\n[model.edits.weights]\nlm = 1")
    write_project(project := read_project(path), path)
    assert read_project(path) == project
    assert project.model.edits == Edits({"lm": 1.0})


@pytest.mark.parametrize(
    "grammar_text", ["(S [N] ran) ||| [N] !\n(N I) ||| a", "S -> [N] ran ||| [N] !\nN -> I ||| a"]
)
@pytest.mark.parametrize("added", ["(N I) ||| b ||| 2", "N -> I ||| b ||| 2"])
def test_an_added_rule_takes_the_form_of_the_grammar(grammar_text, added):
    edited = Translator(parse_grammar(grammar_text)).edited(Edits().adding(parse_rule(added)))
    assert edited.translate("(S (N I) ran)").text == "b !"


def test_edits_survive_training_and_outputs(espalier, chinese, tmp_path):
    files = [chinese / name for name in ("train.zh.trees", "train.en", "train.links")]
    train = ["train", "--source", files[0], "--target", files[1], "--align", files[2], "-o", "p"]
    espalier(*train)
    listing = espalier("edit", "p", "--add", "(NN 茶) ||| chai").stdout
    assert "kept the project's 1 edited rule" in espalier(*train, "--overwrite").stderr
    for command in "decode", "parse", "derive":
        espalier(command, files[0], "--project", "p", "-o", "p/project.toml", fails=True)
    assert espalier("edit", "p").stdout == listing
