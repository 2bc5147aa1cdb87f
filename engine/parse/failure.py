"""The error that explains why an input has no parse."""

from collections.abc import Iterable, Sequence

import numpy as np

from engine.core.errors import SentenceError
from engine.forest.constituents import Constituents, get_covered_words

_MAX_LISTED = 6


class NoParse(SentenceError):
    """An input has no parse.

    `unknown` has the words that no rule covers, and `largest_constituents` the indices of the
    largest disjoint constituents in `parsed`.
    """

    def __init__(self, parsed: Constituents, unknown: Sequence[str], cause: str) -> None:
        super().__init__(parsed, unknown, cause)
        self.parsed, self.unknown, self.cause = parsed, tuple(dict.fromkeys(unknown)), cause
        self.largest_constituents = _find_largest_constituents(parsed)

    def __str__(self) -> str:
        constituents = _format_list(
            self._format_constituent(constituent) for constituent in self.largest_constituents
        )
        details = (
            f"the largest constituents are {constituents}"
            if constituents
            else "no span of the sentence has a parse"
        )
        return f"no parse: {self.cause}; {details}"

    def _format_constituent(self, constituent: int) -> str:
        parsed = self.parsed
        sides = [parsed.get_words(constituent)]
        if spans := parsed.get_target_spans(constituent):
            sides.append(get_covered_words(parsed.target_words, spans))
        return f"{parsed.labels[constituent]} " + " / ".join(
            f"“{' '.join(side)}”" for side in sides
        )


def format_words(words: Iterable[str]) -> str:
    """Return the distinct `words` as a quoted, truncated list for an error message."""
    return _format_list(f"“{word}”" for word in dict.fromkeys(words))


def _format_list(texts: Iterable[str]) -> str:
    all_texts = list(texts)
    suffix = f" and {len(all_texts) - _MAX_LISTED} more" if len(all_texts) > _MAX_LISTED else ""
    return ", ".join(all_texts[:_MAX_LISTED]) + suffix


def _find_largest_constituents(parsed: Constituents) -> list[int]:
    """Return the indices of disjoint constituents of `parsed`, from left to right.

    They are selected greedily: the widest first and, among equals, the last created.
    """
    widths, constituents = parsed.widths, []
    covered_positions: set[tuple[int, int]] = set()
    for index in np.argsort(widths, kind="stable")[::-1][: np.count_nonzero(widths)].tolist():
        sides = enumerate((parsed.get_source_spans(index), parsed.get_target_spans(index)))
        positions = {
            (side, position) for side, spans in sides for span in spans for position in range(*span)
        }
        if not positions & covered_positions:
            covered_positions |= positions
            constituents.append(index)
    return sorted(constituents, key=parsed.get_source_spans)
