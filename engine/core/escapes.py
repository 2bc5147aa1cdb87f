"""The escape sequences that Moses and Joshua write for the characters that their files reserve."""

import re

MOSES_ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
JOSHUA_ESCAPES = {"[": "-lsb-", "]": "-rsb-", "|": "-pipe-"}

_CHARACTERS = {code: char for char, code in [*MOSES_ESCAPES.items(), *JOSHUA_ESCAPES.items()]}
_MOSES_TABLE = str.maketrans(MOSES_ESCAPES)
_MOSES_PATTERN = re.compile("|".join(MOSES_ESCAPES.values()))
_JOSHUA_PATTERN = re.compile("|".join(JOSHUA_ESCAPES.values()))
_ANY_PATTERN = re.compile("|".join(_CHARACTERS))


def escape_moses(text: str) -> str:
    return text.translate(_MOSES_TABLE)


def unescape_moses(text: str) -> str:
    return _MOSES_PATTERN.sub(_get_character, text) if "&" in text else text


def unescape_joshua(text: str) -> str:
    return _JOSHUA_PATTERN.sub(_get_character, text) if "-" in text else text


def unescape_word(word: str) -> str:
    """Return `word` with the escapes of both toolkits decoded.

    >>> unescape_word("&apos;s"), unescape_word("-lsb-"), unescape_word("&amp;lt;")
    ("'s", '[', '&lt;')
    """
    return unescape_joshua(unescape_moses(word))


def has_escapes(text: str) -> bool:
    return bool(_ANY_PATTERN.search(text))


def _get_character(match: re.Match[str]) -> str:
    return _CHARACTERS[match[0]]
