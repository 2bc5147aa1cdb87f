"""The textbook dialect, and the warning about forgotten variables."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import EspalierError, InputError
from engine.generate.checks import check_grammar_text
from engine.grammar import (
    Rule,
    Side,
    Variable,
    build_grammar_from_rules,
    format_grammar,
    parse_grammar,
    read_grammar,
)
from engine.grammar.edits import parse_typed_rule
from engine.grammar.tolerant_parsing import rewrite_grammar_text
from workbench.project.examples import list_examples

SWAP = "S -> [NP:1] [VP:2] ||| [2] [1]"


@pytest.mark.parametrize(
    "line",
    [
        "S -> NP1 VP2, VP2 NP1",
        "S->NP1 VP2,VP2 NP1",
        "S → ⟨NP₁ VP₂, VP₂ NP₁⟩",
        "S → 〈 NP₂ VP₁ , VP₁ NP₂ 〉",
        "S --> <NP_1 VP_2, VP_2 NP_1>  # swap, as in Irish",
        "S => (NP^{1} VP^{2}, VP^{2} NP^{1})",
        "S → NP⁽¹⁾ VP⁽²⁾, VP⁽²⁾ NP⁽¹⁾",
        "S ⟶ NP① VP②, VP² NP¹",
        "⟨S → NP₁ VP₂, S → VP₂ NP₁⟩",
    ],
)
def test_each_way_to_write_a_rule_is_detected_and_read(line):
    [rule] = grammar = parse_grammar(line)
    assert (str(rule), rule.features, grammar.provenance.origin) == (SWAP, {}, "typed")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("S -> NP VP, VP NP\nNP -> I, ε\nVP -> , x", [SWAP, "NP -> I |||", "VP -> ||| x"]),
        ("N -> MP3 player, MP3 Spieler", ["N -> MP3 player ||| MP3 Spieler"]),
        ("N -> 1,000, 1.000 | a, b", ["N -> 1,000 ||| 1.000", "N -> a ||| b"]),
        ('A -> "A" ",", "|" "#" x', ['A -> A , ||| | "#" x']),
        ("S -> <s> a, b </s>", ["S -> <s> a ||| b </s>"]),
        ("X -> X1 de X2, X1 's X2 's", ["X -> [X:1] de [X:2] ||| [1] 's [2] 's"]),
        ("⟨S → NP₁, P → GN₁⟩", ["S -> [NP:1] ||| P -> [GN:1]"]),
        ("S -> a ||| b , c\nS -> S c, d S", ["S -> a ||| b , c", "S -> [S:1] c ||| d [1]"]),
    ],
)
def test_words_are_told_from_nonterminals_and_syntax(text, expected):
    assert list(map(str, parse_grammar(text))) == expected


@pytest.mark.parametrize("rule", ["a, b [0.25]", "a, b (.25)", "⟨a, b⟩ 0.25", "<a, b> / 0.25"])
def test_a_probability_follows_the_rule(rule):
    [actual] = parse_grammar(f"S -> {rule}")
    assert (str(actual), actual.features) == ("S -> a ||| b", {"logp": math.log(0.25)})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("S -> NP1 VP2", "expected a comma"),
        ("S -> a, b, c", "expected one comma between the two sides, found 2"),
        ("S -> NP1 VP2, NP1", "VP2 is not on the target side"),
        ("S -> S S, S S", "S occurs twice on one side; number the nonterminals"),
        ("S -> A₁ B₁, A₁ B₁", "the index 1 occurs twice"),
        ("S -> ⟨a, b", "⟨ is not closed"),
        ("S -> tea, ocha 0.5", "0.5 could be a weight or a word"),
        ("S -> [NP] a, b [NP]", "a nonterminal is written NP1"),
        ("VP -> run, hashiru|walk,aruku", "between alternatives has a space on each side"),
        ("S -> a, b [0]", "probability"),
    ],
)
def test_an_error_names_its_file_line_and_cause(write, line, cause):
    text = f"\ufeff# rules\r\nS -> x, y | y, z\r\n\r\n{line}\r\n"
    with pytest.raises(InputError, match=f"rules:4: .*{cause}"):
        read_grammar(write("rules", text))
    [diagnostic] = check_grammar_text(text[1:].replace("\r", ""))[1]
    assert diagnostic.line == 4 and diagnostic.is_error and cause in diagnostic.text


def test_an_index_that_links_two_labels_gets_a_warning():
    texts = [diagnostic.text for diagnostic in check_grammar_text("S -> NP1 VP2, VP1 NP2")[1]]
    assert any(text.startswith("an index links NP to VP") for text in texts)


def test_other_notations_are_not_taken_for_it():
    assert str(parse_grammar("S -> 'a' ',' | 'b, c'")[0]) == "S -> a , ||| a ,"
    with pytest.raises(InputError, match=r":2: expected \|\|\|"):
        parse_grammar("S -> a ||| b\nS -> hello , world")


LABELS = st.sampled_from(["S", "NP", "X", "X1", "x", ",", "A→B", "NP/VP", "<", "V₁"])
WORDS = LABELS | st.text('aS1₁,|<>⟨()[]"\\#%ε.0_→-=', min_size=1, max_size=4)
FEATURES = st.just({}) | st.dictionaries(
    st.sampled_from(["logp", "f"]), st.floats(-9, 9) | st.just(math.log(0.3)), min_size=1
)


@st.composite
def generate_rule(draw):
    rank = draw(st.integers(0, 3))
    sides = []
    for order in range(rank), draw(st.permutations(range(rank))):
        leaves = [Variable(child, draw(LABELS)) for child in order]
        for word in draw(st.lists(WORDS, max_size=3)):
            leaves.insert(draw(st.integers(0, len(leaves))), word)
        sides.append(Side(draw(LABELS), tuple(leaves)))
    return Rule(*sides, draw(FEATURES))


@given(st.lists(generate_rule(), min_size=1, max_size=4))
def test_any_flat_grammar_survives_writing_and_reading(rules):
    grammar = build_grammar_from_rules(rules)
    assert list(parse_grammar(format_grammar(grammar, "textbook"))) == list(grammar)


def test_the_writer_prints_as_a_textbook_does_and_refuses_trees():
    text = format_grammar(parse_grammar(f"{SWAP} ||| 0.3\nNP -> the |||"), "textbook")
    assert text == "S → ⟨NP₁ VP₂, VP₂ NP₁⟩ [0.3]\nNP → ⟨the, ε⟩\n"
    with pytest.raises(EspalierError, match=r"rule 1 .* trees"):
        format_grammar(parse_grammar("(S (A a)) ||| b"), "textbook")


def test_rewriting_the_examples_keeps_their_rules_and_comments():
    paths = [path for example in list_examples() if (path := example / "grammar.txt").exists()]
    rewritten_count = 0
    for text in (path.read_text("utf-8") for path in paths):
        textbook_text = rewrite_grammar_text(text, "textbook")
        rewritten_count += textbook_text.count("⟨")
        for actual in textbook_text, rewrite_grammar_text(textbook_text, "espalier"):
            assert list(parse_grammar(actual)) == list(parse_grammar(text))
            assert actual.count("#") == text.count("#")
    assert rewritten_count > 50


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("S -> NP1 VP2, ||| NP1 VP2", ["NP1", "VP2"]),
        ("S -> NP1 VP2, NP1 VP2 |||", ["NP1", "VP2"]),
        ("S -> NP [A] ||| [A] NP", ["NP"]),
        ("S -> Noun ran ||| lief", ["Noun"]),
        ("S -> PP A, A PP", ["PP"]),
        ('S -> "NP" [A] ||| "NP" [A]', []),
        ("S -> I saw A USA MP3 ||| USA MP3", []),
    ],
)
def test_a_forgotten_variable_gets_a_warning_on_its_line(line, expected):
    diagnostics = check_grammar_text(f"S -> [A] [Noun] ||| [A] [Noun]\n{line}\nA -> a ||| b")[1]
    warnings = [(d.line, d.text.split()[0]) for d in diagnostics if "read as a word" in d.text]
    assert warnings == [(2, word) for word in expected]


def test_a_single_typed_rule_needs_indices():
    assert str(parse_typed_rule("S -> NP1 VP2, VP2 NP1")) == SWAP
    with pytest.raises(EspalierError, match="NP is read as a word; write NP1"):
        parse_typed_rule("S -> NP VP, VP NP")
