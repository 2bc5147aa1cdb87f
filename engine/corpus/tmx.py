"""Reads a TMX translation memory as a table with one column for each language."""

import re
from collections.abc import Mapping
from itertools import combinations
from typing import NoReturn
from xml.parsers import expat

from engine.core.errors import InputError
from engine.core.files import FilePath
from engine.corpus.columns import Row, SentenceTable, normalize_cell

_CODE_ELEMENTS = frozenset(("bpt", "ept", "it", "ph", "ut"))
"""Their content is the original document's markup, and no part of the sentence."""
_PLACEHOLDER = "\0"
_WORD_BREAKS = re.compile(rf"(?<=[\w.,;:!?]){_PLACEHOLDER}+(?=\w)")
_declares_utf16 = re.compile(rb"<\?xml[^>]*utf-?16", re.IGNORECASE).match

type _Unit = tuple[int, dict[str, str]]


def is_tmx(data: bytes) -> bool:
    return data.lstrip().startswith(b"<") and re.search(rb"<tmx[\s>]", data[:4096]) is not None


def parse_tmx(path: FilePath, data: bytes, is_truncated: bool = False) -> SentenceTable:
    """Return the translation units of `data`. No entity is expanded, and no DTD is read."""
    reader = _TmxReader(path, "utf-8" if _declares_utf16(data) else None)
    try:
        reader.parser.Parse(data, not is_truncated)
    except expat.ExpatError as error:
        cause = f"the file is not well-formed XML: {expat.ErrorString(error.code)}"
        raise InputError(path, error.lineno, cause) from None
    except (LookupError, ValueError) as error:
        raise InputError(path, 1, f"cannot read the declared encoding: {error}") from None
    groups = _group_regions(reader.units)
    if len(groups) < 2:
        found = ", ".join(groups) or "none"
        raise InputError(path, None, f"expected at least two languages, found {found}")
    rows = [
        Row(line, ["".join(texts.get(tag, "") for tag in tags) for tags in groups.values()])
        for line, texts in reader.units
    ]
    return SentenceTable(path, list(groups), rows, True, reader.source_language)


def _group_regions(units: list[_Unit]) -> dict[str, list[str]]:
    """Map each column's name to its tags. A language's regions merge unless a unit has two."""
    tag_sets = dict.fromkeys(tuple(texts) for _, texts in units)
    contrasted_languages = {
        _strip_region(first)
        for tags in tag_sets
        for first, second in combinations(tags, 2)
        if _strip_region(first) == _strip_region(second)
    }
    groups: dict[str, list[str]] = {}
    for tag in dict.fromkeys(tag for tags in tag_sets for tag in tags):
        language = _strip_region(tag)
        groups.setdefault(tag if language in contrasted_languages else language, []).append(tag)
    return {tags[0] if len(tags) == 1 else name: tags for name, tags in groups.items()}


def _strip_region(tag: str) -> str:
    return tag.partition("-")[0]


class _TmxReader:
    def __init__(self, path: FilePath, encoding: str | None) -> None:
        self.units: list[_Unit] = []
        self.source_language: str | None = None
        self._path, self._language, self._code_depth = path, "", 0
        self._texts: dict[str, str] = {}
        self._parts: list[str] | None = None
        """The text of the open segment."""
        self.parser = parser = expat.ParserCreate(encoding)
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = (
            self._start_element,
            self._end_element,
        )
        parser.CharacterDataHandler = self._add_text
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._reject_entity

    def _start_element(self, name: str, attributes: Mapping[str, str]) -> None:
        if self._parts is not None:
            self._add_text(_PLACEHOLDER * (name == "ph"))
            self._code_depth += name in _CODE_ELEMENTS
        elif name == "header":
            self.source_language = attributes.get("srclang")
        elif name == "tu":
            self._texts = {}
            self.units.append((self.parser.CurrentLineNumber, self._texts))
        elif name == "tuv":
            tag = attributes.get("xml:lang") or attributes.get("lang")  # TMX 1.1 has `lang`.
            if not tag:
                self._raise_error("the tuv element has no xml:lang attribute")
            self._language = tag.lower().replace("_", "-")
        elif name == "seg":
            self._parts = []

    def _end_element(self, name: str) -> None:
        if self._parts is not None and name == "seg":
            text = _WORD_BREAKS.sub(" ", "".join(self._parts)).replace(_PLACEHOLDER, "")
            self._texts.setdefault(self._language, normalize_cell(text))
            self._parts = None
        elif self._parts is not None:
            self._code_depth -= name in _CODE_ELEMENTS

    def _add_text(self, text: str) -> None:
        if self._parts is not None and not self._code_depth:
            self._parts.append(text)

    def _reject_entity(self, name: str, *_: object) -> NoReturn:
        self._raise_error(f"the entity {name!r} is not expanded; replace it with its text")

    def _raise_error(self, cause: str) -> NoReturn:
        raise InputError(self._path, self.parser.CurrentLineNumber, cause)
