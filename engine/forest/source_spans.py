"""The input positions that each node of a forest covers."""

from __future__ import annotations

import cython

from engine.core import views
from engine.core.lists import IntList
from engine.corpus.parse_forest import ParseForest
from engine.corpus.tree import Tree
from engine.forest.forest import Forest


def get_forest_words(forest: Forest) -> tuple[str, ...]:
    return forest.input.words if forest.source is None else get_forest_words(forest.source)


def compute_node_spans(forest: Forest) -> IntList:
    """Return the start and the end of each node of `forest` in turn.

    A node with gaps extends from its first word to its last. The goal and the virtual nodes of a
    tree have the span of the whole input.
    """
    if forest.source is None:
        keys, key_spans = forest.node_keys, _compute_key_spans(forest)
    else:  # An item has the span of its node.
        keys, key_spans = forest.get_source_nodes(), compute_node_spans(forest.source)
    spans = IntList()
    for node in range(keys.size):
        offset = min(2 * keys.data[node], key_spans.size - 2)
        spans.append(key_spans.data[offset])
        spans.append(key_spans.data[offset + 1])
    return spans


def _compute_key_spans(forest: Forest) -> IntList:
    """Return the span of each node key of the input of `forest`, and then the whole input's."""
    source, spans = forest.input, IntList()
    node: cython.int
    end: cython.int
    if isinstance(source, Tree):
        positions = IntList(1)
        for node, end in enumerate(source.ends):
            positions.append(positions.data[node] + (end == node + 1))
        for node, end in enumerate(source.ends):
            spans.append(positions.data[node])
            spans.append(positions.data[end])
    elif isinstance(source, ParseForest):
        for start, end in source.spans:
            spans.append(start)
            spans.append(end)
    else:
        row_starts: views.ReadInts = source.span_bounds.starts
        bounds: views.ReadInts = source.span_bounds.values
        for key in range(len(row_starts) - 1):
            spans.append(bounds[row_starts[key]])
            spans.append(bounds[row_starts[key + 1] - 1])
    spans.append(0)
    spans.append(len(source.words))
    return spans
