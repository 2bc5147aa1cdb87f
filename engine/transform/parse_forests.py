"""Binarizes every tree of a parse forest at once, as `engine.transform.trees` binarizes one.

Edges that give a new node the same label and children share that node. It has one edge, with score
0, so the forest keeps its trees and their scores.
"""

from engine.corpus.parse_forest import ParseForest, ParseForestBuilder
from engine.grammar.grammar import check_binarization
from engine.transform.trees import Splits, list_bar_ranges, make_bar_label


def binarize_forest(
    forest: ParseForest, direction: str, splits: Splits | None = None
) -> ParseForest:
    """Return `forest` binarized in `direction`, with the arguments of `binarize_tree`."""
    check_binarization(direction)
    if direction == "none" or all(len(edge.tails) < 3 for edges in forest.edges for edge in edges):
        return forest
    builder = ParseForestBuilder(forest.words)
    node_ids = [
        span[0] if forest.is_word(node) else builder.intern_node(node, label, span)
        for node, (label, span) in enumerate(zip(forest.labels, forest.spans, strict=True))
    ]
    for node, edges in enumerate(forest.edges):
        label = forest.labels[node]
        for tails, score in edges:
            children = [node_ids[tail] for tail in tails]
            if len(tails) > 2 and not all(map(forest.is_word, tails)):
                child_labels = [forest.labels[tail] for tail in tails]
                ranges = list_bar_ranges(label, child_labels, direction, splits or {})
                children = _group_children(builder, make_bar_label(label), children, ranges)
            builder.add_edge(node_ids[node], children, score)
    return builder.build(node_ids[0])


def _group_children(
    builder: ParseForestBuilder, label: str, children: list[int], ranges: list[tuple[int, int]]
) -> list[int]:
    """Put each of the nested `ranges` of `children` under a node, and return the top two nodes."""
    for first, _ in reversed(ranges):  # The narrowest range that remains has two members.
        left, right = children[first : first + 2]
        span = builder.spans[left][0], builder.spans[right][1]
        bar = builder.intern_node((label, left, right), label, span)
        if not builder.edges[bar]:
            builder.add_edge(bar, (left, right), 0.0)
        children[first : first + 2] = [bar]
    return children
