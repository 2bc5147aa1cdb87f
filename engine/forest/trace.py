"""An append-only log of fixed-width events, written by the real search.

A search that is not recorded has None for its trace, and pays one test for each event. A long trace
is written to a temporary file, one *window* at a time, so that it never fills memory.
"""

from __future__ import annotations

import math
import tempfile
from collections.abc import Mapping, Sequence
from typing import IO, Any

import cython
import numpy as np
from numpy.typing import NDArray

from engine.core.errors import SearchTooLarge
from engine.core.ragged import Ragged
from engine.core.vocabulary import Vocabulary
from engine.forest import codes
from engine.forest.events import EVENT, HYPOTHESIS_LINK_EVENTS, Recording, Window, Work
from engine.forest.forest import Forest
from engine.forest.used_rules import copy_used_rules
from engine.forest.windows import extract_window
from engine.grammar.grammar import Grammar

WINDOW_EVENTS = 5_000_000
MAX_WINDOWS = 20

_INITIAL_CAPACITY = 1 << 18

# The offsets of `EVENT_FIELDS` in an event's record.
_KIND = cython.declare(cython.const[cython.int], 0)
_HYPOTHESIS = cython.declare(cython.const[cython.int], 1)
_CELL = cython.declare(cython.const[cython.int], 2)
_EDGE = cython.declare(cython.const[cython.int], 3)
_RULE = cython.declare(cython.const[cython.int], 4)
_OTHER = cython.declare(cython.const[cython.int], 5)
_CALLS = cython.declare(cython.const[cython.int], 6)


class Trace:
    def __init__(self, forest: Forest, window_events: int = WINDOW_EVENTS) -> None:
        self.forest, self.window_events = forest, window_events
        self.initial_lm_calls = forest.rules.scorer.calls
        self.later_passes: list[tuple[int, int, Forest]] = []
        self.feature_labels = Vocabulary()
        self.spool: IO[bytes] | None = None
        self.size = self.full_window_count = self.push_count = 0
        self.set_buffer(np.empty(min(_INITIAL_CAPACITY, window_events), EVENT))

    def start_pass(self, pass_forest: Forest) -> None:
        """Start a pass over `pass_forest`, a search's result. Hypothesis IDs restart from 0."""
        time = self.full_window_count * self.window_events + self.size
        self.later_passes.append((time, self.push_count, pass_forest))

    def get_pass_forests(self) -> list[Forest]:
        """Return the forest that each pass searched."""
        return [self.forest] + [pass_forest for _, _, pass_forest in self.later_passes]

    def record(
        self,
        kind: cython.int,
        hypothesis: cython.int,
        cell: cython.int,
        score: cython.double,
        other: cython.int = -1,
        edge: cython.int = -1,
        rule: cython.int = -1,
    ) -> cython.int:
        """Append one event, in the layout of `EVENT`. `Event` defines `other` for each `kind`."""
        if self.size == self.capacity:
            self.ensure_capacity()
        offset = self.size * codes.EVENT_WIDTH
        (
            self.fields[offset + _KIND],
            self.fields[offset + _HYPOTHESIS],
            self.fields[offset + _CELL],
        ) = (
            kind,
            hypothesis,
            cell,
        )
        self.fields[offset + _EDGE], self.fields[offset + _RULE], self.fields[offset + _OTHER] = (
            edge,
            rule,
            other,
        )
        self.fields[offset + _CALLS] = self.forest.rules.scorer.calls - self.initial_lm_calls
        self.scores[(offset + codes.EVENT_WIDTH >> 1) - 1] = score
        self.push_count += kind == codes.PUSH
        self.size += 1
        return 0

    def record_features(
        self, hypothesis: int, cell: int, values: Mapping[str, float], notes: Sequence[str]
    ) -> None:
        """Record the stateful features' unweighted `values` for `hypothesis`, and their `notes`."""
        weights = self.forest.rules.weights
        scores = [(name, weights.get(name, 0.0) * value) for name, value in values.items() if value]
        for label, score in scores + [(note, math.nan) for note in notes]:
            self.record(codes.FEATURE, hypothesis, cell, score, self.feature_labels[label])

    def set_buffer(self, events: Any) -> cython.int:
        self.events, self.capacity = events, min(len(events), self.window_events)
        self.fields, self.scores = events.view(np.int32), events.view(np.float64)
        return 0

    def ensure_capacity(self) -> cython.int:
        """Grow the buffer to a whole window or, if it is one already, flush it to `spool`."""
        if self.size < self.window_events:  # Pages cost nothing until they are written.
            buffer = np.empty(self.window_events, EVENT)
            buffer.view(np.uint8)[: self.events.nbytes] = self.events.view(np.uint8)
            return self.set_buffer(buffer)
        if self.full_window_count + 1 == MAX_WINDOWS:
            max_events = MAX_WINDOWS * self.window_events
            raise SearchTooLarge(
                f"the search is too long to record ({max_events:,} events); lower the beam"
            )
        try:
            self.spool = self.spool or tempfile.TemporaryFile()  # noqa: SIM115
            self.spool.write(self.events.data)
        except OSError as error:
            raise SearchTooLarge(f"cannot write the trace to disk: {error.strerror}") from None
        self.full_window_count, self.size = self.full_window_count + 1, 0
        return 0

    def read_window(self, window_index: int) -> NDArray[np.void]:
        """Return the events of `window_index`, renumbered to the first pass's forest."""
        window_start = window_index * self.window_events
        if self.spool is not None and window_index < self.full_window_count:
            self.spool.seek(window_start * EVENT.itemsize)
            events = np.fromfile(self.spool, EVENT, self.window_events)
        else:
            events = self.events[: self.size].copy() if self.spool else self.events[: self.size]
        end = len(events)
        for pass_index, (time, push_count, pass_forest) in reversed(
            list(enumerate(self.later_passes, 1))
        ):
            start = min(max(time - window_start, 0), end)
            _renumber_events(
                events[start:end], pass_forest, pass_index * (self.forest.root + 1), push_count
            )
            end = start
        return events

    def build_recording(
        self, decoder: str, beam: int, work: Work, grammar: Grammar, window: int = 0
    ) -> Recording:
        """End the trace, and return a recording that has all the events of `window`.

        It can be replayed with `grammar`, or with the grammar that `grammar` was derived from.
        """
        forest, edges, rules = self.forest, self.forest.edges, self.forest.rules
        if self.spool is None:
            events, bounds = self.read_window(0), Window(0, 1, 0, self.size)
        else:
            with self.spool:
                window_count = self.full_window_count + 1
                events, bounds = extract_window(
                    self.read_window, min(window, window_count - 1), window_count
                )
        node_keys = forest.node_keys.array()
        tails = Ragged(edges.tail_starts.array(), node_keys[edges.tails.array()])
        # A virtual node is shown with the rule above it, which a lazy search may never reach.
        virtual_parent_rules = edges.first_rules.array()[
            tails.row_indices[tails.values > len(forest.input)]
        ]
        return Recording(
            decoder,
            beam,
            events,
            bounds,
            work,
            forest.input,
            node_keys,
            forest.heads.array(),
            tails,
            edges.first_rules.array(),
            edges.end_rules.array() - edges.first_rules.array(),
            copy_used_rules(rules, events, virtual_parent_rules, rules.grammar is grammar),
            rules.lm_weight,
            rules.scorer.order,
            self.feature_labels.strings,
        )


def _renumber_events(
    events: NDArray[np.void], pass_forest: Forest, cell_offset: int, hypothesis_offset: int
) -> None:
    """Map `events`, in place, from `pass_forest` to the nodes and edges of the first pass's forest.

    `cell_offset` and `hypothesis_offset` are added to their cells and hypotheses.
    """
    origins = pass_forest.edges.origins.array()
    events["cell"] = pass_forest.get_source_nodes().array()[events["cell"]] + cell_offset
    events["edge"] = np.where(events["edge"] < 0, -1, origins[events["edge"]])
    events["hypothesis"] += hypothesis_offset * (events["hypothesis"] >= 0)
    events["other"] += hypothesis_offset * np.isin(events["kind"], HYPOTHESIS_LINK_EVENTS)
