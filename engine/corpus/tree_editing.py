"""Editing operations on a tree. Each returns a new tree with the same word order."""

from engine.core.errors import EspalierError
from engine.corpus.tree import Tree


def relabel_node(tree: Tree, node: int, label: str) -> Tree:
    return Tree((*tree.labels[:node], label, *tree.labels[node + 1 :]), tree.ends)


def group_siblings(tree: Tree, first: int, last: int, label: str) -> Tree:
    """Return `tree` with a new node `label` over the siblings from `first` to `last`."""
    first, last = sorted((first, last))
    if _find_parent(tree, first) != _find_parent(tree, last):
        raise EspalierError(
            f"only siblings can be grouped, and {tree.labels[first]} and {tree.labels[last]} have "
            "different parents"
        )
    depths, end = _compute_depths(tree), tree.ends[last]
    group_depths = [depths[first], *(depth + 1 for depth in depths[first:end])]
    labels = [*tree.labels[:first], label, *tree.labels[first:]]
    return _build_tree(labels, [*depths[:first], *group_depths, *depths[end:]])


def splice_out_node(tree: Tree, node: int) -> Tree:
    """Return `tree` with `node` replaced by its children."""
    if node == 0 or tree.is_word(node):
        raise EspalierError(f"cannot remove {tree.labels[node]}, because it is the root or a word")
    depths, end = _compute_depths(tree), tree.ends[node]
    depths[node:end] = [depth - 1 for depth in depths[node + 1 : end]]
    return _build_tree([*tree.labels[:node], *tree.labels[node + 1 :]], depths)


def move_subtree(tree: Tree, node: int, parent: int) -> Tree:
    """Return `tree` with the subtree at `node` attached to `parent`, and empty nodes removed.

    >>> from engine.corpus import parse_tree
    >>> print(move_subtree(parse_tree("(VP saw (NP men (PP with it)))"), 4, 0))
    (VP saw (NP men) (PP with it))
    """
    end, depths, labels = tree.ends[node], _compute_depths(tree), list(tree.labels)
    words = [index for index in range(len(tree)) if tree.is_word(index)]
    if tree.is_word(parent) or node <= parent < end:
        raise EspalierError(
            f"cannot move {labels[node]} under {labels[parent]}, which is a word or a node of the "
            "moved subtree"
        )
    subtree_depths = [depth - depths[node] + depths[parent] + 1 for depth in depths[node:end]]
    entries = list(zip(range(len(tree)), depths, strict=True))
    subtree, remaining = (
        list(zip(range(node, end), subtree_depths, strict=True)),
        entries[:node] + entries[end:],
    )
    for insertion_point in (*tree.children(parent), tree.ends[parent]):
        reordered = (
            [e for e in remaining if e[0] < insertion_point]
            + subtree
            + [e for e in remaining if e[0] >= insertion_point]
        )
        if [index for index, _ in reordered if tree.is_word(index)] == words:
            kept: list[tuple[int, int]] = []
            for index, depth in reversed(reordered):
                if tree.is_word(index) or (kept and kept[-1][1] > depth):
                    kept.append((index, depth))
            return _build_tree(
                [labels[index] for index, _ in kept[::-1]], [depth for _, depth in kept[::-1]]
            )
    raise EspalierError("the move would change the order of the words")


def _find_parent(tree: Tree, node: int) -> int | None:
    return next(
        (ancestor for ancestor in reversed(range(node)) if tree.ends[ancestor] > node), None
    )


def _compute_depths(tree: Tree) -> list[int]:
    depths = [0] * len(tree)
    for node in range(len(tree)):
        for child in tree.children(node):
            depths[child] = depths[node] + 1
    return depths


def _build_tree(labels: list[str], depths: list[int]) -> Tree:
    """Return the tree whose nodes have these `labels` and `depths` in preorder."""
    ends, open_nodes = [len(labels)] * len(labels), list[int]()
    for node, depth in enumerate(depths):
        while len(open_nodes) > depth:
            ends[open_nodes.pop()] = node
        open_nodes.append(node)
    return Tree(tuple(labels), tuple(ends))
