"""Tests of the handwritten example grammars, and of the sentence and pair commands on them."""

import csv
import io
import json
import random

import pytest

from engine.corpus import read_sentences
from engine.generate import find_flaws
from engine.grammar import invert, read_grammar
from engine.search import NoParse, Translator
from workbench.model import load_translator
from workbench.project import examples, read_project
from workbench.replay import replay

TEXT_EXAMPLES = examples.list_examples()[2:-2]


@pytest.mark.parametrize("directory", TEXT_EXAMPLES, ids=lambda directory: directory.name)
def test_each_example_gives_its_references_and_replays(directory):
    project = read_project(directory)
    translator = load_translator(project.model, parsing=project.decode.parsing)
    assert find_flaws(translator.grammar) == []
    pairs = zip(
        *map(read_sentences, (project.decode.input, project.decode.references)), strict=True
    )
    for source, target in pairs:
        [best], recording = translator.record(source)
        assert best.words == target == translator.translate(source).words
        assert translator.biparse(source, target).count > 0
        search = replay(recording, translator.grammar)
        last_scene = [search.scene(time) for time in search.get_all_times()][-1]
        assert last_scene.output == ("<s>", *target, "</s>")


@pytest.mark.parametrize("verbs", range(2, 7))
def test_cross_serial_clauses_translate_both_ways(verbs):
    grammar, rng = (
        read_grammar(examples.EXAMPLES_DIRECTORY / "cross-serial/grammar.txt"),
        random.Random(verbs),
    )
    nouns = rng.choices(["Jan", "Piet", "Marie", "Anna"], k=verbs)
    middle = rng.choices([("help", "helpen"), ("let", "laten"), ("see", "zien")], k=verbs - 2)
    english_verbs, dutch_verbs = zip(("saw", "zag"), *middle, ("swim", "zwemmen"), strict=True)
    english = ("that", *(word for pair in zip(nouns, english_verbs, strict=True) for word in pair))
    dutch = ("dat", *nouns, *dutch_verbs)
    assert [translation.words for translation in Translator(grammar).nbest(english, 9)] == [dutch]
    assert [translation.words for translation in Translator(invert(grammar)).nbest(dutch, 9)] == [
        english
    ]
    with pytest.raises(NoParse):
        Translator(invert(grammar)).translate(("dat", "Jan", *dutch[1:]))


def parse_tsv(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def test_a_sentence_with_no_parse_keeps_its_line(espalier):
    rules = examples.EXAMPLES_DIRECTORY / "english-japanese/grammar.txt"
    result = espalier("decode", "-", "--grammar", rules, stdin="I opened it\n\nI read Naomi\n")
    assert result.stdout == "\n\nwatashi wa Naomi o yonda\n"
    assert "no rule has “it”" in result.stderr
    glued = espalier("decode", "-", "--grammar", rules, "--glue", "--copy", stdin="I opened it")
    assert glued.stdout == "watashi aketa it\n"
    phrase = espalier("decode", "-", "--grammar", rules, "--start", "PP", stdin="with Naomi")
    assert phrase.stdout == "Naomi to\n"


def test_sampled_pairs_parse_with_their_weight(espalier, write):
    rules = examples.EXAMPLES_DIRECTORY / "logical-forms/grammar.txt"
    samples = espalier("sample", rules, "-n", 40, "--seed", 3, "--max-length", 25).stdout
    assert samples == espalier("sample", rules, "-n", 40, "--seed", 3, "--max-length", 25).stdout
    joined = write("pairs.tsv", samples)
    parsed = parse_tsv(espalier("biparse", joined, "--grammar", rules, "--jobs", 2).stdout)
    assert [row["best_weight"] for row in parsed] == [row["weight"] for row in parse_tsv(samples)]
    best_sample = espalier("sample", rules, "-n", 1, "--best", "--format", "jsonl").stdout
    assert (
        json.loads(best_sample)["target_tree"] == "(Query count -LRB- (Countries countries) -RRB-)"
    )


def test_a_pair_that_is_not_derived_is_a_result(espalier, write):
    rules, pairs = write("rules", "S -> a ||| b ||| 1e-300"), write("pairs", "(S a) ||| b\na ||| c")
    derived, underived = map(
        json.loads,
        espalier("biparse", pairs, "--grammar", rules, "--format", "jsonl").stdout.splitlines(),
    )
    assert (derived["derived"], derived["total_weight"], derived["alignment"]) == (
        True,
        1e-300,
        "0-0",
    )
    assert (underived["derived"], underived["derivations"], underived["best_weight"]) == (
        False,
        0,
        None,
    )


def test_a_sample_is_escaped_in_a_spreadsheet(espalier, write):
    [row] = parse_tsv(espalier("sample", write("rules", 'S -> =1+1 ||| "\\"" a'), "-n", 1).stdout)
    assert (row["source"], row["target"]) == (" =1+1", '" a')


def test_filtering_keeps_what_the_sentences_can_use(espalier, write):
    directory = examples.EXAMPLES_DIRECTORY / "hiero-de"
    sentence = write("input", "汤姆 是 玛丽 的 朋友\n")
    espalier(
        "convert", directory / "grammar.txt", "--to", "cdec", "--filter", sentence, "-o", "few"
    )
    assert len(read_grammar(sentence.with_name("few"))) == 8
    unfiltered, filtered = (
        espalier("decode", sentence, "--project", directory, "--nbest", 9, *flags).stdout
        for flags in ([], ["--grammar", "few"])
    )
    assert unfiltered == filtered


def test_check_warns_of_a_compiled_grammars_flaws(espalier, write):
    espalier(
        "convert", write("rules", "S -> a ||| b\nN -> c ||| d\n"), "--to", "compiled", "-o", "c"
    )
    assert espalier("check", "c").stdout.startswith("c: warning: N is unreachable")


def test_check_lists_errors_and_fails(espalier, write):
    result = espalier("check", write("rules", "S -> a ||| [A]\nS -> b\n"), fails=True)
    assert [line.split(": ")[0][-7:] for line in result.stdout.splitlines()] == [
        "rules:1",
        "rules:2",
    ]
