"""The number of permutations of each minimal rank (Zhang and Gildea 2007).

A permutation is *simple* if it has no block but single values and the whole. With H(j) of those of
length j, the series F of the permutations of minimal rank at most k solves

    F = x + 2F² / (1 + F) + H(4)F⁴ + ... + H(k)Fᵏ

With no limit on k, F is the series of n!, and the same equation gives H.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial import Polynomial

MAX_LENGTH = 100


def simple_permutations(length: int) -> int:
    """Return the number of simple permutations of `length`.

    >>> [simple_permutations(length) for length in range(1, 8)]
    [1, 2, 0, 2, 6, 46, 338]
    """
    return length if length < 3 else _count_simple_permutations()[length]


def count_permutations(length: int, rank: int) -> int:
    """Return the number of permutations of `length` whose minimal rank is at most `rank`.

    A `rank` of 2 counts the binarizable permutations.

    >>> count_permutations(4, 2), count_permutations(5, 4)
    (22, 114)
    """
    if rank >= length:
        return math.factorial(length)
    return _compute_series(max(rank, 2), length)[length] if rank > 1 else 0


def growth_base(rank: int) -> float:
    """Return the limit of the ratio between the counts of consecutive lengths, for `rank`.

    The equation gives x as a function of F, and the series converges up to that function's maximum.
    """
    simple_series = Polynomial([0] * 4 + [simple_permutations(j) for j in range(4, rank + 1)])
    low, high = 0.0, 1.0
    while low < (middle := (low + high) / 2) < high:
        slope = 2 / (1 + middle) ** 2 - 1 - simple_series.deriv()(middle)
        low, high = (middle, high) if slope > 0 else (low, middle)
    return 1 / float(low - 2 * low**2 / (1 + low) - simple_series(low))


def limiting_share(rank_deficit: int) -> float:
    """Return the limiting fraction of permutations of minimal rank length - `rank_deficit`."""
    return 2**rank_deficit / (math.e**2 * math.factorial(rank_deficit))


@cache
def _count_simple_permutations() -> list[int]:
    """Return H(j) for each length j up to `MAX_LENGTH`. The values are valid from j = 3.

    `power` is a power of the series of n!, from its first nonzero term.
    """
    factorials = np.array(list(map(math.factorial, range(1, MAX_LENGTH + 1))), object)
    power, remainder, counts = factorials, factorials[1:], [0, 0]
    for length in range(2, MAX_LENGTH + 1):
        power = np.array(
            [power[: n + 1] @ factorials[n::-1] for n in range(len(remainder))], object
        )
        counts.append(remainder[0] - _get_binary_coefficient(length))
        remainder = (remainder - remainder[0] * power)[1:]
    return counts


@cache
def _compute_series(rank: int, length: int) -> list[int]:
    """Return the coefficients of F for `rank`, up to the power `length`.

    Row j of `powers` is Fʲ. A term of F needs only the earlier terms of its powers.
    """
    powers = np.zeros((length + 1, length + 1), object)
    powers[1, 1] = 1
    for n in range(2, length + 1):
        powers[2 : n + 1, n] = powers[1:n, 1:n] @ powers[1, n - 1 : 0 : -1]
        powers[1, n] = sum(
            (_get_binary_coefficient(j) + (_count_simple_permutations()[j] if j <= rank else 0))
            * powers[j, n]
            for j in range(2, n + 1)
        )
    return powers[1].tolist()


def _get_binary_coefficient(power: int) -> int:
    """Return the coefficient of F to the `power` in 2F² / (1 + F)."""
    return -2 if power % 2 else 2
