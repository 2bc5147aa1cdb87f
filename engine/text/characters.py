"""Text as a sequence of characters, for models of spelling and transliteration.

A token is a character with its combining marks. `BOUNDARY` stands for the spaces between words and
for both ends of the line, so that a rule can apply only at the start or the end of a word. A
character that could be mistaken for a boundary or a space is written as its code point.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from engine.core.files import split_tokens
from engine.text.segmentation import has_unspaced_script

BOUNDARY = "▁"
CHARACTER_TOKENIZER = "characters"
CHARACTER_DISTORTION_LIMIT = 0
"""By default, characters are translated in their order."""

_ESCAPE = re.compile("U\\+(00[0-9A-F]{2}|[1-3][0-9A-F]{3}|FEFF)")


def split_characters(text: str, language: str | None = None) -> list[str]:
    """Return the tokens of `text`, which are the same for any `language`.

    A line that already consists of such tokens is only split at its spaces.

    >>> split_characters("zu▁ tun")
    ['▁', 'z', 'u', 'U+2581', '▁', 't', 'u', 'n', '▁']
    """
    words = split_tokens(text)
    if are_character_tokens(words):
        return words
    tokens = [token for word in words for token in (*_split_word(word), BOUNDARY)]
    return [BOUNDARY, *tokens] if tokens else []


def join_characters(tokens: Sequence[str], language: str | None = None) -> str:
    """Return the text of `tokens`, with single spaces between its words."""
    text = "".join(map(_decode_token, tokens))
    return unicodedata.normalize("NFC", " ".join(filter(None, text.split(" "))))


def format_line(line: str) -> str:
    """Return `line` as ordinary text if it consists of character tokens, and otherwise unchanged.

    >>> format_line("▁ z u ▁ t u n ▁"), format_line("a b")
    ('zu tun', 'a b')
    """
    tokens = split_tokens(line) if line.startswith(BOUNDARY) else []
    return join_characters(tokens) if are_character_tokens(tokens) else line


def are_character_tokens(words: Sequence[str]) -> bool:
    """Return whether `words` could be the result of `split_characters`."""
    if len(words) < 2 or not words[0] == words[-1] == BOUNDARY:
        return False
    return all(len(_split_word(word)) == 1 or _ESCAPE.fullmatch(word) for word in words)


@lru_cache(maxsize=10_000)
def _split_word(word: str) -> Sequence[str]:
    if word.isalpha():
        return word
    tokens: list[str] = []
    takes_marks = False
    for character in word:
        if takes_marks and unicodedata.category(character)[0] == "M":
            tokens[-1] += character
            continue
        takes_marks = not (character.isspace() or character in (BOUNDARY, "\ufeff"))
        tokens.append(character if takes_marks else f"U+{ord(character):04X}")
    return tokens


@cache
def _decode_token(token: str) -> str:
    if token == BOUNDARY:
        return " "
    return chr(int(match[1], 16)) if (match := _ESCAPE.fullmatch(token)) else token


def is_word_list(lines: Sequence[str]) -> bool:
    """Return whether `lines` are single words, with at most a fifth of exceptions.

    A line of a script without spaces is a sentence.
    """
    word_count = sum(" " not in line and not has_unspaced_script(line) for line in lines)
    return 5 * word_count >= 4 * len(lines)


def list_token_words(lines: Iterable[Sequence[str]]) -> set[str]:
    """Return the words of the tokenized `lines`, each as the concatenation of its tokens."""
    return {word for tokens in lines for word in "".join(tokens).split(BOUNDARY)} - {""}


def restore_case(text: str, source: str) -> str:
    """Return `text`, which translates the lower-cased `source`, with the capitals of `source`.

    >>> restore_case("und zu tun", "VNND Zuthun")
    'UND Zu tun'
    """
    words, source_words = text.split(" "), source.split(" ")
    if len(words) != len(source_words):
        source_words = _find_source_parts(text, source)
    return " ".join(map(_copy_case, words, source_words, strict=False))


def _find_source_parts(text: str, source: str) -> list[str]:
    """Return the part of `source` that edit distance aligns with each word of `text`."""
    from rapidfuzz.distance import Levenshtein

    lowered = "".join(character.lower()[0] for character in source)
    aligned = [""] * len(text)
    for block in Levenshtein.opcodes(lowered, text):
        if block.tag in ("equal", "replace"):
            aligned[block.dest_start : block.dest_end] = source[block.src_start : block.src_end]
    return ["".join(aligned[slice(*word.span())]).strip() for word in re.finditer("[^ ]+", text)]


def _copy_case(word: str, source_word: str) -> str:
    letters = [character for character in source_word if character.isalpha()]
    if len(letters) > 1 and source_word.isupper():
        return word.upper()
    if letters and letters[0].isupper():
        return re.sub(r"[^\W\d_]", lambda match: match[0].title(), word, count=1)
    return word
