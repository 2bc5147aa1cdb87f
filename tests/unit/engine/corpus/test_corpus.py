import random

import nltk
import pytest

from engine.core.errors import InputError
from engine.corpus import Tree, parse_tree, read_corpus, read_sentences, read_trees
from engine.corpus.links import Alignment
from engine.transform import binarize_tree
from support import oracles

SAMPLE_TREE = "(S (NP (PRP I)) (VP (VBD ran)))"
TREE_FORMATS = {
    "penn": (
        "\n( (S \n    (NP-SBJ-1 (PRP I) )\n    (VP (VBD ran) \n      (NP=2 (-NONE- *-1) ))))\n" * 2,
        [f"(ROOT {SAMPLE_TREE})"] * 2,
    ),
    "berkeley": (
        f"( {SAMPLE_TREE} )\n(())\n-12.5\t( {SAMPLE_TREE} )\n",
        [f"(ROOT {SAMPLE_TREE})", None, f"(ROOT {SAMPLE_TREE})"],
    ),
    "egret labels": ("( (S^g (@NP (DT a) (NN b))) )", ["(ROOT (S^g (@NP (DT a) (NN b))))"]),
    "stanford": (
        "(ROOT\n  (S\n    (NP (PRP I))\n    (VP (VBD ran))))\n\n(ROOT (X a))\n\n",
        [f"(ROOT {SAMPLE_TREE})", "(ROOT (X a))"],
    ),
    "bllip": (f"<s1> (S1 {SAMPLE_TREE})\n<2> (S1 {SAMPLE_TREE})", [f"(S1 {SAMPLE_TREE})"] * 2),
    "benepar": (f"{SAMPLE_TREE}\n", [SAMPLE_TREE]),
    "blank line fails": (
        f"{SAMPLE_TREE}\n\n(ROOT ())\n{SAMPLE_TREE}\n\n\n",
        [SAMPLE_TREE, None, None, SAMPLE_TREE],
    ),
    "doubled spaces": ("  (S  (NP\t(PRP I) )(VP (VBD ran)))  \n" * 2, [SAMPLE_TREE] * 2),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("tree_format", TREE_FORMATS)
def test_tree_formats(write, tree_format, newline):
    text, expected = TREE_FORMATS[tree_format]
    trees = read_trees(write("trees", text.replace("\n", newline)))
    assert [tree and str(tree) for tree in trees] == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(NP (CD 1\u00a01/2) (PU \u3000))", ("1\u00a01/2", "\u3000")),
        ("(PRN (-LRB- () (NN a) (-RRB- )))", ("(", "a", ")")),
        ("(PRN (( () (NN a) () )))", ("(", "a", ")")),
        ("(PRN (-LRB- -LRB-) (NN New York))", ("-LRB-", "New", "York")),
    ],
)
def test_special_character_leaves_keep_their_positions(write, text, words):
    assert [tree.words for tree in read_trees(write("trees", f"{text}\n {text}\n"))] == [words] * 2


def test_function_tags_stay_where_a_grammar_has_them():
    tree = parse_tree("(S-TPC (NP-TMP (-LRB- a)) (名詞-一般 b) (B-NP c))", {"NP-TMP"})
    assert str(tree) == "(S (NP-TMP (-LRB- a)) (名詞-一般 b) (B-NP c))"


@pytest.mark.parametrize(
    ("invalid_text", "cause"),
    [
        ("(S (NP a)", "unclosed brackets"),
        ("(S (NP a)))", "after the end"),
        ("(S (NP a)) (S (NP a))", "after the end"),
        ("(S (NP) (VP b))", "no children"),
        ("(S ((NP a)))", "no label"),
        ("(S (NP ) (VP b))", "no children"),
        ("I ran", "expected a tree"),
    ],
)
def test_a_bad_tree_is_named_by_line(write, invalid_text, cause):
    with pytest.raises(InputError, match=f"trees:3: .*{cause}"):
        read_trees(write("trees", f"{SAMPLE_TREE}\n{SAMPLE_TREE}\n{invalid_text}\n{SAMPLE_TREE}\n"))


def test_sentences_that_start_with_a_bracket_are_not_trees(write):
    assert read_sentences(write("text", "( applause )\n(a) b c\n")) == [
        ("(", "applause", ")"),
        ("(a)", "b", "c"),
    ]
    assert read_sentences(write("trees", SAMPLE_TREE)) == [("I", "ran")]


def test_trees_agree_with_nltk():
    for seed in range(30):
        text = oracles.format_tree(oracles.generate_tree(random.Random(seed), 4))
        assert parse_tree(text).to_nltk() == nltk.Tree.fromstring(text)
        assert Tree.from_nltk(nltk.Tree.fromstring(text)) == parse_tree(text)


@pytest.fixture
def corpus(write):
    def read_texts(trees, target, links, **options):
        return read_corpus(
            write("trees", trees), write("target", target), write("links", links), **options
        )

    return read_texts


def test_unusable_pairs_keep_their_indices(corpus):
    pairs = corpus(
        f"{SAMPLE_TREE}\n(())\n{SAMPLE_TREE}\n{SAMPLE_TREE}\n",
        "a b\nc\n\nd\n\n\n",
        "1-1 0-0 0-0\n5-5\n\n\n",
    )
    assert pairs[0].links == ((0, 0), (1, 1))
    assert pairs.find_unusable_pairs() == {
        "failed parse": [2],
        "empty sentence": [3],
        "no links": [4],
    }


def test_alignments_are_read_in_either_direction(corpus):
    files = (f"{SAMPLE_TREE}\n{SAMPLE_TREE}\n", "a\na b c\n", "0-0\n2-1\n")
    with pytest.raises(InputError, match=r"links:2: the link 2-1 .* so reverse them"):
        corpus(*files)
    assert corpus(*files, reverse_links=True)[1].links == ((1, 2),)


@pytest.mark.parametrize(
    ("trees", "target", "links", "message"),
    [
        (f"{SAMPLE_TREE}\n{SAMPLE_TREE}", "a", "0-0\n0-0", "target:1: the file ends after 1 entr"),
        (
            SAMPLE_TREE,
            "a b",
            "0-0 2-2",
            "links:1: the link 2-2 is out of range for 2 source and 2 target",
        ),
        (SAMPLE_TREE, "a b", "0:0", "links:1: expected a link"),
    ],
)
def test_files_are_checked_against_each_other(corpus, trees, target, links, message):
    with pytest.raises(InputError, match=message):
        corpus(trees, target, links)


@pytest.mark.parametrize(
    ("direction", "expected"),
    [
        ("left", "(VP (VP' (VP' (RB a) (VB b)) (NP c)) (PP d))"),
        ("right", "(VP (RB a) (VP' (VB b) (VP' (NP c) (PP d))))"),
        ("head", "(VP (RB a) (VP' (VP' (VB b) (NP c)) (PP d)))"),
    ],
)
def test_tree_binarization_gives_the_expected_trees(direction, expected):
    assert str(binarize_tree(parse_tree("(VP (RB a) (VB b) (NP c) (PP d))"), direction)) == expected


@pytest.mark.parametrize("direction", ["left", "right", "head"])
def test_deleting_the_bars_restores_the_tree(direction):
    def remove_bar_nodes(node):
        if isinstance(node, str):
            return [node]
        assert len(node) <= 2
        children = [part for child in node for part in remove_bar_nodes(child)]
        return children if node.label().endswith("'") else [nltk.Tree(node.label(), children)]

    for seed in range(40):
        tree = parse_tree(
            oracles.format_tree(oracles.generate_tree(random.Random(seed), 3, max_children=5))
        )
        binary = binarize_tree(tree, direction)
        assert remove_bar_nodes(binary.to_nltk()) == [tree.to_nltk()]
        assert binarize_tree(binary, direction) == binary


@pytest.mark.parametrize(("reverse", "expected"), [(False, ((0, 2),)), (True, ((2, 0),))])
def test_an_offset_applies_to_both_positions_of_a_link(reverse, expected):
    assert Alignment(((1, 3),), ((1, 3),)).transform_links(reverse, -1) == (expected, expected)
