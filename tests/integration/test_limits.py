"""Tests that inputs at the documented size limits work, and that larger ones are rejected."""

import pytest

from engine.core.errors import InputError
from engine.corpus import Corpus, SentencePair, parse_tree
from engine.corpus.pairs import MAX_WORDS
from engine.extract import GhkmSettings, extract_rules
from engine.grammar import format_grammar, parse_grammar
from engine.grammar.notations import in_each_notation
from engine.grammar.packing import MAX_DEPTH, MAX_RANK
from engine.parse.matching import MAX_TREE_SIZE
from engine.search import Translator
from workbench.batch import translate_all


def format_unary_chain(depth, foot="a"):
    return f"{'(S ' * depth}{foot}{')' * depth}"


def format_reversing_rule(rank):
    numbers = range(1, rank + 1)
    source = " ".join(f"[A:{number}]" for number in numbers)
    return f"(S {source}) ||| {' '.join(f'[{number}]' for number in reversed(numbers))}"


def test_the_widest_and_the_deepest_rule_are_usable(small_lm):
    grammar = parse_grammar(
        f"{format_reversing_rule(MAX_RANK)}\n{format_unary_chain(MAX_DEPTH)} ||| u\n(A a) ||| v"
    )
    inputs = f"(S (A b) {'(A a) ' * (MAX_RANK - 1)})", format_unary_chain(MAX_DEPTH)
    wide, deep = translate_all(Translator(grammar, small_lm), inputs, trees=True, steps=True)
    assert (wide.text, deep.text) == ("v " * (MAX_RANK - 1) + "b", "u")
    assert all(any(in_each_notation(rule).values()) for rule in grammar)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (format_reversing_rule(MAX_RANK + 1), "1,000 variables"),
        (f"{format_unary_chain(MAX_DEPTH + 1)} ||| b", "200 nodes"),
    ],
    ids=["rank", "depth"],
)
def test_a_rule_over_a_limit_is_rejected_with_its_line(rule, cause):
    with pytest.raises(InputError, match=f":2: .*{cause}"):
        parse_grammar(f"(A a) ||| b\n{rule}")


@pytest.mark.parametrize(
    ("rules", "ordinary_input", "oversized_input", "cause"),
    [
        ("X -> a ||| b", "a", "a " * (MAX_WORDS + 1), "1,000 words"),
        ("(S a) ||| b", "(S a)", format_unary_chain(MAX_TREE_SIZE), "20,000 nodes"),
        ("(S a) ||| b", "(S a)", f"(S {'(S a) ' * (MAX_RANK + 1)})", "1,000 children"),
    ],
    ids=["length", "depth", "rank"],
)
def test_an_input_over_a_limit_fails_only_its_own_line(
    rules, ordinary_input, oversized_input, cause
):
    outcomes = list(
        translate_all(
            Translator(parse_grammar(rules)), [ordinary_input, oversized_input, ordinary_input]
        )
    )
    assert [outcome.text for outcome in outcomes] == ["b", "", "b"] and cause in outcomes[1].problem


def test_extraction_makes_no_rule_over_a_limit():
    def make_pair(tree, length=1):
        return SentencePair(parse_tree(tree), ("b",) * length, ((0, 0),))

    unaligned = f"(S (A a) {format_unary_chain(MAX_DEPTH, 'c')})"
    corpus = Corpus([make_pair(unaligned), make_pair("(B a)", MAX_WORDS + 1)])
    rules = extract_rules(corpus, GhkmSettings(1, "none", None, None))
    assert [rule.source_text for rule in parse_grammar(format_grammar(rules))] == ["(A a)"]
    assert corpus.find_unusable_pairs() == {"more than 1,000 words": [2]}
