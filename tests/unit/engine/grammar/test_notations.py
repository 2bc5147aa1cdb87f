"""The editor's grammar diagnostics, and conversions to other notations."""

import itertools
import math

import nltk
import pytest

from engine.core.errors import EspalierError
from engine.generate.checks import check_grammar_text
from engine.grammar import cfg, from_nltk, invert, parse_grammar, to_nltk
from engine.grammar.dialects.nltk_text import parse_nltk
from engine.grammar.notations import (
    format_itg_brackets,
    format_permutation_matrix,
    in_each_notation,
)
from engine.search import Translator
from workbench.ui.dialogs.notation_help import CARD


def test_every_bad_line_is_found_and_the_rest_still_read():
    parsed, diagnostics = check_grammar_text(
        "S -> a ||| b\nS -> [A] ||| b\n\nS -> (a ||| b\nS -> c ||| d ||| 0"
    )
    assert [(diagnostic.line, diagnostic.is_error) for diagnostic in diagnostics] == [
        (2, True),
        (4, True),
        (5, True),
    ]
    assert len(parsed.grammar) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("S -> [A] ||| [A]\nA -> a ||| b", []),
        ("S -> a ||| b\nT -> a ||| b\nS -> c ||| d\nT -> c ||| d", [((2, 4), "T is unreachable")]),
        ("S -> a ||| b\nS -> [A] ||| [A]\nA -> a [A] ||| [A]", [((3,), "A is unproductive")]),
        ("S -> a ||| b\nS -> [S] [E] ||| [S] [E]\nE -> ||| x", [((2,), "S is cyclic")]),
        ("S -> a ||| b\nS -> [S] [E] ||| [S] [E]\nE -> e ||| x", []),
        ("S -> a ||| b || 0.5 # ||", [((1,), "|| is read as a word; fields are separated by |||")]),
        ("%start T\nS -> a ||| b", [((), "T is unproductive"), ((2,), "S is unreachable")]),
        ("([S:1] a) ||| ([1] b)\n(S c (S [...])) ||| (S (S [...]) d)", []),
        ("(S a) ||| (S b)\n([S:1]! a) ||| ([1] b)", [((2,), "S* is unproductive")]),
    ],
)
def test_warnings_identify_the_offending_rules(text, expected):
    assert [
        (diagnostic.lines, diagnostic.text.split(":")[0])
        for diagnostic in check_grammar_text(text)[1]
    ] == expected


def test_the_help_card_is_in_the_notation():
    parsed, diagnostics = check_grammar_text(CARD)
    assert len(parsed.grammar) == 10
    assert not any(diagnostic.is_error for diagnostic in diagnostics)


def create_rule(permutation):
    source = " ".join(f"[{'ABCDEF'[n]}]" for n in range(len(permutation)))
    return parse_grammar(f"S -> {source} ||| {' '.join(f'[{n + 1}]' for n in permutation)}")[0]


def test_itg_brackets_exist_for_just_the_binarizable_permutations():
    counts = [
        sum(
            format_itg_brackets(create_rule(p)) is not None
            for p in itertools.permutations(range(n))
        )
        for n in range(1, 6)
    ]
    assert counts == [1, 2, 6, 22, 90]
    assert format_itg_brackets(create_rule((0, 4, 2, 3, 1))) == "S → [A ⟨B [C D] E⟩]"
    assert format_permutation_matrix(create_rule((0, 2, 1))) == ["■ · ·", "· · ■", "· ■ ·"]


def test_a_tree_adjoining_rule_in_each_notation():
    [rule] = parse_grammar("([VP:1] often (VP [...])) ||| (VP (VP [...]) ([1] souvent))")
    assert in_each_notation(rule) == {
        "Translation schema": None,
        "Paired rules": "⟨VP₁(often VP*),  VP(VP* VP₁(souvent))⟩",
        "ITG": None,
        "Multitext": "[VP, VP] ⇒ [(1, 2; 1), (; 1, 3, 1)] ⋈ [(VP, VP), (often, ∅), (∅, souvent)]",
    }


def test_inverting_swaps_features_counts_and_links():
    text = "X -> a b [A] [B] ||| (Y [B] c [A]) ||| egfp=-1 fgel=-2 w=1 f=3 ||| 1 2 3 ||| 1-0"
    [rule] = inverse = invert(grammar := parse_grammar(text))
    assert str(rule) == str(grammar[0].inverse) == "(Y [B:1] c [A:2]) ||| X -> a b [2] [1]"
    assert rule.features == {"fgep": -1, "egfl": -2, "w": 2, "f": 3}
    assert (rule.counts, rule.links) == ((1, 3, 2), ((0, 1),))
    assert list(invert(inverse)) == list(grammar)


def test_the_start_survives_inverting_and_filtering():
    grammar = parse_grammar("S -> [A] c ||| T -> [A] d\nS -> [A] ||| T -> [A]\nA -> a ||| b")
    assert Translator(invert(grammar)).translate("b d").text == "a c"
    assert Translator(grammar.select([2, 1])).translate("a").steps.steps[0].rule.target.label == "T"


def test_segments_out_of_order_cannot_become_a_source():
    with pytest.raises(EspalierError, match="cannot invert the rule S -> "):
        invert(parse_grammar("S -> [A] ||| [1.2] [1]"))


SCFG = """
S -> [NP] [V] ||| [V] [NP]
NP -> it's ||| es ||| 0.1
NP -> it's ||| er ||| 0.3
NP -> she ||| sie ||| 0.1
V -> ||| ist
"""


def test_each_side_as_an_nltk_grammar(write):
    grammar = parse_grammar(SCFG)
    [tree] = nltk.ViterbiParser(to_nltk(grammar, "target")).parse(["ist", "er"])
    assert tree.prob() == pytest.approx(0.6)
    source = to_nltk(grammar)
    assert [p.prob() for p in source.productions(nltk.Nonterminal("NP"))] == pytest.approx(
        [0.8, 0.2]
    )
    assert parse_nltk(cfg.format_nltk(source), "g").productions() == source.productions()
    assert type(to_nltk(grammar, probabilities=False)) is nltk.CFG


def test_an_nltk_grammar_parses_as_nltk_does():
    pcfg = nltk.PCFG.fromstring("%start S\nA -> 'a' [0.4] | '(' [0.6]\nS -> S S [0.3] | A [0.7]")
    words = ["a", "(", "a", "a"]
    actual = Translator(from_nltk(pcfg)).nbest(words, 99)
    expected = list(nltk.InsideChartParser(pcfg).parse(words))
    assert [math.exp(derivation.score) for derivation in actual] == pytest.approx(
        [t.prob() for t in expected]
    )
    assert {derivation.words for derivation in actual} == {tuple(words)}
