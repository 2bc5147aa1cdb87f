"""Marginals, swaps and manual derivations, against enumeration."""

import itertools
import math
import random
from collections import Counter

import pytest

from engine.grammar import read_grammar
from engine.search import Parsing, Translator
from support import phrase_problems as phrases
from support import sentence_problems as sentences
from support import synchronous as brute
from support.reference_tasks import load_task
from support.tree_problems import WEIGHTS, compute_score, generate_problems
from workbench.choosing import chooser
from workbench.forest_export import describe_forest
from workbench.project import examples
from workbench.queries.forest_queries import Position, build_choices


def enumerate_manual_derivations(editor, draft, step=0):
    """List the completions of `draft` from `step`, checking the best score at each step."""
    if step == len(draft.choices):
        return [draft]
    complete_drafts = [
        complete_draft
        for option in editor.options(draft, step)
        for complete_draft in enumerate_manual_derivations(editor, option.draft, step + 1)
    ]
    assert all(
        complete_draft.choices[:step] == draft.choices[:step] for complete_draft in complete_drafts
    )
    assert editor.completed(draft, step).score == pytest.approx(
        max(e.score for e in complete_drafts), abs=1e-4
    )
    return complete_drafts


def check_derivations(editor, expected):
    complete_drafts = enumerate_manual_derivations(editor, editor.found)
    actual, sorted_expected = (
        sorted(complete_draft[1:] for complete_draft in complete_drafts),
        sorted(expected),
    )
    assert [text for text, _ in actual] == [text for text, _ in sorted_expected]
    assert [value for _, value in actual] == pytest.approx(
        [value for _, value in sorted_expected], abs=1e-3
    )
    assert editor.best.score == pytest.approx(max(value for _, value in expected), abs=1e-3)
    for complete_draft in complete_drafts[:5]:
        assert (
            " ".join(editor.build_steps(complete_draft.choices).derived(1).words)
            == complete_draft.text
        )
    return complete_drafts


def check_marginals(editor, complete_drafts):
    total, weights = (
        sum(math.exp(complete_draft.score) for complete_draft in complete_drafts),
        Counter(),
    )
    for complete_draft in complete_drafts:
        for choice in complete_draft.choices:
            weights[choice] += math.exp(complete_draft.score) / total
    assert {choice: editor.get_marginal(choice) for choice in weights} == pytest.approx(
        weights, abs=1e-6
    )


@pytest.mark.parametrize("decoder", ["viterbi", "hook-cube", "incremental"])
def test_manual_derivation_reaches_every_derivation_of_a_tree(small_lm, decoder):
    lm, derivation_count = None if decoder == "viterbi" else small_lm, 0
    for tree, grammar, all_derivations in generate_problems(60):
        if len(all_derivations) < 200:
            editor = chooser(Translator(grammar, small_lm, WEIGHTS), tree, decoder)
            complete_drafts = check_derivations(
                editor,
                [
                    (" ".join(derivation[0]), compute_score(*derivation, lm))
                    for derivation in all_derivations
                ],
            )
            derivation_count += len(complete_drafts)
            if lm is None:
                check_marginals(editor, complete_drafts)
    assert derivation_count > 500


def test_manual_derivation_reaches_every_derivation_of_a_sentence():
    derivation_count = 0
    for _, derive, grammar in sentences.generate_grammars(60):
        for words in itertools.islice(filter(derive, brute.enumerate_sentences("ab", 3)), 3):
            if len(all_derivations := derive(words)) < 100:
                editor = chooser(Translator(grammar, None, sentences.WEIGHTS), words)
                complete_drafts = check_derivations(
                    editor,
                    [
                        (" ".join(derivation.target), derivation.value)
                        for derivation in all_derivations
                    ],
                )
                check_marginals(editor, complete_drafts)
                derivation_count += len(complete_drafts)
    assert derivation_count > 300


@pytest.mark.parametrize("limit", [0, 2])
def test_manual_derivation_reaches_every_phrase_sequence(small_lm, limit):
    for words, table, grammar in map(phrases.generate_problem, range(20)):
        settings = Parsing(copy=True, distortion_limit=limit)
        lm = small_lm if limit else None
        editor = chooser(Translator(grammar, lm, phrases.WEIGHTS, settings), words, "phrase")
        expected = [
            (" ".join(target), value + (0.9 * lm.score(" ".join(target)) if lm else 0))
            for target, value in phrases.enumerate_translations(words, table, limit)
        ]
        complete_drafts = check_derivations(editor, expected)
        if not limit:
            check_marginals(editor, complete_drafts)


def walk_hypergraph(editor):
    """Expand every tail as the Forest page does, and return the choices at each node."""
    choices_by_node, positions = {}, [Position()]
    while positions:
        choices = build_choices(editor, positions.pop())
        node = choices.nodes[choices.step]
        if node not in choices_by_node:
            choices_by_node[node] = choices
            assert choices.option_count == len(choices.options)
            assert (choices.path[0], choices.path[-1]) == (0, choices.step)
            assert (choices.current_index is not None) == (node in editor.list_nodes(editor.found))
            for option, tails in zip(choices.options, choices.tails, strict=True):
                positions += [Position(None, tail.step, option.draft) for tail in tails]
    return choices_by_node


def check_hypergraph(translator, source):
    """Compare the hyperedges with those of the export, and return their number."""
    export = describe_forest(translator, source)
    nodes = [(node["label"], tuple(map(tuple, node["spans"]))) for node in export["nodes"]]
    reachable, expected = set(export["roots"]), []
    for edge in sorted(export["edges"], key=lambda edge: -edge["head"]):
        if edge["head"] in reachable:
            reachable.update(edge["tails"])
            tails = [nodes[tail] for tail in edge["tails"]]
            rules = (export["rules"][index]["rule"] for index in edge["rules"])
            expected += [(nodes[edge["head"]], tails, rule) for rule in rules]
    actual = [
        (node[1:], [tail.node[1:] for tail in tails], str(option.rule))
        for node, choices in walk_hypergraph(chooser(translator, source)).items()
        for option, tails in zip(choices.options, choices.tails, strict=True)
    ]
    assert sorted(actual) == sorted(expected)
    return len(actual)


def test_the_hypergraph_of_a_tree_equals_the_export():
    edge_counts = [
        check_hypergraph(Translator(grammar, None, WEIGHTS), tree)
        for tree, grammar, _ in generate_problems(20)
    ]
    assert sum(edge_counts) > 100


@pytest.mark.parametrize("example", ["chinese-pp", "cross-serial"])
def test_the_hypergraph_of_a_sentence_equals_the_export(example):
    directory = examples.EXAMPLES_DIRECTORY / example
    source = (directory / "input.txt").read_text(encoding="utf-8").splitlines()[0]
    assert check_hypergraph(Translator(read_grammar(directory / "grammar.txt")), source) > 5


def test_the_paths_of_a_phrase_hypergraph_are_all_translations():
    def list_translations(graph, node):
        for option, tails in zip(graph[node].options, graph[node].tails, strict=True):
            remainder = set().union(*(tail.node.word_indices for tail in tails))
            assert len(node.word_indices - remainder) == len(option.rule.source.words)
            for suffix in list_translations(graph, tails[0].node) if tails else [()]:
                yield (*option.rule.target.words, *suffix)

    for words, table, grammar in map(phrases.generate_problem, range(6)):
        translator = Translator(
            grammar, None, phrases.WEIGHTS, Parsing(copy=True, distortion_limit=2)
        )
        graph = walk_hypergraph(chooser(translator, words, "phrase"))
        expected = [tuple(target) for target, _ in phrases.enumerate_translations(words, table, 2)]
        assert sorted(list_translations(graph, next(iter(graph)))) == sorted(expected)


def test_adjunctions_are_rule_choices():
    directory = examples.EXAMPLES_DIRECTORY / "cross-serial"
    translator = Translator(read_grammar(directory / "grammar.txt"))
    source = (directory / "input.txt").read_text(encoding="utf-8").splitlines()[-1]
    check_derivations(
        chooser(translator, source), [(d.text, d.score) for d in translator.nbest(source, 99)]
    )


@pytest.mark.parametrize("task", ["t2s-europarl", "hiero-europarl", "phrase-europarl"])
def test_swaps_on_real_sentences(shared, task):
    translator, inputs, _ = load_task(shared, task)
    editor, rng = chooser(translator, inputs[1]), random.Random(0)
    assert editor.found.text == translator.translate(inputs[1]).text
    draft = editor.found
    for _ in range(6):
        step = rng.randrange(len(draft.choices))
        option = rng.choice(editor.options(draft, step))
        assert option.draft.choices[:step] == draft.choices[:step]
        draft = option.draft
        assert editor.list_entries(draft)[step].rule == option.rule
        features = editor.build_derivation(draft.choices).features
        assert features["lm"] == pytest.approx(translator.lm.score(draft.text), abs=1e-3)
        assert draft.score <= editor.completed(draft, step).score


def test_the_commands(espalier):
    given = [examples.DEFAULT_EXAMPLE / "input.trees", "--project", examples.DEFAULT_EXAMPLE]
    assert espalier("derive", *given).stdout.startswith("Bush held talks with Sharon")
    assert "Option at 2" in espalier("derive", *given, "--choose", "1").stdout
    hiero = [
        examples.EXAMPLES_DIRECTORY / "hiero-de/input.txt",
        "--project",
        examples.EXAMPLES_DIRECTORY / "hiero-de",
    ]
    listing = espalier("derive", *hiero, "--step", 1).stdout.partition("Option at 1")[2]
    second = espalier("derive", *hiero, "--swap", "1:2").stdout.splitlines()[0]
    assert listing.splitlines()[3].endswith(second)
    assert "got 9" in espalier("derive", *given, "--swap", "1:9", fails=True).stderr

    steps = espalier("trace", *given).stdout.splitlines()
    assert [line.split("\t")[1] for line in steps[:2]] == ["START", "PREDICT"]
    stops = espalier("trace", *given, "--break", "word Sharon").stdout.splitlines()
    assert [line for line in steps if "as “Sharon”" in line] == stops != []
