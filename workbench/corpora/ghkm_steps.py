"""GHKM extraction from one sentence pair, as steps (Galley et al. 2004, 2006).

A node's *span* runs from the first to the last target word that is aligned to its words. Its
*complement span* is the set of target words that are aligned to the other source words. It is a
*frontier node* if its span is not empty and contains no word of its complement span. Sets of target
positions are bitsets, and positions are numbered from 1 in text.
"""

from enum import IntEnum
from functools import cached_property
from itertools import accumulate
from operator import or_
from typing import NamedTuple

from engine.grammar.typesetting import typeset_rule
from engine.transform.permutations import find_bit_spans
from workbench.corpora.pair_analysis import Focus, PairAnalysis
from workbench.reporting.formatting import format_count


class Phase(IntEnum):
    START = 0
    SPAN = 1
    COMPLEMENT = 2
    FRONTIER = 3
    CUT = 4
    DONE = 5


class GhkmStep(NamedTuple):
    phase: Phase
    node: int = 0


class NodeSpans(NamedTuple):
    span: int
    complement: int

    @property
    def overlap(self) -> int:
        return self.span & self.complement

    @property
    def is_frontier(self) -> bool:
        return bool(self.span) and not self.overlap


def format_positions(bits: int) -> str:
    """Return the positions in `bits` as ranges that count from 1.

    >>> format_positions(0b101010), format_positions(0)
    ('2,4,6', '∅')
    """
    ranges = (
        f"{start + 1}–{end}" if end - start > 1 else str(end) for start, end in find_bit_spans(bits)
    )
    return ",".join(ranges) or "∅"


class GhkmSteps:
    """The steps for an `analysis` that has a tiling. Spans are computed only when needed."""

    def __init__(self, analysis: PairAnalysis) -> None:
        tree, tiling = analysis.pair.tree, analysis.tiling
        assert tree and tiling
        self._analysis, self.tree = analysis, tree
        self.nodes = [node for node in range(len(tree)) if not tree.is_word(node)]
        postorder = sorted(self.nodes, key=lambda node: (tree.ends[node], -node))
        self.steps = [
            GhkmStep(Phase.START),
            *(GhkmStep(Phase.SPAN, node) for node in postorder),
            *(GhkmStep(Phase.COMPLEMENT, node) for node in self.nodes),
            *(GhkmStep(Phase.FRONTIER, node) for node in self.nodes),
            *(GhkmStep(Phase.CUT, node) for node in sorted(tiling.spans)),
            GhkmStep(Phase.DONE),
        ]
        self.phase_starts = [0, *(1 + n * len(self.nodes) for n in range(4)), len(self.steps) - 1]

    @cached_property
    def node_spans(self) -> dict[int, NodeSpans]:
        pair = self._analysis.pair
        aligned = [0] * len(pair.source)
        for source_position, target_position in pair.links:
            aligned[source_position] |= 1 << target_position
        before = [*accumulate(aligned, or_, initial=0)]
        after = [*accumulate(reversed(aligned), or_, initial=0)][::-1]
        node_spans = {}
        for node in self.nodes:
            start, end = self._analysis.spans[node]
            *_, inside = accumulate(aligned[start:end], or_, initial=0)
            span = inside and (1 << inside.bit_length()) - (inside & -inside)
            node_spans[node] = NodeSpans(span, before[start] | after[end])
        return node_spans

    def get_phase(self, node: int, step_index: int) -> Phase:
        """Return the last phase that has processed `node` by `step_index`."""
        phase = self.steps[step_index].phase
        if phase in (Phase.START, Phase.DONE):
            return phase
        is_processed = self._step_indices.get((phase, node), len(self.steps)) <= step_index
        return phase if is_processed else Phase(phase - 1)

    def describe_step(self, step_index: int) -> Focus:
        phase, node = self.steps[step_index]
        if phase is Phase.START:
            return Focus(
                "The input is a tree, a sentence and their alignment. A node will be labelled "
                "“span | complement span”, with the sentence's word numbers."
            )
        if phase is Phase.CUT:
            focus = self._analysis.describe_tiles([node])
            assert focus.rule
            return focus._replace(
                text=f"Cut at {self.tree.labels[node]}:  {typeset_rule(focus.rule)}"
            )
        if phase is Phase.DONE:
            rule_count = self.phase_starts[Phase.DONE] - self.phase_starts[Phase.CUT]
            return Focus(f"The tiles are {format_count(rule_count, 'minimal rule')}.")
        spans = self.node_spans[node]
        target = (find_bit_spans(spans.span) or [(0, 0)])[0]
        focus = Focus(
            self._format_caption(phase, node), None, self._analysis.spans[node], target, [node]
        )
        if phase is Phase.FRONTIER and spans.overlap:
            return focus._replace(blocking_link=self._analysis.describe_node(node).blocking_link)
        return focus

    @cached_property
    def _step_indices(self) -> dict[tuple[Phase, int], int]:
        return {step: index for index, step in enumerate(self.steps)}

    def _format_caption(self, phase: Phase, node: int) -> str:
        label, spans = self.tree.labels[node], self.node_spans[node]
        span, complement = map(format_positions, spans)
        if phase is Phase.COMPLEMENT:
            return (
                f"The words outside {label} are aligned to {complement}: its complement span."
                if spans.complement
                else f"No word outside {label} is aligned, so its complement span is empty."
            )
        if not spans.span:
            result = "its span is empty" if phase is Phase.SPAN else "it is not a frontier node"
            return f"No word under {label} is aligned, so {result}."
        if phase is Phase.SPAN:
            return f"The span of {label} is {span}, from the first to the last word aligned to it."
        if spans.overlap:
            return (
                f"{label} is not a frontier node: its span {span} and its complement span share "
                f"{format_positions(spans.overlap)}."
            )
        return f"{label} is a frontier node: its span {span} has no word of its complement span."
