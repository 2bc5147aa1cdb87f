import itertools
import json
import math
import random
from functools import cache

import pytest
from PySide6.QtCore import Qt
from sacrebleu.metrics.bleu import BLEU

from engine.corpus import read_sentences
from engine.grammar import Edits, format_grammar, parse_grammar
from engine.grammar.edits import format_rule_line
from engine.search import DECODERS, Parsing, Translator
from support import phrase_problems as phrases
from support import sentence_problems as sentences
from support import synchronous as brute
from support.reference_tasks import load_task
from support.tree_problems import FOR_TREES, WEIGHTS, compute_score, generate_problems
from support.window_user import CONTROL
from workbench.explaining import compute_verdict, explain
from workbench.project import examples

BLEU_PLUS_ONE = BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
# Suggestions depend on the decoder only through its forest: left to right, or with no LM.
SUGGESTION_DECODERS = ("cube", "incremental", "viterbi", "phrase")


def add_rules(translator, lines, grammar=None):
    text = format_grammar(grammar or translator.grammar) + "\n".join(lines)
    return Translator(parse_grammar(text), translator.lm, translator.weights, translator.parsing)


def add_bridge_rules(translator, explanation, grammar=None):
    return add_rules(
        translator, [format_rule_line(bridge.rule) for bridge in explanation.gaps.bridges], grammar
    )


def check_verdicts(translator, source, best_scores, decoder, rng):
    """Check and yield verdicts for `source`; `best_scores` maps derivable strings to scores."""
    targets = rng.sample(sorted(best_scores), min(len(best_scores), 4))
    targets += [
        max(best_scores, key=best_scores.get),
        (*targets[0], "x"),
        ("u", *targets[-1][1:][::-1]),
    ]
    result = translator.translate(source, decoder, 1)
    for words in targets:
        if words not in best_scores and decoder not in SUGGESTION_DECODERS:
            assert compute_verdict(translator, source, words, decoder, 1) == "unreachable"
            yield "unreachable"
            continue
        explanation = explain(translator, source, words, decoder, 1)
        if words == result.words:
            assert explanation.verdict == "found"
        elif words not in best_scores:
            assert explanation.verdict == "unreachable"
            extended = add_bridge_rules(translator, explanation)
            assert compute_verdict(extended, source, words, decoder, 1) != "unreachable"
            check_closest(explanation.closest, words, best_scores, result)
            if explanation.closest.explanation.verdict == "search":
                check_evidence(translator, source, decoder, explanation.closest.explanation)
        elif abs(best_scores[words] - result.score) > 1e-3:
            assert explanation.forced.score == pytest.approx(best_scores[words], abs=1e-3)
            assert explanation.verdict == (
                "search" if best_scores[words] > result.score else "model"
            )
            check_evidence(translator, source, decoder, explanation)
        yield explanation.verdict


@cache
def compute_bleu(words, reference):
    return BLEU_PLUS_ONE.sentence_score(" ".join(words), [" ".join(reference)]).score


def check_closest(closest, reference, best_scores, result):
    """Check `closest` against sacrebleu's scores of all the translations in `best_scores`."""
    explanation = closest.explanation
    words = tuple(explanation.expected.split())
    max_bleu = max(compute_bleu(translation, reference) for translation in best_scores)
    assert closest.bleu == pytest.approx(max_bleu)
    assert compute_bleu(words, reference) == pytest.approx(max_bleu)
    assert closest.found_bleu == pytest.approx(compute_bleu(result.words, reference))
    assert (explanation.verdict == "found") == (closest.found_bleu == pytest.approx(max_bleu))
    if explanation.verdict != "found":
        assert explanation.forced.score == pytest.approx(best_scores[words], abs=1e-3)
        is_better = best_scores[words] > result.score + 1e-4
        assert explanation.verdict == ("search" if is_better else "model")


def check_evidence(translator, source, decoder, explanation):
    if explanation.verdict == "model":
        weights = translator.weights | {explanation.change.feature: explanation.change.beyond}
        totals = [
            sum(weights.get(f, 0) * v for f, v in translation.features.items())
            for translation in (explanation.forced, explanation.found)
        ]
        assert totals[0] > totals[1]
        assert sum(word.score for word in explanation.forced.words) == pytest.approx(
            explanation.forced.features.get("lm", 0), abs=1e-3
        )
    elif DECODERS[decoder].is_exact:
        assert explanation.loss.margin >= 0
        assert (
            translator.translate(source, decoder, explanation.wider_beam.beam).score
            >= explanation.forced.score - 1e-3
        )


@pytest.mark.parametrize(
    ("name", "scheme"), [*((name, None) for name in FOR_TREES), ("cube", "source")]
)
def test_verdicts_on_trees(small_lm, name, scheme):
    verdicts, lm = set(), small_lm if DECODERS[name].uses_lm else None
    for tree, grammar, derivations in generate_problems(35):
        best_scores = {}
        for derivation in derivations:
            best_scores[tuple(derivation[0])] = max(
                compute_score(*derivation, lm), best_scores.get(tuple(derivation[0]), -1e9)
            )
        verdicts |= set(
            check_verdicts(
                Translator(grammar, small_lm, WEIGHTS, Parsing(binarize=scheme)),
                tree,
                best_scores,
                name,
                random.Random(0),
            )
        )
    assert verdicts == {"found", "unreachable", "model", *["search"] * (name != "viterbi")}


@pytest.mark.parametrize(
    ("name", "scheme"), [("cube", None), ("incremental", None), ("cube", "source")]
)
def test_verdicts_on_sentences(small_lm, name, scheme):
    verdicts = set()
    for _, derive, grammar in sentences.generate_grammars(60):
        translator = Translator(grammar, small_lm, sentences.WEIGHTS, Parsing(binarize=scheme))
        for words in itertools.islice(filter(derive, brute.enumerate_sentences("ab", 3)), 4):
            best_scores = {}
            for derivation in derive(words):
                total = derivation.value + 0.9 * small_lm.score(" ".join(derivation.target))
                best_scores[tuple(derivation.target)] = max(
                    total, best_scores.get(tuple(derivation.target), -1e9)
                )
            verdicts |= set(check_verdicts(translator, words, best_scores, name, random.Random(0)))
    assert verdicts == {"found", "unreachable", "model", "search"}


@pytest.mark.parametrize("name", ["phrase", "phrase-stack"])
def test_verdicts_on_phrases(small_lm, name):
    verdicts = set()
    for words, table, grammar in map(phrases.generate_problem, range(25)):
        translator = Translator(grammar, small_lm, phrases.WEIGHTS, Parsing(copy=True))
        best_scores = {}
        for target, rule_score in phrases.enumerate_translations(words, table, 6):
            total = rule_score + phrases.WEIGHTS["lm"] * small_lm.score(" ".join(target))
            best_scores[tuple(target)] = max(total, best_scores.get(tuple(target), -1e9))
        verdicts |= set(check_verdicts(translator, words, best_scores, name, random.Random(0)))
    assert verdicts == {"found", "unreachable", "model", "search"}


def test_verdicts_with_adjunction():
    rules = [
        "(S ([V:1] a)) ||| (S ([V:1] x)) ||| 1",
        "(V b (V [...])) ||| (V y (V [...]) z) ||| 0.6",
        "(V b (V [...])) ||| (V z (V [...]) y) ||| 0.3",
    ]
    translator = Translator(parse_grammar("\n".join(rules)))
    explanations = [explain(translator, "b a", target) for target in ("y x z", "z x y", "y x y")]
    assert [explanation.verdict for explanation in explanations] == [
        "found",
        "model",
        "unreachable",
    ]
    assert explanations[1].forced.score == pytest.approx(math.log(0.3))
    assert explain(translator, "b a", "z x y y").closest.explanation.expected == "z x y"


def test_a_missing_rule_is_suggested_at_its_node():
    rules = (
        "(S [NP] [VP]) ||| [NP] wa [VP]\n(NP I) ||| watashi\n(NP I) ||| boku\n(VP run) ||| hashiru"
    )
    explanation = explain(Translator(parse_grammar(rules)), "(S (NP I) (VP run))", "boku wa aruku")
    assert [(label, words, str(rule)) for label, words, rule, _ in explanation.gaps.bridges] == [
        ("VP", ("run",), "(VP run) ||| aruku")
    ]
    assert explanation.closest.explanation.expected == "boku wa hashiru"


WORD_PAIRS = {"but": "aber", "we": "wir", "cannot": "kann", "time": "zeit", "limit": "grenze"}
FLAT_RULES = [f"X -> {source} ||| {target}" for source, target in WORD_PAIRS.items()]
TREE_RULES = [f"(W {source}) ||| {target}" for source, target in WORD_PAIRS.items()]
GRAMMARS = {
    "phrases": FLAT_RULES,
    # This source side lets a single rule swap the words and insert the missing ones.
    "hiero": [*FLAT_RULES, "X -> [X:1] we [X:2] ||| [1] wir [2]"],
    "trees": [*TREE_RULES, "(S [W:1] [S:2]) ||| [1] [2]", "(S [W:1] [W:2]) ||| [1] [2]"],
}


@pytest.mark.parametrize("system", GRAMMARS)
@pytest.mark.parametrize(
    ("source", "target", "expected_pairs"),
    [
        ("but we cannot", "aber wir können nicht", {"cannot": "können nicht"}),
        ("but time limit", "aber zeitgrenze", {"time limit": "zeitgrenze"}),
        ("we zebra yak", "wir yaks zebras", None),
    ],
)
def test_suggestions_pair_plausible_words(system, source, target, expected_pairs):
    grammar = parse_grammar("\n".join(GRAMMARS[system]))
    translator = Translator(grammar, parsing=Parsing(glue=True, copy=True))
    if system == "trees":
        source = "(S (W {}) (S (W {}) (W {})))".format(*source.split())
    bridges = explain(translator, source, target).gaps.bridges
    pairs = {
        " ".join(bridge.rule.source.words): " ".join(bridge.rule.target.words) for bridge in bridges
    }
    if expected_pairs:
        assert pairs == expected_pairs
    else:  # Spelling overrides position, whether the words are in one rule or in two.
        assert pairs
        for source_text, target_text in pairs.items():
            assert {f"{word}s" for word in source_text.split()} == set(target_text.split())
    edited = translator.edited(Edits(added=tuple(bridge.rule for bridge in bridges)))
    assert compute_verdict(edited, source, target) != "unreachable"


def test_empty_and_oversized_pairs(small_lm):
    translator = Translator(parse_grammar("X -> a ||| u"), small_lm, parsing=Parsing(copy=True))
    [bridge] = explain(translator, "a", "", "phrase").gaps.bridges
    assert str(bridge.rule) == "X -> a |||"
    assert explain(translator, "", "u", "phrase").verdict == "unreachable"
    assert "20,000 words" in explain(translator, "a", "u " * 20_000, "phrase").problem


@pytest.mark.parametrize("task", ["t2s-europarl", "hiero-europarl", "phrase-europarl"])
def test_suggested_fixes_work_on_real_sentences(shared, task):
    translator, inputs, _ = load_task(shared, task)
    references = read_sentences(shared / "data/europarl-en-de/test.de.gz")
    name, search_error_count = translator.get_decoder().name, 0
    for source in inputs[:8]:
        explanation = explain(translator, source, translator.translate(source).words, name, 2)
        if explanation.verdict == "search":
            search_error_count += 1
            assert explanation.loss or "parser" in explanation.problem
            assert (
                translator.translate(source, name, explanation.wider_beam.beam).score
                >= explanation.forced.score - 1e-3
            )
    assert search_error_count
    explanation = explain(translator, inputs[0], references[0])
    usable_grammar = translator.grammar.select(translator.find_usable_rules(inputs[:1]))
    extended = add_bridge_rules(translator, explanation, usable_grammar)
    assert compute_verdict(extended, inputs[0], references[0]) != "unreachable"
    assert explanation.closest.bleu > explanation.closest.found_bleu


def test_the_explain_command(espalier, write):
    project = examples.EXAMPLES_DIRECTORY / "hiero-de"
    source = (project / "input.txt").read_text(encoding="utf-8").splitlines()[0]
    reference = (project / "reference.txt").read_text(encoding="utf-8").splitlines()[0]
    files = [
        write("in", f"{source}\n\n{source}\n"),
        "--want",
        write("want", f"{reference}\nx\n{reference} !\n"),
    ]
    lines = espalier(
        "explain", *files, "--project", project, "--format", "jsonl"
    ).stdout.splitlines()
    records = list(map(json.loads, lines))
    assert [record["verdict"] for record in records] == ["found", "unreachable", "unreachable"]
    assert records[2]["bridges"][0]["rule"].count("!") == 1
    assert (records[2]["closest"], records[2]["oracle"]["verdict"]) == (reference, "found")
    assert "66.7%" in espalier("explain", *files, "--project", project).stdout


def test_explaining_and_fixing_in_the_window(user):
    user.open_chinese()
    page = user.panels["why_not"]
    user.press(Qt.Key.Key_Y, CONTROL)
    user.qtbot.keyClicks(page.target_edit, "we drank cocoa at school .\r")
    user.wait()
    assert "cannot produce" in page.report.toPlainText()
    user.click(page.buttons[page.add_rules])
    user.wait()
    user.wait()
    assert page.explanation.verdict in ("found", "model")

    user.settings.beam.setValue(1)
    for index in range(len(user.session.inputs)):
        user.select_input(index)
        if page.explanation.verdict == "search":
            break
    cell_label, forced_score = page.explanation.loss.location, page.explanation.forced.score
    page.go_to_step.trigger()
    assert user.timeline.isVisible()
    assert user.timeline.position.replay.format_cell(user.scene.cell) == cell_label
    page.use_beam.trigger()
    user.wait()
    assert user.result.best.score >= forced_score - 1e-3
