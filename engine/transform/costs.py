"""The complexity of a bracketing. An exponent e means O(Nᵉ) for a sentence of N words.

A *counted* exponent is the number of free variables in the worst step: each distinct position in a
sentence, and each of the m - 1 words that a language model of order m needs at either end of a
target segment. Huang's (2007) *bound* gives every step the maximum fan-out of any symbol.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from engine.transform.optimal import EXACT_RANK, count_runs
from engine.transform.permutations import Bracketing, bracket, factorize


class Cost(NamedTuple):
    """The fan-outs and steps of a bracketing, from which its exponents follow.

    >>> cost = cost_of(bracket([1, 3, 2], "target"))
    >>> cost.source_spans, cost.target_spans, cost.bound(order=3), cost.counted(order=3)
    (2, 1, 13, 12)
    """

    source_spans: int
    """The maximum source fan-out of any group: s."""
    target_spans: int
    """The maximum target fan-out of any group: t."""
    rank: int
    steps: frozenset[tuple[int, int, int]]
    """For each step: its counts of source positions, target positions and target segments."""

    @property
    def bitext(self) -> int:
        return max(source + target for source, target, _ in self.steps)

    def bound(self, order: int, on_trees: bool = False) -> int | None:
        """Return Huang's bound on the exponent for a language model of `order`.

        The result is None unless each step is binary, as the formula assumes, and the bound is at
        least the counted exponent.
        """
        parsing_exponent = 1 if on_trees else 2 * self.source_spans + 1
        bound = parsing_exponent + 2 * (self.target_spans + 1) * (order - 1)
        return bound if self.rank == 2 and bound >= self.counted(order, on_trees) else None

    def counted(self, order: int, on_trees: bool = False) -> int:
        """Return the counted exponent for a language model of `order`.

        If `on_trees`, a step has one free node instead of its source positions.
        """
        return max(
            (1 if on_trees else source) + 2 * segments * (order - 1)
            for source, _, segments in self.steps
        )

    def compute_hook_exponent(self, order: int) -> int:
        """Return the exponent on strings if each n-gram of `order` is scored in a separate step."""
        return max(source + target * (order - 1) for source, target, _ in self.steps)


class BitextExponents(NamedTuple):
    naive: int
    one_side: int
    """The lower exponent of source-side and target-side binarization. At most rank + 4."""
    factorized: int
    """The exponent with each block's parts joined in source order. At most minimal rank + 4."""
    optimal: int
    is_exact: bool
    """False if the minimal rank is above `EXACT_RANK`, so that a better strategy may exist."""


def cost_of(bracketing: Bracketing) -> Cost:
    """Return the cost of `bracketing`. Ungrouped nodes count as joined in one step."""
    tree = bracketing.join_roots()
    sources, targets = tree.sides
    groups = [group.tolist() for group in tree.groups] or [list(tree.permutation)]
    steps = frozenset(
        (
            _count_positions([sources[member] for member in group]),
            _count_positions([targets[member] for member in group]),
            sum(count_runs(targets[member]) for member in group),
        )
        for group in groups
    )
    source_fan_out, target_fan_out = (max(map(count_runs, side), default=1) for side in tree.sides)
    return Cost(source_fan_out, target_fan_out, tree.rank, steps)


def bitext_exponents(permutation: Sequence[int]) -> BitextExponents:
    """Return the bitext parsing exponent of `permutation` under each strategy.

    >>> bitext_exponents([2, 4, 1, 3])[:4]
    (10, 8, 8, 8)
    """
    naive, source, target, factorized, optimal = (
        cost_of(bracket(permutation, scheme)).bitext
        for scheme in ("none", "source", "target", "cnf", "optimal")
    )
    is_exact = factorize(permutation).rank <= EXACT_RANK
    return BitextExponents(naive, min(source, target), factorized, optimal, is_exact)


def _count_positions(bitsets: list[int]) -> int:
    """Return the number of positions at which a run of one of `bitsets` starts or ends.

    The minimum is 1, because a rule without children still has a start position.
    """
    return reduce(or_, (bits ^ bits << 1 for bits in bitsets), 0).bit_count() or 1
