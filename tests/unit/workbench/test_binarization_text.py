"""The costs and the named rules that the window shows for a binarization."""

import re
from itertools import permutations, product

import pytest

from engine.grammar.typesetting import typeset_rule
from engine.transform import bracket, cost_of
from workbench.statistics.complexity_text import DecodingModel
from workbench.statistics.rule_costs import COMPARED_SCHEMES, parse_rule_or_permutation
from workbench.statistics.virtual_rules import build_named_parts, describe_gaps

MODELS = [DecodingModel(order, on_trees) for on_trees in (False, True) for order in (2, 3)]


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [("source", [9, 15, 7, 13]), ("synchronous", [7, 11, 5, 9]), ("target", [9, 13, 5, 9])],
)
def test_the_exponents_are_those_of_huang_2007(scheme, expected):
    assert [m.compute_exponent(cost_of(bracket([1, 3, 2], scheme))) for m in MODELS] == expected


def test_the_arithmetic_evaluates_to_the_exponent():
    for permutation, scheme in product(permutations(range(5)), COMPARED_SCHEMES):
        cost = cost_of(bracket(permutation, scheme))
        for model in MODELS:
            match = re.search(
                r"= (\d+) \+ (\d+)·(\d+) = (\d+)", " ".join(model.format_arithmetic(cost))
            )
            parsing, factor, context_length, result = map(int, match.groups())
            assert parsing + factor * context_length == result == model.compute_exponent(cost)


@pytest.mark.parametrize("scheme", COMPARED_SCHEMES)
@pytest.mark.parametrize("source", ["[X:1] [X:2] [X:3] [X:4]", "a [X:1] b [X:2] [X:3] b [X:4] c"])
def test_inlining_the_named_parts_restores_the_rule(scheme, source):
    """Equal labels make the splitter share virtual symbols, which the names must tell apart."""
    for permutation in permutations(range(1, 5)):
        target = " w ".join(f"[{child}]" for child in permutation)
        rule = parse_rule_or_permutation(f"S -> {source} ||| {target}")
        top, *parts = (part.rule for part in build_named_parts(rule, bracket(permutation, scheme)))
        for side_index, expected in enumerate(rule.sides):
            leaves = top.sides[side_index].leaves
            for side in (part.sides[side_index] for part in parts):
                segments = {side.label + "′" * n: part for n, part in enumerate(side.segments)}
                leaves = tuple(inner for leaf in leaves for inner in segments.get(leaf, [leaf]))
            assert leaves == expected.leaves


def test_a_virtual_nonterminal_is_named_by_its_children():
    rule = parse_rule_or_permutation("S -> [NP] [PP] [VP] ||| [NP] [VP] [PP]")
    tree = bracket(rule.permutation, "target")
    _, (node, part) = build_named_parts(rule, tree)
    assert typeset_rule(part) == "V[NP,VP] → ⟨NP₁ ⊔ VP₃, NP₁ VP₃⟩"
    assert describe_gaps(tree, node) == "source gap"
