"""Discounts for rule counts, since relative frequency overestimates rare rules.

Both methods follow Foster, Kuhn and Johnson (2006), who apply them to phrase tables. Kneser-Ney
redistributes the discounted mass to each target in proportion to its number of rules; Good-Turing
reserves it for unseen rules.
"""

from collections.abc import Mapping

import numpy as np

from engine.core.views import Floats, Longs

MAX_DISCOUNT_COUNT = 10


def compute_counts_of_counts(rule_counts: Floats) -> Longs:
    """Return how many of `rule_counts` are 1, 2 and so on, after rounding up.

    Index 0 has the number of counts above `MAX_DISCOUNT_COUNT`.
    """
    integer_counts = _round_up_counts(rule_counts)
    return np.bincount(
        integer_counts * (integer_counts <= MAX_DISCOUNT_COUNT), minlength=MAX_DISCOUNT_COUNT + 1
    )


class Discounts:
    def __init__(self, method: str, counts_of_counts: Longs) -> None:
        """Estimate the discounts of `method` from the `counts_of_counts` of all rules."""
        self.method, self.rule_count = method, int(counts_of_counts.sum())
        self._by_count = estimate_discounts(
            method, dict(enumerate(counts_of_counts.tolist()[1:], 1))
        )

    def compute_discounts(self, rule_counts: Floats) -> Floats:
        """Return the discount for each of `rule_counts`.

        A fractional count is discounted by the same proportion as the next integer.
        """
        if self.method == "none":
            return np.zeros(len(rule_counts))
        integer_counts = _round_up_counts(rule_counts)
        return (
            np.take(self._by_count, integer_counts - 1, mode="clip") * rule_counts / integer_counts
        )


def _round_up_counts(rule_counts: Floats) -> Longs:
    return np.maximum(np.ceil(rule_counts - 1e-6), 1).astype(np.longlong)


def estimate_discounts(method: str, counts_of_counts: Mapping[int, int]) -> list[float]:
    """Return the discount of `method` for each count from 1 to `MAX_DISCOUNT_COUNT`.

    The last entry also applies to all larger counts.

    >>> estimate_discounts("good-turing", {1: 8, 2: 2, 3: 1})[:3]
    [0.5, 0.5, 0.0]
    >>> estimate_discounts("kneser-ney", {1: 8, 2: 4, 3: 2, 4: 1})[:4]
    [0.5, 1.25, 2.0, 2.0]
    """
    frequencies = [counts_of_counts.get(count, 0) for count in range(MAX_DISCOUNT_COUNT + 2)]
    scale, max_count = 1.0, MAX_DISCOUNT_COUNT
    if method == "kneser-ney":
        scale, max_count = frequencies[1] / (frequencies[1] + 2 * frequencies[2] or 1), 3

    def compute_discount(count: int) -> float:
        """Return the discount for `count`, or 0 if there are too few rules to estimate it."""
        adjusted_count = scale * (count + 1) * frequencies[count + 1] / (frequencies[count] or 1)
        return count - adjusted_count if 0 < adjusted_count < count else 0.0

    return [compute_discount(min(count, max_count)) for count in range(1, MAX_DISCOUNT_COUNT + 1)]
