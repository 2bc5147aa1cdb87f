"""A hash table with linear probing, from 64-bit keys to an integer value and a score."""

from __future__ import annotations

import cython
import numpy as np

# A slot is 16 bytes, so a lookup touches one cache line.
_SLOT = np.dtype([("key", np.longlong), ("value", np.int32), ("score", np.float32)])


class Table:
    """Values are never negative: -1 marks an empty slot, and `get` returns it for a missing key."""

    def __init__(self, bits: cython.int = 8) -> None:
        self.allocate(bits)

    def get_home_slot(self, key: cython.longlong) -> cython.Py_ssize_t:
        """Return the slot at which probing for `key` starts, by Fibonacci hashing."""
        multiplier: cython.ulonglong = 0x9E3779B97F4A7C15
        return (cython.cast(cython.ulonglong, key) * multiplier) >> self.shift

    def find(self, key: cython.longlong) -> cython.Py_ssize_t:
        """Return the slot that holds `key`, or the empty slot where it would be inserted."""
        slot = self.get_home_slot(key)
        while self.values[slot] >= 0 and self.keys[slot] != key:
            slot = (slot + 1) & (self.keys.shape[0] - 1)
        return slot

    def get(self, key: cython.longlong) -> cython.int:
        return self.values[self.find(key)]

    def put(self, key: cython.longlong, value: cython.int, score: cython.double) -> cython.int:
        """Store `value` and `score` under `key`, and return `value`. Slots become invalid."""
        if 2 * self.size >= self.keys.shape[0]:
            self.grow()
        slot = self.find(key)
        self.size += self.values[slot] < 0
        self.keys[slot] = key
        self.values[slot] = value
        self.scores[slot] = score
        return value

    def intern_key(self, key: cython.longlong) -> cython.int:
        """Return the ID of `key`, assigning consecutive IDs from 0 to new keys."""
        return self.setdefault(key, self.size)

    def setdefault(self, key: cython.longlong, value: cython.int) -> cython.int:
        """Return the value of `key`, after storing `value` if the key is missing."""
        if 2 * self.size >= self.keys.shape[0]:
            self.grow()
        slot = self.find(key)
        if self.values[slot] < 0:
            self.keys[slot], self.values[slot] = key, value
            self.size += 1
        return self.values[slot]

    def clear(self) -> None:
        for slot in range(self.values.shape[0]):
            self.values[slot] = -1
        self.size = 0

    def allocate(self, bits: cython.int) -> None:
        slots = np.empty(1 << bits, _SLOT)
        self.keys = slots["key"]
        self.values = slots["value"]
        self.scores = slots["score"]
        self.shift = 64 - bits
        self.clear()

    def grow(self) -> None:
        keys, values, scores = self.keys, self.values, self.scores
        self.allocate(64 - self.shift + 1)
        for slot in range(keys.shape[0]):
            if values[slot] >= 0:
                self.put(keys[slot], values[slot], scores[slot])


def extend_digest(digest: cython.longlong, number: cython.int) -> cython.longlong:
    """Return the 64-bit hash of the sequence with hash `digest`, extended by `number`."""
    multiplier: cython.ulonglong = 0xD6E8FEB86659FD93
    mixed: cython.ulonglong = (cython.cast(cython.ulonglong, digest) + number + 1) * multiplier
    return cython.cast(cython.longlong, mixed ^ mixed >> 32)


def pack_key(first: cython.int, second: cython.int) -> cython.longlong:
    """Pack the 32-bit integers `first` and `second` into one 64-bit key."""
    return cython.cast(cython.longlong, first) << 32 | cython.cast(cython.uint, second)
