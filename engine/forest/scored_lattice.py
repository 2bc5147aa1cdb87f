"""A word lattice under one set of weights, in the form that the parsers read.

The parsers follow *transitions*, each of which has one word. An arc without a word joins the
transition of the word before it or, at the start, after it. Between two nodes, only the best run of
such arcs is kept. Arcs that are on no complete path have no transition.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from engine.core.errors import SearchTooLarge, SentenceError
from engine.corpus.pairs import MAX_WORDS
from engine.corpus.word_lattice import EPSILON, Arc, WordLattice
from engine.lm.model import BEGIN, END

UNREACHABLE = 1 << 20
"""The distance between nodes that no path connects."""

_MAX_TRANSITIONS = 1_000_000
_MAX_LISTED_ALTERNATIVES = 2

ArcPath = tuple[int, ...]
"""Indices of a lattice's arcs, from left to right."""


class Transition(NamedTuple):
    start: int
    end: int
    word: str
    path: ArcPath
    score: float


class ScoredLattice:
    """`distances[i, j]` is the number of words on the shortest path from node i to node j.

    A parser applies a rule to particular arcs by copying it with their features. It registers the
    copies, so that each rule of a hypothesis or a derivation identifies its arcs. With
    `has_markers`, `graph` has an arc for <s> before the input's arcs, and one for </s> after them.
    """

    def __init__(
        self,
        graph: WordLattice,
        arc_features: Sequence[Mapping[str, float]],
        weights: Mapping[str, float],
        has_markers: bool = False,
    ) -> None:
        if graph.final_node > MAX_WORDS:
            raise SearchTooLarge(f"the lattice has more than {MAX_WORDS:,} nodes")
        self._input_arcs, self._has_markers = graph.arcs, has_markers
        if has_markers:
            graph, arc_features = _add_markers(graph), [{}, *arc_features, {}]
        self.graph, self.arc_features = graph, arc_features
        self.arc_scores = [
            sum(weights.get(name, 0.0) * value for name, value in features.items())
            for features in arc_features
        ]
        wordless_span = (0, graph.final_node - 1) if has_markers else None
        transitions = [item for item in self._remove_epsilons() if item[:2] != wordless_span]
        self.transitions = _remove_dead_ends(transitions, graph.final_node)
        """Sorted by their start node."""
        if not self.transitions:
            raise SentenceError("no path of the lattice has a word")
        size = graph.final_node + 1
        self.outgoing: list[list[Transition]] = [[] for _ in range(size)]
        """The transitions from each node, best first."""
        for transition in sorted(self.transitions, key=lambda transition: -transition.score):
            self.outgoing[transition.start].append(transition)
        self.distances = np.full((size, size), UNREACHABLE, np.int32)
        np.fill_diagonal(self.distances, 0)
        for start in reversed(range(size)):
            if ends := list({transition.end for transition in self.outgoing[start]}):
                shortest = self.distances[ends].min(axis=0) + 1
                np.minimum(self.distances[start], shortest, out=self.distances[start])
        self._first_rules: list[int] = []
        self._rule_paths: list[tuple[int, ArcPath]] = []

    def sum_features(self, path: ArcPath) -> dict[str, float]:
        totals: dict[str, float] = {}
        for arc in path:
            for name, value in self.arc_features[arc].items():
                totals[name] = totals.get(name, 0.0) + value
        return totals

    def register_rules(self, first_rule: int, end_rule: int, path: ArcPath) -> None:
        """Record that a range of rule IDs, above all earlier ones, reads the arcs of `path`."""
        self._first_rules.append(first_rule)
        self._rule_paths.append((end_rule, path))

    def get_rule_arcs(self, rule: int) -> ArcPath:
        """Return the arcs that the source words of the rule with ID `rule` read."""
        if index := bisect_right(self._first_rules, rule):
            end_rule, path = self._rule_paths[index - 1]
            return path if rule < end_rule else ()
        return ()

    def collect_input_arcs(self, rules: Iterable[int]) -> tuple[Arc, ...]:
        """Return the arcs of the input that `rules` read, from left to right."""
        indices = sorted(
            arc - self._has_markers for rule in rules for arc in self.get_rule_arcs(rule)
        )
        return tuple(self._input_arcs[n] for n in indices if 0 <= n < len(self._input_arcs))

    def format_outgoing_words(self) -> tuple[str, ...]:
        """Return the words that leave each node but the last, as in `a|b`."""
        return tuple(
            _join_alternatives([transition.word for transition in transitions])
            for transitions in self.outgoing[:-1]
        )

    def format_span_words(self, start: int, end: int) -> tuple[str, ...]:
        """Return the words between two nodes, with alternatives in braces, as in `{a|b c} d`."""
        crossing_counts = Counter[int]()
        nodes = [node for node in range(start, end + 1) if self._is_between(start, node, end)]
        for node in nodes:
            for transition in self.outgoing[node]:
                if self._is_between(start, transition.end, end):
                    crossing_counts.update(range(node + 1, transition.end))
        texts = []
        for first, last in pairwise(node for node in nodes if not crossing_counts[node]):
            sentences = islice(self._iter_sentences(first, last), _MAX_LISTED_ALTERNATIVES + 1)
            alternatives = [" ".join(words) for words in sentences]
            text = _join_alternatives(alternatives)
            texts.append(text if text == alternatives[0] else f"{{{text}}}")
        return tuple(texts)

    def _is_between(self, start: int, node: int, end: int) -> bool:
        return bool(self.distances[start, node] + self.distances[node, end] < UNREACHABLE)

    def _iter_sentences(self, start: int, end: int) -> Iterator[tuple[str, ...]]:
        """Yield the distinct word sequences from node `start` to node `end`."""
        pending: list[tuple[tuple[str, ...], set[int]]] = [((), {start})]
        while pending:
            words, nodes = pending.pop()
            if end in nodes:
                yield words
            successors: dict[str, set[int]] = {}
            for node in sorted(nodes):
                for transition in self.outgoing[node]:
                    if self.distances[transition.end, end] < UNREACHABLE:
                        successors.setdefault(transition.word, set()).add(transition.end)
            pending += [((*words, word), ends) for word, ends in reversed(successors.items())]

    def _remove_epsilons(self) -> list[Transition]:
        arcs, scores = self.graph.arcs, self.arc_scores
        # For each node, the best run of arcs without words to each node that such a run reaches.
        runs: list[dict[int, tuple[float, ArcPath]]] = [
            {node: (0.0, ())} for node in range(self.graph.final_node + 1)
        ]
        for index, arc in reversed(list(enumerate(arcs))):
            for end, (score, path) in runs[arc.end].items() if arc.word == EPSILON else ():
                if end not in runs[arc.start] or score + scores[index] >= runs[arc.start][end][0]:
                    runs[arc.start][end] = score + scores[index], (index, *path)
        transitions = []
        for index, (start, middle, word, *_) in enumerate(arcs):
            if word == EPSILON:
                continue
            prefixes = {start: (0.0, ())} | ({0: runs[0][start]} if start in runs[0] else {})
            transitions += [
                Transition(
                    first, end, word, (*prefix, index, *suffix), left + scores[index] + right
                )
                for first, (left, prefix) in prefixes.items()
                for end, (right, suffix) in runs[middle].items()
            ]
            if len(transitions) > _MAX_TRANSITIONS:
                raise SearchTooLarge(
                    f"the lattice has more than {_MAX_TRANSITIONS:,} arcs after removing {EPSILON}"
                )
        return sorted(transitions, key=lambda transition: transition.start)


def _add_markers(graph: WordLattice) -> WordLattice:
    arcs = [arc._replace(start=arc.start + 1, end=arc.end + 1) for arc in graph.arcs]
    end = graph.final_node + 1
    return WordLattice((Arc(0, 1, BEGIN), *arcs, Arc(end, end + 1, END)))


def _remove_dead_ends(transitions: list[Transition], final_node: int) -> list[Transition]:
    reached, completable = {0}, {final_node}
    for transition in transitions:
        if transition.start in reached:
            reached.add(transition.end)
    for transition in reversed(transitions):
        if transition.end in completable:
            completable.add(transition.start)
    return [item for item in transitions if item.start in reached and item.end in completable]


def _join_alternatives(texts: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    return "|".join(distinct[:_MAX_LISTED_ALTERNATIVES]) + "|…" * (
        len(distinct) > _MAX_LISTED_ALTERNATIVES
    )
