"""The input words that each node of a forest covers, for a tree, a sentence or a lattice."""

import numpy as np
from numpy.typing import NDArray

from engine.corpus.tree import Tree
from engine.forest.forest import Forest


def compute_source_masks(forest: Forest) -> NDArray[np.bool_]:
    """Return a matrix of whether each node of `forest` covers each input position."""
    source, node_keys = forest.input, forest.node_keys.array()[: forest.root].tolist()
    masks = np.zeros((forest.root + 1, len(source.words)), bool)
    if isinstance(source, Tree):
        positions = np.cumsum([0, *map(source.is_word, range(len(source)))])
        for node, key in enumerate(node_keys):
            masks[node, positions[key] : positions[source.ends[key]]] = True
    else:
        for node, key in enumerate(node_keys):
            for start, end in source.get_source_spans(key):
                masks[node, start:end] = True
    masks[forest.root] = True
    return masks


def get_tail_nodes(forest: Forest, edge: int) -> list[int]:
    start, end = forest.edges.tail_starts.array()[edge : edge + 2]
    return forest.edges.tails.array()[start:end].tolist()


def get_rule_positions(forest: Forest, masks: NDArray[np.bool_], edge: int) -> list[int]:
    """Return the input positions of the words on the source side of the rules of `edge`.

    `masks` is the result of `compute_source_masks(forest)`.
    """
    in_tails = masks[get_tail_nodes(forest, edge)].any(axis=0)
    return np.flatnonzero(masks[forest.heads.array()[edge]] & ~in_tails).tolist()
