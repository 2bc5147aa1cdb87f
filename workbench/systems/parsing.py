"""What the readers of all toolkits share: located values, and errors that name their line."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from engine.core.errors import InputError
from engine.core.files import SPACE, normalize_text, read_text, split_tokens
from engine.grammar.dialects.dialect import Dialect
from engine.grammar.dialects.text import TextDialect
from engine.grammar.weights import MAX_MAGNITUDE
from engine.parse.settings import MAX_DISTORTION_LIMIT
from engine.search.decoders import MAX_BEAM
from workbench.systems.paths import find_file, get_literal_path
from workbench.systems.records import LEFT_OUT, System, Unsupported

_match_section = re.compile(r"\[([^\[\]]+)\]").fullmatch


class Entry(NamedTuple):
    """A value of a configuration, and the number of its line."""

    line: int
    text: str

    def split(self) -> list[Entry]:
        return [Entry(self.line, token) for token in split_tokens(self.text)]


class Reader:
    """The base of the toolkits' readers, whose `read` fills in `system`."""

    def __init__(self, toolkit: str, path: Path) -> None:
        self.path, self.system = path, System(toolkit, path)
        self.settings: dict[str, list[Entry]] = {}
        """The values of each key that `read` has not yet taken."""
        self._literal_paths: dict[Path, Path] = {}

    def read(self) -> None:
        raise NotImplementedError

    def iter_lines(self, has_trailing_comments: bool) -> Iterator[Entry]:
        """Yield the lines that are neither blank nor comments."""
        for number, line in enumerate(read_text(self.path).split("\n"), 1):
            text = (line.partition("#")[0] if has_trailing_comments else line).strip(SPACE)
            if text and not text.startswith("#"):
                yield Entry(number, text)

    def read_sections(self, has_trailing_comments: bool) -> None:
        """Fill `settings` from a file in which a line `[key]` precedes the key's values."""
        key = None
        for entry in self.iter_lines(has_trailing_comments):
            if section := _match_section(entry.text):
                key = section[1]
            elif key is None or entry.text.startswith("["):
                self.fail(entry, f"expected a key such as [name], found {entry.text[:40]!r}")
            else:
                self.settings.setdefault(key, []).append(entry)

    def take_all(self, key: str) -> list[Entry]:
        return self.settings.pop(key, [])

    def take(self, key: str, default: str = "") -> Entry:
        """Return the last value of `key`. The `default` has the line number 0."""
        return [Entry(0, default), *self.take_all(key)][-1]

    def take_integer(self, key: str, default: int, minimum: int = 0) -> int:
        return self.parse_integer(self.take(key, str(default)), key, minimum)

    def take_flag(self, key: str) -> bool:
        entry = self.take(key, "false")
        if (text := entry.text.lower()) not in ("1", "true", "yes", "0", "false", "no"):
            self.fail(entry, f"{key} must be true or false, got {entry.text!r}")
        return text in ("1", "true", "yes")

    def take_distortion_limit(self, key: str, default: int) -> int:
        limit = self.take_integer(key, default, -MAX_BEAM)
        return limit if 0 <= limit < MAX_DISTORTION_LIMIT else MAX_DISTORTION_LIMIT

    def parse_integer(self, entry: Entry, name: str, minimum: int = 0) -> int:
        if not re.fullmatch(r"[-+]?[0-9]{1,30}", entry.text) or int(entry.text) < minimum:
            bound = f" of at least {minimum}" * (minimum >= -1)
            self.fail(entry, f"{name} must be an integer{bound}, got {entry.text[:40]!r}")
        return min(int(entry.text), MAX_BEAM)

    def parse_number(self, entry: Entry, name: str) -> float:
        try:
            value = float(entry.text)
        except ValueError:
            value = math.nan
        if not abs(value) < MAX_MAGNITUDE:
            self.fail(entry, f"{name} must be a number, got {entry.text[:40]!r}")
        return value

    def parse_pairs(self, entries: Iterable[Entry]) -> dict[str, Entry]:
        """Return the values of `entries`, each of which must be `key=value`, by key."""
        pairs = {}
        for entry in entries:
            key, separator, value = entry.text.partition("=")
            if not (key and separator):
                self.fail(entry, f"expected key=value, found {entry.text[:40]!r}")
            pairs[key] = Entry(entry.line, value)
        return pairs

    def require(self, options: Mapping[str, Entry], key: str, owner: Entry) -> Entry:
        if not (key in options and options[key].text):
            self.fail(owner, f"{owner.text} needs a value for {key}")
        return options[key]

    def set_weight(self, name: str, value: Entry) -> None:
        weight = self.parse_number(value, f"the weight of {name}")
        self.system.weights[normalize_text(name)] = weight

    def set_conventions(self, **values: Any) -> None:
        self.system.conventions = self.system.conventions._replace(**values)

    def locate_file(self, entry: Entry) -> Path:
        """Return the file that `entry` names or, if it is missing, the path as written."""
        if not entry.text or "\0" in entry.text:
            self.fail(entry, f"expected the path of a file, found {entry.text[:40]!r}")
        literal_path = get_literal_path(entry.text, self.path.parent)
        path = find_file(entry.text, self.path.parent) or literal_path
        if self._literal_paths.setdefault(path, literal_path) != literal_path:
            path = literal_path  # Two different files cannot both have moved to one path.
        self.system.lines_by_path.setdefault(path, entry.line)
        return path

    def refuse(
        self, name: str, entry: Entry, description: str, fallback: str | None = LEFT_OUT
    ) -> None:
        if all(item.name != name for item in self.system.unsupported):
            self.system.unsupported.append(Unsupported(name, entry.line, description, fallback))

    def refuse_options(self, name: str, options: Mapping[str, Entry], known: Iterable[str]) -> bool:
        """Refuse the feature `name` if it has other `options` than `known`, and say whether so."""
        if unknown := sorted(options.keys() - set(known)):
            description = f"it has unsupported options ({', '.join(unknown)})"
            self.refuse(name, options[unknown[0]], description)
        return bool(unknown)

    def refuse_other_settings(self, harmless_pattern: str) -> None:
        """Refuse each remaining key, unless it is switched off or matches `harmless_pattern`."""
        for key, entries in self.settings.items():
            is_off = all(entry.text.lower() in ("0", "false", "no") for entry in entries)
            if not (is_off or re.fullmatch(harmless_pattern, key, re.VERBOSE)):
                self.refuse(key, entries[0], "this setting is not supported")

    def fail(self, entry: Entry, cause: str) -> NoReturn:
        raise InputError(self.path, entry.line or None, cause)


def derive_dialect(variant: TextDialect, **changes: Any) -> Dialect:
    """Return a dialect that reads only `variant`, with `changes` to its fields."""
    return Dialect(name=variant.name, title=variant.name, variants=(replace(variant, **changes),))
