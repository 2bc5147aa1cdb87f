"""Explicit keys for records that are stored, so that renaming a field cannot change a file."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class RecordKeys[Record: NamedTuple]:
    """Converts a named tuple to and from a dictionary, given one key per field, in field order.

    >>> class Span(NamedTuple):
    ...     start: int
    ...     end: int = 0
    >>> span_keys = RecordKeys(Span, "from", "to")
    >>> span_keys.to_dict(Span(1, 2)), span_keys.from_dict({"from": 1})
    ({'from': 1, 'to': 2}, Span(start=1, end=0))
    """

    def __init__(self, record_type: type[Record], *keys: str) -> None:
        self.keys = keys
        self._create_record: Callable[..., Record] = record_type
        self._field_names = dict(zip(keys, record_type._fields, strict=True))

    def to_dict(self, record: Record) -> dict[str, Any]:
        return dict(zip(self.keys, record, strict=True))

    def from_dict(self, values: Mapping[str, Any]) -> Record:
        """Return the record that `values` stores. A field whose key is absent gets its default.

        An unknown key raises `KeyError`, and a missing required one raises `TypeError`.
        """
        return self._create_record(
            **{self._field_names[key]: value for key, value in values.items()}
        )
