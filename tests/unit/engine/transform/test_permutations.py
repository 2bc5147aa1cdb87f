"""Permutations: published counts, trees and exponents, and brute force over the definitions."""

import itertools
import math
import random
from collections import Counter
from functools import cache

import numpy as np
import pytest

from engine.core.errors import EspalierError
from engine.core.ragged import Ragged
from engine.grammar.blocks import compute_minimal_ranks
from engine.transform import (
    bitext_exponents,
    blocking_children,
    bracket,
    cost_of,
    counting,
    factorize,
    parse_bracketing,
)
from engine.transform.optimal import EXACT_RANK
from engine.transform.permutations import parse_permutation

COUNTS_BY_MAX_RANK = {
    2: [1, 2, 6, 22, 90, 394, 1806, 8558, 41586],
    3: [1, 2, 6, 22, 90, 394, 1806, 8558],
    4: [1, 2, 6, 24, 114, 590, 3198, 17882],
    5: [1, 2, 6, 24, 120, 674, 3966, 23858],
    6: [1, 2, 6, 24, 120, 720, 4702, 31310],
    7: [1, 2, 6, 24, 120, 720, 5040, 37394],
}
SIMPLE = [1, 2, 0, 2, 6, 46, 338, 2926, 28146]


def list_permutations(length):
    return itertools.permutations(range(length))


@cache
def count_by_minimal_rank(length):
    return Counter(compute_minimal_ranks(Ragged.from_rows(list_permutations(length))).tolist())


def compute_quadratic_reductions(permutation):
    """After each shift, reduce the fewest entries that make a block."""
    stack, reductions = [], []
    for value in permutation:
        stack.append((value, [value]))
        entry_count = 2
        while entry_count <= len(stack):
            values = [value for _, covered in stack[-entry_count:] for value in covered]
            if max(values) - min(values) + 1 == len(values):
                reductions.append([node for node, _ in stack[-entry_count:]])
                stack[-entry_count:] = [(len(permutation) + len(reductions) - 1, values)]
                entry_count = 1
            entry_count += 1
    return reductions


def generate_nested_permutation(rng, length):
    """Generate a permutation with nested blocks, which a shuffle almost never has."""
    if length == 1:
        return [0]
    cuts = [
        0,
        *sorted(rng.sample(range(1, length), min(rng.randint(1, 5), length - 1))),
        length,
    ]
    blocks = [
        [low + value for value in generate_nested_permutation(rng, high - low)]
        for low, high in itertools.pairwise(cuts)
    ]
    return [value for block in rng.sample(blocks, len(blocks)) for value in block]


def compute_boundaries(permutation, children):
    target_indices = {child: index for index, child in enumerate(permutation)}
    sides = [set(children), {target_indices[child] for child in children}]
    return [
        {offset for n in side for offset in (n, n + 1) if (offset in side) != (offset - 1 in side)}
        for side in sides
    ]


def compute_best_exponent(permutation, target_weight=1, one_at_a_time=False):
    """Minimize the exponent over all binary trees, counting each step's distinct boundaries."""

    @cache
    def minimize_exponent(children):
        steps = []
        for size in [1] if one_at_a_time else range(1, len(children) // 2 + 1):
            for part in itertools.combinations(children, size) if len(children) > 1 else ():
                complement = tuple(child for child in children if child not in part)
                (s1, t1), (s2, t2) = (
                    compute_boundaries(permutation, part),
                    compute_boundaries(permutation, complement),
                )
                steps.append(
                    max(
                        len(s1 | s2) + target_weight * len(t1 | t2),
                        minimize_exponent(part),
                        minimize_exponent(complement),
                    )
                )
        return min(steps, default=0)

    return minimize_exponent(tuple(sorted(permutation)))


@pytest.mark.parametrize("rank", COUNTS_BY_MAX_RANK)
def test_counts_by_minimal_rank(rank):
    lengths = range(1, len(COUNTS_BY_MAX_RANK[rank]) + 1)
    actual = [
        sum(n for k, n in count_by_minimal_rank(length).items() if k <= rank) for length in lengths
    ]
    assert actual == COUNTS_BY_MAX_RANK[rank]
    assert [counting.count_permutations(length, rank) for length in lengths] == COUNTS_BY_MAX_RANK[
        rank
    ]


def test_counts_of_simple_permutations():
    assert [count_by_minimal_rank(length)[length] for length in range(1, 10)] == SIMPLE
    assert [counting.simple_permutations(length) for length in range(1, 10)] == SIMPLE
    for rank in range(2, 10):
        within = sum(
            count for minimal, count in count_by_minimal_rank(9).items() if minimal <= rank
        )
        assert counting.count_permutations(9, rank) == within


def test_growth_bases():
    bases = [counting.growth_base(rank) for rank in range(2, 8)]
    assert bases == pytest.approx([5.828, 5.828, 6.874, 7.328, 7.825, 8.264], abs=5e-4)
    for rank, base in enumerate(bases, 2):
        ratio = counting.count_permutations(100, rank) / counting.count_permutations(99, rank)
        assert ratio * (100 / 99) ** 1.5 == pytest.approx(base, rel=0.005)


def test_proportions_approach_their_limits():
    for rank_deficit in range(4):
        gaps = []
        for length in 20, 60:
            rank = length - rank_deficit
            exactly = counting.count_permutations(length, rank)
            exactly -= counting.count_permutations(length, rank - 1)
            gaps.append(
                abs(exactly / math.factorial(length) - counting.limiting_share(rank_deficit))
            )
        assert gaps[1] < min(gaps[0], 0.02)


@pytest.mark.parametrize(
    ("permutation", "tree", "rank"),
    [
        ((5, 7, 4, 6, 1, 2, 3), "<(2,4,1,3){5,7,4,6},[[1,2],3]>", 4),
        ((2, 4, 1, 3), "(2,4,1,3){2,4,1,3}", 4),
        ((1, 5, 3, 4, 2), "[1,<<5,[3,4]>,2>]", 2),
    ],
)
def test_factorization_trees(permutation, tree, rank):
    actual = factorize(permutation)
    assert (str(actual).replace(" ", ""), actual.rank) == (tree, rank)
    assert str(parse_bracketing(str(actual), permutation)) == str(actual)


def test_the_linear_factorization_makes_the_quadratic_one_s_reductions():
    rng = random.Random(0)
    long = (generate_nested_permutation(rng, rng.randint(9, 80)) for _ in range(1500))
    for permutation in itertools.chain(*map(list_permutations, range(1, 8)), long):
        groups = [group.tolist() for group in factorize(permutation).groups]
        assert groups == compute_quadratic_reductions(permutation)


def test_a_million_values():
    """Each half stays on the stack to the end, which costs the quadratic version 10¹¹ steps."""
    values = np.arange(1_000_000)
    assert factorize(np.concatenate([values[1::2], values[::2]])).rank == 1_000_000
    assert factorize(values[::-1]).rank == 2


def test_binarization_fails_just_where_a_pattern_occurs():
    for permutation in itertools.chain(*map(list_permutations, range(1, 8))):
        patterns = [
            four
            for four in itertools.combinations(permutation, 4)
            if [sorted(four).index(value) + 1 for value in four] in ([2, 4, 1, 3], [3, 1, 4, 2])
        ]
        assert blocking_children(permutation) in (patterns or [None])
        assert (bracket(permutation, "synchronous").rank > 2) == bool(patterns)


@pytest.mark.parametrize(
    ("scheme", "spans", "bounds", "counted"),
    [
        ("source", (1, 2), [9, 15, 7, 13], [9, 15, 7, 13]),
        ("synchronous", (1, 1), [7, 11, 5, 9], [7, 11, 5, 9]),
        ("target", (2, 1), [9, 13, 5, 9], [8, 12, 5, 9]),
    ],
)
def test_exponents_by_the_formula_and_by_free_variables(scheme, spans, bounds, counted):
    cost, cases = (
        cost_of(bracket((1, 3, 2), scheme)),
        [(2, False), (3, False), (2, True), (3, True)],
    )
    assert cost[:2] == spans
    assert [cost.bound(*case) for case in cases] == bounds
    assert [cost.counted(*case) for case in cases] == counted


def test_spans_reach_half_the_rank():
    for length in range(2, 7):
        for scheme, side in ("source", 1), ("target", 0):
            max_fan_out = max(
                cost_of(bracket(candidate, scheme))[side] for candidate in list_permutations(length)
            )
            assert max_fan_out == (math.ceil(length / 2) if length > 2 else 1)


@pytest.mark.parametrize(
    ("permutation", "naive", "optimal", "with_hooks"),
    [
        ((1, 3, 2), 8, 6, 9),
        ((2, 4, 1, 3), 10, 8, 11),
        ((5, 7, 4, 6, 1, 2, 3), 16, 8, 11),
        ((4, 7, 3, 8, 1, 6, 2, 5), 18, 8, 11),
    ],
)
def test_optimal_exponents(permutation, naive, optimal, with_hooks):
    actual = bitext_exponents(permutation)
    assert (actual.naive, actual.optimal, actual.is_exact) == (naive, optimal, True)
    assert actual.optimal <= actual.one_side <= len(permutation) + 4
    assert actual.optimal <= actual.factorized <= factorize(permutation).rank + 4
    assert (
        cost_of(bracket(permutation, "optimal", target_weight=2)).compute_hook_exponent(3)
        == with_hooks
    )


def test_one_side_reaches_its_bound_and_one_child_at_a_time_can_lose():
    assert (
        max(cost_of(bracket(candidate, "source")).bitext for candidate in list_permutations(7))
        == 11
    )
    assert compute_best_exponent((3, 6, 2, 7, 0, 5, 1, 4), one_at_a_time=True) == 10


def test_the_optimal_strategy_is_the_best_tree():
    rng = random.Random(0)
    sampled = [tuple(rng.sample(range(n), n)) for n in [6] * 40 + [7] * 25 + [8] * 12 + [9] * 3]
    for permutation in itertools.chain(list_permutations(4), list_permutations(5), sampled):
        exponent = bitext_exponents(permutation).optimal
        assert exponent == compute_best_exponent(permutation)
        assert exponent == bitext_exponents(np.argsort(permutation)).optimal
        hooked = cost_of(bracket(permutation, "optimal", 2)).compute_hook_exponent(3)
        assert hooked == compute_best_exponent(permutation, 2)


def test_past_the_limit_the_strategy_is_approximate():
    even_then_odd = [*range(1, EXACT_RANK + 2, 2), *range(0, EXACT_RANK + 2, 2)]
    actual = bitext_exponents(even_then_odd)
    assert not actual.is_exact
    assert actual.optimal <= actual.one_side
    assert bracket(even_then_odd, "optimal").rank == 2


def test_cost_of_a_manual_bracketing():
    assert cost_of(parse_bracketing("((1 2) 3)", (1, 3, 2))) == cost_of(
        bracket((1, 3, 2), "source")
    )
    assert cost_of(parse_bracketing("", (1, 3, 2))).bitext == 8
    assert cost_of(parse_bracketing("(2 3)", (1, 3, 2))).bitext == 6


@pytest.mark.parametrize("text", ["(1 1)", "(1 4)", "(1 2", "1 2)", "(1 a)"])
def test_a_bad_bracketing_is_rejected(text):
    with pytest.raises(EspalierError, match="bracket"):
        parse_bracketing(text, (1, 3, 2))


@pytest.mark.parametrize("text", ["1 1", "1 3", "", "1 -2", "x", "1 99999999999999999999"])
def test_a_bad_permutation_is_rejected(text):
    with pytest.raises(EspalierError, match="permutation"):
        parse_permutation(text)


@pytest.mark.parametrize(("exact_rank", "expected"), [(3, False), (4, True)])
def test_the_optimal_exponent_is_exact_up_to_the_rank_limit(monkeypatch, exact_rank, expected):
    monkeypatch.setattr("engine.transform.costs.EXACT_RANK", exact_rank)
    assert bitext_exponents([2, 4, 1, 3]).is_exact == expected
