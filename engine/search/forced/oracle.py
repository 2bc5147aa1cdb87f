"""Oracle decoding: the derivation whose translation has the highest sentence BLEU.

BLEU clips its counts, so it does not decompose over rules, and the search is cube pruning (Chiang
2007) on an estimate of the final BLEU. Words that the reference lacks are interchangeable, so
hypotheses that differ only in those are recombined, and the model score breaks ties. The search is
exact if no node has more candidates than the pop limit.

A phrase lattice is first unrolled into a forest with a node for each coverage.
"""

from __future__ import annotations

from collections.abc import Sequence

import cython
import numpy as np

from engine.core import table, views
from engine.core.errors import SearchTooLarge
from engine.core.heap import Heap
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.forest.forest import Forest, ForestBuilder
from engine.grammar import packing
from engine.search.coverage import Coverages
from engine.search.forced.bleu_estimate import BleuEstimator
from engine.search.forced.source_spans import compute_source_masks
from engine.search.forced.target import Choice, ForcedTarget

MAX_POPS = 100_000
"""The default number of pops, which the nodes share equally."""
MAX_UNROLLED_EDGES = cython.declare(cython.int, 3_000_000)

_SEGMENT_END = cython.declare(cython.const[cython.int], -2)
_TIE_BREAK_SCALE = cython.declare(cython.double, 1e-10)

# The record of a candidate. The rank of a hypothesis for each tail follows these fields.
_EDGE = cython.declare(cython.const[cython.int], 0)
_RULE_INDEX = cython.declare(cython.const[cython.int], 1)
_LAST_AXIS = cython.declare(cython.const[cython.int], 2)
_RANKS = cython.declare(cython.const[cython.int], 3)


def find_oracle_choices(
    forest: Forest, reference: Sequence[str], max_pops: int = MAX_POPS
) -> list[Choice]:
    """Return the choices of the derivation in `forest` that is closest to `reference`.

    They are in target order for a phrase lattice, and otherwise in preorder from the goal.
    """
    forced_target = ForcedTarget(reference, forest, True)
    if forest.distortion_limit >= 0:
        if not forest.input.words:
            return []
        unrolled, widths = _unroll_lattice(forest)
        choices = _OracleSearch(unrolled, widths, forced_target, True).run(unrolled.root, max_pops)
        origins = unrolled.edges.origins.array()
        return [Choice(int(origins[choice.edge]), choice.rule) for choice in reversed(choices)]
    goal_edge, widths = forest.heads.size - 1, compute_source_masks(forest).sum(1, dtype=np.int32)
    search = _OracleSearch(forest, widths, forced_target, False)
    choices = search.run(forest.get_tail(goal_edge, 0), max_pops)
    return [Choice(goal_edge, forest.rules.sentence_rule), *choices]


def _unroll_lattice(lattice: Forest) -> tuple[Forest, views.Ints]:
    """Return a forest of the phrase orders of `lattice`, and the words covered by each node.

    An edge appends a phrase to its tail, if it has one. Its origin is the phrase's edge.
    """
    coverages, builder, widths = Coverages(lattice), ForestBuilder(lattice.rules), IntList(1)
    coverage: cython.int = 0
    while coverage < widths.size:
        for index in range(coverages.find_next_nodes(coverage)):
            edge = coverages.next_nodes.data[index]
            if (head := coverages.extend_coverage(coverage, edge)) == widths.size:
                phrase_length = coverages.spans[2 * edge + 1] - coverages.spans[2 * edge]
                widths.append(widths.data[coverage] + phrase_length)
            if coverage:
                builder.add_tail(coverage)
            builder.add_edge(
                head,
                lattice.edges.first_rules.data[edge],
                lattice.edges.end_rules.data[edge],
                coverages.score_changes.data[index],
                edge,
            )
        if builder.edges.origins.size > MAX_UNROLLED_EDGES:
            raise SearchTooLarge("there are too many phrase orders; lower the distortion limit")
        coverage += 1
    unrolled = builder.build(widths.array().argmax())
    return unrolled, widths.array()[unrolled.node_keys.array()]


@cython.final
@cython.cclass
class _OracleSearch:
    forest: Forest
    widths: views.Ints
    forced_target: ForcedTarget
    estimator: BleuEstimator
    is_chain: cython.bint
    """Whether each rule's words follow those of the edge's tail, which the rule does not name."""
    # The distinct rules of each source side, best first and followed by -1.
    sorted_rules: IntList
    sorted_rule_starts: Table
    # For each hypothesis: its candidate, its model score, and the range of its words.
    hypothesis_candidates: IntList
    model_scores: FloatList
    word_starts: IntList
    stored_words: IntList
    node_starts: IntList
    """For each node, the range of its hypotheses, which are stored best first."""
    candidates: IntList
    candidate_heap: Heap
    sort_heap: Heap
    seen_digests: Table
    words: IntList
    """The words of the current rule or candidate, as IDs in the reference or -1."""

    def __init__(
        self, forest: Forest, widths: views.Ints, forced_target: ForcedTarget, is_chain: bool
    ) -> None:
        self.forest, self.widths = forest, widths
        self.forced_target, self.is_chain = forced_target, is_chain
        self.estimator = BleuEstimator(forced_target.word_ids)
        self.sorted_rules, self.sorted_rule_starts = IntList(), Table()
        self.hypothesis_candidates, self.model_scores = IntList(), FloatList()
        self.word_starts, self.stored_words = IntList(1), IntList()
        self.node_starts = IntList(1)
        self.candidates, self.candidate_heap, self.sort_heap = IntList(), Heap(), Heap()
        self.seen_digests, self.words = Table(), IntList()

    def run(self, root: cython.int, max_pops: cython.int) -> list[Choice]:
        """Search the nodes up to `root`, and return its best derivation in preorder."""
        for node in range(root + 1):
            self.search_node(node, max(max_pops // (root + 1), 1))
        choices, stack = [], [self.node_starts.data[root]]
        while stack:
            hypothesis: cython.int = stack.pop()
            candidate = self.hypothesis_candidates.data[hypothesis]
            edge = self.candidates.data[candidate + _EDGE]
            choices.append(Choice(edge, self.get_rule(candidate)))
            for child in range(self.forest.get_arity(edge) - 1, -1, -1):
                stack.append(self.get_child(candidate, child))
        return choices

    @cython.cfunc
    def search_node(self, node: cython.int, pop_limit: cython.int) -> cython.int:
        forest, candidates, heap = self.forest, self.candidates, self.candidate_heap
        outside_share, heap.size = self.get_outside_share(self.widths[node]), 0
        for edge in range(forest.edge_starts.data[node], forest.edge_starts.data[node + 1]):
            candidate = candidates.append(edge)
            candidates.append(self.sort_rules(edge))
            for _ in range(1 + forest.get_arity(edge)):
                candidates.append(0)
            self.push_candidate(candidate, outside_share)
        for _ in range(pop_limit):
            if not heap.size:
                break
            self.sort_heap.push(heap.scores[0], heap.values[0])
            self.push_successors(heap.pop(), outside_share)
        self.seen_digests.clear()
        while self.sort_heap.size:
            model_score = self.load_candidate(candidate := self.sort_heap.pop())
            if self.is_new(0):
                self.hypothesis_candidates.append(candidate)
                self.model_scores.append(model_score)
                for index in range(self.words.size):
                    self.stored_words.append(self.words.data[index])
                self.word_starts.append(self.stored_words.size)
        return self.node_starts.append(self.hypothesis_candidates.size)

    @cython.cfunc
    def push_successors(self, candidate: cython.int, outside_share: cython.double) -> cython.int:
        """Push the neighbors of `candidate`, whose axes are its rule and then its tails.

        Axes advance in order, so that each candidate has a single predecessor.
        """
        candidates = self.candidates
        edge = candidates.data[candidate + _EDGE]
        arity = self.forest.get_arity(edge)
        for axis in range(candidates.data[candidate + _LAST_AXIS], arity + 1):
            field = _RANKS + axis - 1 if axis else _RULE_INDEX
            if axis:
                tail = self.forest.get_tail(edge, axis - 1)
                if self.get_child(candidate, axis - 1) + 1 == self.node_starts.data[tail + 1]:
                    continue
            elif self.sorted_rules.data[candidates.data[candidate + field] + 1] < 0:
                continue
            successor = candidates.size
            for offset in range(_RANKS + arity):
                candidates.append(candidates.data[candidate + offset])
            candidates.data[successor + field] += 1
            candidates.data[successor + _LAST_AXIS] = axis
            self.push_candidate(successor, outside_share)
        return 0

    @cython.cfunc
    def push_candidate(self, candidate: cython.int, outside_share: cython.double) -> cython.int:
        tie_break = _TIE_BREAK_SCALE * self.load_candidate(candidate)
        bleu = self.estimator.estimate_bleu(self.words, outside_share)
        return self.candidate_heap.push(bleu + tie_break, candidate)

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_outside_share(self, width: cython.int) -> cython.double:
        """Return the fraction of the input that is outside a part of `width` words."""
        source_length: cython.double = self.widths[self.forest.root]
        return 1 - width / source_length if source_length else 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_rule(self, candidate: cython.int) -> cython.int:
        return self.sorted_rules.data[self.candidates.data[candidate + _RULE_INDEX]]

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_child(self, candidate: cython.int, child: cython.int) -> cython.int:
        """Return the hypothesis that `candidate` has for its tail with index `child`."""
        tail = self.forest.get_tail(self.candidates.data[candidate + _EDGE], child)
        return self.node_starts.data[tail] + self.candidates.data[candidate + _RANKS + child]

    @cython.cfunc
    def load_candidate(self, candidate: cython.int) -> cython.double:
        """Fill `words` with the translation of `candidate`, and return its model score."""
        edge, rule = self.candidates.data[candidate + _EDGE], self.get_rule(candidate)
        rules, self.words.size = self.forest.rules, 0
        score = rules.scores.data[rule] + self.forest.edges.scores.data[edge]
        for child in range(self.forest.get_arity(edge)):
            score += self.model_scores.data[self.get_child(candidate, child)]
            if self.is_chain:
                self.append_segment(self.get_child(candidate, child), 0)
        for offset in range(rules.step_starts.data[rule], rules.step_ends.data[rule]):
            if (step := rules.steps.data[offset]) >= 0:
                self.words.append(self.forced_target.get_word_id(step))
            elif step == packing.GAP_STEP:
                self.words.append(_SEGMENT_END)
            else:
                hypothesis = self.get_child(candidate, ~step >> packing.SEGMENT_BITS)
                self.append_segment(hypothesis, ~step & packing.SEGMENT_MASK)
        return score

    @cython.cfunc
    def append_segment(self, hypothesis: cython.int, segment: cython.int) -> cython.int:
        start, end = self.word_starts.data[hypothesis], self.word_starts.data[hypothesis + 1]
        for offset in range(start, end):
            if (word := self.stored_words.data[offset]) == _SEGMENT_END:
                segment -= 1
            elif segment == 0:
                self.words.append(word)
        return 0

    @cython.cfunc
    def sort_rules(self, edge: cython.int) -> cython.int:
        """Return the start in `sorted_rules` of the rules of `edge`, sorting them on first use."""
        forest, rules = self.forest, self.forest.rules
        first_rule, end_rule = (
            forest.edges.first_rules.data[edge],
            forest.edges.end_rules.data[edge],
        )
        key = table.pack_key(first_rule, end_rule)
        if (start := self.sorted_rule_starts.setdefault(key, self.sorted_rules.size)) < (
            self.sorted_rules.size
        ):
            return start
        width = self.widths[forest.heads.data[edge]]
        for child in range(forest.get_arity(edge)):
            width -= self.widths[forest.get_tail(edge, child)]
        self.seen_digests.clear()
        for rule in range(first_rule, end_rule):
            self.words.size = 0
            digest: cython.longlong = 0
            for offset in range(rules.step_starts.data[rule], rules.step_ends.data[rule]):
                if (step := rules.steps.data[offset]) >= 0:
                    self.words.append(self.forced_target.get_word_id(step))
                else:
                    digest = table.extend_digest(table.extend_digest(digest, step), self.words.size)
            if self.is_new(digest):
                bleu = self.estimator.estimate_bleu(self.words, self.get_outside_share(width))
                self.sort_heap.push(bleu, rule)
        while self.sort_heap.size:
            self.sorted_rules.append(self.sort_heap.pop())
        self.sorted_rules.append(-1)
        return start

    @cython.cfunc
    def is_new(self, digest: cython.longlong) -> cython.bint:
        """Add `digest`, extended by `words`, to `seen_digests`. Return whether it was missing."""
        for index in range(self.words.size):
            # The offset keeps a run of unmatched words from hashing to 0.
            digest = table.extend_digest(digest, self.words.data[index] - _SEGMENT_END)
        digest_count = self.seen_digests.size
        return self.seen_digests.intern_key(digest) == digest_count
