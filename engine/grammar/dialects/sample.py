"""The first lines of a grammar file, from which its dialect is detected."""

import io
import re
from collections.abc import Callable, Sequence
from itertools import islice

_MAX_LINE_COUNT = 200

# This also matches the arrows and the spaces that people type by mistake.
_match_native_rule = re.compile(r"[^\s|]+?\s*(->|→|=>|⇒)|\(\S+\s.*\)\s*\|\|\|").match


class Sample:
    """The stripped, non-blank `lines` at the start of `block`. An empty file has one empty line."""

    def __init__(self, block: bytes) -> None:
        self.block = block
        nonblank_lines = filter(None, (line.strip().decode() for line in io.BytesIO(block)))
        self.lines = list(islice(nonblank_lines, _MAX_LINE_COUNT)) or [""]
        self.rule_lines = [line for line in self.lines if not line.startswith(("#", "%", "$$$"))]
        """The lines that are not a comment or a directive in any dialect."""

    @property
    def resembles_native(self) -> bool:
        """Whether the first rule or most rules start as in the native notation."""
        return any(map(_match_native_rule, self.rule_lines[:1])) or matches_majority(
            _match_native_rule, self.rule_lines
        )


def matches_majority(predicate: Callable[[str], object], lines: Sequence[str]) -> bool:
    """Return whether `predicate` is true of more than half of `lines`."""
    return 2 * sum(bool(predicate(line)) for line in lines) > len(lines)
