"""binarize, stats, bracket, permutations, experiment and decode --binarize."""

import csv
import io
import json

import pytest

from engine.corpus import read_corpus, read_sentences, read_trees
from engine.extract import GhkmSettings, extract_rules
from engine.grammar import format_grammar, parse_grammar, read_grammar, restore
from engine.lm import read_language_model
from engine.search import Parsing, Translator
from engine.transform import binarize
from engine.transform.rank_histogram import compute_rank_histogram
from engine.transform.schemes import FOR_DECODING
from workbench.model import load_translator
from workbench.project import examples, read_project
from workbench.replay import replay
from workbench.statistics import statistics

FRONTING = examples.EXAMPLES_DIRECTORY / "fronting"
RULES = FRONTING / "grammar.txt"


def parse_tsv(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def test_binarize_lists_non_binarizable_rules_and_can_be_undone(espalier, tmp_path):
    result = espalier("binarize", RULES, "--to", "travatar", "-o", "split")
    assert "17 rules became 30" in result.stderr
    assert "rule 3, pattern 3142 in children 3 1 4 2: (S [NP:1]" in result.stderr
    assert json.loads(espalier("stats", "split", "--json").stdout)["non_binarizable"] == 1
    restored = parse_grammar(espalier("binarize", "split", "--scheme", "none").stdout)
    assert set(restored) == set(read_grammar(RULES))
    decoded = espalier(
        "decode", FRONTING / "input.trees", "--project", FRONTING, "--grammar", "split"
    )
    assert decoded.stdout == (FRONTING / "reference.txt").read_text()

    espalier("binarize", RULES, "--scheme", "optimal", "--blocked", "blocked.tsv", "-o", "best")
    [row] = parse_tsv((tmp_path / "blocked.tsv").read_text())
    assert (row["number"], row["pattern"], row["exponent"]) == ("3", "3142", "8")
    assert row["rule"] == str(read_grammar(RULES)[2])
    assert compute_rank_histogram(read_grammar(tmp_path / "best")).max_rank == 2


def test_a_rejected_export_leaves_the_files_unchanged(espalier, write):
    rules, output = write("rules", RULES.read_text()), write("out", "before")
    result = espalier(
        "binarize", rules, "--scheme", "source", "--to", "cdec", "-o", output, fails=True
    )
    assert "gap" in result.stderr
    assert "would be overwritten" in espalier("binarize", rules, "-o", rules, fails=True).stderr
    assert (output.read_text(), rules.read_text()) == ("before", RULES.read_text())


def test_stats_agrees_with_binarizing(espalier):
    report, grammar = json.loads(espalier("stats", RULES, "--json").stdout), read_grammar(RULES)
    assert (report["rules"], report["max_rank"], report["non_binarizable"]) == (17, 4, 1)
    assert report["by_rank"][-1] == {"rank": 4, "rules": 3, "non_binarizable": 1}
    assert report["by_minimal_rank"] == {"0": 12, "2": 4, "4": 1}
    assert [entry["number"] for entry in report["costliest"][:3]] == [3, 1, 2]
    for scheme, growth in report["growth"].items():
        assert growth["rules"] == len(binarize(grammar, scheme))
    assert "1 (5.88%) cannot be binarized" in espalier("stats", RULES).stdout


def test_stats_of_no_rules_and_of_rules_with_adjunction():
    assert statistics(parse_grammar("")).record(parse_grammar(""), 5)["max_rank"] == 0
    report = statistics(read_grammar(examples.EXAMPLES_DIRECTORY / "cross-serial/grammar.txt"))
    assert report.growth["cnf"] is None
    assert report.build_growth_table().rows[-1][1] == "–"


def test_bracket_gives_the_exponents(espalier):
    report = json.loads(espalier("bracket", 1, 3, 2, "--order", 2, "--json").stdout)["schemes"]
    bounds = [
        (report[n]["strings"], report[n]["trees"]) for n in ("source", "synchronous", "target")
    ]
    assert bounds == [(9, 7), (7, 5), (9, 5)]
    text = espalier(
        "bracket", "X -> [A] de [B] [C] ||| [C] [A] [B]", "--by-hand", "(2 3)", "--steps"
    )
    assert "by-hand: ((3, 2), 1)" in text.stdout
    assert "REDUCE  3 1–2" in text.stdout
    assert "from 1 to 3 once" in espalier("bracket", 1, 1, 2, fails=True).stderr


def test_permutations_compares_the_grammar_with_all_permutations(espalier):
    rows = [line.split() for line in espalier("permutations", RULES).stdout.splitlines()]
    assert ["4", "91.7%", "66.7%", "22", *["24"] * 5] in rows


def test_experiment_measures_each_trial(espalier):
    flags = ["--project", FRONTING, "--reference", FRONTING / "reference.txt", "--format", "tsv"]
    rows = parse_tsv(
        espalier(
            "experiment", FRONTING / "input.trees", *flags, "--beam", "1,0", "--binarize", "all"
        ).stdout
    )
    exact = {row["scheme"]: row for row in rows if row["beam"] == "0"}
    assert list(exact) == ["none", "source", "synchronous", "target", "target-fly"]
    assert {(round(float(r["score"]), 4), round(float(r["bleu"]))) for r in exact.values()} == {
        (-7.7577, 100)
    }
    # The three trees have 7, 7 and 6 nodes that match a variable.
    assert float(exact["none"]["nodes"]) == pytest.approx(20 / 3)
    assert float(exact["target"]["nodes"]) <= float(exact["target-fly"]["nodes"])
    assert (
        "got 'cnf'"
        in espalier("experiment", RULES, *flags[:2], "--binarize", "cnf", fails=True).stderr
    )


@pytest.mark.parametrize("scheme", FOR_DECODING)
@pytest.mark.parametrize("on_trees", [True, False])
def test_each_case_replays_with_its_gaps(scheme, on_trees):
    translator = load_translator(read_project(FRONTING).model, parsing=Parsing(binarize=scheme))
    tree = read_trees(FRONTING / "input.trees")[0]
    [best], recording = translator.record(tree if on_trees else tree.words, "cube")
    search = replay(recording, translator.grammar)
    scenes = [search.scene(time) for time in search.get_all_times()]
    assert scenes[-1].output[1:-1] == best.words == read_sentences(FRONTING / "reference.txt")[0]
    assert best.applications[0].rule == translator.grammar[2]
    target_gaps = any("⊔" in scene.output for scene in scenes)
    source_gaps = any("⊔" in search.format_cell(scene.cell) for scene in scenes)
    if scheme == "optimal":
        assert source_gaps or target_gaps
    else:
        assert (source_gaps, target_gaps) == (scheme.startswith("target"), scheme == "source")
    assert any(len(scene.virtual_node_groups) > 1 for scene in scenes) == (on_trees and source_gaps)
    items, calls = search.history.count_work(len(recording.events) - 1)
    assert (items <= search.compute_bound().max_items).all() and (
        calls <= search.compute_bound().max_lm_calls
    ).all()


def test_the_reference_rules_that_cannot_be_binarized(shared):
    grammar = read_grammar(shared / "reference/extract/ghkm-minimal.gz")
    report = statistics(grammar, jobs=1).record(grammar, 0)
    assert (report["rules"], report["non_binarizable"]) == (19_496, 247)


def test_binarization_of_the_full_corpus(shared):
    files = [shared / f"data/europarl-en-de/train.{kind}.gz" for kind in ("en.tree", "de", "align")]
    grammar = extract_rules(read_corpus(*files), GhkmSettings(1, "none", None, None, keep=None))
    histogram, binarized = compute_rank_histogram(grammar), binarize(grammar)
    assert (histogram.rule_count, len(histogram.non_binarizable_rows), histogram.max_rank) == (
        173_533,
        3_803,
        27,
    )
    assert (
        sum(n for (rank, _), n in compute_rank_histogram(binarized).table.items() if rank > 2)
        == 3_803
    )
    before, after = (
        sorted(line.split(" ||| ")[:4] for line in format_grammar(variant).split("\n"))
        for variant in (grammar, restore(binarized))
    )
    assert before == after  # The comparison excludes the alignment field.

    lm = read_language_model(shared / "reference/lm/europarl.de.3.arpa.gz")
    trees = read_trees(shared / "data/europarl-en-de/test.en.tree.gz")[:25]
    exact = [Translator(grammar).translate(tree).score for tree in trees]
    for scheme in FOR_DECODING:
        translator = Translator(grammar, lm, parsing=Parsing(binarize=scheme))
        for tree, score in zip(trees, exact, strict=True):
            assert translator.translate(tree, "viterbi").score == pytest.approx(score)
            best = translator.translate(tree)
            assert best.features["lm"] == pytest.approx(lm.score(best.text), abs=1e-3)
            rescored = sum(translator.weights.get(n, 0) * v for n, v in best.features.items())
            assert best.score == pytest.approx(rescored, abs=1e-3)
