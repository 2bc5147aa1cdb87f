"""Forced decoding: the best derivation in a forest of one given translation.

Each node gets the best score for each span of the translation. A rule is matched from each start,
one symbol at a time, in O(m³) for m words. Targets must have no gaps.

A bridge matches any words around its children. Every span would then be derivable, so a node keeps
only the spans that agree with the alignment; the threshold is raised until a derivation survives.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cython
import numpy as np

from engine.core import views
from engine.core.errors import SearchTooLarge
from engine.core.lists import FloatList, IntList
from engine.forest.forest import Forest
from engine.forest.rules import ScoredRules
from engine.grammar import packing
from engine.grammar.categories import GLUE
from engine.search.forced.bridging import Bridging
from engine.search.forced.target import Choice, ForcedTarget

_IMPOSSIBLE = cython.declare(cython.double, -math.inf)
_ANY_WORDS = cython.declare(cython.int, 2**31 - 1)

MAX_SPANS = 50_000_000


def force_decode(
    forest: Forest, words: Sequence[str], bridging: Bridging | None = None
) -> list[Choice] | None:
    """Return the choices of the best derivation of `words` in `forest`, or None if there is none.

    The choices are in preorder from the goal. Bridges are allowed if `bridging` is given.
    """
    if (forest.root + 1) * (len(words) + 1) ** 2 > MAX_SPANS:
        raise SearchTooLarge("the input and the translation are too long to match")
    forced_target, thresholds = ForcedTarget(words, forest, bridging is not None), [math.inf]
    if bridging is not None:
        thresholds[:0] = [factor * bridging.costs.threshold for factor in (1, 2)]
    for threshold in thresholds:
        if choices := _ForcedSearch(forest, forced_target, bridging, threshold).run():
            return choices
    return None


@cython.final
@cython.cclass
class _ForcedSearch:
    forest: Forest
    rules: ScoredRules
    forced_target: ForcedTarget
    bridging: Bridging | None
    threshold: cython.double
    position_count: cython.int
    # For each node, start and end: the best score, and its edge and rule. The rule of a bridge is
    # the complement of an index into `Bridging.list_orders`.
    scores: FloatList
    best_edges: IntList
    best_rules: IntList
    # For each node and start: the first end that has a score, and the position after the last.
    first_ends: IntList
    end_limits: IntList
    is_reached: IntList
    # For the current node: whether each span is allowed, and the `end_limits` of those spans.
    is_allowed: views.Ints
    allowed_limits: IntList
    # The current target side, as word IDs and ~child indices. Each of its prefixes has two rows,
    # with the best score for each end position: before a bridge has matched any word, and after.
    target_side: IntList
    rows: FloatList
    layer_count: cython.int

    def __init__(
        self,
        forest: Forest,
        forced_target: ForcedTarget,
        bridging: Bridging | None,
        threshold: float,
    ) -> None:
        self.forest, self.rules, self.forced_target = forest, forest.rules, forced_target
        self.bridging, self.threshold = bridging, threshold
        self.position_count = position_count = forced_target.word_ids.size + 1
        span_count = forest.root * position_count * position_count
        self.scores, self.is_reached = FloatList(span_count, _IMPOSSIBLE), IntList(forest.root)
        self.best_edges, self.best_rules = (
            IntList(capacity=span_count),
            IntList(capacity=span_count),
        )
        self.first_ends = IntList(forest.root * position_count, position_count)
        self.end_limits = IntList(forest.root * position_count)
        self.is_allowed = np.ones(position_count * position_count, np.int32)
        self.allowed_limits = IntList(position_count, position_count)
        self.target_side, self.rows = IntList(), FloatList()

    def run(self) -> list[Choice] | None:
        forest, goal_edge = self.forest, self.forest.heads.size - 1
        for node in range(forest.root):
            if self.bridging is not None:
                self.restrict_spans(self.bridging, node)
            for edge in range(forest.edge_starts.data[node], forest.edge_starts.data[node + 1]):
                for child in range(forest.get_arity(edge)):
                    if not self.is_reached.data[forest.get_tail(edge, child)]:
                        break
                else:
                    self.try_edge(edge)
        root = forest.get_tail(goal_edge, 0)
        if self.scores.data[self.get_span_index(root, 0, self.position_count - 1)] == _IMPOSSIBLE:
            return None
        choices = [Choice(goal_edge, self.rules.sentence_rule)]
        pending_spans = [(root, 0, self.position_count - 1)]
        while pending_spans:
            choices.append(self.backtrack_span(*pending_spans.pop(), pending_spans))
        return choices

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_span_index(self, node: cython.int, start: cython.int, end: cython.int) -> cython.int:
        return (node * self.position_count + start) * self.position_count + end

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_row(self, prefix_length: cython.int, layer: cython.int) -> cython.int:
        return (2 * prefix_length + layer) * self.position_count

    @cython.cfunc
    def restrict_spans(self, bridging: Bridging, node: cython.int) -> cython.int:
        """Set `is_allowed` and `allowed_limits` for `node`. The spans of glue are all allowed."""
        threshold = math.inf if self.is_glue(self.forest.edge_starts.data[node]) else self.threshold
        bridging.mark_spans(node, threshold, self.is_allowed)
        for start in range(self.position_count):
            limit = self.position_count
            while limit > start and not self.is_allowed[start * self.position_count + limit - 1]:
                limit -= 1
            self.allowed_limits.data[start] = limit
        return 0

    @cython.cfunc
    def try_edge(self, edge: cython.int) -> cython.int:
        first_rule, bridging = self.forest.edges.first_rules.data[edge], self.bridging
        if bridging is not None:
            bridging.load_edge(edge)
        for rule in range(first_rule, self.forest.edges.end_rules.data[edge]):
            if self.forced_target.has_all_words(rule):
                self.try_rule(edge, rule, self.forced_target.score_rule(rule))
        if bridging is not None and not self.is_glue(edge):
            for order_index in range(len(bridging.list_orders(edge))):
                self.try_rule(edge, ~order_index, bridging.bridge_score)
        return 0

    @cython.cfunc
    def is_glue(self, edge: cython.int) -> cython.bint:
        rules, rule = self.rules, self.forest.edges.first_rules.data[edge]
        return rules.rows.data[rule] < 0 and rules.get_rule(rule).source.label == GLUE.source

    @cython.cfunc
    def try_rule(self, edge: cython.int, rule: cython.int, rule_score: cython.double) -> cython.int:
        """Match `rule` from each start position, and update the spans of the head of `edge`."""
        node, position_count = self.forest.heads.data[edge], self.position_count
        self.load_target_side(edge, rule)
        for start in range(position_count):
            limit, slot = self.allowed_limits.data[start], node * position_count + start
            if limit == start or not self.match_target_side(edge, start, limit):
                continue
            for end in range(start, limit):
                span_index = self.get_span_index(node, start, end)
                score = rule_score + self.get_match_score(end, 0)
                if self.layer_count == 2:
                    score = max(score, rule_score + self.get_match_score(end, 1))
                if (
                    score > self.scores.data[span_index]
                    and self.is_allowed[start * position_count + end]
                ):
                    self.scores.data[span_index], self.is_reached.data[node] = score, True
                    self.best_edges.data[span_index], self.best_rules.data[span_index] = edge, rule
                    self.first_ends.data[slot] = min(self.first_ends.data[slot], end)
                    self.end_limits.data[slot] = max(self.end_limits.data[slot], end + 1)
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_match_score(self, end: cython.int, layer: cython.int) -> cython.double:
        """Return the score in `layer` of the match of the whole target side up to `end`."""
        score = self.rows.data[self.get_row(self.target_side.size, layer) + end]
        if self.bridging is not None and self.layer_count == 2 and layer == 0:
            return score + self.bridging.wordless_score
        return score

    @cython.cfunc
    def load_target_side(self, edge: cython.int, rule: cython.int) -> cython.int:
        """Fill `target_side` with the symbols of `rule`, or of a bridge if `rule` is negative."""
        rules, target_side = self.rules, self.target_side
        target_side.size = self.rows.size = 0
        self.layer_count = 1 if rule >= 0 else 2
        if rule >= 0:
            for offset in range(rules.step_starts.data[rule], rules.step_ends.data[rule]):
                step = rules.steps.data[offset]
                target_side.append(
                    self.forced_target.get_word_id(step)
                    if step >= 0
                    else ~(~step >> packing.SEGMENT_BITS)
                )
        elif self.bridging is not None:
            for child in self.bridging.list_orders(edge)[~rule]:
                target_side.append(_ANY_WORDS)
                target_side.append(~child)
            target_side.append(_ANY_WORDS)
        return self.rows.reserve(self.get_row(target_side.size + 1, 0))

    @cython.cfunc
    @cython.exceptval(check=False)
    def match_target_side(
        self, edge: cython.int, start: cython.int, limit: cython.int
    ) -> cython.bint:
        """Fill `rows` for the matches from `start` that end before `limit`.

        Return False if there can be none.
        """
        symbol = self.target_side.data[0] if self.target_side.size else _ANY_WORDS
        if 0 <= symbol < _ANY_WORDS and (
            start + 1 == limit or self.forced_target.word_ids.data[start] != symbol
        ):
            return False
        for layer in range(self.layer_count):
            self.clear_row(self.get_row(0, layer), start, limit)
        self.rows.data[start] = 0
        for index in range(self.target_side.size):
            symbol = self.target_side.data[index]
            if symbol == _ANY_WORDS:
                self.match_any_words(index, start, limit)
            elif symbol >= 0:
                if not self.match_word(index, start, limit):
                    return False
            elif not self.match_child(index, self.forest.get_tail(edge, ~symbol), start, limit):
                return False
        return True

    @cython.cfunc
    @cython.exceptval(check=False)
    def clear_row(self, row: cython.int, start: cython.int, limit: cython.int) -> cython.int:
        for end in range(start, limit):
            self.rows.data[row + end] = _IMPOSSIBLE
        return row

    @cython.cfunc
    @cython.exceptval(check=False)
    def match_word(self, index: cython.int, start: cython.int, limit: cython.int) -> cython.bint:
        row, word_id = self.get_row(index, 0), self.target_side.data[index]
        next_row = self.clear_row(self.get_row(index + 1, 0), start, limit)
        has_match: cython.bint = False
        for position in range(start, limit - 1):
            score = self.rows.data[row + position]
            if self.forced_target.word_ids.data[position] == word_id and score > _IMPOSSIBLE:
                if self.bridging is not None:
                    score += self.bridging.match_scores[position]
                self.rows.data[next_row + position + 1], has_match = score, True
        return has_match

    @cython.cfunc
    @cython.exceptval(check=False)
    def match_child(
        self, index: cython.int, node: cython.int, start: cython.int, limit: cython.int
    ) -> cython.bint:
        has_match: cython.bint = False
        for layer in range(self.layer_count):
            row = self.get_row(index, layer)
            next_row = self.clear_row(self.get_row(index + 1, layer), start, limit)
            for middle in range(start, limit):
                if (score := self.rows.data[row + middle]) == _IMPOSSIBLE:
                    continue
                slot, spans = (
                    node * self.position_count + middle,
                    self.get_span_index(node, middle, 0),
                )
                for end in range(
                    self.first_ends.data[slot], min(self.end_limits.data[slot], limit)
                ):
                    has_match = True
                    self.rows.data[next_row + end] = max(
                        self.rows.data[next_row + end], score + self.scores.data[spans + end]
                    )
        return has_match

    @cython.cfunc
    @cython.exceptval(check=False)
    def match_any_words(
        self, index: cython.int, start: cython.int, limit: cython.int
    ) -> cython.int:
        row, next_row, score = self.get_row(index, 0), self.get_row(index + 1, 0), _IMPOSSIBLE
        for end in range(start, limit):
            wordless_score = self.rows.data[next_row + end] = self.rows.data[row + end]
            score = max(score, self.rows.data[row + self.position_count + end])
            self.rows.data[next_row + self.position_count + end] = score
            if end + 1 < limit and self.bridging is not None:
                score = max(score, wordless_score) + self.bridging.word_scores[end]
        return 0

    def backtrack_span(
        self,
        node: cython.int,
        start: cython.int,
        end: cython.int,
        pending_spans: list[tuple[int, int, int]],
    ) -> Choice:
        """Return the best choice for `node` over the words from `start` to `end`.

        The spans of its children are pushed on `pending_spans`, with the first child on top.
        """
        span_index, rows = self.get_span_index(node, start, end), self.rows
        edge, rule = self.best_edges.data[span_index], self.best_rules.data[span_index]
        if self.bridging is not None:
            self.bridging.load_edge(edge)
        self.load_target_side(edge, rule)
        self.match_target_side(edge, start, end + 1)
        layer: cython.int = rule < 0 and self.get_match_score(end, 1) > self.get_match_score(end, 0)
        symbols: list[int] = []
        children: dict[int, tuple[int, int, int]] = {}
        for index in range(self.target_side.size - 1, -1, -1):
            symbol, row = self.target_side.data[index], self.get_row(index, layer)
            if symbol == _ANY_WORDS:
                next_row = self.get_row(index + 1, 1)
                while layer and rows.data[next_row + end] > rows.data[row + end]:
                    end -= 1
                    symbols.append(end)
                    layer = rows.data[next_row + end] > rows.data[self.get_row(index, 0) + end]
            elif symbol < 0:
                tail, best_score, split = self.forest.get_tail(edge, ~symbol), _IMPOSSIBLE, end
                for middle in range(start, end + 1):
                    score = rows.data[row + middle]
                    score += self.scores.data[self.get_span_index(tail, middle, end)]
                    if score > best_score:
                        best_score, split = score, middle
                children[~symbol], end = (tail, split, end), split
                symbols.append(symbol)
            else:
                end -= 1
        pending_spans += [children[child] for child in sorted(children, reverse=True)]
        if rule >= 0:
            return Choice(edge, rule)
        return Choice(edge, self.forest.edges.first_rules.data[edge], tuple(symbols[::-1]))
