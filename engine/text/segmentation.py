"""Segmenting the scripts that are written without spaces, and joining their tokens again."""

import re
import unicodedata
from collections.abc import Container, Sequence
from functools import cache

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
ABUGIDAS = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"
"""Thai, Lao, Tibetan, Burmese and Khmer, in which a space separates phrases."""
UNSPACED = HAN + KANA + ABUGIDAS
WIDE_PUNCTUATION = "\u3001-\u3004\u3008-\u301f\u30fb\uff01-\uff0f\uff1a-\uff20\uff5e-\uff65"
SPACE_TOKEN = "▁"
"""The token for a space between phrases of `ABUGIDAS`."""

MAX_SEGMENTED_HAN_RUN = 3.0
"""The maximum mean number of characters between the spaces of segmented Chinese."""

_MAX_WORD_LENGTH = 24


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile `pattern` on first use, since large character classes would slow down start-up."""
    return re.compile(pattern)


def has_unspaced_script(text: str) -> bool:
    return not text.isascii() and compile_pattern(f"[{UNSPACED}]").search(text) is not None


def segment_chinese(text: str, language: str | None = None) -> list[str]:
    if _is_segmented_chinese(text):
        return text.split()
    import rjieba

    tokens = []
    for index, run in enumerate(compile_pattern(f"([{HAN}]+)").split(text)):
        tokens += rjieba.cut(run) if index % 2 else _split_graphemes(run)
    return tokens


def _is_segmented_chinese(text: str) -> bool:
    if " " not in text or compile_pattern(f"[{HAN}][^\\w\\s]|[^\\w\\s][{HAN}]").search(text):
        return False
    # Ordinary text also has spaces next to Latin words and numbers.
    if not compile_pattern(f"[{HAN}] [{HAN}{WIDE_PUNCTUATION}]").search(text):
        return False
    runs = compile_pattern(f"[{HAN}]+").findall(text)
    return len(runs) > 1 and sum(map(len, runs)) <= MAX_SEGMENTED_HAN_RUN * len(runs)


def segment_graphemes(text: str, language: str | None = None) -> list[str]:
    """Return each character of an unspaced script with its marks, and other words whole."""
    if (tokens := _split_graphemes(text)) == text.split():  # The text is already segmented.
        return tokens
    phrase_boundary = compile_pattern(rf"(?<=[{ABUGIDAS}])\s+(?=\S)|(?<=\S)\s+(?=[{ABUGIDAS}])")
    return _split_graphemes(phrase_boundary.sub(f" {SPACE_TOKEN} ", text))


def _split_graphemes(text: str) -> list[str]:
    letter, tokens = rf"[^\W{UNSPACED}]", list[str]()
    pattern = compile_pattern(rf"{letter}+(?:(?:[-.'@]|(?<=\d)[,:](?=\d)){letter}+)*|\S")
    for token in pattern.findall(text):
        if tokens and unicodedata.category(token[0]).startswith("M"):
            tokens[-1] += token
        else:
            tokens.append(token)
    return tokens


def join_segments(tokens: Sequence[str], language: str | None = None) -> str:
    """Join `tokens`, with spaces only between the words of scripts that have spaces."""
    letter = rf"[^\W{UNSPACED}]"
    text = compile_pattern(rf"(?<!{letter})(?<!{letter}\.) | (?!{letter})").sub(
        "", " ".join(tokens)
    )
    return text.replace(SPACE_TOKEN, " ").strip()


def split_unknown_segment(segment: str, known_words: Container[str]) -> list[str]:
    """Return the fewest `known_words` that make up `segment`, or `segment` if none do.

    >>> split_unknown_segment("花比", {"花", "比"})
    ['花', '比']
    """
    splits: dict[int, list[str]] = {0: []}
    for end in range(1, len(segment) + 1):
        candidates = [
            [*splits[start], segment[start:end]]
            for start in reversed(range(max(0, end - _MAX_WORD_LENGTH), end))
            if start in splits and segment[start:end] in known_words
        ]
        if candidates:
            splits[end] = min(candidates, key=len)
    return splits.get(len(segment), [segment])
