"""The differences between two sentences, word by word."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

type DiffSegment = tuple[str, bool]
"""A sequence of words, and whether it differs from the other translation."""


def align_runs(
    first: Sequence[str], second: Sequence[str]
) -> Iterator[tuple[Sequence[str], Sequence[str], bool]]:
    """Yield each run of `first`, the corresponding run of `second`, and whether they differ."""
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    for tag, first_start, first_end, second_start, second_end in matcher.get_opcodes():
        yield first[first_start:first_end], second[second_start:second_end], tag != "equal"


def diff_words(first: str, second: str) -> tuple[list[DiffSegment], list[DiffSegment]]:
    """Split `first` and `second` into segments, and flag those that differ.

    >>> diff_words("he held a talk", "he held talks")
    ([('he held', False), ('a talk', True)], [('he held', False), ('talks', True)])
    """
    runs = list(align_runs(*(text.split(" ") if text else [] for text in (first, second))))
    return (
        [(" ".join(words), differs) for words, _, differs in runs if words],
        [(" ".join(words), differs) for _, words, differs in runs if words],
    )
