"""The algorithm-specific part of a bottom-up replay: data structure, descriptions and bounds.

A decoder selects one of `SCHEDULES` with its `replay_schedule`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.forest.events import Event
from engine.search.beam_limits import INITIAL_WIDTH_FACTOR
from engine.search.cube import POPS_PER_SEED
from workbench.replay.agenda_schedules import AgendaSchedule, MultipassSchedule
from workbench.replay.beam_listing import SAME_WORDS, count_common_prefix
from workbench.replay.exhaustive_schedules import ExhaustiveSchedule, HookSchedule
from workbench.replay.history import Indices
from workbench.replay.hypergraph import HypergraphReplay
from workbench.replay.scene import Inset, Structure
from workbench.replay.schedule import Schedule, StepDescription, WorkLimits
from workbench.reporting.formatting import format_count


class GenericSchedule(Schedule):
    """The schedule that assumes nothing about the order of the work or its cost."""

    inset = None
    node_cost = "f(k)"

    def compute_limits(self, edge_counts: NDArray[Any], max_arity: int) -> WorkLimits:
        return None, None


class CubePruningSchedule(Schedule):
    inset: Inset = "cube"
    creation_action = "PUSH"

    def compute_limits(self, edge_counts: NDArray[Any], max_arity: int) -> WorkLimits:
        max_pops = self.beam * INITIAL_WIDTH_FACTOR
        # A pop pushes at most r + 1 neighbours, and a push scores at most 2r boundaries.
        max_pushes = edge_counts * (1 + max_pops // POPS_PER_SEED) + max_pops * (max_arity + 1)
        return max_pops, max_pushes * 2 * max_arity * (self.replay.recording.lm_order - 1)

    def describe_step(self, time: int) -> StepDescription | None:
        return None


class ViterbiSchedule(CubePruningSchedule):
    inset = None


class HookCubeSchedule(CubePruningSchedule):
    node_cost = "c·k"

    def compute_limits(self, edge_counts: NDArray[Any], max_arity: int) -> WorkLimits:
        return self.beam * INITIAL_WIDTH_FACTOR, None

    def describe_step(self, time: int) -> StepDescription | None:
        step = self.replay.get_step(time)
        if step.kind is not Event.PUSH:
            return None
        cell_name = self.replay.format_cell(step.cell)
        sentence = (
            f"By its hooks, #{step.hypothesis} is the next best for {cell_name}: {step.score:.2f}."
        )
        return sentence, "a hook sorts a child's items by their score in context"


class CubeGrowingSchedule(Schedule):
    def __init__(self, replay: HypergraphReplay) -> None:
        super().__init__(replay)
        self._request_times, self._release_times = map(
            self._group_times_by_cell, (Event.REQUEST, Event.RELEASE)
        )

    def describe_step(self, time: int) -> StepDescription | None:
        replay, step = self.replay, self.replay.get_step(time)
        name = replay.format_cell(step.cell)
        if step.kind is Event.REQUEST:
            requester = (
                replay.format_node(replay.get_edge_nodes(step.edge)[0])
                if step.edge >= 0
                else "the search"
            )
            return (
                f"Item {step.other + 1} of {name} is needed by {requester}.",
                "a node is expanded only on request",
            )
        if step.kind is Event.RELEASE:
            reason = (
                f"no candidate's bound is above {step.score:.2f}"
                if np.isfinite(step.score)
                else "no candidate is left"
            )
            sentence = (
                f"#{step.hypothesis} leaves the buffer "
                f"as item {step.other + 1} of {name}: {reason}."
            )
            return sentence, "the buffer's best beats every bound  ⇒  an item"
        return super().describe_step(time)

    def build_structure(self, time: int, horizon: int) -> Structure:
        replay, cell, rows = self.replay, self.replay.get_step(time).cell, []
        while cell >= 0:
            request_times = self._request_times[cell][
                : self._request_times[cell].searchsorted(time, "right")
            ]
            request, contents = (
                replay.get_step(int(request_times[-1])),
                self.history.get_cell_contents(cell, time),
            )
            released_count = int(self._release_times[cell].searchsorted(time, "right"))
            counts = request.other + 1, released_count, len(contents.kept) - released_count
            rows.append((replay.format_cell_name(cell), *map(str, counts)))
            cell = int(replay.recording.edge_nodes[request.edge]) if request.edge >= 0 else -1
        columns = ("Node", 14), ("Rank", -5), ("Items", -5), ("Buffer", -6)
        bars = [("hyperedges", int(self.history.creation_times.searchsorted(time, "right")))]
        title = "The ranks requested, from this node up to the goal"
        return Structure(title, bars, columns, [-1] * len(rows), rows.__getitem__)

    def _group_times_by_cell(self, kind: Event) -> list[Indices]:
        times = self.history.find_times(kind)
        times = times[np.argsort(self.history.events["cell"][times], kind="stable")]
        counts = np.bincount(self.history.events["cell"][times], minlength=self.history.cell_count)
        return np.split(times, np.cumsum(counts)[:-1])


class RescoringSchedule(Schedule):
    node_cost = "k"

    def __init__(self, replay: HypergraphReplay) -> None:
        super().__init__(replay)
        self._goal_hypotheses = np.sort(
            self.history.get_cell_hypotheses(self.history.cell_count - 1)
        )
        self._scores_without_lm = self.compute_estimates()

    def build_structure(self, time: int, horizon: int) -> Structure:
        hypotheses = self._goal_hypotheses[
            self.history.creation_times[self._goal_hypotheses] <= max(time, horizon)
        ]
        hypotheses = hypotheses[np.argsort(-self.history.priorities[hypotheses], kind="stable")]

        def format_row(index: int) -> tuple[str, ...]:
            score, words = self.replay.get_score_and_output(hypothesis := int(hypotheses[index]))
            best_words = (
                self.replay.get_score_and_output(int(hypotheses[0]))[1] if index else words[:1]
            )
            prefix_length = count_common_prefix(words, best_words)
            rank, score_without_lm = (
                self._goal_hypotheses.searchsorted(hypothesis) + 1,
                self._scores_without_lm[hypothesis],
            )
            return (
                f"{score:.2f}",
                "…" * (prefix_length > 1) + " ".join(words[prefix_length:-1])
                if words != best_words
                else SAME_WORDS,
                f"{rank:,}",
                f"{score_without_lm:.2f}",
            )

        columns = ("Score", -6), ("Difference", 17), ("Was", -4), ("No LM", -6)
        title = (
            f"{len(hypotheses):,} of "
            f"{format_count(len(self._goal_hypotheses), 'derivation')}, reranked. "
            "Was is the rank without the LM."
        )
        return Structure(title, [], columns, hypotheses.tolist(), format_row)


SCHEDULES: dict[str, type[Schedule]] = {
    "generic": GenericSchedule,
    "viterbi": ViterbiSchedule,
    "cube-pruning": CubePruningSchedule,
    "hook-cube-pruning": HookCubeSchedule,
    "exhaustive": ExhaustiveSchedule,
    "hooks": HookSchedule,
    "cube-growing": CubeGrowingSchedule,
    "rescoring": RescoringSchedule,
    "agenda": AgendaSchedule,
    "multipass": MultipassSchedule,
}
"""The class for each `BottomUpScheduleName` of `engine.search.decoders`."""
