"""The best translation of each sentence, as the weights move along a line.

Each translation's score is then a line too, and the best ones form an upper envelope. It is
computed as in quickhull, without sorting: at the intersection of two lines of the envelope, the
highest line is on the envelope too, and only lines above the intersection can lie between them.
"""

from __future__ import annotations

from typing import NamedTuple

import cython
import numpy as np

from engine.core import views
from engine.core.lists import FloatList, IntList

_TOLERANCE = cython.declare(cython.double, 1e-9)
"""An upper bound on the rounding error between sums of the same features in different orders."""


class Envelopes(NamedTuple):
    leftmost: np.ndarray
    """For each sentence, the highest line at minus infinity."""
    breakpoints: np.ndarray
    """The unsorted positions where the highest line changes from `left_lines` to `right_lines`."""
    left_lines: np.ndarray
    right_lines: np.ndarray


def compute_envelopes(
    starts: views.ReadInts, intercepts: views.ReadFloats, slopes: views.ReadFloats
) -> Envelopes:
    """Return the upper envelope of each sentence's lines, given by `intercepts` and `slopes`.

    Sentence `i` has the lines from `starts[i]` up to `starts[i + 1]`, and at least one.
    """
    hull, leftmost = _Hull(intercepts, slopes), IntList()
    for sentence in range(len(starts) - 1):
        left = right = starts[sentence]
        hull.lines.size = 0
        for line in range(starts[sentence], starts[sentence + 1]):
            hull.lines.append(line)
            left = line if hull.is_higher_at_infinity(line, left, -1) else left
            right = line if hull.is_higher_at_infinity(line, right, 1) else right
        leftmost.append(left)
        hull.find_breakpoints(left, right, 0)
    return Envelopes(
        leftmost.array(),
        hull.breakpoints.array(),
        hull.left_lines.array(),
        hull.right_lines.array(),
    )


@cython.final
@cython.cclass
class _Hull:
    intercepts: views.ReadFloats
    slopes: views.ReadFloats
    lines: IntList
    """A stack of lists of the lines that may still be on the envelope."""
    breakpoints: FloatList
    left_lines: IntList
    right_lines: IntList

    def __init__(self, intercepts: views.ReadFloats, slopes: views.ReadFloats) -> None:
        self.intercepts, self.slopes, self.lines = intercepts, slopes, IntList()
        self.breakpoints, self.left_lines, self.right_lines = FloatList(), IntList(), IntList()

    @cython.cfunc
    @cython.exceptval(check=False)
    def is_higher_at_infinity(
        self, line: cython.int, other: cython.int, sign: cython.double
    ) -> cython.bint:
        """Return whether `line` is above `other` at the infinity that has the given `sign`."""
        slope_difference = sign * (self.slopes[line] - self.slopes[other])
        return slope_difference > _TOLERANCE or (
            slope_difference > -_TOLERANCE and self.intercepts[line] > self.intercepts[other]
        )

    @cython.cfunc
    def find_breakpoints(
        self, left: cython.int, right: cython.int, start: cython.int
    ) -> cython.int:
        """Add the breakpoints between the lines `left` and `right`, among `lines`
        from `start` on.
        """
        end = self.lines.size
        if (slope_difference := self.slopes[right] - self.slopes[left]) <= _TOLERANCE:
            return 0
        intersection = (self.intercepts[left] - self.intercepts[right]) / slope_difference
        min_height = (
            self.intercepts[left]
            + intersection * self.slopes[left]
            + _TOLERANCE * (1 + abs(intersection))
        )
        max_height = min_height
        top_line: cython.int = -1
        for offset in range(start, end):
            line = self.lines.data[offset]
            height = self.intercepts[line] + intersection * self.slopes[line]
            if height > min_height and self.slopes[left] < self.slopes[line] < self.slopes[right]:
                self.lines.append(line)
                if height > max_height:
                    top_line, max_height = line, height
        if top_line < 0:
            self.breakpoints.append(intersection)
            self.left_lines.append(left)
            self.right_lines.append(right)
        else:
            self.find_breakpoints(left, top_line, end)
            self.find_breakpoints(top_line, right, end)
        self.lines.size = end
        return 0
