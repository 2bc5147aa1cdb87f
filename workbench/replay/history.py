"""A recording's events, indexed by hypothesis and by cell."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.forest.events import Event, Recording
from engine.search import DECODERS, Decoder

type Indices = NDArray[np.intp]

_NEVER = np.iinfo(np.intp).max
_TIME_BITS = 32
"""A sort key has a cell in its high bits and a time in this many low bits."""
_TIME_MASK = (1 << _TIME_BITS) - 1


class CellContents(NamedTuple):
    """A cell's hypotheses at one time, grouped by status and sorted best first."""

    kept: Indices
    waiting: Indices
    recombined: Indices
    pruned: Indices
    skipped_rule_count: int


class CellWork(NamedTuple):
    """The item count and the language-model call count of each cell at one time."""

    items: Indices
    lm_calls: Indices


class History:
    """A *time* is the index of an event, and the state at a time includes that event.

    In a left-to-right search, the work on one cell adds hypotheses to later cells.
    """

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        is_left_to_right = self.decoder.direction == "left-to-right"
        self.events = events = recording.events
        self.kinds = kinds = np.ascontiguousarray(events["kind"])
        self.goal = int(events["hypothesis"][-1])
        self.cell_count = int(events["cell"][-1]) + 1

        # Hypotheses are numbered in order of creation.
        self.creation_times = self.find_times(Event.PREDICT, Event.PUSH)
        self.cells = events["cell"][self.creation_times]
        self.priorities = events["score"][self.creation_times]
        self.entry_times = np.full(len(self.creation_times), _NEVER)
        self.removal_times = np.full(len(self.creation_times), _NEVER)
        decision_times = self.find_times(Event.KEEP, Event.REPLACE, Event.MERGE, Event.PRUNE)
        self.priorities[events["hypothesis"][decision_times]] = events["score"][decision_times]
        for times, column, field in (
            (self.find_times(Event.KEEP, Event.REPLACE), self.entry_times, "hypothesis"),
            (self.find_times(Event.MERGE, Event.PRUNE), self.removal_times, "hypothesis"),
            (self.find_times(Event.REPLACE), self.removal_times, "other"),
        ):
            column[events[field][times]] = times

        pop_times = self.find_times(Event.POP)
        self._sorted_hypotheses = np.lexsort((-self.priorities, self.cells))
        self._cell_starts = self.cells[self._sorted_hypotheses].searchsorted(
            np.arange(self.cell_count + 1)
        )
        self._skip_times = self.find_times(Event.SKIP)
        self._skip_columns = events["cell"][self._skip_times], events["other"][self._skip_times]
        self.pop_times = np.full(len(self.creation_times), _NEVER)
        self.pop_times[events["hypothesis"][pop_times]] = pop_times
        self._pop_keys = self._build_cell_time_keys(self.pop_times < _NEVER, self.pop_times)
        self._entry_keys = self._build_cell_time_keys(self.entry_times < _NEVER, self.entry_times)
        self._exit_keys = self._build_cell_time_keys(
            (self.entry_times < _NEVER) & (self.removal_times < _NEVER), self.removal_times
        )

        self._feature_times = self.find_times(Event.FEATURE)
        self._feature_hypotheses = events["hypothesis"][self._feature_times]

        active_cells = events["cell"].astype(np.int64)
        if is_left_to_right:
            active_cells = np.maximum.accumulate(active_cells * (kinds == Event.OPEN))
        self.active_cells = active_cells
        """The cell that the search is processing at each time."""
        self._cell_end_times = np.zeros(self.cell_count, np.intp)
        step_times = np.flatnonzero(kinds != Event.FEATURE)
        self._cell_end_times[active_cells[step_times]] = step_times
        if is_left_to_right:
            self._cell_end_times = np.maximum.accumulate(self._cell_end_times)
        call_counts = np.diff(events["calls"], prepend=0)
        times = np.flatnonzero(call_counts)
        self._call_keys = np.sort(active_cells[times] << _TIME_BITS | times)
        self._call_sums = np.append(0, np.cumsum(call_counts[self._call_keys & _TIME_MASK]))

    @property
    def decoder(self) -> Decoder:
        return DECODERS[self.recording.decoder]

    def find_times(self, *kinds: Event) -> Indices:
        return np.flatnonzero(np.isin(self.kinds, kinds))

    def get_cell_hypotheses(self, cell: int) -> Indices:
        """Return the hypotheses of `cell`, best first."""
        return self._sorted_hypotheses[self._cell_starts[cell] : self._cell_starts[cell + 1]]

    def get_edge_hypotheses(self, edge: int, cell: int) -> Indices:
        """Return the hypotheses of `cell` that use `edge`, in ascending order."""
        hypotheses = np.sort(self.get_cell_hypotheses(cell))
        return hypotheses[self.events["edge"][self.creation_times[hypotheses]] == edge]

    def get_feature_scores(self, hypothesis: int) -> dict[str, float]:
        """Return what each stateful feature added to `hypothesis`, and NaN for each note."""
        if not self.recording.feature_labels:
            return {}
        start, end = self._feature_hypotheses.searchsorted(np.int32([hypothesis, hypothesis + 1]))
        events, labels = self.events[self._feature_times[start:end]], self.recording.feature_labels
        return {labels[index]: score for index, score in events[["other", "score"]].tolist()}

    def get_pop_number(self, hypothesis: int) -> int:
        """Return the position of `hypothesis` among the pops of its cell, counting from 1."""
        first_key = int(self.cells[hypothesis]) << _TIME_BITS
        start, end = self._pop_keys.searchsorted(
            [first_key, first_key + self.pop_times[hypothesis] + 1]
        )
        return int(end - start)

    def get_queue(self, cell: int, time: int) -> Indices:
        """Return the frontier of `cell` just before a pop at `time`, best first."""
        hypotheses = self.get_cell_hypotheses(cell)
        exit_times = np.minimum(self.pop_times[hypotheses], self.removal_times[hypotheses])
        return hypotheses[(self.creation_times[hypotheses] <= time) & (time <= exit_times)]

    def get_cell_contents(self, cell: int, time: int) -> CellContents:
        hypotheses = self.get_cell_hypotheses(cell)
        hypotheses = hypotheses[self.creation_times[hypotheses] <= time]
        is_removed = self.removal_times[hypotheses] <= time
        live, removed = hypotheses[~is_removed], hypotheses[is_removed]
        has_entered, is_pruned = (
            self.entry_times[live] <= time,
            self.kinds[self.removal_times[removed]] == Event.PRUNE,
        )
        cells, counts = (
            column[: self._skip_times.searchsorted(time, "right")] for column in self._skip_columns
        )
        skipped_rule_count = int(counts[cells == cell].sum())
        return CellContents(
            live[has_entered],
            live[~has_entered],
            removed[~is_pruned],
            removed[is_pruned],
            skipped_rule_count,
        )

    def count_work(self, time: int) -> CellWork:
        """Return each cell's items at `time`, and the n-grams scored while processing it."""
        first_keys = np.arange(self.cell_count) << _TIME_BITS
        entry_counts, exit_counts = (
            keys.searchsorted(first_keys | time, "right") - keys.searchsorted(first_keys)
            for keys in (self._entry_keys, self._exit_keys)
        )
        starts, ends = self._call_keys.searchsorted([first_keys, first_keys + time + 1])
        return CellWork(entry_counts - exit_counts, self._call_sums[ends] - self._call_sums[starts])

    def get_cell_end_time(self, cell: int) -> int:
        """Return the time of the last work on `cell`."""
        return int(self._cell_end_times[cell])

    def _build_cell_time_keys(self, mask: NDArray[np.bool_], times: Indices) -> NDArray[np.int64]:
        """Return sorted (cell, time) keys for the `times` that `mask` selects.

        With them, counting a cell's events up to any time takes two binary searches.
        """
        return np.sort(self.cells[mask].astype(np.int64) << _TIME_BITS | times[mask])
