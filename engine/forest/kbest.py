"""A forest's derivations, best first, by the lazy algorithm of Huang and Chiang (2005).

A node computes its next derivation only when a parent requests it, and only then pushes the
neighbours of its previous one. The k-th derivation costs O(size x log k), and the first needs no
heap.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cython

from engine.core.errors import SearchTooLarge
from engine.core.heap import Heap
from engine.core.lists import IntList
from engine.forest.derivation import Derivation
from engine.forest.forest import Forest
from engine.forest.frontier import Frontier
from engine.forest.sequence import build_phrase_derivation, build_predicted_derivation
from engine.forest.yields import YieldTable

MAX_DUPLICATES = 10_000_000
"""The number of partial derivations that a unique list may discard for repeating a string."""

Summarizer = Callable[[int, list[Any]], Any]
"""Returns a derivation's summary from its top edge and its children's, or None to reject it."""


def find_best_derivations(
    forest: Forest, count: int, summarize: Summarizer | None = None
) -> list[Derivation]:
    """Return up to `count` best derivations of `forest` with no part that `summarize` rejects."""
    return _KBestExtractor(forest, summarize, None).list_derivations(count)


def find_best_strings(forest: Forest, count: int) -> list[Derivation]:
    """Return the best derivation of each of up to `count` best distinct strings of `forest`."""
    return _KBestExtractor(forest, None, YieldTable(forest)).list_derivations(count)


@cython.final
@cython.cclass
class _NodeQueue:
    """The derivations of one node that are accepted so far, and the candidates for the next."""

    heap: Heap
    accepted: list[int]
    scores: list[float]
    summaries: list[Any]
    """For each accepted derivation, the result of `summarize` or the yield ID."""
    expanded_count: cython.int

    def __init__(self) -> None:
        self.heap, self.accepted, self.scores, self.summaries = Heap(), [], [], []
        self.expanded_count = 0


@cython.final
@cython.cclass
class _KBestExtractor:
    forest: Forest
    source: Forest
    summarize: Summarizer | None
    yields: YieldTable | None
    best_yields: IntList
    remaining_duplicates: cython.int
    frontier: Frontier
    queues: dict[int, _NodeQueue]
    # One derivation: its edges in the source forest, its rules, and its model score.
    edges: list[int]
    rules: list[int]
    model_score: cython.double

    def __init__(
        self, forest: Forest, summarize: Summarizer | None, yields: YieldTable | None
    ) -> None:
        self.forest, self.source, self.summarize = forest, forest.source or forest, summarize
        self.frontier, self.yields = Frontier(forest), yields
        self.best_yields = IntList(0 if yields is None else forest.root + 1, -1)
        self.queues, self.remaining_duplicates = {}, MAX_DUPLICATES

    def list_derivations(self, count: int) -> list[Derivation]:
        derivations: list[Derivation] = []
        while len(derivations) < count and self.ensure_rank(self.forest.root, len(derivations)):
            derivations.append(self.build_derivation(len(derivations)))
        return derivations

    @cython.cfunc
    @cython.exceptval(check=False)
    def is_viterbi(self, rank: cython.int) -> cython.bint:
        """Return whether the derivation at `rank` is the forest's precomputed best derivation."""
        return rank == 0 and self.summarize is None

    @cython.cfunc
    def ensure_rank(self, node: cython.int, rank: cython.int) -> cython.bint:
        """Compute the derivations of `node` up to `rank`, and return whether it has that many."""
        if self.is_viterbi(rank):
            return True
        queue: _NodeQueue = self.queues.get(node) or self.create_queue(node)
        while len(queue.accepted) <= rank:
            if queue.expanded_count < len(queue.accepted):
                self.push_neighbours(queue, queue.accepted[queue.expanded_count], True)
                queue.expanded_count += 1
            if queue.heap.size == 0:
                return False
            score = queue.heap.scores[0]
            candidate = queue.heap.pop()
            if self.yields is not None and not self.register_yield(node, queue, candidate):
                self.push_neighbours(queue, candidate, True)
            elif self.summarize is None or self.check_candidate(queue, candidate):
                queue.scores.append(score)
                queue.accepted.append(candidate)
            else:
                self.push_neighbours(queue, candidate, False)
        return True

    @cython.cfunc
    def create_queue(self, node: cython.int) -> _NodeQueue:
        forest = self.forest
        queue = self.queues[node] = _NodeQueue()
        for edge in range(forest.edge_starts.data[node], forest.edge_starts.data[node + 1]):
            for child in range(forest.get_arity(edge)):
                if not self.ensure_rank(forest.get_tail(edge, child), 0):
                    break
            else:
                self.push_candidate(queue, self.frontier.create_corner(edge))
        return queue

    @cython.cfunc
    def check_candidate(self, queue: _NodeQueue, candidate: cython.int) -> cython.bint:
        """Return whether `summarize` accepts `candidate`, and if so add its summary to `queue`."""
        assert self.summarize is not None
        edge = self.frontier.get_edge(candidate)
        children = [
            self.get_queue(self.forest.get_tail(edge, child)).summaries[
                self.frontier.get_rank(candidate, child)
            ]
            for child in range(self.forest.get_arity(edge))
        ]
        if (summary := self.summarize(edge, children)) is not None:
            queue.summaries.append(summary)
        return summary is not None

    @cython.cfunc
    def register_yield(
        self, node: cython.int, queue: _NodeQueue, candidate: cython.int
    ) -> cython.bint:
        """Return whether the yield of `candidate` is new at `node`, and if so add it to `queue`."""
        assert self.yields is not None
        edge = self.frontier.get_edge(candidate)
        yield_id = self.compute_yield(edge, self.frontier.get_rule(candidate), candidate)
        if is_new := self.yields.register_yield(node, yield_id):
            queue.summaries.append(yield_id)
        elif self.remaining_duplicates == 0:
            raise SearchTooLarge(
                f"the unique list discarded more than {MAX_DUPLICATES:,} derivations of repeated "
                "strings; request fewer results, or lower the beam"
            )
        else:
            self.remaining_duplicates -= 1
        return is_new

    @cython.cfunc
    def compute_yield(
        self, edge: cython.int, rule: cython.int, candidate: cython.int
    ) -> cython.int:
        """Return the ID of the yield of `rule` on `edge`, with the child ranks of `candidate`.

        If `candidate` is -1, each child is its node's best derivation.
        """
        assert self.yields is not None
        forest, best_yields = self.forest, self.best_yields
        for child in range(forest.get_arity(edge)):
            tail = forest.get_tail(edge, child)
            rank = self.frontier.get_rank(candidate, child) if candidate >= 0 else 0
            if rank == 0 and best_yields.data[tail] < 0:
                best_edge = forest.best_edges.data[tail]
                best_yields.data[tail] = self.compute_yield(
                    best_edge, forest.edges.first_rules.data[best_edge], -1
                )
            yield_id = self.get_queue(tail).summaries[rank] if rank else best_yields.data[tail]
            self.yields.children.append(yield_id)
        return self.yields.compute_yield(rule, forest.get_arity(edge))

    @cython.cfunc
    def push_neighbours(
        self, queue: _NodeQueue, candidate: cython.int, includes_rule_axis: cython.bint
    ) -> None:
        edge = self.frontier.get_edge(candidate)
        arity = self.forest.get_arity(edge)
        for axis in range(arity + includes_rule_axis):
            has_next: cython.bint = axis == arity or self.ensure_rank(
                self.forest.get_tail(edge, axis), self.frontier.get_rank(candidate, axis) + 1
            )
            if has_next and (neighbour := self.frontier.create_neighbour(candidate, axis)) >= 0:
                self.push_candidate(queue, neighbour)

    @cython.cfunc
    def push_candidate(self, queue: _NodeQueue, candidate: cython.int) -> None:
        edge = self.frontier.get_edge(candidate)
        score = self.forest.rules.scores.data[self.frontier.get_rule(candidate)]
        score += self.forest.edges.scores.data[edge]
        for child in range(self.forest.get_arity(edge)):
            score += self.get_score(
                self.forest.get_tail(edge, child), self.frontier.get_rank(candidate, child)
            )
        queue.heap.push(score, candidate)

    @cython.cfunc
    def get_score(self, node: cython.int, rank: cython.int) -> cython.double:
        if self.is_viterbi(rank):
            return self.forest.best_scores.data[node]
        return self.get_queue(node).scores[rank]

    @cython.cfunc
    def get_queue(self, node: cython.int) -> _NodeQueue:
        return self.queues[node]

    @cython.cfunc
    def build_derivation(self, rank: cython.int) -> Derivation:
        forest, score = self.forest, self.get_score(self.forest.root, rank)
        self.edges, self.rules, self.model_score = [], [], 0
        self.collect_choices(forest.root, rank)
        if not forest.is_chain:
            score = score if forest.model_scores is None else self.model_score
            return Derivation(self.source, self.edges, self.rules, score)
        if self.source.distortion_limit < 0:
            return build_predicted_derivation(
                self.source, self.edges[::-1], self.rules[::-1], score
            )
        choices = list(zip(self.edges[::-1], self.rules[::-1], strict=True))
        return build_phrase_derivation(self.source, choices[1:], score)

    @cython.cfunc
    def collect_choices(self, node: cython.int, rank: cython.int) -> None:
        """Append the choices of the derivation of `node` at `rank` to `edges` and `rules`.

        They are in preorder, which for a chain is from the last to the first.
        """
        forest, is_viterbi = self.forest, self.is_viterbi(rank)
        candidate: cython.int = -1 if is_viterbi else self.get_queue(node).accepted[rank]
        edge = forest.best_edges.data[node] if is_viterbi else self.frontier.get_edge(candidate)
        self.edges.append(edge if forest.source is None else forest.edges.origins.data[edge])
        self.rules.append(
            forest.edges.first_rules.data[edge] if is_viterbi else self.frontier.get_rule(candidate)
        )
        if forest.model_scores is not None:
            self.model_score += forest.model_scores.data[edge]
        for child in range(forest.get_arity(edge)):
            self.collect_choices(
                forest.get_tail(edge, child),
                0 if is_viterbi else self.frontier.get_rank(candidate, child),
            )
