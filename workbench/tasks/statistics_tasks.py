"""Worker tasks that count a grammar's rules."""

from pathlib import Path

from engine.core.progress import Progress
from engine.core.views import Ints
from engine.grammar import read_grammar, restore
from engine.grammar.kinds import count_kinds, kinds_of
from engine.transform import SCHEMES
from engine.transform.rank_histogram import RankHistogram, compute_rank_histogram
from engine.transform.splitter import SplitRuleCounts
from workbench.model import load_grammar
from workbench.project import ModelFiles
from workbench.statistics.grammar_statistics import try_count_binarized_rules


def count_ranks(grammar: Path, *, progress: Progress) -> RankHistogram:
    progress("Counting rules", 0, 0)
    histogram = compute_rank_histogram(read_grammar(grammar))
    _ = histogram.costliest_rows  # Fill the cache here; it is too slow for the window.
    return histogram


def label_rules(model: ModelFiles, *, progress: Progress) -> tuple[Ints, dict[str, int]]:
    progress("Classifying rules", 0, 0)
    kinds = kinds_of(load_grammar(model)).astype("u1")  # A quarter of the bytes to transfer.
    return kinds, count_kinds(kinds)


def count_growth(grammar: Path, scheme: str, *, progress: Progress) -> SplitRuleCounts | None:
    progress(f"Counting rules: {SCHEMES[scheme].title}", 0, 0)
    return try_count_binarized_rules(restore(read_grammar(grammar)), scheme)
