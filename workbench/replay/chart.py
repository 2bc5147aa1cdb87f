"""Replays a search over a parsed sentence: its CKY triangle, and its bound."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.forest.constituents import Constituents
from engine.forest.events import Event
from engine.grammar import Grammar
from engine.grammar.notations import format_superscript
from workbench.replay.base import Replay, WorkBound
from workbench.replay.bottom_up import BottomUpReplay
from workbench.replay.history import History, Indices
from workbench.replay.scene import Scene
from workbench.reporting.formatting import format_count


class Triangle(NamedTuple):
    """The chart at one step. A constituent lies in the cell from its first word to its last."""

    constituents: Constituents
    filled: Indices
    """The constituents that the search has reached."""
    hypothesis_counts: Indices
    """The number of hypotheses so far for each constituent in `filled`."""
    useful: Indices
    """The constituents that occur in a complete parse."""
    head: int | None = None
    tails: tuple[int, ...] = ()
    max_hypothesis_count: int = 1
    """The maximum number of hypotheses in one cell at the end of the search."""


def compute_cell_spans(constituents: Constituents) -> tuple[Indices, Indices]:
    """Return the start and end of the cell of each of `constituents`, ignoring empty segments."""
    starts, ends = constituents.span_bounds.values.astype(np.intp).reshape(-1, 2).T
    first_segments, is_nonempty = constituents.span_bounds.starts[:-1] >> 1, starts < ends
    cell_ends = np.maximum(
        np.maximum.reduceat(ends * is_nonempty, first_segments), starts[first_segments]
    )
    return np.minimum(
        np.minimum.reduceat(np.where(is_nonempty, starts, ends.max(initial=0)), first_segments),
        cell_ends,
    ), cell_ends


class SpanWork:
    """A search's hypothesis counts for each span of a sentence, in any search order."""

    def __init__(self, search: Replay) -> None:
        assert isinstance(search.input, Constituents)
        self._replay, self._constituents, history = search, search.input, search.history
        self._node_keys = search.recording.node_keys[:-1].astype(np.intp)
        self._hypothesis_nodes = search.recording.edge_nodes[
            history.events["edge"][history.creation_times]
        ]
        self._pass_starts = np.append(
            0, history.creation_times.searchsorted(history.find_times(Event.GOAL))
        )
        starts, ends = compute_cell_spans(self._constituents)
        self._node_cells = (starts * (len(self._constituents.words) + 1) + ends)[self._node_keys]
        self._max_hypothesis_count = max(
            int(np.bincount(self._node_cells, self._count_hypotheses(*id_range)).max())
            for id_range in pairwise(self._pass_starts)
        )

    def build_triangle(self, scene: Scene, horizon: int) -> Triangle:
        search = self._replay
        created_count = int(search.history.creation_times.searchsorted(horizon, "right"))
        hypothesis_counts = self._count_hypotheses(
            self._pass_starts[self._pass_starts < max(created_count, 1)][-1], created_count
        )
        head, tails = search.get_edge_nodes(scene.edge) if scene.edge >= 0 else (-1, ())
        if scene.edge < 0 and isinstance(search, BottomUpReplay):
            head = search.get_node_key(scene.cell)
        head = head if 0 <= head < len(self._constituents) else int(self._node_keys[-1])
        is_filled = (hypothesis_counts > 0) | (self._node_keys == head)
        columns = self._node_keys[is_filled], hypothesis_counts[is_filled], self._node_keys
        return Triangle(self._constituents, *columns, head, tails, self._max_hypothesis_count)

    def find_first_pop_time(self, start: int, end: int, current_time: int) -> int | None:
        """Return the time of the first pop of a node from `start` to `end`, or None if it has none.

        If `current_time` is such a time, return that of the span's next node. In a search without
        pops, the creation of a node's first hypothesis counts as its first pop.
        """
        history, times = self._replay.history, []
        cell_key = start * (len(self._constituents.words) + 1) + end
        for node in np.flatnonzero(self._node_cells == cell_key):
            if len(hypotheses := np.flatnonzero(self._hypothesis_nodes == node)):
                pop_time = int(history.pop_times[hypotheses].min())
                is_popped = pop_time < len(history.events)
                times.append(pop_time if is_popped else int(history.creation_times[hypotheses[0]]))
        times.sort()
        if current_time in times:
            return times[(times.index(current_time) + 1) % len(times)]
        return next(iter(times), None)

    def _count_hypotheses(self, first: int, end: int) -> Indices:
        return np.bincount(self._hypothesis_nodes[first:end], minlength=len(self._node_keys) + 1)[
            :-1
        ]


class ChartReplay(BottomUpReplay):
    cell_kind = "words covered"

    def __init__(self, history: History, grammar: Grammar) -> None:
        super().__init__(history, grammar)
        recording = self.recording
        assert isinstance(recording.input, Constituents)
        self.constituents, self._node_keys = recording.input, recording.node_keys[:-1]
        if self.word_lattice:
            self.cell_kind = "nodes spanned"

    def get_bar_indices(self) -> Indices:
        return np.append(self.constituents.widths[self._node_keys], len(self.constituents.words))[
            super().get_bar_indices()
        ]

    def compute_bound(self) -> WorkBound:
        bound = super().compute_bound()
        edge_count, beam_width = len(self.recording.edge_nodes) - 1, self.recording.beam
        terms = f"n = {self.format_input_size()}, {format_count(edge_count, 'edge')}"
        # Dotted rules take one child at a time. With gaps, an edge's segments are all free at once.
        segment_counts, tails = (
            self.constituents.span_bounds.lengths // 2,
            self.recording.edge_tails,
        )
        parsing_exponent = 3
        if (max_fan_out := segment_counts[self._node_keys].max()) > 1:
            tail_segment_counts = np.bincount(
                tails.row_indices, segment_counts[tails.values], edge_count + 1
            )[:-1]
            parsing_exponent = int(
                (tail_segment_counts + segment_counts[self.edge_heads[:-1]]).max()
            )
        formula = f"O(n{format_superscript(parsing_exponent)})"
        if self.recording.lm_order > 1:
            terms += f", k = {beam_width or '∞'}"
            node_cost = self.schedule.node_cost
            formula = (
                f"{formula[:-1]} + n{format_superscript(2 * int(max_fan_out))}·{node_cost})"
                if beam_width
                else "unpruned"
            )
        return bound._replace(formula=formula, terms=terms)
