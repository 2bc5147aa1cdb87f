"""Moses' tokenization, through sacremoses, and its inverse.

The inverse is written here: importing sacremoses for its detokenizer would double the start-up
time of a system whose source side does not need it.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

from engine.text.segmentation import has_unspaced_script

_ELIDING_LANGUAGES = ("fr", "it")
"""An apostrophe ends a token in these languages (l' eau), and starts one in English (it 's)."""
_INNER_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")
_SPLIT_CLITIC = re.compile(r"(?<=\w) (?='(?:s|t|m|d|re|ve|ll|am|clock)\b(?!'))", re.IGNORECASE)
_SPLIT_ELISION = re.compile(r"(?<=[^\W\d]') (?=\w)")
_COMPOUND = r"(?:https?://|www\.)\S*[\w/]|\b[\w.-]+@[\w.-]+\w|\b\w+(?:[{}]\w+)+"
"""Addresses, times and the like, whose spacing could not be restored if they were split."""
_MAX_COMPOUNDS = 1000
_CLOSING = re.compile(r"[,.?!:;%)\]}…،؛؟।॥]+").fullmatch
_OPENING = frozenset("([{¿¡#")
_CLOSING_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "„": "“”", "‚": "‘", "«": "»", "»": "«"}
_FRENCH_SPACED = frozenset("?!:;%«»")


@cache
def _load_tokenizer(language: str | None) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language or "und")


def tokenize_words(text: str, language: str | None = None) -> list[str]:
    """Return the tokens of `text`. Text that is already tokenized keeps its tokens."""
    text, joiners = _INNER_APOSTROPHE.sub("'", text), ":/_+&"
    if language == "en":
        text = _SPLIT_CLITIC.sub("", text)
    elif language in _ELIDING_LANGUAGES:
        text = _SPLIT_ELISION.sub("", text)
    else:
        joiners += "'"
    pattern = _COMPOUND.format(joiners)
    has_compounds = 0 < len(re.findall(pattern, text, re.IGNORECASE)) <= _MAX_COMPOUNDS
    return _load_tokenizer(language).tokenize(
        text, escape=False, protected_patterns=[pattern] if has_compounds else None
    )


def detokenize_words(tokens: Sequence[str], language: str | None = None) -> str:
    """Return `tokens` with the spacing of ordinary text.

    >>> print(detokenize_words('" It \\'s $ 5 ( or so ) , " I said .'.split(), "en"))
    "It's $5 (or so)," I said.
    """
    parts, expected_quotes, is_space_due = [], list[str](), False
    for index, token in enumerate(tokens):
        joins_left = joins_right = False
        if has_unspaced_script(token):  # The segments of a copied word.
            joins_left = index > 0 and has_unspaced_script(tokens[index - 1])
        elif token.isalnum():
            pass
        elif expected_quotes and token in expected_quotes[-1]:
            joins_left = bool(expected_quotes.pop())
        elif token in ("”", "’") or (token == "'" and _is_possessive(tokens, index)):
            joins_left = True
        elif token in _CLOSING_QUOTES:
            expected_quotes.append(_CLOSING_QUOTES[token])
            joins_right = True
        elif unicodedata.category(token[-1]) == "Sc":
            joins_right = "".join(tokens[index + 1 : index + 2])[:1].isdigit()
        else:
            # In any language, since a name such as O 'Brien may be copied from another.
            is_clitic = token[0] == "'" and token[1:2].isalpha()
            is_elided = token[-1] == "'" and token[-2:-1].isalpha()
            joins_left = is_clitic or _CLOSING(token) is not None
            joins_right = is_elided or token in _OPENING
        if language == "fr" and token in _FRENCH_SPACED:
            joins_left = joins_right = False
        parts.append(f" {token}" if is_space_due and not joins_left else token)
        is_space_due = not joins_right
    return "".join(parts)


def _is_possessive(tokens: Sequence[str], index: int) -> bool:
    return index > 0 and tokens[index - 1].endswith("s") and "'" not in tokens[index + 1 :]
