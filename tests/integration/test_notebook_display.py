"""The display methods that Jupyter calls. Their markup is parsed as XML."""

from itertools import pairwise
from xml.etree import ElementTree

import pytest

from engine.corpus import Tree, parse_tree
from engine.features import RenamedFeature
from engine.grammar import parse_grammar, parse_rule
from engine.search import Translator

MARKUP_WORD = "<script>&amp;'"


def list_drawings(markup):
    """Return the text elements of each drawing in `markup`, in preorder."""
    root = ElementTree.fromstring(f"<root>{markup}</root>")
    return [svg.findall("{*}text") for svg in root.iterfind(".//{*}svg")]


def list_labels(markup):
    return [" ".join(text.text for text in texts) for texts in list_drawings(markup)]


def list_tables(markup):
    return [
        [[cell.text for cell in row] for row in body]
        for body in ElementTree.fromstring(markup).iter("tbody")
    ]


@pytest.mark.parametrize("method", [Tree._repr_html_, Tree._repr_svg_])
def test_tree_has_escaped_labels_below_their_parents(method):
    tree = Tree(("S", "A", MARKUP_WORD, "B", "a\x01"), (5, 3, 3, 5, 5))
    (texts,) = list_drawings(method(tree))
    assert [text.text for text in texts] == ["S", "A", MARKUP_WORD, "B", "a\ufffd"]
    root, left, left_word, right, right_word = (float(text.get("y")) for text in texts)
    assert root < left == right < left_word == right_word


def test_chinese_words_do_not_overlap():
    markup = parse_tree("(S 中华人民共和国 万里长城 北京大学)")._repr_svg_()
    font_size = float(ElementTree.fromstring(markup).get("font-size"))
    for left, right in pairwise(list_drawings(markup)[0][1:]):
        distance = float(right.get("x")) - float(left.get("x"))
        assert distance > font_size * (len(left.text) + len(right.text)) / 2


def test_deep_tree_is_drawn_without_recursion():
    (texts,) = list_drawings(Tree(("X",) * 3000, (3000,) * 3000)._repr_html_())
    assert len(texts) == 3000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(S [A] (B b [C])) ||| [C] x [A]", ["S A:1 B b C:2", "S C:2 x A:1"]),
        ("X -> a |||", ["X a", "X ε"]),
        ("X -> a [...] b ||| c", ["X a ... b", "X c"]),
    ],
)
def test_rule_shows_both_sides(text, expected):
    assert list_labels(parse_rule(text)._repr_html_()) == expected


def test_grammar_lists_its_first_rules():
    lines = [f"X -> w{index} ||| {MARKUP_WORD} ||| <f>={index}" for index in range(25)]
    markup = parse_grammar("\n".join(lines))._repr_html_()
    (rows,) = list_tables(markup)
    assert "10 of 25" in markup and len(rows) == 10
    assert rows[3] == ["3", "X -> w3", MARKUP_WORD, "<f>=3"]


def test_derivation_shows_its_trees_its_rules_and_features_that_sum_to_its_score(small_lm):
    grammar = parse_grammar(f"(S [A] [B]) ||| [B] [A] ||| f=2\n(A a) ||| {MARKUP_WORD} ||| f=1")
    weights, features = {"f": 0.5, "LM0": 0.2, "unk": -1}, [RenamedFeature("lm", "LM0", 2.0)]
    translator = Translator(grammar, small_lm, weights, features=features)
    derivation = translator.translate("(S (A a) (B u))")
    markup = derivation._repr_html_()
    assert list_labels(markup) == ["S A a B u", f"S B u A {MARKUP_WORD}"]
    rule_rows, feature_rows = list_tables(markup)
    assert [row[1] for row in rule_rows] == [
        "S(A₁ B₂) → B₂ A₁",
        "B(u) → u",
        f"A(a) → {MARKUP_WORD}",
    ]
    assert sum(float(row[3]) for row in feature_rows) == pytest.approx(derivation.score, abs=1e-3)


def test_empty_translation_has_no_target_tree():
    derivation = Translator(parse_grammar("(S a) |||")).translate("(S a)")
    assert list_labels(derivation._repr_html_()) == ["S a"]
