"""How another toolkit applies a grammar's rules, where that differs from the defaults."""

from string import digits
from typing import Any, Literal, NamedTuple

from engine.core.record_keys import RecordKeys

TABLE_FEATURE = "@table"
"""Holds a rule's index in `Conventions.tables`. It has no weight, and is never reported."""

type CopyPolicy = Literal["default", "all", "uncovered", "none"]


class TableLimits(NamedTuple):
    """The limits on the rules from one of a system's grammar files. A limit of 0 is none."""

    span_limit: int = 0
    rule_limit: int = 0
    """The number of targets that a source side keeps, by their scores with the LM's estimate."""
    starts_sentence: bool = False
    """Whether the rules apply only to spans that start at the first word."""
    variable_span_limit: int = 0
    """The maximum number of words under each variable of a rule."""


class Conventions(NamedTuple):
    tables: tuple[TableLimits, ...] = ()
    has_sentence_markers: bool = False
    """Whether the input is parsed between <s> and </s>, which rules may then contain."""
    copy_policy: CopyPolicy = "default"
    """Which words or tree nodes get a fallback rule. An `uncovered` word has no rule of its own,
    and an `uncovered` node matches no rule. The `default` is `all` for CKY, and else `uncovered`.
    """
    copy_labels: tuple[tuple[str, str], ...] = (("X", "X"),)
    """The source and target labels of a word's fallback rules."""
    drops_copies: bool = False
    """Whether a fallback rule deletes its words instead of copying them."""
    keeps_numbers: bool = False
    """Whether a word that has a digit is copied in spite of `drops_copies`."""
    copy_suffix: str = ""
    """The text that marks a copied word, which the language model sees too."""
    has_escapes: bool = False
    """Whether Moses' escapes are decoded in all input words, and not only in known ones."""
    max_input_words: int = 0
    """The length to which a sentence is truncated, or 0 for no limit."""

    def get_copy_target(self, word: str) -> tuple[str, ...]:
        """Return the target words of the fallback rule for `word`."""
        is_number = self.keeps_numbers and any(character in digits for character in word)
        return () if self.drops_copies and not is_number else (word + self.copy_suffix,)

    @property
    def main_span_limit(self) -> int:
        """The span limit of the first table, which the `span_limit` setting overrides."""
        return self.tables[0].span_limit


_KEYS = RecordKeys(
    Conventions,
    "tables",
    "sentence_markers",
    "copy_policy",
    "copy_labels",
    "drops_copies",
    "keeps_numbers",
    "copy_suffix",
    "has_escapes",
    "max_input_words",
)
_TABLE_KEYS = RecordKeys(
    TableLimits, "span_limit", "rule_limit", "starts_sentence", "variable_span_limit"
)


def serialize_conventions(conventions: Conventions) -> dict[str, Any]:
    tables = [_TABLE_KEYS.to_dict(table) for table in conventions.tables]
    return _KEYS.to_dict(conventions) | {"tables": tables}


def parse_conventions(entries: dict[str, Any]) -> Conventions:
    tables = tuple(map(_TABLE_KEYS.from_dict, entries["tables"]))
    copy_labels = tuple(map(tuple, entries["copy_labels"]))
    return _KEYS.from_dict(entries | {"tables": tables, "copy_labels": copy_labels})
