"""The best-border heuristic (Zhang and Gildea 2008).

A bigram outside score knows only an item's first and last words. With the full model, its other
boundary words may gain or lose probability where the item joins its left and right context. The
estimate for each side is the best change over the words that can be adjacent: those that are
adjacent in the better derivations of the first pass.
"""

from __future__ import annotations

import cython

from engine.core import table
from engine.core.lists import IntList
from engine.core.table import Table
from engine.forest.forest import Forest
from engine.forest.outside import Outside
from engine.search import beam
from engine.search.combiner import Combiner

_BEFORE = cython.declare(cython.int, 0)
_AFTER = cython.declare(cython.int, 1)

CONTEXT_MARGIN = 1.0
"""How far below an item's best context another may score and still count, in log10 probability."""


class Borders:
    """The possible neighbours on each side of each coarse item, as states or prefixes.

    A *side* is `2 * node + _BEFORE` or `2 * node + _AFTER`. `coarse` is the result of `first_pass`.
    A node with gaps, or next to one, gets no neighbours.
    """

    def __init__(self, coarse: Forest, first_pass: Combiner, outside: Outside) -> None:
        self.forest, self.first_pass, self.scorer = coarse, first_pass, first_pass.scorer
        self.list_heads, self.links = IntList(2 * coarse.root + 2, -1), IntList()
        self.seen_neighbours, self.gains = Table(), Table()
        context_margin: cython.double = CONTEXT_MARGIN * beam.get_lm_unit(coarse)
        for edge in range(coarse.heads.size - 1, -1, -1):
            rule = coarse.edges.first_rules.data[edge]
            if coarse.rules.has_gaps(rule):
                continue
            for piece in range(
                coarse.rules.piece_starts.data[rule], coarse.rules.piece_ends.data[rule]
            ):
                if (child := coarse.rules.get_piece_child(piece)) >= 0:
                    tail = coarse.get_tail(edge, child)
                    if (
                        outside.get_edge_gap(edge)
                        <= outside.max_marginal_gaps.data[tail] + context_margin
                    ):
                        self.collect_neighbours(edge, piece, 2 * tail + _BEFORE)
                        self.collect_neighbours(edge, piece, 2 * tail + _AFTER)

    def collect_neighbours(
        self, edge: cython.int, piece: cython.int, side: cython.int
    ) -> cython.int:
        """Add to `side` the nearest words on that side of the child at `piece` of `edge`.

        If the rule has none there, add the neighbours of the edge's head.
        """
        forest, rules, direction = self.forest, self.forest.rules, side & 1
        rule, step = forest.edges.first_rules.data[edge], 2 * direction - 1
        while (
            rules.piece_starts.data[rule] <= (piece := piece + step) < rules.piece_ends.data[rule]
        ):
            left, right = rules.piece_lefts.data[piece], rules.piece_rights.data[piece]
            if left < 0:
                item = forest.node_keys.data[forest.get_tail(edge, rules.get_piece_child(piece))]
                left, right = self.first_pass.get_boundary(item)
            if left:
                left, right = self.scorer.shorten_boundary(left, right)
                return self.add_neighbour(side, left if direction == _AFTER else right)
        link = self.list_heads.data[2 * forest.heads.data[edge] + direction]
        while link >= 0:
            self.add_neighbour(side, self.links.data[link])
            link = self.links.data[link + 1]
        return 0

    def add_neighbour(self, side: cython.int, neighbour: cython.int) -> cython.int:
        if (
            self.seen_neighbours.setdefault(table.pack_key(side, neighbour), self.links.size)
            == self.links.size
        ):
            link = self.links.append(neighbour)
            self.links.append(self.list_heads.data[side])
            self.list_heads.data[side] = link
        return 0

    def estimate_gain(self, node: cython.int, left: cython.int, right: cython.int) -> cython.double:
        """Return the estimated gain of an item of `node` with prefix `left` and state `right`."""
        change = self.estimate_side_gain(2 * node + _BEFORE, left) + self.estimate_side_gain(
            2 * node + _AFTER, right
        )
        return self.forest.rules.lm_weight * change

    def estimate_side_gain(self, side: cython.int, boundary: cython.int) -> cython.double:
        """Return the best gain over a bigram model of `boundary` with any neighbour on `side`."""
        if (link := self.list_heads.data[side]) < 0:
            return 0
        if self.gains.get(table.pack_key(side, boundary)) < 0:
            is_before: cython.bint = side & 1 == _BEFORE
            prefix, state = self.scorer.shorten_boundary(
                boundary if is_before else 0, 0 if is_before else boundary
            )
            best_gain: cython.double = -1e9
            while link >= 0:
                neighbour, link = self.links.data[link], self.links.data[link + 1]
                if is_before:
                    best_gain = max(
                        best_gain,
                        self.score_boundary(neighbour, boundary)
                        - self.score_boundary(neighbour, prefix),
                    )
                else:
                    best_gain = max(
                        best_gain,
                        self.score_boundary(boundary, neighbour)
                        - self.score_boundary(state, neighbour),
                    )
            self.gains.put(table.pack_key(side, boundary), 0, best_gain)
        return self.gains.scores[self.gains.find(table.pack_key(side, boundary))]

    def score_boundary(self, state: cython.int, prefix: cython.int) -> cython.double:
        """Return the change in language-model score when `prefix` follows `state`."""
        change, _, _ = self.scorer.combine(self.scorer.closed_prefix, state, prefix, 0)
        return change
