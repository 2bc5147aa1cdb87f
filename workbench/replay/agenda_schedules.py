"""The schedules of the best-first searches, in one pass or in several."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.forest.events import Event
from workbench.replay.hypergraph import HypergraphReplay
from workbench.replay.scene import Structure
from workbench.replay.schedule import COMBINATION_INFERENCE, Schedule, StepDescription, WorkLimits


class AgendaSchedule(Schedule):
    creation_action = "PUSH"

    def __init__(self, replay: HypergraphReplay) -> None:
        super().__init__(replay)
        self._estimates = self.compute_estimates()
        self._sorted_hypotheses = np.argsort(-self._estimates, kind="stable")
        self._push_times = self.history.creation_times[self._sorted_hypotheses]
        self._removal_times = np.minimum(self.history.pop_times, self.history.removal_times)[
            self._sorted_hypotheses
        ]

    def compute_limits(self, edge_counts: NDArray[Any], max_arity: int) -> WorkLimits:
        return None, None

    def describe_step(self, time: int) -> StepDescription | None:
        step = self.replay.get_step(time)
        if step.kind not in (Event.PUSH, Event.POP):
            return None
        subject, priority = (
            f"#{step.hypothesis}, for {self.replay.format_cell(step.cell)},",
            self._estimates[step.hypothesis],
        )
        terms = f"its score of {step.score:.2f} and a heuristic of {priority - step.score:.2f}"
        verb = "joins" if step.kind is Event.PUSH else "is the best on"
        return f"{subject} {verb} the agenda with {priority:.2f}: {terms}.", COMBINATION_INFERENCE

    def build_structure(self, time: int, horizon: int) -> Structure:
        queued = self._sorted_hypotheses[(self._push_times <= time) & (time <= self._removal_times)]

        def format_row(index: int) -> tuple[str, ...]:
            hypothesis = int(queued[index])
            priority, score = self._estimates[hypothesis], self.history.priorities[hypothesis]
            label = self.replay.format_span(
                self.replay.get_node_key(int(self.history.cells[hypothesis]))
            )
            return (
                f"{priority:.2f}",
                label,
                self.replay.format_boundary_words(hypothesis),
                f"{score:.2f}",
            )

        columns = ("Priority", -7), ("Node", 19), ("Output", 24), ("Score", -6)
        title = f"The agenda: {len(queued):,} queued"
        return Structure(title, self._build_bars(time), columns, queued.tolist(), format_row)

    def _build_bars(self, time: int) -> list[tuple[str, int]]:
        return [("hyperedges", int(self.history.creation_times.searchsorted(time, "right")))]


class MultipassSchedule(AgendaSchedule):
    _PASS_NAMES = "bigram", "full model", "expected counts"

    def describe_step(self, time: int) -> StepDescription | None:
        step, pass_index = self.replay.get_step(time), self._get_pass_index(time)
        if step.kind is Event.GOAL:
            sentence = (
                f"Pass {pass_index + 1} ends with #{step.hypothesis}, which scores {step.score:.2f}"
            )
            return (
                f"{sentence}{' by bigram boundary scores' * (pass_index == 0)}.",
                "the best item of the last cell",
            )
        if pass_index == 2 and step.kind is Event.PUSH:
            cell_name, expected_count = (
                self.replay.format_cell(step.cell),
                self._estimates[step.hypothesis],
            )
            sentence = (
                f"Choose #{step.hypothesis} for {cell_name}. "
                f"Its item's expected count is {expected_count:.3f}."
            )
            return (
                sentence,
                "M(item) = its expected count + the maximum sum of its children's M",
            )
        return super().describe_step(time) if pass_index == 1 else None

    def build_structure(self, time: int, horizon: int) -> Structure:
        pass_index, history = self._get_pass_index(time), self.history
        if pass_index < 2:
            agenda = super().build_structure(time, horizon)
            title = agenda.title.replace("agenda", "frontier") if pass_index == 0 else agenda.title
            return agenda._replace(
                title=f"Pass {pass_index + 1}, {self._PASS_NAMES[pass_index]}. {title}"
            )
        hypotheses = np.flatnonzero(
            (history.cells >= 2 * self.replay.node_count) & (history.creation_times <= time)
        )[::-1].tolist()

        def format_row(index: int) -> tuple[str, ...]:
            label = self.replay.format_span(
                self.replay.get_node_key(int(history.cells[hypotheses[index]]))
            )
            return (
                f"{self._estimates[hypotheses[index]]:.3f}",
                label,
                self.replay.format_boundary_words(hypotheses[index]),
            )

        title = f"Pass 3. The expected counts so far sum to {self._estimates[hypotheses].sum():.2f}"
        return Structure(
            title,
            self._build_bars(time),
            (("Count", -6), ("Node", 16), ("Output", 18)),
            hypotheses,
            format_row,
        )

    def _get_pass_index(self, time: int) -> int:
        return self.replay.get_step(time).cell // self.replay.node_count

    def _build_bars(self, time: int) -> list[tuple[str, int]]:
        remaining_count, bars = int(self.history.creation_times.searchsorted(time, "right")), []
        for name, pass_total in zip(
            self._PASS_NAMES, self.replay.recording.work.hyperedges, strict=False
        ):
            bars.append((f"hyperedges, {name}", max(min(remaining_count, pass_total), 0)))
            remaining_count -= pass_total
        return bars
