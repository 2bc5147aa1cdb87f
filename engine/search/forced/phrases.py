"""Forced decoding with phrases: the best phrase derivation of one given translation.

An item is a coverage and the number of target words produced so far. Nothing is pruned.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cython

from engine.core.errors import SearchTooLarge
from engine.core.lists import FloatList, IntList
from engine.forest.forest import Forest
from engine.search.coverage import Coverages
from engine.search.forced.bridging import Bridging
from engine.search.forced.stateful import Arc, find_best_path, list_context_kinds
from engine.search.forced.target import Choice, ForcedTarget

_IMPOSSIBLE = cython.declare(cython.double, -math.inf)
MAX_ITEMS = cython.declare(cython.int, 20_000_000)

# The record of a match: a rule, and where its words start and end in the target.
_MATCH_RULE = cython.declare(cython.const[cython.int], 0)
_MATCH_START = cython.declare(cython.const[cython.int], 1)
_MATCH_END = cython.declare(cython.const[cython.int], 2)
_MATCH_SIZE = cython.declare(cython.const[cython.int], 3)

# The record of a backpointer. Its rule is -1 for a bridge.
_PREVIOUS_ITEM = cython.declare(cython.const[cython.int], 0)
_EDGE = cython.declare(cython.const[cython.int], 1)
_RULE = cython.declare(cython.const[cython.int], 2)
_BACKPOINTER_SIZE = cython.declare(cython.const[cython.int], 3)


def force_decode_phrases(
    lattice: Forest, words: Sequence[str], bridging: Bridging | None = None
) -> list[Choice] | None:
    """Return the choices of the best derivation of `words` in `lattice`, or None if there is none.

    The choices are in target order. Bridges are allowed if `bridging` is given.
    """
    forced_target = ForcedTarget(words, lattice, bridging is not None)
    return _ForcedPhraseSearch(lattice, forced_target, bridging).run()


@cython.final
@cython.cclass
class _ForcedPhraseSearch:
    lattice: Forest
    forced_target: ForcedTarget
    bridging: Bridging | None
    coverages: Coverages
    position_count: cython.int
    stacks: list[list[int]]
    # For each edge, the range of its matches.
    match_starts: IntList
    matches: IntList
    match_scores: FloatList
    # For each item: its score and its backpointer.
    scores: FloatList
    backpointers: IntList
    arcs: list[Arc] | None
    """Every extension, if feature functions with state must choose among the paths."""

    def __init__(
        self, lattice: Forest, forced_target: ForcedTarget, bridging: Bridging | None
    ) -> None:
        self.bridging, self.match_scores = bridging, FloatList()
        self.lattice, self.forced_target, self.coverages = (
            lattice,
            forced_target,
            Coverages(lattice),
        )
        self.position_count, self.stacks = (
            forced_target.word_ids.size + 1,
            [[] for _ in range(self.coverages.source_length + 1)],
        )
        self.scores, self.backpointers = FloatList(), IntList()
        self.match_starts, self.matches = IntList(1), IntList()
        self.arcs = [] if bridging is None and list_context_kinds(lattice) else None
        for edge in range(lattice.heads.size - 1):
            if bridging is not None:
                bridging.load_edge(edge)
            for rule in range(
                lattice.edges.first_rules.data[edge], lattice.edges.end_rules.data[edge]
            ):
                if forced_target.has_all_words(rule):
                    self.find_matches(rule)
            self.match_starts.append(self.matches.size // _MATCH_SIZE)

    @cython.cfunc
    def find_matches(self, rule: cython.int) -> cython.int:
        """Append to `matches` each span of the target that equals the target side of `rule`."""
        rules, forced_target = self.lattice.rules, self.forced_target
        first_step, length = (
            rules.step_starts.data[rule],
            rules.step_ends.data[rule] - rules.step_starts.data[rule],
        )
        for start in range(self.position_count - length):
            score = forced_target.score_rule(rule)
            for word_index in range(length):
                if self.bridging is not None:
                    score += self.bridging.match_scores[start + word_index]
                if (
                    forced_target.get_word_id(rules.steps.data[first_step + word_index])
                    != forced_target.word_ids.data[start + word_index]
                ):
                    break
            else:
                self.matches.append(rule)
                self.matches.append(start)
                self.matches.append(start + length)
                self.match_scores.append(score)
        return 0

    def run(self) -> list[Choice] | None:
        coverages, source_length = self.coverages, self.coverages.source_length
        self.ensure_items(0, 0)
        self.scores.data[0] = 0
        for covered_count in range(source_length):
            for coverage in self.stacks[covered_count]:
                for index in range(coverages.find_next_nodes(coverage)):
                    self.extend_coverage(
                        coverage,
                        covered_count,
                        coverages.next_nodes.data[index],
                        coverages.score_changes.data[index],
                    )
        item: cython.int = (
            (self.stacks[source_length][0] + 1) * self.position_count - 1
            if self.stacks[source_length]
            else -1
        )
        if item < 0 or self.scores.data[item] == _IMPOSSIBLE:
            return None
        if self.arcs is not None:
            return [Choice(*choice) for choice in find_best_path(self.lattice, self.arcs, item)]
        choices = []
        edge: cython.int
        while item >= self.position_count:
            backpointers, offset = self.backpointers, _BACKPOINTER_SIZE * item
            previous_item = backpointers.data[offset + _PREVIOUS_ITEM]
            edge, rule = backpointers.data[offset + _EDGE], backpointers.data[offset + _RULE]
            positions = range(previous_item % self.position_count, item % self.position_count)
            best_rule = self.lattice.edges.first_rules.data[edge]
            choices.append(
                Choice(edge, rule) if rule >= 0 else Choice(edge, best_rule, tuple(positions))
            )
            item = previous_item
        return choices[::-1]

    @cython.cfunc
    def extend_coverage(
        self,
        coverage: cython.int,
        covered_count: cython.int,
        edge: cython.int,
        score_change: cython.double,
    ) -> cython.int:
        """Extend the items of `coverage` by each match of `edge`, and by bridges if allowed.

        The future scores in `score_change` cancel along a derivation, leaving the distortion costs.
        """
        spans, scores, matches = self.coverages.spans, self.scores, self.matches
        first_item, first_next_item, scaled_change = (
            coverage * self.position_count,
            -1,
            self.forced_target.score_scale * score_change,
        )
        covered_count += spans[2 * edge + 1] - spans[2 * edge]
        for match_index in range(self.match_starts.data[edge], self.match_starts.data[edge + 1]):
            offset = _MATCH_SIZE * match_index
            rule, item = (
                matches.data[offset + _MATCH_RULE],
                first_item + matches.data[offset + _MATCH_START],
            )
            if scores.data[item] > _IMPOSSIBLE:
                first_next_item = (
                    first_next_item
                    if first_next_item >= 0
                    else self.ensure_items(
                        self.coverages.extend_coverage(coverage, edge), covered_count
                    )
                )
                score = scaled_change + self.match_scores.data[match_index]
                next_item = first_next_item + matches.data[offset + _MATCH_END]
                self.offer(next_item, scores.data[item] + score, item, edge, rule)
                if self.arcs is not None:
                    self.arcs.append((next_item, item, edge, rule, score))
        if self.bridging is not None:
            first_next_item = self.ensure_items(
                self.coverages.extend_coverage(coverage, edge), covered_count
            )
            self.offer_bridges(self.bridging, edge, first_item, first_next_item, scaled_change)
        return 0

    @cython.cfunc
    def offer_bridges(
        self,
        bridging: Bridging,
        edge: cython.int,
        first_item: cython.int,
        first_next_item: cython.int,
        scaled_change: cython.double,
    ) -> cython.int:
        """Offer the best bridge of `edge` that ends at each target position."""
        bridging.load_edge(edge)
        base_score, best_item, best_score = (
            scaled_change + bridging.bridge_score,
            first_item,
            _IMPOSSIBLE,
        )
        for end in range(self.position_count):
            item, score = first_item + end, self.scores.data[first_item + end]
            self.offer(first_next_item + end, best_score + base_score, best_item, edge, -1)
            self.offer(
                first_next_item + end, score + base_score + bridging.wordless_score, item, edge, -1
            )
            if score >= best_score:
                best_item, best_score = item, score
            if end + 1 < self.position_count:
                best_score += bridging.word_scores[end]
        return 0

    @cython.cfunc
    def ensure_items(self, coverage: cython.int, covered_count: cython.int) -> cython.int:
        """Return the first item of `coverage`, and allocate its items if it is new.

        Coverages are numbered in the order in which they are first reached.
        """
        if coverage * self.position_count == self.scores.size:
            if self.scores.size > MAX_ITEMS:
                raise SearchTooLarge(
                    "there are too many orders to match; lower the distortion limit"
                )
            self.stacks[covered_count].append(coverage)
            self.backpointers.reserve(_BACKPOINTER_SIZE * self.position_count)
            for _ in range(self.position_count):
                self.scores.append(_IMPOSSIBLE)
        return coverage * self.position_count

    @cython.cfunc
    @cython.exceptval(check=False)
    def offer(
        self,
        item: cython.int,
        score: cython.double,
        previous_item: cython.int,
        edge: cython.int,
        rule: cython.int,
    ) -> cython.int:
        if score > self.scores.data[item]:
            backpointers, offset = self.backpointers, _BACKPOINTER_SIZE * item
            self.scores.data[item] = score
            (
                backpointers.data[offset + _PREVIOUS_ITEM],
                backpointers.data[offset + _EDGE],
                backpointers.data[offset + _RULE],
            ) = previous_item, edge, rule
        return 0
