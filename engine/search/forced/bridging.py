"""The objective of a forced search that may *bridge*: give a matching source side a new target.

A derivation earns a reward for each alignment link whose two words are in the same rule, and pays
for each bridge and each of its symbols. The best one therefore has few and small bridges, and
neither they nor the grammar's rules pair words that do not translate each other.
"""

from __future__ import annotations

from functools import cache
from itertools import permutations
from typing import NamedTuple

import cython
import numpy as np

from engine.core import views
from engine.forest.forest import Forest
from engine.search.forced.lexicon import Matrix
from engine.search.forced.source_spans import compute_source_masks

_MAX_PERMUTED_RANK = 3
_MARGIN = cython.declare(cython.double, 1e-9)


class BridgeCosts(NamedTuple):
    rule: float = 0.3
    """The cost of each bridge."""
    symbol: float = 0.3
    """The cost of each of its words, on either side, and of each of its variables."""
    composition: float = 0.4
    """The extra cost of each source word after its first, so that two small rules beat one."""
    deletion: float = 2.0
    """The extra cost of a bridge that has source words and no target words."""
    link: float = 4.0
    """The reward for a link of probability 1 inside any rule."""
    support: float = 0.5
    """The extra cost of a bridge's target word that has no link to the bridge's source words."""
    threshold: float = 4.0
    """A node's target span may cut this many more links than the span that cuts the fewest."""


class Bridging:
    """The scores of the rules and bridges of one edge at a time.

    `load_edge` sets them. `match_scores` and `word_scores` have the score of each target word in a
    rule of the grammar and in a bridge. A bridge also scores `bridge_score`, plus `wordless_score`
    if it has no target words.
    """

    def __init__(self, forest: Forest, links: Matrix, costs: BridgeCosts | None = None) -> None:
        """`links[i, j]` is the probability that input word `i` is aligned to target word `j`."""
        self.forest, self.word_count = forest, links.shape[1]
        self.costs = costs = costs or BridgeCosts()
        self.rule_cost, self.symbol_cost = costs.rule, costs.symbol
        self.composition_cost, self.deletion_cost = costs.composition, costs.deletion
        self.link_reward, self.support_reward = costs.link, costs.support
        masks = compute_source_masks(forest)
        node_links = masks @ links
        self.node_links: views.Floats = node_links.reshape(-1)
        self.node_widths: views.Ints = masks.sum(axis=1, dtype=np.int32)
        self.mean_positions: views.Floats = (node_links @ np.arange(self.word_count)) / (
            node_links.sum(axis=1) + _MARGIN
        )
        self.match_scores: views.Floats = np.zeros(self.word_count)
        self.word_scores: views.Floats = np.zeros(self.word_count)
        self.bridge_score = self.wordless_score = 0.0

    def load_edge(self, edge: cython.int) -> cython.int:
        forest, word_count = self.forest, self.word_count
        head, arity = forest.heads.data[edge], forest.get_arity(edge)
        source_word_count = self.node_widths[head]
        for child in range(arity):
            source_word_count -= self.node_widths[forest.get_tail(edge, child)]
        self.bridge_score = -self.rule_cost - self.symbol_cost * (source_word_count + arity)
        self.bridge_score -= self.composition_cost * max(source_word_count - 1, 0)
        self.wordless_score = -self.deletion_cost if source_word_count else 0.0
        for position in range(word_count):
            link_sum = self.node_links[head * word_count + position]
            for child in range(arity):
                link_sum -= self.node_links[forest.get_tail(edge, child) * word_count + position]
            self.match_scores[position] = self.link_reward * link_sum
            self.word_scores[position] = (
                self.match_scores[position]
                - self.symbol_cost
                - self.support_reward * max(1 - link_sum, 0.0)
            )
        return 0

    def list_orders(self, edge: cython.int) -> list[tuple[int, ...]]:
        """Return the target orders that a bridge may give to the children of `edge`.

        Above rank 3, these are the straight order, the inverted one, and that of the alignment.
        """
        arity = self.forest.get_arity(edge)
        if arity <= _MAX_PERMUTED_RANK:
            return _list_permutations(arity)
        positions = [self.mean_positions[self.forest.get_tail(edge, n)] for n in range(arity)]
        straight = tuple(range(arity))
        aligned = tuple(sorted(straight, key=positions.__getitem__))
        return list(dict.fromkeys([straight, straight[::-1], aligned]))

    def mark_spans(
        self, node: cython.int, threshold: cython.double, is_allowed: views.Ints
    ) -> cython.int:
        """Set `is_allowed[start * (word_count + 1) + end]` for each target span of `node`.

        A span cuts the links with exactly one word under `node`. It is allowed if it cuts at most
        `threshold` more than the best span.
        """
        word_count, min_cut = self.word_count, 0.0
        inside, total = node * word_count, self.forest.root * word_count
        # Cuts are relative to that of the empty span.
        cut = 0.0
        for position in range(word_count):
            cut = min(cut, 0.0) + self.node_links[total + position]
            cut -= 2 * self.node_links[inside + position]
            min_cut = min(min_cut, cut)
        for start in range(word_count + 1):
            cut = 0.0
            for end in range(start, word_count + 1):
                is_allowed[start * (word_count + 1) + end] = cut <= min_cut + threshold + _MARGIN
                if end < word_count:
                    cut += self.node_links[total + end] - 2 * self.node_links[inside + end]
        return 0


@cache
def _list_permutations(length: int) -> list[tuple[int, ...]]:
    return list(permutations(range(length)))
