"""The geometry of a word lattice: its nodes on one line, and its arcs in lanes around that line."""

from collections.abc import Callable, Sequence

from engine.corpus.word_lattice import Arc


def assign_lanes(arcs: Sequence[Arc], scores: Sequence[float]) -> list[int]:
    """Return the lane of each arc: 0 on the line of nodes, negative above it, positive below.

    Shorter and better arcs are nearer to the line, which only arcs between neighbours may use.

    >>> assign_lanes([Arc(0, 2, "ab"), Arc(0, 1, "a"), Arc(1, 2, "b"), Arc(1, 2, "c")], [0] * 4)
    [1, 0, 0, -1]
    """
    lanes, occupied = [0] * len(arcs), dict[int, int]()
    for index in sorted(range(len(arcs)), key=lambda n: (arcs[n].end - arcs[n].start, -scores[n])):
        arc = arcs[index]
        columns, lane = (1 << arc.end) - (1 << arc.start), 0 if arc.end == arc.start + 1 else -1
        while occupied.get(lane, 0) & columns:
            lane = -lane if lane < 0 else -lane - 1
        lanes[index], occupied[lane] = lane, occupied.get(lane, 0) | columns
    return lanes


def compute_node_positions(
    arcs: Sequence[Arc], get_width: Callable[[int], float], min_spacing: float
) -> list[float]:
    """Return the x of each node, such that the arc at each index is `get_width(index)` wide."""
    positions = [0.0] * (max(arc.end for arc in arcs) + 1)
    incoming: list[list[int]] = [[] for _ in positions]
    for index, arc in enumerate(arcs):
        incoming[arc.end].append(index)
    for node in range(1, len(positions)):
        bounds = [positions[arcs[index].start] + get_width(index) for index in incoming[node]]
        positions[node] = max([positions[node - 1] + min_spacing, *bounds])
    return positions
