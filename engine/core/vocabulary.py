"""Interned strings, with IDs from 0 in order of first appearance."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from engine.core.ragged import Ragged, compute_row_starts

_TERM = re.compile(r"(?:(source|target):)?(.+)", re.DOTALL)


def split_term(term: str) -> tuple[str, str]:
    """Return the side that the search `term` names, or an empty string, and its pattern."""
    return _TERM.findall(term)[0]


class Vocabulary(dict[str, int]):
    """Indexing assigns an ID to a new string. `get` and `in` do not modify the vocabulary.

    >>> vocabulary = Vocabulary()
    >>> [vocabulary[word] for word in "to be or not to be".split()], vocabulary.strings[2]
    ([0, 1, 2, 3, 0, 1], 'or')
    """

    def __init__(self, strings: Iterable[str] = ()) -> None:
        self.strings = list(strings)
        super().__init__(zip(self.strings, range(len(self.strings)), strict=True))

    def __missing__(self, string: str) -> int:
        self[string] = string_id = len(self.strings)
        self.strings.append(string)
        return string_id

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return Vocabulary, (self.strings,)

    def encode_rows(self, rows: Sequence[Sequence[str]]) -> Ragged:
        """Return the IDs of the strings in `rows`, and assign IDs to new strings."""
        values = np.fromiter(map(self.__getitem__, chain.from_iterable(rows)), np.int32)
        return Ragged(compute_row_starts(np.fromiter(map(len, rows), np.int32)), values)

    def find_matching_ids(self, pattern: str) -> list[int]:
        """Return the IDs of the strings that match `pattern`.

        `*` is a wildcard, unless `pattern` itself is in the vocabulary.
        """
        if pattern in self:
            return [self[pattern]]
        matches = re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern))).match
        return [self[string] for string in filter(matches, self.strings)] if "*" in pattern else []
