import csv
import json

import pytest

from engine.corpus import read_corpus, read_trees
from engine.extract import extract_rules
from engine.grammar.kinds import RuleKind, kinds_of
from workbench.coverage import measure_coverage, parse_system_name


@pytest.fixture
def corpus(chinese):
    trees, target, links = (chinese / f"train.{kind}" for kind in ("zh.trees", "en", "links"))
    return ["--source", trees, "--target", target, "--align", links]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("method", ["ghkm", "spmt", "phrases", "hiero"])
def test_each_method_trains_in_each_direction(espalier, chinese, corpus, write, method, backwards):
    test, reference = chinese / "test.zh.trees", chinese / "test.en"
    if backwards:
        corpus = [corpus[n] for n in (0, 3, 2, 1, 4, 5)] + ["--reverse-links"]
        test, reference = (
            reference,
            test,
        )
    espalier("train", "--method", method, *corpus, "-o", "model")
    translations = espalier("decode", test, "--project", "model").stdout
    assert float(espalier("score", "-", reference, stdin=translations).stdout.split()[2]) > 60


def test_find_and_why(espalier, corpus):
    def find_pairs(*query):
        rows = espalier("find", *query, *corpus).stdout.splitlines()
        return list(csv.DictReader(rows, delimiter="\t"))

    matches = find_pairs("target:tea", "PP")
    assert matches and all("tea" in row["target"].split() for row in matches)
    assert find_pairs("(NN 茶) ||| tea") == find_pairs("茶")
    source, target = matches[0]["source"].split(), matches[0]["target"].split()
    spans = source.index("茶"), target.index("tea")
    assert espalier("why", matches[0]["pair"], *spans, *corpus).stdout.count(": extracted: ") == 4
    assert espalier("why", matches[0]["pair"], spans[0], 0, *corpus).stdout.count("blocking") == 4
    assert "within its sentence" in espalier("why", 1, "0-99", 0, *corpus, fails=True).stderr


def test_aer_reports_the_alignment_error_rate(espalier, write):
    report = espalier("aer", write("a", "0-0 1-1\n"), write("b", "0-0 1p1 2-2\n"), "--json").stdout
    assert [json.loads(report)[name] for name in ("precision", "recall", "aer")] == [1, 0.5, 0.25]


def test_coverage_counts_match_set_operations(espalier, chinese, corpus, tmp_path):
    pairs, trees = read_corpus(*corpus[1::2]), read_trees(chinese / "test.zh.trees")
    sentences = [f" {' '.join(tree.words)} " for tree in trees]

    def extract_relevant_phrases(name):
        grammar = extract_rules(pairs, parse_system_name(name))
        return {
            (rule.source.words, rule.target.words)
            for rule, kinds in zip(grammar, kinds_of(grammar), strict=True)
            if kinds & RuleKind.PHRASAL and max(len(side.words) for side in rule.sides) <= 7
            if any(f" {' '.join(rule.source.words)} " in entry for entry in sentences)
        }

    systems = ["ghkm-1", "ghkm-3+all", "spmt+right"]
    coverage, baseline_phrases = (
        measure_coverage(pairs, trees, systems=systems),
        extract_relevant_phrases("phrases"),
    )
    for system in coverage.systems:
        system_phrases = extract_relevant_phrases(system.name)
        assert system[2:5] == (
            len(system_phrases),
            len(system_phrases & baseline_phrases),
            len(baseline_phrases - system_phrases),
        )
        for entry in system.missing:
            assert (
                entry.reason.cause
                and (entry.rule.source.words, entry.rule.target.words)
                in baseline_phrases - system_phrases
            )
    options = ["--systems", ",".join(systems), "--format", "jsonl", "--missing", "lacking"]
    lines = espalier("coverage", chinese / "test.zh.trees", *corpus, *options).stdout.splitlines()
    missing = [len(system.missing) for system in coverage.systems]
    assert [json.loads(line)["missing"] for line in lines] == missing and missing[1] > 0
    assert len((tmp_path / "lacking").read_text().splitlines()) == 1 + sum(missing)


def test_importing_nltks_corpora(espalier, nltk_data, tmp_path):
    espalier("import-nltk", "comtrans")
    [pair] = read_corpus(*(tmp_path / f"comtrans.{kind}" for kind in ("source", "target", "links")))
    assert (pair.source, pair.target, pair.links) == (("a", "b"), ("x", "y"), ((0, 1), (1, 0)))
    espalier("import-nltk", "treebank")
    assert read_trees(tmp_path / "treebank.trees")[0].words == ("go",)
    assert "already exists" in espalier("import-nltk", "treebank", fails=True).stderr
    assert (
        "the installed corpora are comtrans" in espalier("import-nltk", "other", fails=True).stderr
    )
