"""Growable arrays. Kernels read and write `data[:size]` directly.

An append may reallocate `data`, so a kernel must read the attribute each time and not cache it.
`grow` is a separate method because assigning a view gives a function a costly prologue.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from numpy.typing import NDArray

from engine.core import views

# Each sentence allocates dozens of lists, so these lookups are hoisted out of the constructors.
_empty, _INT, _FLOAT = np.empty, np.dtype(np.int32), np.dtype(np.float64)
_MIN_CAPACITY = cython.declare(cython.int, 2048)
_MAX_CAPACITY = 2**31 - 1


class IntList:
    def __init__(
        self, size: cython.int = 0, fill: cython.int = 0, capacity: cython.int = 0
    ) -> None:
        """Create `size` copies of `fill`, and allocate at least `capacity` values.

        Spare capacity costs nothing until it is used, and avoids copying on growth.
        """
        self.data: views.Ints
        self.data = self.buffer = _empty(max(size, capacity, _MIN_CAPACITY), _INT)
        self.size = size
        for index in range(size):
            self.data[index] = fill

    def append(self, value: cython.int) -> cython.int:
        """Add `value` and return its index."""
        index = self.size
        if index == self.data.shape[0]:
            self.grow()
        self.data[index] = value
        self.size = index + 1
        return index

    def reserve(self, count: cython.int) -> cython.int:
        """Add `count` values, for the caller to fill in, and return the index of the first."""
        while count > self.data.shape[0] - self.size:
            self.grow()
        self.size += count
        return self.size - count

    def array(self) -> views.Ints:
        return self.buffer[: self.size]

    def grow(self) -> cython.int:
        self.data = self.buffer = double_capacity(self.buffer)
        return 0


class FloatList:
    def __init__(
        self, size: cython.int = 0, fill: cython.double = 0, capacity: cython.int = 0
    ) -> None:
        self.data: views.Floats
        self.data = self.buffer = _empty(max(size, capacity, _MIN_CAPACITY), _FLOAT)
        self.size = size
        for index in range(size):
            self.data[index] = fill

    def append(self, value: cython.double) -> cython.int:
        """Add `value` and return its index."""
        index = self.size
        if index == self.data.shape[0]:
            self.grow()
        self.data[index] = value
        self.size = index + 1
        return index

    def reserve(self, count: cython.int) -> cython.int:
        while count > self.data.shape[0] - self.size:
            self.grow()
        self.size += count
        return self.size - count

    def array(self) -> views.Floats:
        return self.buffer[: self.size]

    def grow(self) -> cython.int:
        self.data = self.buffer = double_capacity(self.buffer)
        return 0


def double_capacity(array: NDArray[Any]) -> NDArray[Any]:
    """Return a copy of `array` with twice the length, whose added entries are uninitialized."""
    if len(array) == _MAX_CAPACITY:
        raise MemoryError("an array cannot hold more than 2**31 values")
    resized = np.empty(min(2 * len(array), _MAX_CAPACITY), array.dtype)
    resized[: len(array)] = array
    return resized
