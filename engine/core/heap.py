"""A binary max-heap of integers keyed by score, which the kernels also use for sorting."""

from __future__ import annotations

import cython
import numpy as np

from engine.core import views
from engine.core.lists import double_capacity


class Heap:
    """The best score is on top, at index 0. Ties go to the lower value, so runs repeat exactly."""

    def __init__(self) -> None:
        self.scores: views.Floats = np.empty(256, np.float64)
        self.values: views.Ints = np.empty(256, np.int32)
        self.size = 0

    def push(self, score: cython.double, value: cython.int) -> cython.int:
        slot = self.size
        if slot == self.values.shape[0]:
            self.grow()
        self.size += 1
        while slot > 0 and not self.precedes((slot - 1) >> 1, score, value):
            parent = (slot - 1) >> 1
            self.scores[slot] = self.scores[parent]
            self.values[slot] = self.values[parent]
            slot = parent
        self.scores[slot] = score
        self.values[slot] = value
        return value

    def pop(self) -> cython.int:
        """Remove and return the top value of a heap that is not empty."""
        top = self.values[0]
        self.size -= 1
        self.replace(self.scores[self.size], self.values[self.size])
        return top

    def replace(self, score: cython.double, value: cython.int) -> None:
        """Replace the top entry with (`score`, `value`), in one sift-down pass."""
        slot: cython.int = 0
        while (child := 2 * slot + 1) < self.size:
            if child + 1 < self.size:
                child += self.precedes(child + 1, self.scores[child], self.values[child])
            if not self.precedes(child, score, value):
                break
            self.scores[slot] = self.scores[child]
            self.values[slot] = self.values[child]
            slot = child
        self.scores[slot] = score
        self.values[slot] = value

    def grow(self) -> cython.int:
        self.scores = double_capacity(np.asarray(self.scores))
        self.values = double_capacity(np.asarray(self.values))
        return 0

    def precedes(self, slot: cython.int, score: cython.double, value: cython.int) -> cython.bint:
        """Return whether the entry in `slot` ranks before (`score`, `value`)."""
        slot_score = self.scores[slot]
        return (slot_score > score) | ((slot_score == score) & (self.values[slot] < value))
