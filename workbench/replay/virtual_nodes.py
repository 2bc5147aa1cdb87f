"""The nodes that binarization adds to a tree's forest. Each groups some children of one edge."""

from functools import cache
from itertools import groupby

import numpy as np

from engine.forest.events import Recording


class VirtualNodes:
    """Their keys follow the goal's. A shared virtual node belongs to the first edge using it."""

    def __init__(self, recording: Recording) -> None:
        self._tails, self._goal_key = recording.edge_tails, len(recording.input)
        self._heads = recording.node_keys[recording.edge_nodes]
        self._input = recording.input
        self.get_children = cache(self._compute_children)
        self.get_top_edge = cache(self._find_top_edge)

    def __contains__(self, node_key: int) -> bool:
        return node_key > self._goal_key

    def get_number(self, node_key: int) -> int:
        return node_key - self._goal_key

    def get_tree_nodes(self, node_keys: tuple[int, ...]) -> tuple[int, ...]:
        """Return the tree nodes that `node_keys` represent, from left to right."""
        groups = (
            self.get_children(node_key) if node_key in self else (node_key,)
            for node_key in node_keys
        )
        return tuple(sorted(node for group in groups for node in group))

    def get_contiguous_groups(self, node_key: int) -> list[list[int]]:
        """Return the tree nodes of `node_key`, split where another child of the rule intervenes."""
        siblings = self.get_tree_nodes(tuple(self._tails[self.get_top_edge(node_key)].tolist()))
        groups = groupby(siblings, self.get_children(node_key).__contains__)
        return [list(nodes) for is_member, nodes in groups if is_member]

    def get_words(self, node_key: int) -> list[tuple[str, ...]]:
        groups = self.get_contiguous_groups(node_key)
        return [sum(map(self._input.get_words, group), ()) for group in groups]

    def _compute_children(self, node_key: int) -> tuple[int, ...]:
        return self.get_tree_nodes(
            tuple(self._tails[int(np.argmax(self._heads == node_key))].tolist())
        )

    def _find_top_edge(self, node_key: int) -> int:
        """Return the edge whose rule was binarized to produce `node_key`."""
        tail_index = np.argmax(self._tails.values == node_key)
        edge = int(self._tails.starts.searchsorted(tail_index, "right")) - 1
        return self.get_top_edge(head) if (head := int(self._heads[edge])) in self else edge
