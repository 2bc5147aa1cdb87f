"""Reads rules' features, named or not, into three columns."""

from __future__ import annotations

import math

import cython

from engine.core.files import normalize_text
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.core.vocabulary import Vocabulary
from engine.grammar.dialects.cursor import Cursor
from engine.grammar.dialects.text import TextDialect, UnnamedValue
from engine.grammar.weights import LOG_PROBABILITY

PROBABILITY = cython.declare(cython.int, UnnamedValue.PROBABILITY)
COUNT = cython.declare(cython.int, UnnamedValue.COUNT)
SCORE = cython.declare(cython.int, UnnamedValue.SCORE)
COST = cython.declare(cython.int, UnnamedValue.COST)
FACTOR = cython.declare(cython.int, UnnamedValue.FACTOR)

LOG_OF_ZERO = cython.declare(cython.double, -100)
"""The floor that Moses applies to log probabilities."""


class FeatureReader:
    """Accumulates the features of successive rules. Invalid input raises `ValueError`."""

    def __init__(self, dialect: TextDialect) -> None:
        self.unnamed_value, self.get_score_name = dialect.unnamed_value, dialect.get_score_name
        self.is_compact = dialect.has_compact_features
        self.names, self.ids_by_hash, self.score_ids = Vocabulary(), Table(), IntList()
        self.starts, self.ids, self.values = IntList(1), IntList(), FloatList()
        self.rule_count_id = self.word_count_id = -1

    def read_field(self, cursor: Cursor) -> cython.int:
        score_index: cython.int = 0
        while cursor.advance_to_value():
            if self.is_compact and not cursor.truncate_at(ord(";")):
                continue
            equals_offset = cursor.find_last(ord("="))
            if equals_offset > cursor.start:
                self.add_feature(
                    self.get_feature_id(cursor, equals_offset),
                    self.parse_value(cursor, equals_offset + 1),
                )
                score_index += self.unnamed_value == SCORE  # cdec counts named features too.
            else:
                self.add_unnamed(cursor, score_index)
                score_index += 1
        return 0

    def read_sparse(self, cursor: Cursor) -> cython.int:
        """Read the name at the cursor, and the value after it."""
        feature = self.get_feature_id(cursor, cursor.end)
        if not cursor.advance_to_value():
            raise ValueError(f"the feature {self.names.strings[feature]} has no value")
        return self.add_feature(feature, cursor.parse_float(cursor.start))

    def finish_rule(self, target_word_count: cython.int) -> cython.int:
        """End the current rule's row, adding the `p` and `w` that a Moses table implies."""
        if self.unnamed_value == FACTOR:
            if self.rule_count_id < 0:
                self.rule_count_id, self.word_count_id = self.names["p"], self.names["w"]
            if not self.has_feature(self.rule_count_id):
                self.add_feature(self.rule_count_id, 1)
            if not self.has_feature(self.word_count_id):
                self.add_feature(self.word_count_id, target_word_count)
        return self.starts.append(self.ids.size)

    def get_feature_id(self, cursor: Cursor, name_end: cython.int) -> cython.int:
        name_hash = cursor.hash_chunk(name_end)
        feature = self.ids_by_hash.get(name_hash)
        if feature < 0:
            name = normalize_text(cursor.get_text(name_end))
            feature = self.ids_by_hash.put(name_hash, self.names[name], 0)
        return feature

    def parse_value(self, cursor: Cursor, start: cython.int) -> cython.double:
        """Parse the value at `start`. A power such as `e^-2` or `10^-2` gives its natural log."""
        if self.is_compact and cursor.end - start > 2:
            if cursor.data[start] == ord("e") and cursor.data[start + 1] == ord("^"):
                return cursor.parse_float(start + 2)
            if cursor.data[start + 2] == ord("^") and cursor.parse_integer(start, start + 2) == 10:
                return cursor.parse_float(start + 3) * math.log(10)
        return cursor.parse_float(start)

    def add_unnamed(self, cursor: Cursor, score_index: cython.int) -> cython.int:
        if self.unnamed_value == COUNT:
            raise ValueError(f"expected name=value, found {cursor.get_text(cursor.end)!r}")
        value = cursor.parse_float(cursor.start)
        if self.unnamed_value == PROBABILITY:
            if value <= 0:
                raise ValueError("a probability must be above 0; write a log score as name=value")
            return self.add_feature(self.names[LOG_PROBABILITY], math.log(value))
        if self.unnamed_value == FACTOR:
            if value < 0:
                raise ValueError("a score in a Moses table is a probability, and cannot be below 0")
            value = math.log(value) if value > 0 else LOG_OF_ZERO
        while score_index >= self.score_ids.size:
            self.score_ids.append(-1)
        if self.score_ids.data[score_index] < 0:
            self.score_ids.data[score_index] = self.names[self.get_score_name(score_index)]
        return self.add_feature(
            self.score_ids.data[score_index], 0 - value if self.unnamed_value == COST else value
        )

    def has_feature(self, feature: cython.int) -> cython.bint:
        for offset in range(self.starts.data[self.starts.size - 1], self.ids.size):
            if self.ids.data[offset] == feature:
                return True
        return False

    def add_feature(self, feature: cython.int, value: cython.double) -> cython.int:
        if self.has_feature(feature):
            raise ValueError(f"this rule has two values for {self.names.strings[feature]}")
        self.ids.append(feature)
        return self.values.append(value)
