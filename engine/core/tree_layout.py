"""The positions of a tree's nodes, for the window's drawings and for notebooks."""

from collections.abc import Mapping, Sequence


def compute_horizontal_layout(
    children: Mapping[int, Sequence[int]], label_widths: Mapping[int, float], gap: float
) -> tuple[dict[int, tuple[float, float]], dict[int, float]]:
    """Return each node's column (left, right) and label center. `children` is in preorder.

    A subtree's column is at least as wide as its contents, and each label stays inside its column.
    """
    bottom_up_nodes = list(children)[::-1]
    subtree_widths: dict[int, float] = {}
    for node in bottom_up_nodes:
        subtree_widths[node] = max(
            label_widths[node] + gap, sum(subtree_widths[child] for child in children[node])
        )
    columns = {0: (0.0, subtree_widths[0])}
    for node, child_nodes in children.items():
        left, right = columns[node]
        extra_width = right - left - sum(subtree_widths[child] for child in child_nodes)
        for child in child_nodes:
            columns[child] = (
                left,
                left := left + subtree_widths[child] + extra_width / len(child_nodes),
            )
    centers = {node: (left + right) / 2 for node, (left, right) in columns.items()}
    for node in bottom_up_nodes:
        if children[node]:
            left, right = columns[node]
            children_center = (centers[children[node][0]] + centers[children[node][-1]]) / 2
            centers[node] = min(
                max(children_center, left + label_widths[node] / 2), right - label_widths[node] / 2
            )
    return columns, centers


def compute_levels(children: Mapping[int, Sequence[int]], baseline: bool) -> dict[int, int]:
    """Return each node's level: its depth or, with `baseline`, its negated height."""
    levels = dict.fromkeys(children, 0)
    for node in list(children)[:: -1 if baseline else 1]:
        for child in children[node]:
            if baseline:
                levels[node] = min(levels[node], levels[child] - 1)
            else:
                levels[child] = levels[node] + 1
    return levels
