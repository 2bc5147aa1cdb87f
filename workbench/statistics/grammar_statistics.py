"""A grammar's ranks, its costliest rules, and its growth under each scheme."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from engine.core.errors import EspalierError
from engine.core.parallel import map_in_parallel
from engine.core.progress import Progress, ignore_progress
from engine.core.record_keys import RecordKeys
from engine.grammar import Grammar, format_grammar, restore
from engine.grammar.kinds import count_kinds, kinds_of
from engine.transform import SCHEMES, bracket, cost_of, factorize
from engine.transform.permutations import Permutation
from engine.transform.rank_histogram import RankCount, RankHistogram, compute_rank_histogram
from engine.transform.rules import count_binarized_rules
from engine.transform.schemes import FOR_GRAMMARS
from engine.transform.splitter import SplitRuleCounts
from workbench.reporting.formatting import format_count
from workbench.reporting.tables import TextTable, format_percent
from workbench.statistics.rule_costs import find_blocking_pattern, has_gaps

RULE_FIELDS = ("number", "rank", "minimal_rank", "exponent", "pattern", "children", "rule")
"""`number` is 1-based. `exponent` is that of the optimal bitext parse, or None with gaps."""
COSTLY_TITLES = ("#", "Rank", "Minimal", "Exponent", "Pattern", "Children", "Rule")
_RANK_KEYS = RecordKeys(RankCount, "rank", "rules", "non_binarizable")
_GROWTH_KEYS = RecordKeys(SplitRuleCounts, "rules", "parts", "fragments")


@dataclass(frozen=True, eq=False)
class Statistics:
    histogram: RankHistogram
    growth: dict[str, SplitRuleCounts | None]
    """The rule counts under each scheme, from the unbinarized rules; None if it rejects them."""

    def format_summary(self) -> str:
        histogram = self.histogram
        blocked_count = len(histogram.non_binarizable_rows)
        quantifier = (
            f"{blocked_count:,} ({format_percent(blocked_count, histogram.rule_count)}) cannot"
            if blocked_count
            else "all can"
        )
        rules = f"{format_count(histogram.rule_count, 'rule')}, of rank up to {histogram.max_rank}"
        return f"{rules}; {quantifier} be binarized synchronously."

    def build_rank_table(self, transformed: RankHistogram | None = None) -> TextTable:
        by_rank = self.histogram.by_rank
        columns = {
            "Rules": {rank: f"{rules:,}" for rank, rules, _ in by_rank},
            "Not binarizable": {
                rank: f"{non_binarizable:,}" for rank, _, non_binarizable in by_rank
            },
            "Share": {
                rank: format_percent(non_binarizable, rules)
                for rank, rules, non_binarizable in by_rank
            },
            "Minimal": {
                rank: f"{count:,}" for rank, count in self.histogram.by_minimal_rank.items()
            },
        }
        if transformed:
            columns["Now"] = {rank: f"{rules:,}" for rank, rules, _ in transformed.by_rank}
        rows = [
            (str(rank), *(column.get(rank, "0") for column in columns.values()))
            for rank in sorted(set[int]().union(*columns.values()))
        ]
        return TextTable(["Rank", *columns], rows, ">" * (len(columns) + 1))

    def build_growth_table(self) -> TextTable:
        original_count = (self.growth.get("none") or SplitRuleCounts(0, 0, 0)).rules or 1
        rows = [
            (SCHEMES[name].title, *["–"] * 4)
            if counts is None
            else (
                SCHEMES[name].title,
                f"{counts.rules:,}",
                f"{counts.rules / original_count:.2f}×",
                f"{counts.parts:,}",
                f"{counts.fragments:,}",
            )
            for name, counts in self.growth.items()
        ]
        return TextTable(("Scheme", "Rules", "Growth", "V rules", "T rules"), rows, "<>>>>")

    def record(self, grammar: Grammar, most_listed: int) -> dict[str, Any]:
        histogram = self.histogram
        return {
            "rules": histogram.rule_count,
            "max_rank": histogram.max_rank,
            "non_binarizable": len(histogram.non_binarizable_rows),
            "by_rank": [_RANK_KEYS.to_dict(rank_counts) for rank_counts in histogram.by_rank],
            "by_minimal_rank": histogram.by_minimal_rank,
            "by_kind": count_kinds(kinds_of(grammar)),
            "growth": {
                name: counts and _GROWTH_KEYS.to_dict(counts)
                for name, counts in self.growth.items()
            },
            "costliest": [
                build_rule_record(grammar, row) for row in histogram.costliest_rows[:most_listed]
            ],
        }


def statistics(
    grammar: Grammar, *, jobs: int | None = None, progress: Progress = ignore_progress
) -> Statistics:
    progress("Counting rules", 0, 0)
    histogram, original = compute_rank_histogram(grammar), restore(grammar)

    # Counting a small grammar takes less time than starting a process.
    jobs = jobs if len(grammar) > 20_000 else 1
    count_rules = partial(try_count_binarized_rules, original)
    counts = map_in_parallel(
        count_rules, FOR_GRAMMARS, jobs, "Trying each scheme", progress, chunk=1
    )
    return Statistics(histogram, dict(zip(FOR_GRAMMARS, counts, strict=True)))


def try_count_binarized_rules(original: Grammar, scheme: str) -> SplitRuleCounts | None:
    try:
        return count_binarized_rules(original, scheme)
    except EspalierError:
        return None


def build_rule_record(grammar: Grammar, row: int) -> dict[str, Any]:
    rule = grammar[int(row)]
    record = _build_record(int(row), rule.permutation, str(rule))
    return record | {"exponent": None} if has_gaps(rule) else record


def iter_non_binarizable_records(
    grammar: Grammar, histogram: RankHistogram
) -> Iterator[dict[str, Any]]:
    """Yield a record for each non-binarizable rule of `grammar`.

    The rules are formatted in bulk, which is much faster than unpacking them one at a time.
    """
    lines = format_grammar(grammar.select(histogram.non_binarizable_rows)).split("\n")[
        -len(histogram.non_binarizable_rows) - 1 : -1
    ]
    for row, permutation, line in zip(
        histogram.non_binarizable_rows.tolist(),
        histogram.non_binarizable_permutations,
        lines,
        strict=True,
    ):
        yield _build_record(row, tuple(permutation.tolist()), " ||| ".join(line.split(" ||| ")[:2]))


def format_costly_row(grammar: Grammar, row: int) -> list[str]:
    """Return the cells under `COSTLY_TITLES` for the rule at `row` of `grammar`."""
    return [
        "" if value is None else str(value) for value in build_rule_record(grammar, row).values()
    ]


def _build_record(row: int, permutation: Permutation, text: str) -> dict[str, Any]:
    values = (row + 1, len(permutation), *_analyze_permutation(permutation), text)
    return dict(zip(RULE_FIELDS, values, strict=True))


@lru_cache(maxsize=100_000)
def _analyze_permutation(permutation: Permutation) -> tuple[int, int, str | None, str | None]:
    exponent = cost_of(bracket(permutation, "optimal")).bitext
    pattern, children = find_blocking_pattern(permutation) or (None, None)
    return factorize(permutation).rank, exponent, pattern, children
