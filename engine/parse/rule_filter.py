"""Selects the patterns that a sentence may need, by their words and their minimum length.

A part of a binarized rule is barely constrained, and would match in most cells. So it is selected
only if some complete rule that contains it is. Each complete rule is indexed by its rarest word.
"""

from __future__ import annotations

import cython
import numpy as np

from engine.core import views
from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.grammar import packing
from engine.grammar.patterns import Patterns

_UNSEEN = cython.declare(cython.int, -1)
_TOO_LONG = cython.declare(cython.int, 1 << 20)


@cython.final
@cython.cclass
class SentenceRuleFilter:
    """An index of patterns by their rarest word. A *key* is a word's ID plus 1, or 0 for none."""

    starts: views.ReadInts
    tokens: views.ReadInts
    frequencies: views.ReadInts
    definitions: views.ReadInts
    """For each category that is a part, its one pattern; else -1."""
    min_child_length: cython.int
    patterns_by_key: Ragged
    # For each pattern with its parts: the minimum word count, and the key of the rarest word.
    min_lengths: IntList
    rarest_keys: IntList
    # The current sentence, and the last one that contained each word and selected each pattern.
    sentence_id: cython.int
    word_marks: IntList
    pattern_marks: IntList
    selected: IntList

    def __init__(self, patterns: Patterns) -> None:
        sides, heads = patterns.sides, patterns.heads
        self.starts, self.tokens = sides.starts, sides.values
        kinds = sides.values & packing.KIND_MASK
        name_count = len(patterns.grammar.name_texts)
        frequencies = np.bincount(
            sides.values[kinds == packing.WORD] >> packing.KIND_BITS, minlength=name_count
        )
        self.frequencies = np.append(len(sides.values), frequencies).astype(np.int32)
        parts = np.flatnonzero(is_part := patterns.is_part[heads])
        definitions = np.full(len(patterns.is_part), -1, np.int32)
        definitions[heads[parts]] = parts
        self.definitions = definitions
        self.min_child_length = bool(
            sides.count(kinds <= packing.VARIABLE).all() and not patterns.implied_nulls
        )
        self.min_lengths, self.rarest_keys = IntList(len(sides), _UNSEEN), IntList(len(sides))
        for pattern in range(self.min_lengths.size):
            self.compute_min_length(pattern)
        complete_patterns = np.flatnonzero(is_part == 0).astype(np.int32)
        groups = Ragged.group_indices(self.rarest_keys.array()[complete_patterns])
        self.patterns_by_key = Ragged(groups.starts, complete_patterns[groups.values])
        self.sentence_id, self.word_marks, self.pattern_marks = (
            0,
            IntList(name_count),
            IntList(len(sides)),
        )

    def select_patterns(self, words: set[int], span_limit: cython.int) -> views.Ints:
        """Return the sorted IDs of the patterns that need only `words` and fit in `span_limit`.

        `words` holds name IDs.
        """
        self.sentence_id, self.selected = self.sentence_id + 1, IntList()
        word: cython.int
        for word in words:
            self.word_marks.data[word] = self.sentence_id
        keys = np.array([0, *[word_id + 1 for word_id in words]])
        candidates: views.ReadInts = self.patterns_by_key.take(keys).values
        for index in range(len(candidates)):
            if self.min_lengths.data[candidates[index]] <= span_limit and self.has_all_words(
                candidates[index]
            ):
                self.select_pattern(candidates[index])
        return np.sort(self.selected.array())

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_part(self, offset: cython.int) -> cython.int:
        """Return the pattern of the part that the token at `offset` refers to, or -1."""
        token = self.tokens[offset]
        return (
            self.definitions[token >> packing.KIND_BITS]
            if token & packing.KIND_MASK == packing.VARIABLE
            else -1
        )

    @cython.cfunc
    @cython.exceptval(check=False)
    def compute_min_length(self, pattern: cython.int) -> cython.int:
        """Return the minimum word count of `pattern`, and cache it with its rarest word's key."""
        if self.min_lengths.data[pattern] == _UNSEEN:
            length: cython.int = 0
            rarest_key: cython.int = 0
            self.min_lengths.data[pattern] = _TOO_LONG  # Stops the recursion on a cyclic part.
            for offset in range(self.starts[pattern], self.starts[pattern + 1]):
                kind, key = self.tokens[offset] & packing.KIND_MASK, 0
                if (part := self.get_part(offset)) >= 0:
                    length += self.compute_min_length(part)
                    key = self.rarest_keys.data[part]
                elif kind == packing.WORD:
                    length, key = length + 1, (self.tokens[offset] >> packing.KIND_BITS) + 1
                elif kind == packing.VARIABLE:
                    length += self.min_child_length
                rarest_key = (
                    key if self.frequencies[key] < self.frequencies[rarest_key] else rarest_key
                )
            self.min_lengths.data[pattern], self.rarest_keys.data[pattern] = (
                min(length, _TOO_LONG),
                rarest_key,
            )
        return self.min_lengths.data[pattern]

    @cython.cfunc
    @cython.exceptval(check=False)
    def has_all_words(self, pattern: cython.int) -> cython.bint:
        for offset in range(self.starts[pattern], self.starts[pattern + 1]):
            if self.tokens[offset] & packing.KIND_MASK == packing.WORD:
                if (
                    self.word_marks.data[self.tokens[offset] >> packing.KIND_BITS]
                    != self.sentence_id
                ):
                    return False
            elif (
                (part := self.get_part(offset)) >= 0
                and self.rarest_keys.data[part]
                and not self.has_all_words(part)
            ):
                return False
        return True

    @cython.cfunc
    def select_pattern(self, pattern: cython.int) -> cython.int:
        """Add `pattern` and its parts to `selected`."""
        self.pattern_marks.data[pattern] = self.sentence_id
        for offset in range(self.starts[pattern], self.starts[pattern + 1]):
            if (part := self.get_part(offset)) >= 0 and self.pattern_marks.data[
                part
            ] != self.sentence_id:
                self.select_pattern(part)
        return self.selected.append(pattern)
