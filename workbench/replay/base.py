"""The base class of all replays: rules, cells, recombination and pruning."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.corpus import Tree
from engine.extract.spans import compute_tree_spans
from engine.forest.constituents import GAP_MARK, Constituents, format_labelled_spans
from engine.forest.events import ANNOTATION_EVENTS, Event, Reason
from engine.grammar import Grammar
from engine.grammar.notations import format_subscript
from engine.grammar.virtual import PART
from workbench.replay.cubes import AxisItem, Cube, CubeAxis, CubeSlicer, SliceSelection
from workbench.replay.displayed_tree import Match, TreeSelector
from workbench.replay.feature_scores import format_feature_scores
from workbench.replay.history import History, Indices
from workbench.replay.scene import BeamRow, Inset, Line, Scene, Structure, Token
from workbench.replay.virtual_nodes import VirtualNodes
from workbench.reporting.formatting import format_count

PRUNING_DESCRIPTIONS = {
    Reason.BEAM_FULL: ("beam full", "the beam was full of better items"),
    Reason.EVICTED: ("evicted", "better items evicted it from the beam"),
    Reason.NOT_OFFERED: ("not offered", "the search did not offer it"),
    Reason.POP_LIMIT: ("pop limit", "the pop limit was reached first"),
    Reason.BELOW_THRESHOLD: ("threshold", "its score is below the pruning threshold"),
    Reason.GOAL_FOUND: ("goal found", "the rest of the agenda scores too far below the goal"),
}
_EVENT_KINDS = list(Event)
_RECOMBINATION_INFERENCE = "two hypotheses with the same signature  ⇒  the better one"


class Step(NamedTuple):
    """One event, with its fields as Python values."""

    kind: Event
    hypothesis: int
    cell: int
    edge: int
    rule: int
    other: int
    calls: int
    score: float


class WorkBound(NamedTuple):
    """The algorithm's upper bound on the work in each cell. A limit is None if unknown."""

    formula: str
    terms: str
    max_items: int | None
    max_lm_calls: NDArray[np.int64] | None


def _get_survivor(step: Step) -> int:
    """Return the hypothesis that survives the recombination in `step`."""
    return step.other if step.kind is Event.MERGE else step.hypothesis


class Replay(ABC):
    """A replay derives everything from the recorded events, and never repeats the search."""

    cell_kind: str
    """The unit that one bar of the complexity plot represents."""
    lines_caption: str
    has_future_costs = False
    """Whether hypotheses are ranked with an estimate of their future cost."""
    has_node_queues = False
    """Whether each cell has a priority queue, whose best candidate sets the cell's threshold."""
    inset: Inset = None

    def __init__(self, history: History, grammar: Grammar) -> None:
        self.history = history
        self.recording = recording = history.recording
        self.input = recording.input
        self.word_lattice = self.input.lattice if isinstance(self.input, Constituents) else None
        self.tree_selector = (
            None if isinstance(self.input, Constituents) else TreeSelector(self.input)
        )
        self.edge_heads = recording.node_keys[recording.edge_nodes]
        self.grammar, self.virtual_nodes = grammar, VirtualNodes(recording)
        self.get_rule = cache(lambda index: recording.get_rule(index, grammar))
        self.get_used_rule = cache(recording.rules.__getitem__)
        self.get_creation_step = cache(
            lambda index: self.get_step(int(self.history.creation_times[index]))
        )
        self.get_edge_nodes = cache(self._compute_edge_nodes)
        self.get_target_line = cache(self._build_target_line)
        self._get_cube_slicer = lru_cache(self.create_cube_slicer)

    @abstractmethod
    def winning_times(self) -> Indices:
        """Return the time of the initial step, then those of the best derivation's steps."""

    @abstractmethod
    def scene(self, time: int) -> Scene: ...

    @abstractmethod
    def format_cell(self, cell: int) -> str: ...

    @abstractmethod
    def compute_bound(self) -> WorkBound: ...

    @abstractmethod
    def get_score_and_output(self, hypothesis: int) -> tuple[float, tuple[str, ...]]:
        """Return the score of `hypothesis`, excluding its future cost, and its output words."""

    def get_bar_indices(self) -> Indices:
        """Return the index of each cell's bar in the complexity plot."""
        return np.arange(self.history.cell_count)

    def build_cube(
        self, hypothesis: int, time: int, horizon: int = 0, selection: SliceSelection | None = None
    ) -> Cube | None:
        """Return a slice of the cube of `hypothesis` at `time`, if `inset` is a cube.

        The slice also has the points that are created up to `horizon`.
        """
        creation = self.get_creation_step(hypothesis)
        if (slicer := self._get_cube_slicer(creation.edge, creation.cell)) is None:
            return None
        return slicer.build_slice(
            hypothesis, time, max(time, horizon), selection or SliceSelection()
        )

    def create_cube_slicer(self, edge: int, cell: int) -> CubeSlicer | None:
        return None

    def build_rule_axis(self, edge: int) -> CubeAxis:
        def describe_rule(hypothesis: int) -> AxisItem:
            rule = self.get_creation_step(hypothesis).rule
            label = self.get_target_line(edge, rule).text or "ε"
            return AxisItem(label, self.get_used_rule(rule).estimated_score)

        return CubeAxis("rule", int(self.recording.edge_rule_counts[edge]), describe_rule)

    def get_state_words(self, hypothesis: int) -> Sequence[str]:
        """Return the output of `hypothesis`, or the part of it that can affect later scores."""
        return self.get_score_and_output(hypothesis)[1]

    def build_structure(self, time: int, horizon: int) -> Structure | None:
        """Return the search's data structure at `time`, if `inset` is a structure."""
        return None

    def get_all_times(self) -> Indices:
        """Return the times of all displayable events in the recording's window."""
        _, _, first, end = self.recording.window
        kinds = self.history.kinds[first:end]
        return first + np.flatnonzero(~np.isin(kinds, ANNOTATION_EVENTS))

    def get_step(self, time: int) -> Step:
        kind, *fields = self.history.events.item(time)
        return Step(_EVENT_KINDS[kind], *fields)

    def get_ancestors(self, hypothesis: int) -> list[int]:
        """Return the left-to-right path from the initial hypothesis to `hypothesis`."""
        chain = [hypothesis]
        while (parent := self.get_creation_step(chain[-1]).other) >= 0:
            chain.append(parent)
        return chain[::-1]

    def get_antecedents(self, hypothesis: int) -> list[int]:
        """Return the hypotheses that `hypothesis` was built from."""
        return [parent] if (parent := self.get_creation_step(hypothesis).other) >= 0 else []

    def get_match(self, edge: int, rule: int) -> Match:
        """Return where `rule` of `edge` matches a tree or a parse forest, before binarization."""
        head, tails = self.get_edge_nodes(edge)
        return Match(head, self.get_rule(rule).source, self.virtual_nodes.get_tree_nodes(tails))

    def collect_arcs(self, hypothesis: int) -> tuple[Sequence[int], Sequence[int]]:
        """Return the lattice arcs of the last rule of `hypothesis`, and of its antecedents."""
        if self.word_lattice is None or hypothesis < 0:
            return (), ()
        hypotheses = [hypothesis]
        for item in hypotheses:
            hypotheses += self.get_antecedents(item)
        rules = (self.get_creation_step(item).rule for item in hypotheses)
        current, *earlier = map(self.word_lattice.get_rule_arcs, rules)
        return current, [arc for path in earlier for arc in path]

    def find_removal_times(self, hypothesis: int) -> list[int]:
        """Return when `hypothesis` and each successive survivor is recombined or pruned."""
        times = []
        while (time := int(self.history.removal_times[hypothesis])) < len(self.history.events):
            times.append(time)
            if (step := self.get_step(time)).kind is Event.PRUNE:
                break
            hypothesis = _get_survivor(step)
        return times

    def find_representative(self, hypothesis: int) -> int:
        """Return the hypothesis that `hypothesis` is finally recombined into, or itself."""
        times = self.find_removal_times(hypothesis)
        return _get_survivor(self.get_step(times[-1])) if times else hypothesis

    def biography(self, hypothesis: int) -> str:
        """Describe the antecedents and the final status of `hypothesis`."""
        antecedents = " and ".join(
            f"#{antecedent}" for antecedent in self.get_antecedents(hypothesis)
        )
        text = f"#{hypothesis} was built from {antecedents or 'a rule alone'}."
        text += self.describe_features(hypothesis)
        representative = self.find_representative(hypothesis)
        subject = (
            "It"
            if representative == hypothesis
            else f"It was recombined with #{representative}, which"
        )
        if (time := int(self.history.removal_times[representative])) < len(self.history.events):
            _, reason = PRUNING_DESCRIPTIONS[Reason(self.get_step(time).other)]
            return f"{text} {subject} was pruned: {reason}."
        is_in_best_derivation = (
            representative in self.history.events["hypothesis"][self.winning_times()[1:]]
            or representative == self.history.goal
        )
        status = (
            "is part of the best derivation"
            if is_in_best_derivation
            else "was kept, but is not part of the best derivation"
        )
        return f"{text} {subject} {status}."

    def describe_features(self, hypothesis: int) -> str:
        """Return a sentence, after a space, on what the stateful features added to `hypothesis`."""
        parts = format_feature_scores(self.history.get_feature_scores(hypothesis))
        return f" Features: {', '.join(parts)}." if parts else ""

    def step_over(self, time: int, times: Indices, direction: int) -> int:
        """Return the first of `times` from `time`, in `direction`, that works on another cell."""
        remaining_times = times[times > time] if direction > 0 else times[times < time][::-1]
        other_cell_times = remaining_times[
            self.history.active_cells[remaining_times] != self.history.active_cells[time]
        ]
        return int(
            next(iter(other_cell_times), remaining_times[-1] if len(remaining_times) else time)
        )

    def build_beam_row(self, hypothesis: int, time: int) -> BeamRow:
        history = self.history
        if history.removal_times[hypothesis] <= time:
            removal = self.get_step(history.removal_times[hypothesis])
            is_pruned = removal.kind is Event.PRUNE
            status = "pruned" if is_pruned else "recombined"
            reason = (
                PRUNING_DESCRIPTIONS[Reason(removal.other)][0]
                if is_pruned
                else f"with #{_get_survivor(removal)}"
            )
        else:
            status, reason = ("kept" if history.entry_times[hypothesis] <= time else "waiting"), ""
        score, output = self.get_score_and_output(hypothesis)
        future_score = history.priorities[hypothesis] - score
        return BeamRow(
            hypothesis,
            status,
            reason,
            score,
            future_score,
            output,
            self.get_creation_step(hypothesis).rule,
        )

    def format_node(self, node: int) -> str:
        """Return the label of `node`, followed by the source words that it covers."""
        if node == len(self.input):
            return "the whole sentence"
        if self.word_lattice:  # Its hypotheses may cover different words.
            return self.format_span(node)
        if node in self.virtual_nodes:
            segments = self.virtual_nodes.get_words(node)
        elif not isinstance(self.input, Constituents):
            segments = [self.input.get_words(node)]
        else:
            segments = [
                self.input.words[start:end] for start, end in self.input.get_source_spans(node)
            ]
        abbreviations = (
            " ".join(words if len(words) <= 4 else (*words[:2], "…", words[-1]))
            for words in segments
        )
        return f"{self.get_label(node)} “{f' {GAP_MARK} '.join(abbreviations)}”"

    def format_input_size(self) -> str:
        """Return the n of a bound on the work for a sentence or a lattice."""
        size = len(self.input.words)
        return (
            format_count(size + 1, "lattice node")
            if self.word_lattice
            else format_count(size, "word")
        )

    def format_cell_name(self, cell: int) -> str:
        """Return a short form of `format_cell`."""
        return self.format_cell(cell)

    def format_span(self, node: int) -> str:
        """Return the label of `node` with the indices of the words that it covers, as in X[2,9]."""
        source = self.input
        if node >= len(source):
            return self.get_label(node)
        if isinstance(source, Constituents):
            return source.format_span(node)
        spans = compute_tree_spans(source) if isinstance(source, Tree) else source.spans
        return format_labelled_spans(source.labels[node], [spans[node]])

    def get_label(self, node: int) -> str:
        if node in self.virtual_nodes:
            return f"{PART}{self.virtual_nodes.get_number(node)}"
        return "goal" if node == len(self.input) else self.input.labels[node]

    def _compute_edge_nodes(self, edge: int) -> tuple[int, tuple[int, ...]]:
        """Return the node keys of the head and the tails of `edge`."""
        return int(self.edge_heads[edge]), tuple(self.recording.edge_tails[edge].tolist())

    def _build_target_line(self, edge: int, rule: int) -> Line:
        head, tails = self.get_edge_nodes(edge)
        names = list(map(self.get_label, tails))
        if len(set(names)) < len(names) and isinstance(self.input, Constituents):
            names = [name + format_subscript(number) for number, name in enumerate(names, 1)]
        tokens = tuple(
            Token(names[item[0]] + "′" * item[1], tails[item[0]])
            if isinstance(item, tuple)
            else Token(item or GAP_MARK)
            for item in self.get_used_rule(rule).target
        )
        return Line(self.get_label(head), tokens)

    def describe_decision(self, step: Step) -> tuple[str, str]:
        """Return the sentence and inference rule of a keep, recombine, prune or goal `step`."""
        subject, cell_name = f"#{step.hypothesis}", self.format_cell(step.cell)
        match step.kind:
            case Event.KEEP:
                return (
                    f"{subject} enters {cell_name} with {step.score:.2f}.",
                    "a new signature  ⇒  a new item",
                )
            case Event.MERGE:
                return (
                    (
                        f"{subject} is recombined with #{step.other}, which has the same "
                        "signature and a better score."
                    ),
                    _RECOMBINATION_INFERENCE,
                )
            case Event.REPLACE:
                return (
                    (
                        f"{subject} replaces #{step.other}, which has the same signature and a "
                        "worse score."
                    ),
                    _RECOMBINATION_INFERENCE,
                )
            case Event.PRUNE:
                _, reason = PRUNING_DESCRIPTIONS[Reason(step.other)]
                return (
                    f"{subject}, with {step.score:.2f}, is pruned from {cell_name}: {reason}.",
                    "outside the beam  ⇒  pruned",
                )
        return (
            f"{subject} is the best complete translation, with {step.score:.2f}.",
            "the best item of the last cell",
        )
