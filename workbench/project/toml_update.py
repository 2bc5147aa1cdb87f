"""Updates values in a TOML document, preserving its comments and layout."""

import re
from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.items import Array, Comment, Table

_STRING_OR_COMMENT = re.compile(
    r"\"{3}(?:\\.|.)*?\"{3}|'{3}.*?'{3}|\"(?:\\.|[^\"\\])*\"|'[^']*'|(#[^\n]*)", re.DOTALL
)


def update_document(text: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """Return the TOML `text`, whose values are `old`, changed only where `new` differs."""
    _update_table(document := tomlkit.parse(text), old, new)
    return tomlkit.dumps(document)


def rewrite_document(text: str, values: Mapping[str, Any]) -> str:
    """Return `values` as TOML in the standard layout, after the comments of `text`."""
    comments = "".join(f"{comment}\n" for comment in _STRING_OR_COMMENT.findall(text) if comment)
    return comments + tomlkit.dumps({key: _to_item(value) for key, value in values.items()})


def _update_table(
    table: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]
) -> None:
    """Apply the differences between `old` and `new` to `table`, whose values are `old`."""
    for key in {**old, **new}:
        old_value, new_value = old.get(key), new.get(key)
        if old_value == new_value:
            continue
        if key in table and isinstance(old_value or new_value, dict):
            _update_table(table[key], old_value or {}, new_value or {})
            if not (table[key] or _has_comments(table[key])):
                del table[key]
        elif new_value is None:
            table.pop(key, None)
        elif not (key in table and _update_array(table[key], old_value or [], new_value)):
            table[key] = _to_item(new_value)


def _update_array(array: object, old: list[str], new: list[str]) -> bool:
    """Delete and append elements of `array`. Return False if that cannot make it `new`."""
    if not isinstance(array, Array) or len(array) != len(old):
        return False
    retained = [element for element in old if element in new]
    if retained != new[: len(retained)]:
        return False
    for index in reversed(range(len(old))):
        if old[index] not in new:
            del array[index]
    array.extend(new[len(retained) :])
    return True


def _has_comments(table: object) -> bool:
    return isinstance(table, Table) and (
        bool(table.trivia.comment) or any(isinstance(item, Comment) for _, item in table.value.body)
    )


def _to_item(value: object) -> object:
    if isinstance(value, dict):
        return {key: _to_item(item) for key, item in value.items()}
    if isinstance(value, list):
        (array := tomlkit.array().multiline(True)).extend(value)
        return array
    return value
