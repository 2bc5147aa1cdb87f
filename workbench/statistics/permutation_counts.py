"""Counts of all permutations by minimal rank, compared with those of one grammar's rules."""

import math

from engine.transform.counting import count_permutations, growth_base, limiting_share
from engine.transform.rank_histogram import RankHistogram
from workbench.reporting.tables import TextTable, format_percent

RANKS = (2, 4, 5, 6, 7)
"""No permutation has the minimal rank 3."""
RANK_REDUCTIONS = range(7)


def compute_share_up_to_rank(length: int, rank: int) -> float:
    """Return the fraction of permutations of `length` whose minimal rank is at most `rank`."""
    return count_permutations(length, rank) / math.factorial(length)


def compute_grammar_shares(histogram: RankHistogram, rank: int) -> dict[int, float]:
    """Return, by rule rank, the fraction of rules whose minimal rank is at most `rank`."""
    return {
        length: sum(histogram.table.get((length, minimal), 0) for minimal in range(rank + 1))
        / rules
        for length, rules, _ in histogram.by_rank
        if length
    }


def compute_reduction_shares(length: int) -> list[float]:
    """Return the fraction of permutations with minimal rank `length` - j, for each reduction j."""
    ranks = (length - reduction for reduction in RANK_REDUCTIONS)
    return [
        compute_share_up_to_rank(length, rank) - compute_share_up_to_rank(length, rank - 1)
        for rank in ranks
    ]


def compute_grammar_reduction_shares(histogram: RankHistogram, length: int) -> list[float]:
    """Return the fraction of rules of rank `length` with each rank reduction; [] with no rules."""
    rule_count = sum(counts.rules for counts in histogram.by_rank if counts.rank == length)
    return [
        histogram.table.get((length, length - j), 0) / rule_count
        for j in RANK_REDUCTIONS
        if rule_count
    ]


def build_count_table(max_length: int, histogram: RankHistogram | None = None) -> TextTable:
    shares = compute_grammar_shares(histogram, 2) if histogram else {}
    rows = [
        (
            str(length),
            format_percent(compute_share_up_to_rank(length, 2), 1),
            *[format_percent(shares[length], 1) if length in shares else "–"] * bool(histogram),
            *(f"{count_permutations(length, rank):,}" for rank in (*RANKS, length)),
        )
        for length in range(1, max_length + 1)
    ]
    titles = ["Length", "Binarizable", *["In the grammar"] * bool(histogram)]
    bases = [f"{growth_base(rank):.3f}" for rank in RANKS]
    rows.insert(0, ("growth base", *[""] * len(titles[1:]), *bases, "∞"))
    titles += [*(f"Rank ≤ {rank}" for rank in RANKS), "All"]
    return TextTable(titles, rows, ">" * len(titles))


def build_reduction_table(length: int, histogram: RankHistogram | None = None) -> TextTable:
    columns = {
        f"Share at length {length}": compute_reduction_shares(length),
        "Limit": list(map(limiting_share, RANK_REDUCTIONS)),
        "In the grammar": compute_grammar_reduction_shares(histogram, length) if histogram else [],
    }
    columns = {title: shares for title, shares in columns.items() if shares}
    rows = [
        (f"n − {j}" if j else "n", *(format_percent(shares[j], 1) for shares in columns.values()))
        for j in RANK_REDUCTIONS
    ]
    return TextTable(["Minimal rank", *columns], rows, "<" + ">" * len(columns))
