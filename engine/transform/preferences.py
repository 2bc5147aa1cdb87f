"""Counts the side on which binarized trees have their bar nodes, to binarize others alike."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from engine.corpus.tree import Tree
from engine.grammar.grammar import BAR
from engine.transform.trees import Splits, make_bar_label

_MIN_CONTEXT_MARGIN = 2


class Preference(NamedTuple):
    left: int
    right: int

    @property
    def side(self) -> str:
        return "left" if self.left > self.right else "right"


def count_preferences(trees: Iterable[Tree]) -> dict[tuple[str, ...], Preference]:
    """Return the counts of left and right bar nodes in `trees`.

    The keys are (label,) and (label, first child's label, last child's label).

    >>> from engine.corpus import parse_tree
    >>> count_preferences([parse_tree("(S (S' (A a) (B b)) (C c))")])["S", "A", "C"]
    Preference(left=1, right=0)
    """
    trees = list(trees)
    labels = set[str]().union(*(tree.labels for tree in trees))
    bar_labels = {label for label in labels if label.endswith(BAR) and label[:-1] in labels}
    counts = Counter(
        (key, is_left)
        for tree in trees
        if not bar_labels.isdisjoint(tree.labels)
        for context, is_left in _iterate_bar_contexts(tree)
        for key in (context[:1], context)
    )
    keys = sorted({key for key, _ in counts})
    return {key: Preference(counts[key, True], counts[key, False]) for key in keys}


def select_splits(preferences: dict[tuple[str, ...], Preference]) -> Splits:
    """Return the preferred side for each key of `preferences`.

    A context is included only if it clearly prefers the opposite side to its label.
    """
    return {
        key: preference.side
        for key, preference in preferences.items()
        if len(key) == 1
        or (
            abs(preference.left - preference.right) >= _MIN_CONTEXT_MARGIN
            and preference.side != preferences[key[:1]].side
        )
    }


def _iterate_bar_contexts(tree: Tree) -> Iterator[tuple[tuple[str, str, str], bool]]:
    """Yield the context of each bar node in `tree`, and whether the node is a left child."""

    def is_bar(node: int) -> bool:
        return tree.labels[node] == bar and not tree.is_word(node)

    def get_outermost_label(node: int, side: int) -> str:
        while is_bar(node):
            node = list(tree.children(node))[side]
        return tree.labels[node]

    for parent, label in enumerate(tree.labels):
        if tree.is_word(parent) or label.endswith(BAR):
            continue
        bar, children = make_bar_label(label), list(tree.children(parent))
        while len(children) == 2 and (is_left := is_bar(children[0])) != is_bar(children[1]):
            yield (
                (label, get_outermost_label(children[0], 0), get_outermost_label(children[1], -1)),
                is_left,
            )
            children = list(tree.children(children[not is_left]))
