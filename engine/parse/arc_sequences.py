"""The transitions of a word lattice that the source words of a rule match.

A *sequence* is the transitions matched so far, interned as an integer, and 0 is the empty one. It
skips the spans of the rule's variables.
"""

from __future__ import annotations

import cython
import numpy as np

from engine.core import table
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.forest.rules import ScoredRules
from engine.forest.scored_lattice import ArcPath, ScoredLattice


class ArcSequences:
    """The transitions into node n are `incoming`, from `incoming_starts[n]` to the next start."""

    def __init__(self, lattice: ScoredLattice, rules: ScoredRules) -> None:
        self.lattice, self.rules = lattice, rules
        self.node_count, self.distances = len(lattice.distances), lattice.distances.ravel()
        self.min_distances = np.minimum.accumulate(lattice.distances[:, ::-1], 1)[:, ::-1].ravel()
        self.starts, self.transition_scores = IntList(), FloatList()
        by_end: list[list[int]] = [[] for _ in range(self.node_count)]
        for transition in lattice.transitions:
            by_end[transition.end].append(self.starts.append(transition.start))
            self.transition_scores.append(transition.score)
        self.incoming_starts, self.incoming = IntList(1), IntList()
        for indices in by_end:
            for index in indices:
                self.incoming.append(index)
            self.incoming_starts.append(self.incoming.size)
        self.sequence_ids, self.rule_copies = Table(), Table()
        self.prefixes, self.last_transitions, self.scores = IntList(1), IntList(1), FloatList(1)

    def get_distance(self, start: cython.int, end: cython.int) -> cython.int:
        return self.distances[start * self.node_count + end]

    def get_min_distance(self, start: cython.int, end: cython.int) -> cython.int:
        """Return the least distance from `start` to `end` or to any later node."""
        return self.min_distances[start * self.node_count + end]

    def compute_max_width(self, span_limit: int) -> int:
        """Return the most nodes that a span of at most `span_limit` words advances by."""
        starts, ends = (self.lattice.distances <= span_limit).nonzero()
        return int((ends - starts).max())

    def extend(self, sequence: cython.int, transition: cython.int) -> cython.int:
        """Return the sequence that has `transition` after `sequence`."""
        extended = self.sequence_ids.intern_key(table.pack_key(sequence, transition)) + 1
        if extended == self.prefixes.size:
            self.prefixes.append(sequence)
            self.last_transitions.append(transition)
            self.scores.append(self.scores.data[sequence] + self.transition_scores.data[transition])
        return extended

    def copy_rules(
        self, first_rule: cython.int, end_rule: cython.int, sequence: cython.int
    ) -> cython.int:
        """Return the first ID of a copy of a range of rules that has the features of `sequence`."""
        if sequence == 0:
            return first_rule
        key = table.extend_digest(table.pack_key(first_rule, sequence), end_rule)
        if (first_copy := self.rule_copies.get(key)) < 0:
            path = self.get_path(sequence)
            features = self.lattice.sum_features(path)
            first_copy = self.rules.add_with_features(first_rule, end_rule, features)
            self.lattice.register_rules(first_copy, first_copy + end_rule - first_rule, path)
            self.rule_copies.put(key, first_copy, 0)
        return first_copy

    def get_path(self, sequence: cython.int) -> ArcPath:
        path: ArcPath = ()
        while sequence:
            path = self.lattice.transitions[self.last_transitions.data[sequence]].path + path
            sequence = self.prefixes.data[sequence]
        return path
