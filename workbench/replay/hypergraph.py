"""The hypotheses of a bottom-up search, whatever its schedule: their nodes, children and yields."""

import numpy as np
from numpy.typing import NDArray

from engine.forest.constituents import GAP_MARK
from engine.forest.events import Event
from engine.grammar import Grammar
from workbench.replay.base import Replay
from workbench.replay.history import History, Indices


class HypergraphReplay(Replay):
    """The part of a bottom-up replay that a `Schedule` reads. A cell is one node in one pass."""

    def __init__(self, history: History, grammar: Grammar) -> None:
        super().__init__(history, grammar)
        self.node_count = len(self.recording.node_keys)
        self._segment_cache: dict[int, list[tuple[str, ...]]] = {}

    def winning_times(self) -> Indices:
        """Return time 0, then the times of the steps of each pass's best derivation."""
        history = self.history
        hypotheses = history.events["hypothesis"][history.find_times(Event.GOAL)].tolist()
        for hypothesis in hypotheses:
            hypotheses.extend(self.get_antecedents(hypothesis))
        pop_times = history.pop_times[hypotheses]
        times = np.where(
            pop_times < len(history.events), pop_times, history.creation_times[hypotheses]
        )
        return np.union1d([0], times)

    def get_node_key(self, cell: int) -> int:
        return int(self.recording.node_keys[cell % self.node_count])

    def format_cell(self, cell: int) -> str:
        return self.format_node(self.get_node_key(cell)) + self._format_pass(cell)

    def format_cell_name(self, cell: int) -> str:
        return self.format_span(self.get_node_key(cell)) + self._format_pass(cell)

    def get_bar_indices(self) -> Indices:
        return super().get_bar_indices() % self.node_count

    def get_score_and_output(self, hypothesis: int) -> tuple[float, tuple[str, ...]]:
        words = (
            word for segment in self._compute_segments(hypothesis) for word in (GAP_MARK, *segment)
        )
        return float(self.history.priorities[hypothesis]), tuple(words)[1:]

    def get_antecedents(self, hypothesis: int) -> list[int]:
        return self._get_use_events(hypothesis)["other"].tolist()

    def get_state_words(self, hypothesis: int) -> list[str]:
        """Return the words of `hypothesis`, with ⋆ for those outside its language-model state."""
        context_length, state_words = max(self.recording.lm_order - 1, 0) or 3, []
        for words in self._compute_segments(hypothesis):
            if len(words) > 2 * context_length:
                words = (*words[:context_length], "⋆", *words[-context_length:])
            state_words += [GAP_MARK, *words]
        return state_words[1:]

    def format_boundary_words(self, hypothesis: int) -> str:
        return " ".join(self.get_state_words(hypothesis))

    def _format_pass(self, cell: int) -> str:
        is_multipass = self.history.cell_count > self.node_count
        return f" in pass {cell // self.node_count + 1}" * is_multipass

    def _get_use_events(self, hypothesis: int) -> NDArray[np.void]:
        creation_time = self.history.creation_times[hypothesis]
        return self.history.events[
            creation_time
            - len(self.get_edge_nodes(self.get_creation_step(hypothesis).edge)[1]) : creation_time
        ]

    def _compute_segments(self, hypothesis: int) -> list[tuple[str, ...]]:
        """Return the output words of `hypothesis`, split at its gaps."""
        pending = [hypothesis]
        for current in pending:
            if current not in self._segment_cache:
                pending.extend(self.get_antecedents(current))
        for current in reversed(pending):
            if current not in self._segment_cache:
                children, segments = self.get_antecedents(current), [tuple[str, ...]()]
                for symbol in self.get_used_rule(self.get_creation_step(current).rule).target:
                    if symbol is None:
                        segments.append(())
                    elif isinstance(symbol, str):
                        segments[-1] += (symbol,)
                    else:
                        segments[-1] += self._segment_cache[children[symbol[0]]][symbol[1]]
                self._segment_cache[current] = segments
        return self._segment_cache[hypothesis]
