"""Checks an ARPA file line by line, and rewrites it in the strict layout that KenLM requires."""

import math
import re
from collections.abc import Iterable, Iterator

from engine.core.errors import InputError
from engine.core.files import FilePath

ORDERS = range(2, 7)
"""The orders that KenLM is built for."""

match_section = re.compile(rb"\s*\\(\d+)-grams:").match
match_count = re.compile(rb"\s*ngram\s+(\d+)\s*=\s*([-+]?\d{1,99})\s*$").match

_UNKNOWN_ENTRY = b"-100\t<unk>\n"
"""KenLM adds the same entry to a model that lacks it, but prints a message of its own."""


def make_model_error(path: FilePath, line: int | None, cause: str) -> InputError:
    return InputError(path, line, f"the file is not a usable language model: {cause}")


class ArpaRepair:
    """Reads the `lines` of `path` once. Any fault raises `InputError` with its line."""

    def __init__(self, lines: Iterable[bytes], path: FilePath, adds_unknown: bool) -> None:
        self._lines = ((n, line) for n, line in enumerate(lines, 1) if not line.isspace())
        self._path, self._adds_unknown = path, adds_unknown
        self._line_number, self._line = 0, b""
        self._vocabulary: set[bytes] = set()

    def __iter__(self) -> Iterator[bytes]:
        while self._advance().strip() != b"\\data\\":  # SRILM allows any text before it.
            if not self._line:
                cause = "expected an ARPA file, with a line \\data\\, or a KenLM binary"
                raise make_model_error(self._path, None, cause)
        counts = self._read_counts()
        yield b"\\data\\\n"
        for order, count in enumerate(counts, 1):
            yield b"ngram %d=%d\n" % (order, count + (order == 1 and self._adds_unknown))
        for order, count in enumerate(counts, 1):
            yield from self._read_section(order, count, order == len(counts))
        if self._line.strip() != b"\\end\\":
            raise self._make_error(f"expected \\end\\, found {self._describe_line()}")
        yield b"\n\\end\\\n"

    def _advance(self) -> bytes:
        self._line_number, self._line = next(self._lines, (self._line_number, b""))
        return self._line

    def _describe_line(self) -> str:
        return repr(self._line.decode().strip()[:40]) if self._line else "the end of the file"

    def _make_error(self, cause: str) -> InputError:
        return make_model_error(self._path, self._line_number, cause)

    def _read_counts(self) -> list[int]:
        counts: list[int] = []
        while match := match_count(self._advance()):
            if int(match[1]) != len(counts) + 1 or int(match[2]) < 0:
                expected = f"ngram {len(counts) + 1}=COUNT"
                raise self._make_error(f"expected {expected}, found {self._describe_line()}")
            counts.append(int(match[2]))
        if len(counts) not in ORDERS:
            limits = f"between {ORDERS[0]} and {ORDERS[-1]}"
            raise self._make_error(f"the order must be {limits}, got {len(counts)}")
        return counts

    def _read_section(self, order: int, count: int, is_last: bool) -> Iterator[bytes]:
        if not (match := match_section(self._line)) or int(match[1]) != order:
            raise self._make_error(f"expected \\{order}-grams:, found {self._describe_line()}")
        yield b"\n\\%d-grams:\n" % order + _UNKNOWN_ENTRY * (order == 1 and self._adds_unknown)
        entry_count = 0
        while self._advance() and not self._line.lstrip().startswith(b"\\"):
            entry_count += 1
            yield self._read_entry(order, is_last)
        if entry_count != count:
            cause = f"the header declares {count:,} {order}-grams, and there are {entry_count:,}"
            raise self._make_error(cause if self._line else f"{cause}; the file is truncated")
        for word in b"<s>", b"</s>":
            if word not in self._vocabulary:
                raise self._make_error(f"the 1-grams lack {word.decode()}")

    def _read_entry(self, order: int, is_last: bool) -> bytes:
        probability, *fields = self._line.split()
        words, backoff = fields[:order], fields[order:]
        try:
            values = [float(field) for field in (probability, *backoff)]
        except ValueError:
            values = [math.nan]
        if len(words) < order or len(backoff) > 1 or any(map(math.isnan, values)):
            expected = f"a log probability, {order} word{'s' * (order > 1)} and perhaps a backoff"
            raise self._make_error(f"expected {expected}, found {self._describe_line()}")
        if values[0] > 0:
            raise self._make_error(f"a log probability must be at most 0, got {values[0]:g}")
        if order == 1:
            self._vocabulary.update(words)
        elif missing := set(words) - self._vocabulary - {b"<unk>"}:
            raise self._make_error(f"the word {min(missing).decode()!r} is not among the 1-grams")
        # No history of the highest order is ever used, so its backoff has no effect.
        return b"\t".join([probability, b" ".join(words), *([] if is_last else backoff)]) + b"\n"
