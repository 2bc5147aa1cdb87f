"""A two-dimensional slice of a cube, whose axes are an edge's children and its rules."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.replay.history import History, Indices

CUBE_RADIUS = 20
"""The maximum distance, in ranks, from the center of a slice to one of its points."""


class AxisItem(NamedTuple):
    label: str
    score: float


class CubeAxis(NamedTuple):
    title: str
    size: int
    """The number of items, including those that the search never reaches."""
    describe_item: Callable[[int], AxisItem]
    """Returns the item on this axis that a hypothesis uses."""


class SliceAxis(NamedTuple):
    title: str
    size: int
    ranks: Sequence[int]
    """The ranks near the center that the search reaches, in ascending order."""
    get_item: Callable[[int], AxisItem]
    """Returns the item at one of `ranks`."""


class CubePoint(NamedTuple):
    hypothesis: int
    score: float
    pop_number: int | None
    """The position among the cell's pops, or None if it is not popped by the horizon."""
    status: Literal["popped", "queued", "pruned", "later"]
    """`later` is a point that is pushed after the current step."""


class SliceSelection(NamedTuple):
    """Cyclic offsets from the default axes, and from the slice of the current hypothesis."""

    axis_offset: int = 0
    slice_offset: int = 0


class Cube(NamedTuple):
    rows: SliceAxis
    columns: SliceAxis | None
    """None if the cube has one axis."""
    points: dict[tuple[int, int], CubePoint]
    center: tuple[int, int]
    """The ranks of the current hypothesis or, in another slice, of that slice's best point."""
    fixed_items: Sequence[tuple[str, AxisItem]]
    """The title and the item of each axis that is not displayed."""
    slice_number: int
    slice_count: int
    queue: Sequence[int] | None
    """The frontier of all cubes of the cell, best first. None if the search has no such queue."""


class CubeSlicer:
    """One cube: its `hypotheses` in ascending order, each with a row of `ranks` on the `axes`."""

    def __init__(
        self,
        history: History,
        axes: Sequence[CubeAxis],
        hypotheses: Indices,
        ranks: NDArray[np.integer],
        *,
        has_queue: bool,
    ) -> None:
        self._history, self._axes, self._hypotheses = history, axes, hypotheses
        self._has_queue = has_queue
        # A cube of one axis gets a second, on which every rank is 0.
        self._ranks = np.pad(ranks, ((0, 0), (0, int(len(axes) == 1))))
        max_ranks = self._ranks.max(0)
        self._axis_pairs = sorted(
            combinations(range(len(max_ranks)), 2), key=lambda pair: -max_ranks[list(pair)].sum()
        )

    def build_slice(
        self, hypothesis: int, time: int, horizon: int, selection: SliceSelection
    ) -> Cube:
        """Return the points created by `horizon` in a slice, with their status at `time`."""
        history, ranks, hypotheses = self._history, self._ranks, self._hypotheses
        pair = list(self._axis_pairs[selection.axis_offset % len(self._axis_pairs)])
        fixed_axes = [axis for axis in range(ranks.shape[1]) if axis not in pair]
        center = int(hypotheses.searchsorted(hypothesis))
        is_created = history.creation_times[hypotheses] <= horizon
        is_created[center] = True
        slices = sorted(set(map(tuple, ranks[is_created][:, fixed_axes].tolist())))
        current_index = slices.index(tuple(ranks[center, fixed_axes].tolist()))
        slice_index = (current_index + selection.slice_offset) % len(slices)
        in_slice = is_created & (ranks[:, fixed_axes] == slices[slice_index]).all(1)
        if slice_index != current_index:
            center = int(np.where(in_slice, history.priorities[hypotheses], -np.inf).argmax())
        is_near = in_slice & (abs(ranks - ranks[center]) <= CUBE_RADIUS).all(1)
        points = {
            (row, column): self._build_point(point, time, horizon)
            for point, (row, column) in zip(
                hypotheses[is_near].tolist(), ranks[is_near][:, pair].tolist(), strict=True
            )
        }
        center_row, center_column = ranks[center, pair].tolist()
        return Cube(
            self._build_axis(pair[0], center_row),
            self._build_axis(pair[1], center_column) if len(self._axes) > 1 else None,
            points,
            (center_row, center_column),
            [
                (self._axes[axis].title, self._axes[axis].describe_item(int(hypotheses[center])))
                for axis in fixed_axes
            ],
            slice_index + 1,
            len(slices),
            history.get_queue(int(history.cells[hypothesis]), time).tolist()
            if self._has_queue
            else None,
        )

    def _build_axis(self, axis: int, center_rank: int) -> SliceAxis:
        title, size, describe_item = self._axes[axis]
        users = dict(zip(self._ranks[:, axis].tolist(), self._hypotheses.tolist(), strict=True))
        ranks = sorted(rank for rank in users if abs(rank - center_rank) <= CUBE_RADIUS)
        return SliceAxis(
            title, max(size, len(users)), ranks, lambda rank: describe_item(users[rank])
        )

    def _build_point(self, hypothesis: int, time: int, horizon: int) -> CubePoint:
        history = self._history
        score, creation_time = history.priorities[hypothesis], history.creation_times[hypothesis]
        if not self._has_queue:  # Such a search creates only the points that it pops.
            earlier = history.get_cell_hypotheses(int(history.cells[hypothesis])) <= hypothesis
            pop_number = int(earlier.sum())
            return CubePoint(
                hypothesis, score, pop_number, "popped" if creation_time <= time else "later"
            )
        pop_time = history.pop_times[hypothesis]
        point = CubePoint(
            hypothesis,
            score,
            history.get_pop_number(hypothesis) if pop_time <= horizon else None,
            "queued" if creation_time <= time else "later",
        )
        if pop_time <= time:
            return point._replace(status="popped")
        return (
            point._replace(status="pruned") if history.removal_times[hypothesis] <= time else point
        )
