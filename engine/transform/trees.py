"""Tree binarization (Wang, Knight and Marcu 2007).

A rule cannot cover only some of the children of a flat node. Binarization splits off one child,
puts the rest under a new node labelled X', and repeats there. Right binarization always splits off
the first child, left the last, and head binarization the first unless that is the head.
Learned binarization decides each split by the labels of the node and its first and last child.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping

import cython

from engine.corpus.tree import Tree
from engine.grammar.grammar import BAR, LEARNED_BINARIZATION, check_binarization
from engine.transform.heads import find_head_child

Bars = dict[int, list[tuple[str, int]]]
"""For a node index, the label and the end of each new node that opens before it, widest first."""
Splits = Mapping[tuple[str, ...], str]


def binarize_tree(tree: Tree, direction: str, splits: Splits | None = None) -> Tree:
    """Return `tree` binarized in `direction`: `none`, `left`, `right`, `head` or `em`.

    `em` uses the learned `splits`. The words under one tag stay together.

    >>> from engine.corpus import parse_tree
    >>> print(binarize_tree(parse_tree("(NP (DT a) (JJ red) (NN pen))"), "right"))
    (NP (DT a) (NP' (JJ red) (NN pen)))
    """
    check_binarization(direction)
    if direction == "none":
        return tree
    ends: tuple[int, ...] = tree.ends
    bars: Bars = {}
    node: cython.Py_ssize_t
    for node in range(len(ends)):
        end = ends[node]
        if end > node + 1 and ends[node + 1] < end and ends[ends[node + 1]] < end:
            _add_bars(tree, node, direction, splits or {}, bars)
    return insert_bars(tree, bars) if bars else tree


def make_bar_label(label: str) -> str:
    return label if label.endswith(BAR) else sys.intern(label + BAR)


def insert_bars(tree: Tree, bars: Bars) -> Tree:
    """Return a copy of `tree` with the new nodes in `bars` inserted."""
    labels: tuple[str, ...] = tree.labels
    ends: tuple[int, ...] = tree.ends
    node: cython.Py_ssize_t
    new_labels: list[str] = []
    old_ends: list[int] = []
    new_indices: list[int] = []
    for node in range(len(labels)):
        new_indices.append(len(new_labels))
        for label, end in bars.get(node, ()):
            new_labels.append(label)
            old_ends.append(end)
        new_labels.append(labels[node])
        old_ends.append(ends[node])
    new_indices.append(len(new_labels))
    return Tree(tuple(new_labels), tuple([new_indices[end] for end in old_ends]))


def list_bar_ranges(
    label: str, child_labels: list[str], direction: str, splits: Splits
) -> list[tuple[int, int]]:
    """Return the first and last child of each new node under `label`, widest first."""
    first, last, ranges = 0, len(child_labels) - 1, []
    if direction == "head":
        head = find_head_child(label, child_labels)
    else:
        head = first if direction == "left" else last
    while last - first > 1:
        if direction == LEARNED_BINARIZATION:
            context = label, child_labels[first], child_labels[last]
            head = first if (splits.get(context) or splits.get((label,))) == "left" else last
        if first == head:
            last -= 1
        else:
            first += 1
        ranges.append((first, last))
    return ranges


def _add_bars(tree: Tree, node: int, direction: str, splits: Splits, bars: Bars) -> None:
    children, labels = list(tree.children(node)), tree.labels
    if all(map(tree.is_word, children)):
        return
    bar, child_labels = make_bar_label(labels[node]), [labels[child] for child in children]
    for first, last in list_bar_ranges(labels[node], child_labels, direction, splits):
        bars.setdefault(children[first], []).append((bar, tree.ends[children[last]]))
