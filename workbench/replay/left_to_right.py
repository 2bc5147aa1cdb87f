"""Replays the incremental search: predict, scan and complete on a stack of dotted rules."""

import math
from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from engine.corpus import ParseForest, Tree
from engine.forest.events import Event
from engine.grammar import Grammar
from engine.grammar.weights import FALLBACK_FEATURE
from engine.lm.model import BEGIN
from workbench.replay.base import Replay, Step, WorkBound
from workbench.replay.cubes import AxisItem, CubeAxis, CubeSlicer
from workbench.replay.displayed_tree import DisplayedTree, Match
from workbench.replay.history import History, Indices
from workbench.replay.scene import Line, Scene, Shade, Token
from workbench.reporting.formatting import format_count

_TRANSITION_EVENTS = (Event.PREDICT, Event.SCAN, Event.COMPLETE)
_INFERENCES = {
    Event.PREDICT: "… [α • η β]  ⇒  … [α • η β] [η → • γ]",
    Event.SCAN: "… [α • w β]  ⇒  … [α w • β],  output w",
    Event.COMPLETE: "… [α • η β] [η → γ •]  ⇒  … [α η • β]",
}


class _Frame(NamedTuple):
    line: Line
    dot: int
    edge: int
    rule: int


class _State(NamedTuple):
    stack: tuple[_Frame, ...] = ()
    output: tuple[str, ...] = (BEGIN,)
    score: float = 0.0


class LeftToRightReplay(Replay):
    cell_kind = "bin"
    lines_caption = "stack"
    has_future_costs = True

    def __init__(self, history: History, grammar: Grammar) -> None:
        super().__init__(history, grammar)
        uses_cube_pruning = history.decoder.replay_schedule == "incremental-cube-pruning"
        self.inset = "cube" if uses_cube_pruning else None
        self._closure_cache = {-1: _State()}

    def winning_times(self) -> Indices:
        chain = self.get_ancestors(self.history.goal)
        return np.array(
            [time for hypothesis in chain for time in self._get_transition_times(hypothesis)]
        )

    def format_cell(self, cell: int) -> str:
        return f"bin {cell}"

    def get_score_and_output(self, hypothesis: int) -> tuple[float, tuple[str, ...]]:
        state = self._compute_closure(hypothesis)
        return state.score, state.output[1:]

    def get_state_words(self, hypothesis: int) -> list[str]:
        """Return the output of `hypothesis`, and then the symbol after its dot, if any."""
        stack, output, _ = self._compute_closure(hypothesis)
        next_tokens = stack[-1].line.tokens[stack[-1].dot :][:1]
        return [*output[1:], *(f"•{token.text}" for token in next_tokens)]

    def compute_bound(self) -> WorkBound:
        recording, history = self.recording, self.history
        max_rules = int(np.bincount(recording.edge_nodes, recording.edge_rule_counts).max())
        max_words = int(
            np.bincount(history.events["hypothesis"][history.find_times(Event.SCAN)]).max()
        )
        beam = recording.beam
        terms = (
            f"n = {history.cell_count - 1} bins, c ≤ {format_count(max_rules, 'rule')} a node, "
            f"b = {beam or '∞'}, w ≤ {format_count(max_words, 'word')} a step"
        )
        if not beam:
            return WorkBound("unpruned", terms, None, None)
        if self.inset:
            return WorkBound(
                "O(n·b)", terms, beam, np.full(history.cell_count, (beam + 1) * max_words)
            )
        return WorkBound(
            "O(n·c·b)", terms, beam, np.full(history.cell_count, beam * max_rules * max_words)
        )

    def step_over(self, time: int, times: Indices, direction: int) -> int:
        """From a predict step of the best derivation, return the time of its complete step."""
        is_predict = self.get_step(time).kind is Event.PREDICT
        if not is_predict or direction < 0 or len(times) > len(self.winning_times()):
            return super().step_over(time, times, direction)
        kinds = self.history.kinds[remaining_times := times[times >= time]]
        depths = np.cumsum((kinds == Event.PREDICT).astype(int) - (kinds == Event.COMPLETE))
        return int(next(iter(remaining_times[depths == 0]), remaining_times[-1]))

    def create_cube_slicer(self, edge: int, cell: int) -> CubeSlicer | None:
        """Return the grid of one bin's items against the rules of `edge`."""
        history, hypotheses = self.history, self.history.get_edge_hypotheses(edge, cell)
        creations = history.events[history.creation_times[hypotheses]]
        if (parents := creations["other"].tolist())[0] < 0:
            return None
        item_ranks = {item: rank for rank, item in enumerate(dict.fromkeys(parents))}
        rule_ranks = creations["rule"] - self.recording.edge_first_rules[edge]
        ranks = np.column_stack([[item_ranks[parent] for parent in parents], rule_ranks])
        items = CubeAxis(
            self.format_cell(history.cells[parents[0]]), len(item_ranks), self._describe_parent
        )
        return CubeSlicer(
            history, [items, self.build_rule_axis(edge)], hypotheses, ranks, has_queue=False
        )

    def _describe_parent(self, hypothesis: int) -> AxisItem:
        parent = self.get_creation_step(hypothesis).other
        last_words = self._compute_closure(parent).output[-max(self.recording.lm_order - 1, 1) :]
        return AxisItem(" ".join(last_words), self.history.priorities[parent])

    def scene(self, time: int) -> Scene:
        step = self.get_step(time)
        state = _State()
        if step.kind in _TRANSITION_EVENTS:
            state = self._compute_closure(self.get_creation_step(step.hypothesis).other)
            for transition_time in range(self.history.creation_times[step.hypothesis], time):
                state = self._apply_step(state, self.get_step(transition_time))
        elif step.hypothesis >= 0:
            state = self._compute_closure(step.hypothesis)
        previous_state = state
        if step.kind in _TRANSITION_EVENTS:
            state = self._apply_step(state, step)
        edge, rule = (state.stack[-1].edge, state.stack[-1].rule) if state.stack else (-1, -1)
        if step.kind is Event.SKIP:
            edge, rule = step.edge, step.rule
        has_rule = edge >= 0 and self.get_edge_nodes(edge)[0] < len(self.input)
        lines = [frame.line._replace(dot=frame.dot) for frame in state.stack]
        next_node = next(
            (token.node for line in lines[-1:] for token in line.tokens[line.dot :]), None
        )
        displayed, shades, fragment = None, list[Shade](), list[int]()
        if self.tree_selector:
            displayed = self.tree_selector.select_tree(self._iterate_matches(step))
            shades = self._compute_shades(displayed, state)
            fragment = displayed.find_fragment(*self.get_edge_nodes(edge)) if has_rule else []
            next_node = None if next_node is None else displayed.addresses.get(next_node)
        action, sentence, inference = self._describe_step(step, previous_state, state)
        return Scene(
            action,
            sentence,
            inference,
            step.cell,
            step.hypothesis,
            shades,
            fragment,
            next_node,
            [*lines[:-1], *map(self._add_first_words, lines[-1:])],
            state.output,
            self.get_rule(rule) if has_rule else None,
            edge=edge,
            tree=displayed.tree if displayed else None,
            edge_counts=displayed.edge_counts if displayed else {},
        )

    def _iterate_matches(self, step: Step) -> Iterator[Match]:
        """Yield the rules that the hypothesis of `step` has predicted, and any that it skips."""
        ancestors = self.get_ancestors(step.hypothesis)[1:] if step.hypothesis >= 0 else []
        for event in [*map(self.get_creation_step, ancestors), *[step] * (step.kind is Event.SKIP)]:
            yield self.get_match(event.edge, event.rule)

    def _add_first_words(self, line: Line) -> Line:
        """Return `line` with each variable's first source word, because labels repeat."""

        def annotate_token(token: Token) -> Token:
            if token.node is None:
                return token
            if self.word_lattice:
                return token._replace(text=self.format_span(token.node))
            first_word, *other_words = self.input.get_words(token.node) or ("ε",)
            return token._replace(text=f"{token.text}‹{first_word}{'…' * bool(other_words)}›")

        return line._replace(tokens=tuple(map(annotate_token, line.tokens)))

    def _get_transition_times(self, hypothesis: int) -> range:
        first = end = int(self.history.creation_times[hypothesis])
        while self.history.kinds.item(end + 1) in (Event.SCAN, Event.COMPLETE):
            end += 1
        return range(first, end + 1)

    def _compute_closure(self, hypothesis: int) -> _State:
        """Return the state of `hypothesis` after its predict, scan and complete steps."""
        pending = [hypothesis]
        while pending[-1] not in self._closure_cache:
            pending.append(self.get_creation_step(pending[-1]).other)
        state = self._closure_cache[pending.pop()]
        for current in reversed(pending):
            for time in self._get_transition_times(current):
                state = self._apply_step(state, self.get_step(time))
            self._closure_cache[current] = state
        return state

    def _apply_step(self, state: _State, step: Step) -> _State:
        stack, output, score = state
        if step.kind is Event.PREDICT:
            frame = _Frame(
                self.get_target_line(step.edge, step.rule), 0 if stack else 1, step.edge, step.rule
            )
            feature_scores = self.history.get_feature_scores(step.hypothesis).values()
            score += self.get_used_rule(step.rule).score + sum(
                filterfalse(math.isnan, feature_scores)
            )
            return _State((*stack, frame), output, score)
        if step.kind is Event.COMPLETE:
            stack = stack[:-1]
        else:
            word = stack[-1].line.tokens[stack[-1].dot].text
            output += (word,)
            score += self.recording.lm_weight * step.score
        return _State((*stack[:-1], stack[-1]._replace(dot=stack[-1].dot + 1)), output, score)

    def _compute_shades(self, displayed: DisplayedTree, state: _State) -> list[Shade]:
        shades = [Shade.WHITE] * len(displayed.tree)
        for frame in state.stack:
            for node in displayed.find_fragment(*self.get_edge_nodes(frame.edge)):
                shades[node] = Shade.GREY
            for token in frame.line.tokens[: frame.dot]:
                if token.node is not None:
                    displayed.mark_finished(shades, token.node)
        return shades

    def _describe_step(
        self, step: Step, previous_state: _State, next_state: _State
    ) -> tuple[str, str, str]:
        inference = _INFERENCES.get(step.kind, "")
        match step.kind:
            case Event.PREDICT if not previous_state.stack:
                return (
                    "START",
                    "The whole input is still to be translated.",
                    "[goal → <s> • root </s>]",
                )
            case Event.PREDICT:
                name = self.format_node(self.get_edge_nodes(step.edge)[0])
                target = next_state.stack[-1].line.text or "nothing"
                covered_count = step.cell - self.get_creation_step(step.other).cell
                if FALLBACK_FEATURE not in self.get_rule(step.rule).features:
                    sentence = f"Translate {name} as “{target}”."
                else:
                    sentence = f"No rule matches {name}, so copy it as “{target}”."
                progress = (
                    f"covers {format_count(covered_count, 'more node')}:"
                    if isinstance(self.input, Tree)
                    else "leads to"
                )
                sentence += f" That {progress} bin {step.cell}." + self._describe_parse(step)
                sentence += self.describe_features(step.hypothesis)
            case Event.SCAN:
                sentence = f"Output “{next_state.output[-1]}”" + self._describe_lm_score(
                    step, previous_state, next_state
                )
            case Event.COMPLETE:
                name = self.format_node(self.get_edge_nodes(previous_state.stack[-1].edge)[0])
                sentence = f"{name} is finished. Pop its rule, and move the dot past it."
            case Event.OPEN:
                sentence = (
                    f"Nothing more can enter bin {step.cell}. Keep its best items, and extend each."
                )
                if self.inset:
                    sentence = f"Pop the best points of the grids that lead to bin {step.cell}."
                return "OPEN", sentence, "bins are processed in order of the input covered"
            case Event.SKIP:
                name = self.format_node(self.get_edge_nodes(step.edge)[0])
                sentence = (
                    f"Skip {format_count(step.other, 'rule')} for {name} on #{step.hypothesis}: "
                    f"the best, at about {step.score:.2f}, is too low for bin {step.cell}."
                )
                return "SKIP", sentence, "rules are tried best first"
            case _:
                sentence, inference = self.describe_decision(step)
        return step.kind.name, sentence, inference

    def _describe_parse(self, step: Step) -> str:
        if not (self.tree_selector and isinstance(self.input, ParseForest)):
            return ""
        score = self.tree_selector.compute_parse_score(self.get_match(step.edge, step.rule))
        return f" It chooses parse edges with log probability {score:.2f}." if score else ""

    def _describe_lm_score(self, step: Step, previous_state: _State, next_state: _State) -> str:
        if self.recording.lm_order == 1:
            return "."
        context = " ".join(previous_state.output[1 - self.recording.lm_order :])
        unknown_suffix = (
            ", as an unknown word"
            if next_state.output[-1] in self.recording.rules.unknown_words
            else ""
        )
        return f". The language model gives it {step.score:.2f} after “{context}”{unknown_suffix}."
