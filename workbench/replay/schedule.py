"""The base class for what is specific to one bottom-up algorithm in a replay."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.forest.events import Event
from workbench.replay.hypergraph import HypergraphReplay
from workbench.replay.scene import Inset, Structure

COMBINATION_INFERENCE = "η → a η₁ b η₂ c,  [η₁, y₁],  [η₂, y₂]  ⇒  [η, a y₁ b y₂ c]"

type WorkLimits = tuple[int | None, NDArray[np.int64] | None]
"""The maximum items in a cell and the maximum LM calls of each cell, or None if unknown."""
StepDescription = tuple[str, str]
"""A step's sentence and its inference rule."""


class Schedule:
    inset: Inset = "structure"
    creation_action = "COMBINE"
    node_cost = "k log k"

    def __init__(self, replay: HypergraphReplay) -> None:
        self.replay, self.history, self.beam = replay, replay.history, replay.recording.beam

    def compute_limits(self, edge_counts: NDArray[Any], max_arity: int) -> WorkLimits:
        """Return the limits for nodes with `edge_counts` edges of at most `max_arity` tails."""
        return self.beam, None

    def describe_step(self, time: int) -> StepDescription | None:
        """Describe the step at `time`, or return None to use the default description."""
        step = self.replay.get_step(time)
        if step.kind is not Event.PUSH:
            return None
        cell_name = self.replay.format_cell(step.cell)
        return f"#{step.hypothesis} for {cell_name} scores {step.score:.2f}.", COMBINATION_INFERENCE

    def build_structure(self, time: int, horizon: int) -> Structure | None:
        return None

    def compute_estimates(self) -> NDArray[np.float64]:
        """Return the priority by which the search ordered each hypothesis."""
        estimate_events = self.history.events[self.history.find_times(Event.ESTIMATE)]
        estimates = self.history.priorities.copy()
        estimates[estimate_events["hypothesis"]] = estimate_events["score"]
        return estimates
