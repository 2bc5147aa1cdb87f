"""The schedules of the searches that try every combination: CKY, with and without hooks."""

import numpy as np

from engine.forest.events import Event
from workbench.replay.history import Indices
from workbench.replay.hypergraph import HypergraphReplay
from workbench.replay.scene import Structure
from workbench.replay.schedule import COMBINATION_INFERENCE, Schedule, StepDescription
from workbench.reporting.formatting import format_count


class ExhaustiveSchedule(Schedule):
    node_cost = "c·k²"

    def __init__(self, replay: HypergraphReplay) -> None:
        super().__init__(replay)
        self._tally_times = self.history.find_times(Event.TALLY)
        tallies = self.history.events[self._tally_times]
        self._cumulative_counts = np.pad(
            [tallies["other"], tallies["score"]], ((0, 0), (1, 0))
        ).cumsum(1)

    def describe_step(self, time: int) -> StepDescription | None:
        step = self.replay.get_step(time)
        if step.kind is not Event.TALLY:
            return super().describe_step(time)
        combinations = format_count(int(step.score), "combination")
        sentence = f"This source side has {self._format_product(time)}: {combinations}"
        sentence += f", which took {format_count(step.other, 'step')}" * (step.other != step.score)
        return f"{sentence}. Those below the beam were pruned immediately.", COMBINATION_INFERENCE

    def build_structure(self, time: int, horizon: int) -> Structure:
        replay, times = self.replay, self._select_cell_times(self._tally_times, time, horizon)

        def format_row(index: int) -> tuple[str, ...]:
            step = replay.get_step(int(times[index]))
            best_rule = replay.get_target_line(step.edge, step.rule).text
            rule_count = int(replay.recording.edge_rule_counts[step.edge])
            counts = int(step.score), rule_count, int(step.score) // rule_count
            return *(f"{count:,}" for count in counts), best_rule

        name = replay.format_cell_name(replay.get_step(time).cell)
        title = f"The source sides of {name}: total = rules × choices of children"
        columns = ("Total", -6), ("Rules", -5), ("Choices", -7), ("Best rule", 9)
        return Structure(
            title,
            [("combinations", self._count_work(horizon)[1])],
            columns,
            [-1] * len(times),
            format_row,
        )

    def _count_work(self, horizon: int) -> list[int]:
        """Return the steps taken up to `horizon`, and the combinations that they cover."""
        return (
            self._cumulative_counts[:, self._tally_times.searchsorted(horizon, "right")]
            .astype(int)
            .tolist()
        )

    def _select_cell_times(self, times: Indices, time: int, horizon: int) -> Indices:
        cells = self.history.events["cell"]
        return times[(cells[times] == cells[time]) & (times <= horizon)]

    def _format_product(self, time: int) -> str:
        step = self.replay.get_step(time)
        rule_count = int(self.replay.recording.edge_rule_counts[step.edge])
        child_factor = f" × {format_count(int(step.score) // rule_count, 'choice')}"
        return format_count(rule_count, "rule") + child_factor * bool(
            self.replay.get_edge_nodes(step.edge)[1]
        )


class HookSchedule(ExhaustiveSchedule):
    def __init__(self, replay: HypergraphReplay) -> None:
        super().__init__(replay)
        self._hook_times = self.history.find_times(Event.HOOK)

    def describe_step(self, time: int) -> StepDescription | None:
        if self.replay.get_step(time).kind is not Event.HOOK:
            return super().describe_step(time)
        kept_count, item_count, context, child = self._format_hook(time)
        return (
            (
                f"After “{context}”, only {kept_count} of the {item_count} items of {child} can "
                "be in the best derivation: the best for each right boundary. Any rule with "
                "this child after these words reuses them."
            ),
            "a context a,  [η, b ⋆ v] for every b  ⇒  hook [η, a, v]",
        )

    def build_structure(self, time: int, horizon: int) -> Structure:
        times = self._select_cell_times(self._hook_times, time, horizon)
        bars = list(
            zip(("steps with hooks", "plain combinations"), self._count_work(horizon), strict=True)
        )
        title = (
            f"The hooks built for {self.replay.format_cell_name(self.replay.get_step(time).cell)}"
        )
        columns = ("Kept", -4), ("Items", -5), ("Context", 12), ("Child", 12)
        return Structure(
            title,
            bars,
            columns,
            [-1] * len(times),
            lambda index: self._format_hook(int(times[index])),
        )

    def _format_hook(self, time: int) -> tuple[str, str, str, str]:
        """Return the kept count, item count, context and child of the hook at `time`."""
        replay, step = self.replay, self.replay.get_step(time)
        tail, words = replay.get_edge_nodes(step.edge)[1][step.other], list[str]()
        for token in replay.get_target_line(step.edge, step.rule).tokens:
            if token.node == tail:
                break
            words += (
                [token.text]
                if token.node is None
                else replay.get_score_and_output(step.hypothesis)[1]
            )
        node = int(np.argmax(replay.recording.node_keys == tail))
        context = " ".join(words[1 - replay.recording.lm_order :]) or "<s>"
        item_count = len(self.history.get_cell_contents(node, time).kept)
        return f"{step.score:.0f}", str(item_count), context, replay.format_span(tail)
