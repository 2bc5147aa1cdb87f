"""Counts the rules of a grammar by rank, and finds those that cannot be binarized."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.core.ragged import Ragged
from engine.core.views import Ints
from engine.grammar.blocks import compute_minimal_ranks
from engine.grammar.grammar import Grammar, count_children
from engine.grammar.packing import KIND_BITS, KIND_MASK, SEGMENT_BITS, SEGMENT_MASK
from engine.grammar.symbols import Kind
from engine.transform.costs import cost_of
from engine.transform.permutations import Permutation, bracket

_SEGMENT_AND_KIND_MASK = SEGMENT_MASK << KIND_BITS | KIND_MASK


class RankCount(NamedTuple):
    rank: int
    rules: int
    non_binarizable: int


@dataclass(frozen=True, eq=False)
class RankHistogram:
    """The rule counts of a grammar by rank and minimal rank.

    >>> from engine.grammar import parse_grammar
    >>> rules = "S -> [A] [B] [C] [D] ||| [B] [D] [A] [C]\\nS -> [A] [B] [C] ||| [C] [B] [A]"
    >>> histogram = compute_rank_histogram(parse_grammar(rules))
    >>> histogram.non_binarizable_rows.tolist(), histogram.by_minimal_rank
    ([0], {2: 1, 4: 1})
    """

    table: dict[tuple[int, int], int]
    """The number of rules for each (rank, minimal rank)."""
    non_binarizable_rows: Ints
    """The rows that cannot be binarized synchronously."""
    non_binarizable_permutations: Ragged
    non_binarizable_minimal_ranks: Ints
    highest_rank_rows: Ints
    """The binarizable rows of the highest rank, in descending order of rank."""

    @property
    def rule_count(self) -> int:
        return sum(self.table.values())

    @property
    def max_rank(self) -> int:
        return max((rank for rank, _ in self.table), default=0)

    @property
    def by_rank(self) -> list[RankCount]:
        rule_counts, non_binarizable_counts = Counter[int](), Counter[int]()
        for (rank, minimal_rank), count in self.table.items():
            rule_counts[rank] += count
            non_binarizable_counts[rank] += count * (minimal_rank > 2)
        return [
            RankCount(rank, rule_counts[rank], non_binarizable_counts[rank])
            for rank in sorted(rule_counts)
        ]

    @property
    def by_minimal_rank(self) -> dict[int, int]:
        counts = Counter[int]()
        for (_, minimal_rank), count in self.table.items():
            counts[minimal_rank] += count
        return dict(sorted(counts.items()))

    @cached_property
    def costliest_rows(self) -> Ints:
        """The rows in descending order of optimal bitext exponent, minimal rank and rank."""
        exponents: dict[Permutation, int] = {}
        ranks = self.non_binarizable_minimal_ranks
        costs = 2 * ranks.clip(max=4)  # The two simple permutations of 4 cost the same.
        for index in np.flatnonzero(ranks > 4).tolist():
            permutation = tuple(self.non_binarizable_permutations[index].tolist())
            if permutation not in exponents:
                exponents[permutation] = cost_of(bracket(permutation, "optimal")).bitext
            costs[index] = exponents[permutation]
        order = np.lexsort((-self.non_binarizable_permutations.lengths, -ranks, -costs))
        return np.concatenate([self.non_binarizable_rows[order], self.highest_rank_rows])


def compute_rank_histogram(grammar: Grammar, most_listed: int = 1000) -> RankHistogram:
    """Count the rules of `grammar` by rank, and list up to `most_listed` binarizable rows.

    The permutation of a rule with gaps is the order of its children's first segments.
    """
    grammar.verify_all()
    ranks = count_children(grammar.sources).astype(np.int32)[grammar.source_ids]
    rows = np.flatnonzero(ranks > 2).astype(np.int32)
    targets = grammar.columns.targets.take(rows)
    children = targets.where(targets.values & _SEGMENT_AND_KIND_MASK == Kind.REFERENCE)
    permutations = Ragged(children.starts, children.values >> KIND_BITS + SEGMENT_BITS)
    rule_minimal_ranks = ranks.copy()
    rule_minimal_ranks[rows] = compute_minimal_ranks(permutations)
    stride = int(ranks.max(initial=0)) + 1
    counts = np.bincount(ranks.astype(np.int64) * stride + rule_minimal_ranks)
    table = {divmod(key, stride): int(counts[key]) for key in np.flatnonzero(counts).tolist()}
    indices = np.flatnonzero(rule_minimal_ranks[rows] > 2)
    binarizable_rows = np.flatnonzero(rule_minimal_ranks <= 2)
    highest_rank_rows = binarizable_rows[
        np.argsort(-ranks[binarizable_rows].astype(np.int16), kind="stable")[:most_listed]
    ]
    non_binarizable_rows = rows[indices]
    return RankHistogram(
        table,
        non_binarizable_rows,
        permutations.take(indices),
        rule_minimal_ranks[non_binarizable_rows],
        highest_rank_rows.astype(np.int32),
    )
