"""Chooses the subtrees to draw as triangles, so that a tree fits a view at the text size.

Everything starts folded, except the paths to the required nodes. Subtrees are then unfolded while
the tree still fits: unfinished ones first, and nearer ones before distant ones.
"""

from collections.abc import Callable, Container, Sequence
from heapq import heappop, heappush

from engine.corpus import Tree


class TreeOutline:
    """The parents, children and depths of the nodes of `tree`. The root's parent is -1."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.parents, self.depths = [-1] * len(tree), [0] * len(tree)
        self.children = [list(tree.children(node)) for node in range(len(tree))]
        for node, children in enumerate(self.children):
            for child in children:
                self.parents[child], self.depths[child] = node, self.depths[node] + 1

    def list_ancestors(self, node: int) -> list[int]:
        """Return the proper ancestors of `node`, nearest first."""
        ancestors = []
        while (node := self.parents[node]) >= 0:
            ancestors.append(node)
        return ancestors

    def list_visible_nodes(self, folds: Container[int]) -> list[int]:
        """Return the nodes that are not below a node in `folds`, in preorder."""
        nodes, node = [], 0
        while node < len(self.tree):
            nodes.append(node)
            node = self.tree.ends[node] if node in folds else node + 1
        return nodes

    def compute_depth(self, folds: Container[int] = ()) -> int:
        """Return the level of the lowest label. The words of a fold are one level below it."""
        return max(self.depths[node] + (node in folds) for node in self.list_visible_nodes(folds))


def choose_folds(
    outline: TreeOutline,
    label_widths: Sequence[float],
    get_summary_width: Callable[[int], float],
    required: Sequence[int],
    max_width: float,
    max_depth: int,
    finished: Container[int] = (),
) -> set[int]:
    """Return the roots of the subtrees to fold. No fold hides a node in `required`.

    Distances are measured from `required[0]`. If the required nodes alone exceed `max_width`, the
    limit applies to the largest subtree around that node that can satisfy it.
    """
    tree, children = outline.tree, outline.children
    widths, folds = list(label_widths), set[int]()
    unfolded = {ancestor for node in required for ancestor in outline.list_ancestors(node)}

    def measure_node(node: int) -> None:
        content_width = (
            get_summary_width(node)
            if node in folds
            else sum(widths[child] for child in children[node])
        )
        widths[node] = max(label_widths[node], content_width)

    def is_foldable(node: int) -> bool:
        return tree.ends[node] - node > 2

    def set_folded(node: int, is_folded: bool) -> None:
        child_folds = set(filter(is_foldable, children[node]))
        folds.difference_update(child_folds if is_folded else {node})
        folds.update({node} if is_folded else child_folds)
        for changed_node in *children[node], node, *outline.list_ancestors(node):
            measure_node(changed_node)

    folds.update(
        node
        for parent in unfolded or [-1]
        for node in (children[parent] if unfolded else [0])
        if node not in unfolded and is_foldable(node)
    )
    for node in reversed(outline.list_visible_nodes(folds)):
        measure_node(node)
    path = [required[0], *outline.list_ancestors(required[0])]
    anchor = next((node for node in reversed(path) if widths[node] <= max_width), path[0])
    max_depth = max(max_depth, outline.compute_depth(folds))
    path_distances = {node: distance for distance, node in enumerate(path)}
    queue: list[tuple[bool, int, int]] = []

    def enqueue_node(node: int) -> None:
        if node in folds and anchor <= node < tree.ends[anchor]:
            distance = next(
                offset + path_distances[ancestor]
                for offset, ancestor in enumerate([node, *outline.list_ancestors(node)])
                if ancestor in path_distances
            )
            heappush(queue, (node in finished, distance, node))

    for node in sorted(folds):
        enqueue_node(node)
    while queue:
        node = heappop(queue)[-1]
        if outline.depths[node] + 1 + any(children[child] for child in children[node]) > max_depth:
            continue
        set_folded(node, False)
        if widths[anchor] > max_width:
            set_folded(node, True)
        else:
            for child in children[node]:
                enqueue_node(child)
    return folds
