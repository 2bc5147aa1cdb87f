"""One window of a long trace, converted to a self-contained trace.

It includes the hypotheses that its events refer to, the goal hypotheses, those that they are
recombined into, and all their ancestors. Hypotheses are then renumbered, in their original order.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import cython
import numpy as np
from numpy.typing import NDArray

from engine.core import views
from engine.forest import codes
from engine.forest.events import EVENT, EVENT_FIELDS, HYPOTHESIS_LINK_EVENTS, Event, Window

Events: TypeAlias = NDArray[np.void]  # noqa: UP040

_OTHER = cython.declare(cython.int, EVENT_FIELDS.index("other"))

_NON_LIFECYCLE_EVENTS = (Event.SKIP, Event.HOOK)


def extract_window(
    read_window: Callable[[int], Events], window_index: int, window_count: int
) -> tuple[Events, Window]:
    """Return a self-contained trace for `window_index`, and the window's bounds in that trace.

    `read_window` returns the events of any one of the `window_count` windows.
    """
    hypothesis_count = (
        max(int(read_window(index)["hypothesis"].max()) for index in range(window_count)) + 1
    )
    # An index array maps -1, which names no hypothesis, to the extra element.
    needed = np.zeros(hypothesis_count + 1, np.int32)
    window_events = read_window(window_index)
    needed[window_events["hypothesis"]] = needed[
        window_events["other"][np.isin(window_events["kind"], HYPOTHESIS_LINK_EVENTS)]
    ] = True
    for later_index in range(window_index + 1, window_count):
        _mark_representatives(read_window(later_index).view(np.int32), needed)
    for index in reversed(range(window_count)):
        _mark_ancestors(read_window(index).view(np.int32), needed)
    needed[hypothesis_count] = False
    is_needed = needed.astype(bool)
    parts = [
        window_events if index == window_index else _filter_events(read_window(index), is_needed)
        for index in range(window_count)
    ]
    start, events = sum(map(len, parts[:window_index])), np.concatenate(parts, dtype=EVENT)

    new_ids = np.append(needed[:hypothesis_count].cumsum(dtype=np.int32) - 1, np.int32(-1))
    events["hypothesis"] = new_ids[events["hypothesis"]]
    others, links_hypothesis = events["other"], np.isin(events["kind"], HYPOTHESIS_LINK_EVENTS)
    others[links_hypothesis] = new_ids[others[links_hypothesis]]
    return events, Window(window_index, window_count, start, start + len(window_events))


def _mark_representatives(fields: views.ReadInts, needed: views.Ints) -> None:
    """Mark in `needed` each hypothesis that a marked one is recombined into, in `fields`."""
    for offset in range(0, len(fields), codes.EVENT_WIDTH):
        if fields[offset] == codes.MERGE:
            needed[fields[offset + _OTHER]] |= needed[fields[offset + 1]]
        elif fields[offset] == codes.REPLACE:
            needed[fields[offset + 1]] |= needed[fields[offset + _OTHER]]


def _mark_ancestors(fields: views.ReadInts, needed: views.Ints) -> None:
    """Mark in `needed` the goals in `fields`, and the antecedents of each marked hypothesis."""
    offset: cython.Py_ssize_t = len(fields)
    while (offset := offset - codes.EVENT_WIDTH) >= 0:
        kind, hypothesis, other = fields[offset], fields[offset + 1], fields[offset + _OTHER]
        if kind == codes.GOAL:
            needed[hypothesis] = True
        elif kind in (codes.PREDICT, codes.USE) and hypothesis >= 0 and other >= 0:
            needed[other] |= needed[hypothesis]


def _filter_events(events: Events, is_needed: NDArray[np.bool_]) -> Events:
    """Return the `events` of the hypotheses in `is_needed`, and those that start a cell's work."""
    kinds = np.ascontiguousarray(events["kind"])
    is_kept = is_needed[events["hypothesis"]] & ~np.isin(kinds, _NON_LIFECYCLE_EVENTS)
    # A phrase's USE names no hypothesis, and belongs to the event after it.
    is_unnamed_use = (kinds == Event.USE) & (events["hypothesis"] < 0)
    is_kept |= is_unnamed_use & np.append(is_kept[1:], True)
    # A cell's first request starts its work, and its last may still be open in the next window.
    for requests in (times := np.flatnonzero(kinds == Event.REQUEST)), times[::-1]:
        is_kept[requests[np.unique(events["cell"][requests], return_index=True)[1]]] = True
    filtered = events[is_kept | (kinds == Event.OPEN)]

    is_recombination = np.isin(filtered["kind"], (Event.MERGE, Event.REPLACE))
    lacks_other = is_recombination & ~is_needed[filtered["other"] * is_recombination]
    filtered["kind"][lacks_other & (filtered["kind"] == Event.REPLACE)] = Event.KEEP
    return filtered[~(lacks_other & (filtered["kind"] == Event.MERGE))]
