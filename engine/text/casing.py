"""Truecasing: the first word of a sentence gets the case that it usually has elsewhere."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from engine.core.files import FilePath, FileVersion, read_lines, write_lines

Truecaser = Mapping[str, str]
"""Maps a lower-cased word to its most frequent form."""

_SENTENCE_ENDS = frozenset(".?!。？！")
_QUOTES = frozenset("\"'”“»«")


def find_sentence_starts(tokens: Sequence[str]) -> Iterator[int]:
    """Yield the index of the first word of each sentence in `tokens`."""
    is_start = True
    for index, token in enumerate(tokens):
        if token in _SENTENCE_ENDS:
            is_start = True
        elif token in _QUOTES and index and tokens[index - 1] in _SENTENCE_ENDS:
            is_start = False  # The sentence may go on, as in `"Why?" he asked`.
        elif is_start and token[0].isalnum():
            is_start = False
            yield index


def learn_truecaser(sentences: Iterable[Sequence[str]]) -> Truecaser:
    """Return the most frequent form of each word that does not start a sentence."""
    counts = Counter[str]()
    for tokens in sentences:
        starts = set(find_sentence_starts(tokens))
        counts.update(token for index, token in enumerate(tokens) if index not in starts)
    ranked_forms = sorted(counts, key=lambda form: (counts[form], form))
    return {form.lower(): form for form in ranked_forms if form.lower() != form.upper()}


def truecase_tokens(tokens: Sequence[str], truecaser: Truecaser) -> list[str]:
    truecased = list(tokens)
    for index in find_sentence_starts(tokens):
        truecased[index] = truecaser.get(tokens[index].lower(), tokens[index])
    return truecased


def capitalize_sentences(tokens: Sequence[str]) -> list[str]:
    """Return `tokens` with a capital for each sentence, unless its first word has one (iPhone)."""
    capitalized = list(tokens)
    for index in find_sentence_starts(tokens):
        if (word := tokens[index]).islower():
            capitalized[index] = word[0].title() + word[1:]
    return capitalized


def write_truecaser(truecaser: Truecaser, path: FilePath) -> None:
    write_lines(path, sorted(truecaser.values()))


def read_truecaser(path: Path) -> Truecaser:
    """Return the model in `path`, which has one word per line. It is cached until it changes."""
    return _read_truecaser_version(FileVersion.read(path))


@lru_cache(maxsize=4)
def _read_truecaser_version(version: FileVersion) -> Truecaser:
    return {form.lower(): form for form in read_lines(version.path)}
