"""Replays a phrase-based search: coverage vectors on stacks."""

from functools import cache
from typing import NamedTuple

import numpy as np

from engine.extract.spans import Span
from engine.forest.constituents import Constituents
from engine.forest.events import Event
from engine.grammar import Grammar
from engine.lm.model import BEGIN, END
from engine.search.phrase import compute_stack_width
from workbench.replay.base import Replay, Step, WorkBound
from workbench.replay.history import History, Indices
from workbench.replay.scene import Line, Scene
from workbench.reporting.formatting import format_count

_EXTENSION_INFERENCE = "[coverage, end],  a phrase for (i, j)  ⇒  [coverage + (i, j), j]"


class Phrase(NamedTuple):
    span: Span
    line: Line


class PhraseReplay(Replay):
    cell_kind = "stack"
    lines_caption = "phrases"
    has_future_costs = True

    def __init__(self, history: History, grammar: Grammar) -> None:
        super().__init__(history, grammar)
        recording = self.recording
        assert isinstance(recording.input, Constituents)
        self.lattice, self.words = recording.input, recording.input.words
        self._get_phrase = cache(self._build_phrase)
        self._phrase_cache: dict[int, tuple[Phrase, ...]] = {0: ()}

    def winning_times(self) -> Indices:
        return self.history.creation_times[self.get_ancestors(self.history.goal)]

    def format_cell(self, cell: int) -> str:
        return f"stack {cell}"

    def get_phrases(self, hypothesis: int) -> tuple[Phrase, ...]:
        """Return the phrases of `hypothesis` in target order."""
        pending = [max(hypothesis, 0)]
        while pending[-1] not in self._phrase_cache:
            pending.append(self.get_creation_step(pending[-1]).other)
        phrases = self._phrase_cache[pending.pop()]
        for current in reversed(pending):
            phrases = (*phrases, self._get_phrase(self.get_creation_step(current)))
            self._phrase_cache[current] = phrases
        return phrases

    def get_score_and_output(self, hypothesis: int) -> tuple[float, tuple[str, ...]]:
        future_score = self.get_step(int(self.history.creation_times[hypothesis]) - 1).score
        words = [token.text for _, line in self.get_phrases(hypothesis) for token in line.tokens]
        return float(self.history.priorities[hypothesis]) - future_score, tuple(words)

    def compute_bound(self) -> WorkBound:
        recording, beam = self.recording, self.recording.beam
        option_count = int(recording.edge_rule_counts[:-1].sum())
        terms = f"n = {self.format_input_size()}, p = {format_count(option_count, 'phrase')}"
        if not beam:
            return WorkBound("unpruned", terms, None, None)
        uses_cube_pruning = self.history.decoder.replay_schedule == "phrase-cube-pruning"
        max_scored = beam if uses_cube_pruning else beam * option_count
        lm_calls = np.full(self.history.cell_count, max_scored * recording.lm_order)
        if uses_cube_pruning:
            return WorkBound(
                "O(n·k)",
                f"{terms}, k = {beam} pops, {compute_stack_width(beam)} kept",
                compute_stack_width(beam),
                lm_calls,
            )
        return WorkBound("O(n·b·p)", f"{terms}, b = {beam}", beam, lm_calls)

    def scene(self, time: int) -> Scene:
        step = self.get_step(time)
        lines = [line for _, line in self.get_phrases(step.hypothesis)]
        rule, output = None, tuple[str, ...]()
        if lines:
            lines[-1] = lines[-1]._replace(dot=len(lines[-1].tokens))
            rule = self.get_rule(
                (step if step.kind is Event.SKIP else self.get_creation_step(step.hypothesis)).rule
            )
        if step.hypothesis >= 0:
            is_complete = self.get_creation_step(step.hypothesis).cell == len(self.words)
            output = (BEGIN, *self.get_score_and_output(step.hypothesis)[1], *[END] * is_complete)
        return Scene(
            *self._describe_step(step),
            step.cell,
            step.hypothesis,
            [],
            [],
            None,
            lines,
            output,
            rule,
        )

    def _build_phrase(self, step: Step) -> Phrase:
        [(start, end)] = self.lattice.get_source_spans(self.get_edge_nodes(step.edge)[0])
        line = self.get_target_line(step.edge, step.rule)
        words = self.words[start:end]
        if self.word_lattice:
            words = self.word_lattice.graph.get_words(self.word_lattice.get_rule_arcs(step.rule))
        return Phrase((start, end), line._replace(head=" ".join(words)))

    def _describe_step(self, step: Step) -> tuple[str, str, str]:
        match step.kind:
            case Event.PREDICT if step.other < 0:
                return "START", "No word is covered yet.", "[no words, 0]"
            case Event.PREDICT:
                *previous_phrases, ((start, _), line) = self.get_phrases(step.hypothesis)
                last_end = previous_phrases[-1].span[1] if previous_phrases else 0
                distortion = self.lattice.get_distance(last_end, start)
                target = line.text or "nothing"
                sentence = f"Extend #{step.other} with “{target}” for “{line.head}”"
                sentence += f", after a jump of {format_count(distortion, 'word')}" * bool(
                    distortion
                )
                sentence += (
                    f". With its future cost it scores {step.score:.2f}, for stack {step.cell}."
                )
                sentence += self.describe_features(step.hypothesis)
                return "EXTEND", sentence, _EXTENSION_INFERENCE
            case Event.OPEN:
                sentence = f"Finish stack {step.cell}, keep its best items, and extend each."
                unit = "nodes spanned" if self.word_lattice else "words covered"
                return "OPEN", sentence, f"stacks are processed in order of {unit}"
            case Event.SKIP:
                sentence = (
                    f"Skip {format_count(step.other, 'translation')} of "
                    f"“{self._get_phrase(step).line.head}” on #{step.hypothesis}: about "
                    f"{step.score:.2f} is too low for stack {step.cell}."
                )
                return "SKIP", sentence, "phrases are tried best first"
        return step.kind.name, *self.describe_decision(step)
