"""Parse forests: Egret's format, and binarization."""

import random

import pytest

from engine.core.errors import InputError
from engine.corpus import parse_tree
from engine.corpus.egret import format_egret, join_egret_lines, parse_egret, starts_egret
from engine.corpus.parse_forest import ParseForest
from engine.transform.parse_forests import binarize_forest
from engine.transform.trees import binarize_tree
from support import oracles
from support.forest_problems import (
    enumerate_trees,
    format_forest,
    generate_forest,
    list_scored_trees,
)

HEADER = "sentence 1 :\na b\n"
TAGS = "A[0,0] => a ||| 0\nB[1,1] => b ||| 0\n"


def assert_same_trees(forest, expected):
    actual, expected = list_scored_trees(forest), sorted(expected)
    assert [text for text, _ in actual] == [text for text, _ in expected]
    assert [score for _, score in actual] == pytest.approx([s for _, s in expected], abs=1e-7)


def test_a_forest_has_the_trees_and_normalized_scores_of_its_text():
    for seed in range(60):
        words, edges, root = generate_forest(seed)
        expected = [(oracles.format_tree(t), score) for t, score in enumerate_trees(edges, root)]
        forest = parse_egret(format_forest(words, edges))
        assert_same_trees(forest, expected)
        assert_same_trees(parse_egret(format_egret(forest)), expected)
        assert (forest.words, forest.count_trees()) == (tuple(words), len(expected))
        assert dict(expected)[str(forest.best_tree)] == pytest.approx(max(dict(expected).values()))
        for node, node_edges in enumerate(forest.edges):
            assert all([node, *tails] == sorted({node, *tails}) for tails, _ in node_edges)


@pytest.mark.parametrize("direction", ["left", "right", "head", "em"])
def test_a_binarized_forest_has_the_binarized_trees(direction):
    splits = {("X",): "left", ("X", "Y", "Z"): "right", ("NP", "X", "X"): "left"}
    for seed in range(30):
        text = format_forest(*generate_forest(seed, 6)[:2]).replace("Y[", "NP[")
        forest = parse_egret(text.replace("Z[", "NN[" if direction == "head" else "Z["))
        expected = [
            (str(binarize_tree(parse_tree(tree), direction, splits)), score)
            for tree, score in list_scored_trees(forest)
        ]
        assert_same_trees(binarize_forest(forest, direction, splits), expected)


def test_nodes_with_one_label_and_span_and_awkward_words_survive_writing():
    tree = parse_tree("(NP (NP (SYM |||) (SYM =>) (SYM x[0,0])))")
    forest = ParseForest.from_tree(tree)
    assert parse_egret(format_egret(forest)) == forest
    assert forest.best_tree == tree


def test_labels_lose_egrets_suffix_and_function_tags_unless_the_grammar_has_them():
    text = f"{HEADER}{TAGS}NP-SBJ^g[0,1] => A[0,0] B[1,1] ||| -1\nS^g[0,1] => NP-SBJ^g[0,1] ||| 0"
    assert str(parse_egret(text).best_tree) == "(S (NP (A a) (B b)))"
    assert str(parse_egret(text, whole_labels={"S^g"}).best_tree) == "(S^g (NP (A a) (B b)))"


def test_failed_parses_and_empty_sentences_keep_their_positions():
    good = f"{HEADER}{TAGS}S[0,1] => A[0,0] B[1,1] ||| 0\n"
    text = format_egret(None, 1, ["sentence", ":"]) + good + format_egret(None, 3) + good
    lines = text.splitlines()
    assert starts_egret(lines)
    layout = join_egret_lines(lines)
    assert [parse_egret(record.text) is None for record in layout.records] == [True, False] * 2
    assert [record.line for record in layout.records] == [1, 5, 10, 14]
    assert not layout.is_last_complete
    assert not starts_egret(["sentence", "is a word", "and so on"])


@pytest.mark.parametrize(
    ("edges", "line", "cause"),
    [
        ("A[0,0] => a", 3, "expected an edge such as"),
        ("A => a ||| 0", 3, "expected a node such as"),
        ("A[0,2] => a ||| 0", 3, r"A\[0,2\] is not a span of the sentence's 2 words"),
        ("A[0,0] => b ||| 0", 3, "word 0 of the sentence is 'a', found 'b'"),
        ("A[0,0] => a ||| nan", 3, "finite log probability, got 'nan'"),
        (f"{TAGS}S[0,1] => B[1,1] A[0,0] ||| 0", 5, "do not cover its span in order"),
        (f"{TAGS}S[0,1] => A[0,0] ||| 0", 5, "do not cover its span in order"),
        (f"{TAGS}S[0,1] => A[0,0] C[1,1] ||| 0", 5, r"no edge has the head C\[1,1\]"),
        (TAGS, 4, r"B\[1,1\] does not cover all 2 words"),
        ("S[0,1] => a b ||| 0\nT[0,1] => S[0,1] ||| 0\nS[0,1] => T[0,1] ||| 0", 4, "the cycle"),
    ],
)
def test_a_malformed_forest_is_refused_with_its_line_and_cause(edges, line, cause):
    with pytest.raises(InputError, match=f"^f.egret:{line + 10}: .*{cause}"):
        parse_egret(HEADER + edges, "f.egret", 11)


def test_a_mutated_forest_is_valid_or_raises_an_input_error():
    error_count = 0
    for seed in range(400):
        rng = random.Random(seed)
        characters = list(format_forest(*generate_forest(seed % 20)[:2]))
        characters[rng.randrange(len(characters))] = rng.choice(["", *"XZa012[],| \n"])
        try:
            forest = parse_egret("".join(characters))
        except InputError as error:
            error_count += 1
            assert error.line
        else:
            assert forest is None or forest.best_tree.words == forest.words
    assert 200 < error_count < 400
