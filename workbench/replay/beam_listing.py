"""The hypotheses of one cell, grouped by status, and the words that distinguish them."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

import numpy as np

from engine.forest.events import Event, Reason
from workbench.replay.base import PRUNING_DESCRIPTIONS, Replay
from workbench.replay.history import CellContents, Indices
from workbench.reporting.formatting import format_count

ELLIPSIS = "…"
SAME_WORDS = "(same words)"


class BeamGroup(NamedTuple):
    status: str
    """As in `BeamRow`."""
    reason: str
    """The group's heading, or an empty string if it needs none."""
    hypotheses: Indices
    survivor: int = -1
    """The hypothesis that a recombined group lost to."""


class BeamListing(NamedTuple):
    title: str
    groups: list[BeamGroup]


def build_beam_listing(replay: Replay, cell: int, time: int) -> BeamListing:
    contents = replay.history.get_cell_contents(cell, time)
    title = f"{replay.format_cell_name(cell)} · {len(contents.kept):,} kept"
    title += " so far" * (time < replay.history.get_cell_end_time(cell))
    title += ", in this part" * (replay.recording.window.total > 1)
    return BeamListing(title, list(_generate_groups(replay, cell, time, contents)))


def compute_min_score(replay: Replay, cell: int, time: int) -> float:
    """Return the score below which the threshold prunes from `cell` at `time`, or -inf."""
    history, hypotheses = replay.history, replay.history.get_cell_hypotheses(cell)
    times = history.creation_times if replay.has_node_queues else history.entry_times
    best_score = history.priorities[hypotheses[times[hypotheses] <= time]].max(initial=-np.inf)
    return float(best_score) - replay.recording.get_threshold(cell)


def _generate_groups(
    replay: Replay, cell: int, time: int, contents: CellContents
) -> Iterator[BeamGroup]:
    history, min_score = replay.history, compute_min_score(replay, cell, time)
    threshold_text = f"threshold {min_score:.2f}"
    heading = f"{threshold_text} = best - {replay.recording.get_threshold(cell):.2f}"
    yield BeamGroup("kept", heading * math.isfinite(min_score), contents.kept)
    if len(contents.waiting):
        yield BeamGroup("waiting", "waiting", contents.waiting)
    removals = history.events[history.removal_times[contents.recombined]]
    survivors = np.where(removals["kind"] == Event.MERGE, removals["other"], removals["hypothesis"])
    for survivor, hypotheses in _group_by_key(contents.recombined, survivors):
        yield BeamGroup("recombined", f"recombined with #{survivor}", hypotheses, survivor)
    reasons = history.events["other"][history.removal_times[contents.pruned]]
    for reason_code, hypotheses in _group_by_key(contents.pruned, reasons):
        reason = Reason(reason_code)
        is_threshold = reason is Reason.BELOW_THRESHOLD
        heading = f"below {threshold_text}" if is_threshold else PRUNING_DESCRIPTIONS[reason][0]
        yield BeamGroup("pruned", heading, hypotheses)
    if contents.skipped_rule_count:
        heading = f"{format_count(contents.skipped_rule_count, 'rule')} untried"
        yield BeamGroup("pruned", heading, contents.pruned[:0])


def _group_by_key(values: Indices, keys: Indices) -> Iterator[tuple[int, Indices]]:
    """Yield each of `keys` once, in order of first occurrence, with its `values`."""
    order = np.argsort(keys, kind="stable")
    unique_keys, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    sorted_values, groups = values[order], np.argsort(order[starts])
    for key, start, count in np.column_stack([unique_keys, starts, counts])[groups].tolist():
        yield key, sorted_values[start : start + count]


def count_common_prefix(words: Sequence[str], other_words: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, words, other_words, strict=False)))


def abbreviate_words(
    words: Sequence[str], reference: Sequence[str], measure: Callable[[str], float], width: float
) -> str:
    """Return the run of `words` that fits `width`, at their first difference from `reference`.

    An ellipsis replaces the words on either side. One word remains even if it is too long.
    """
    if not words:
        return ""
    space_width, ellipsis_width = measure(" "), measure(ELLIPSIS)
    start = min(count_common_prefix(words, reference), len(words) - 1)
    end, used_width = start + 1, measure(words[start])
    if sum(map(measure, words)) + space_width * (len(words) - 1) <= width:
        start, end = 0, len(words)
    while end < len(words):
        next_width = used_width + space_width + measure(words[end])
        if next_width + ellipsis_width * ((start > 0) + (end + 1 < len(words))) > width:
            break
        end, used_width = end + 1, next_width
    while start:
        used_width += space_width + measure(words[start - 1])
        if used_width + ellipsis_width * ((start > 1) + (end < len(words))) > width:
            break
        start -= 1
    return ELLIPSIS * (start > 0) + " ".join(words[start:end]) + ELLIPSIS * (end < len(words))
