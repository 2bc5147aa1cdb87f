"""Bloom filters of the word pairs and triples that are suffixes of a model's n-grams.

Most boundaries that a search scores join words that the model never saw together. The last word
then gets its score in a shorter context plus a backoff weight, so KenLM need not be queried.
"""

from __future__ import annotations

import cython
import numpy as np

from engine.core import views

_MAX_ENTRIES_PER_SLOT = 5
"""A larger filter would lose more to CPU cache misses than it gains in accuracy."""
_NEWLINE = cython.declare(cython.uchar, ord("\n"))
_BACKSLASH = cython.declare(cython.uchar, ord("\\"))
_ZERO = cython.declare(cython.uchar, ord("0"))


class NgramSuffixFilter:
    """A Bloom filter of (`context`, `word`) keys, which has false positives only.

    `word` is a word's fingerprint. `context` is a fingerprint, or `combine_hashes` of two.
    """

    def __init__(self, entry_count: int) -> None:
        bits = max((entry_count // _MAX_ENTRIES_PER_SLOT).bit_length(), 4)
        self.slots: views.Longs
        self.slots, self.shift = np.zeros(1 << bits, np.longlong), 64 - bits

    def add(self, context: cython.int, word: cython.int) -> None:
        slot, mask = self.locate_bits(context, word)
        self.slots[slot] |= mask

    def excludes(self, context: cython.int, word: cython.int) -> cython.bint:
        """Return whether (`context`, `word`) was certainly never added."""
        slot, mask = self.locate_bits(context, word)
        return self.slots[slot] & mask != mask

    def locate_bits(
        self, context: cython.int, word: cython.int
    ) -> tuple[cython.Py_ssize_t, cython.longlong]:
        """Return the slot for (`context`, `word`), and a mask of up to three bits in it."""
        multiplier: cython.ulonglong = 0x9E3779B97F4A7C15
        one: cython.ulonglong = 1
        key = (
            cython.cast(cython.ulonglong, context) << 32 ^ cython.cast(cython.uint, word)
        ) * multiplier
        mask = one << (key >> 20 & 63) | one << (key >> 26 & 63) | one << (key >> 32 & 63)
        return key >> self.shift, mask


def read_suffix_filters(
    arpa: views.ReadBytes, counts: list[int]
) -> tuple[NgramSuffixFilter, NgramSuffixFilter]:
    """Return the pair filter and the triple filter for `arpa`, a file that KenLM has accepted.

    `counts` holds the number of n-grams of each order.
    """
    size = len(arpa)
    pairs, triples = NgramSuffixFilter(sum(counts[1:2])), NgramSuffixFilter(sum(counts[2:3]))
    unknown, uppercase_unknown = compute_fingerprint(b"<unk>"), compute_fingerprint(b"<UNK>")
    order: cython.int = 0
    field_index: cython.int = 0
    first: cython.int = 0
    second: cython.int = 0
    offset: cython.Py_ssize_t = 0
    while offset < size:
        if _is_space(arpa[offset]):
            field_index *= arpa[offset] != _NEWLINE
            offset += 1
            continue
        if field_index == 0 and arpa[offset] == _BACKSLASH and offset + 1 < size:  # As in \2-grams:
            order = arpa[offset + 1] - _ZERO
        word: cython.int = 0
        while offset < size and not _is_space(arpa[offset]):
            word, offset = combine_hashes(word, arpa[offset]), offset + 1
        word = unknown if word == uppercase_unknown else word  # KenLM accepts both forms.
        if field_index == order >= 2:
            pairs.add(second, word)
        if field_index == order >= 3:
            triples.add(combine_hashes(first, second), word)
        first, second, field_index = second, word, field_index + 1
    return pairs, triples


def compute_fingerprint(word: bytes) -> cython.int:
    fingerprint: cython.int = 0
    byte: cython.uchar
    for byte in word:
        fingerprint = combine_hashes(fingerprint, byte)
    return fingerprint


def combine_hashes(first: cython.uint, second: cython.uint) -> cython.int:
    multiplier: cython.uint = 0x9E3779B1
    return (first + 1) * multiplier ^ second


@cython.cfunc
@cython.exceptval(check=False)
def _is_space(byte: cython.uchar) -> cython.bint:
    return byte in b" \t\n\r"
