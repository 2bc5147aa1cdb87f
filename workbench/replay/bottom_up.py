"""Replays a bottom-up search. Its `Schedule` supplies what is specific to the algorithm."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.corpus import ParseForest
from engine.forest.events import Event
from engine.grammar import Grammar
from engine.grammar.virtual import PART
from workbench.replay.base import Step, WorkBound
from workbench.replay.cubes import AxisItem, CubeAxis, CubeSlicer
from workbench.replay.displayed_tree import DisplayedTree, Match
from workbench.replay.history import History
from workbench.replay.hypergraph import HypergraphReplay
from workbench.replay.scene import (
    Line,
    Scene,
    Shade,
    Structure,
    Token,
)
from workbench.replay.schedule import COMBINATION_INFERENCE
from workbench.replay.schedules import SCHEDULES
from workbench.reporting.formatting import format_count

_BOTTOM_UP_INFERENCE = "children come before their parents"


class BottomUpReplay(HypergraphReplay):
    cell_kind = "node"
    lines_caption = "combines"

    def __init__(self, history: History, grammar: Grammar) -> None:
        super().__init__(history, grammar)
        recording = self.recording
        self.schedule = SCHEDULES[history.decoder.replay_schedule](self)
        self.inset, self.has_node_queues = self.schedule.inset, self.schedule.inset == "cube"
        self._first_entry_times = np.full(self.history.cell_count, len(recording.events))
        np.minimum.at(self._first_entry_times, self.history.cells, self.history.entry_times)

    def compute_bound(self) -> WorkBound:
        recording = self.recording
        edge_counts = np.bincount(recording.edge_nodes)
        max_arity, beam_width = int(recording.edge_tails.lengths.max()), recording.beam
        max_source_sides = format_count(int(edge_counts.max()), "source side")
        terms = f"n = {len(edge_counts) - 1} nodes, e ≤ {max_source_sides} a node"
        if recording.lm_order == 1:
            return WorkBound("O(n·e)", terms, 1, None)
        terms += f", k = {beam_width or '∞'}, r ≤ {format_count(max_arity, 'variable')}"
        if not beam_width:
            return WorkBound("unpruned", terms, None, None)
        formula = f"O(n·(e + {self.schedule.node_cost}))"
        return WorkBound(formula, terms, *self.schedule.compute_limits(edge_counts, max_arity))

    def scene(self, time: int) -> Scene:
        step = self.get_step(time)
        lines: list[Line] = []
        rule, output, tails, edge = None, tuple[str, ...](), tuple[int, ...](), -1
        if step.kind is Event.HOOK:
            step = step._replace(hypothesis=-1)
        if step.hypothesis >= 0:
            creation = self.get_creation_step(step.hypothesis)
            head, tails = self.get_edge_nodes(edge := creation.edge)
            if head in self.virtual_nodes:
                rule = self.get_rule(self._get_top_choice(head)[1])
            elif head < len(self.input):
                rule = self.get_rule(creation.rule)
            output = self.get_score_and_output(step.hypothesis)[1]
            lines = [self.get_target_line(creation.edge, creation.rule)] + [
                Line(self.get_label(tail), tuple(map(Token, self.get_score_and_output(child)[1])))
                for tail, child in zip(tails, self.get_antecedents(step.hypothesis), strict=True)
            ]
        node = self.get_node_key(step.cell)
        shades, fragment, groups = list[Shade](), list[int](), list[list[int]]()
        if displayed := self._select_tree(step.hypothesis, node):
            shades, fragment = self._compute_shades(displayed, step, time, tails)
            if node in self.virtual_nodes:
                node_groups = self.virtual_nodes.get_contiguous_groups(node)
                groups = [[displayed.addresses[child] for child in group] for group in node_groups]
        sentence, inference = self.schedule.describe_step(time) or self._describe_step(step)
        if step.kind in (Event.PUSH, Event.POP):
            sentence += self.describe_features(step.hypothesis)
        return Scene(
            self.schedule.creation_action if step.kind is Event.PUSH else step.kind.name,
            sentence,
            inference,
            step.cell,
            step.hypothesis,
            shades,
            fragment,
            None,
            lines,
            output,
            rule,
            groups,
            edge,
            displayed.tree if displayed else None,
            displayed.edge_counts if displayed else {},
        )

    def build_structure(self, time: int, horizon: int) -> Structure | None:
        return self.schedule.build_structure(time, horizon)

    def create_cube_slicer(self, edge: int, cell: int) -> CubeSlicer:
        history, tails = self.history, self.get_edge_nodes(edge)[1]
        hypotheses = self.history.get_edge_hypotheses(edge, cell)
        # The events before a push hold the ranks of its children.
        times = history.creation_times[hypotheses][:, None] + np.arange(-len(tails), 1)
        ranks = history.events["rule"][times]
        ranks[:, -1] -= self.recording.edge_first_rules[edge]
        axes = [
            CubeAxis(
                self.format_span(tail),
                len(history.get_cell_contents(history.cells[child], len(history.events)).kept),
                partial(self._describe_child, child_index),
            )
            for child_index, (tail, child) in enumerate(
                zip(tails, self.get_antecedents(int(hypotheses[0])), strict=True)
            )
        ]
        return CubeSlicer(
            history, [*axes, self.build_rule_axis(edge)], hypotheses, ranks, has_queue=True
        )

    def _describe_child(self, child_index: int, hypothesis: int) -> AxisItem:
        child = self.get_antecedents(hypothesis)[child_index]
        return AxisItem(self.format_boundary_words(child) or "ε", self.history.priorities[child])

    def _select_tree(self, hypothesis: int, node: int) -> DisplayedTree | None:
        """Return a tree with `node` and the derivation of `hypothesis`, or None for a sentence."""
        if self.tree_selector is None:
            return None
        root = node
        if node in self.virtual_nodes:
            root = self.get_edge_nodes(self.virtual_nodes.get_top_edge(node))[0]
        return self.tree_selector.select_tree(self._iterate_matches(hypothesis, node), root)

    def _iterate_matches(self, hypothesis: int, node: int) -> Iterator[Match]:
        if node in self.virtual_nodes:
            yield self.get_match(*self._get_top_choice(node))
        pending = [hypothesis] if hypothesis >= 0 else []
        for current in pending:
            pending += self.get_antecedents(current)
            creation = self.get_creation_step(current)
            if self.get_edge_nodes(creation.edge)[0] < len(self.input):
                yield self.get_match(creation.edge, creation.rule)

    def _get_top_choice(self, virtual_node: int) -> tuple[int, int]:
        """Return the edge and the rule that were binarized to produce `virtual_node`."""
        edge = self.virtual_nodes.get_top_edge(virtual_node)
        return edge, int(self.recording.edge_first_rules[edge])

    def _compute_shades(
        self, displayed: DisplayedTree, step: Step, time: int, tails: tuple[int, ...]
    ) -> tuple[list[Shade], list[int]]:
        shades, node_keys = [Shade.WHITE] * len(displayed.tree), self.recording.node_keys
        first_cell, node = step.cell - step.cell % self.node_count, self.get_node_key(step.cell)
        has_items = self._first_entry_times[first_cell : first_cell + self.node_count] <= time
        for finished_node in node_keys[has_items & (node_keys != node)].tolist():
            displayed.mark_finished(shades, finished_node)
        fragment = [displayed.addresses[node]] if node < len(self.input) else []
        if node in self.virtual_nodes:
            node, tails = self.get_edge_nodes(self.virtual_nodes.get_top_edge(node))
        if tails or step.hypothesis >= 0:
            fragment = displayed.find_fragment(node, self.virtual_nodes.get_tree_nodes(tails))
        for matched_node in fragment:
            shades[matched_node] = Shade.GREY
        return shades, fragment

    def _describe_ambiguity(self, cell: int) -> str:
        forest, node = self.input, self.get_node_key(cell)
        if isinstance(forest, ParseForest) and node < len(forest) and forest.edges[node][1:]:
            return f" The parse forest has {len(forest.edges[node])} edges there."
        return ""

    def _describe_step(self, step: Step) -> tuple[str, str]:
        name = self.format_cell(step.cell)
        match step.kind:
            case Event.OPEN if name.startswith(PART):
                return f"Start on {name}, a part of a binarized rule.", _BOTTOM_UP_INFERENCE
            case Event.OPEN:
                first, end = self.recording.edge_nodes.searchsorted(
                    np.array([step.cell, step.cell + 1], np.int32)
                )
                rule_counts = self.recording.edge_rule_counts[first:end]
                rules, source_sides = (
                    format_count(int(rule_counts.sum()), "rule"),
                    format_count(len(rule_counts), "source side"),
                )
                sentence = f"Start on {name}, where {source_sides} can be used, with {rules}."
                return sentence + self._describe_ambiguity(step.cell), _BOTTOM_UP_INFERENCE
            case Event.SKIP:
                rules = format_count(step.other, "rule")
                example = self.get_target_line(step.edge, step.rule)
                sentence = f"{rules} for {name} will be skipped, such as {example}."
                return sentence, "an estimate far below the best  ⇒  not scored"
            case Event.PUSH:
                return (
                    (
                        f"#{step.hypothesis} scores {step.score:.2f} and is pushed onto the "
                        f"frontier of {name}."
                    ),
                    COMBINATION_INFERENCE,
                )
            case Event.POP:
                pop_number = self.history.get_pop_number(step.hypothesis)
                best = f"#{step.hypothesis} is the best on the frontier, with {step.score:.2f}"
                sentence = f"Pop {pop_number} for {name}: {best}."
                if (
                    gap_count := len(self._compute_segments(step.hypothesis)) - 1
                ) and self.recording.lm_order > 1:
                    sentence += f" Each of its {gap_count + 1} segments keeps its boundary words."
                return sentence, COMBINATION_INFERENCE
        return self.describe_decision(step)
