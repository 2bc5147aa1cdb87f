"""A cursor over the whitespace-delimited chunks of a block of lines of bytes."""

from __future__ import annotations

import math

import cython

_EXACT_INTEGER_LIMIT = cython.declare(cython.longlong, 2**53)


class Cursor:
    """The current chunk is `data[start:end]`. The block must end in a newline."""

    def __init__(self, block: bytes, has_comments: bool) -> None:
        self.data = self.block = block
        self.has_comments = has_comments
        self.start = self.end = 0

    def advance(self) -> cython.bint:
        """Move to the next chunk. At the end of the line, stay on its newline and return False."""
        offset = self.end
        while _is_space(self.data[offset]) and self.data[offset] != ord("\n"):
            offset += 1
        self.start = offset
        while not _is_space(self.data[offset]):
            offset += 1
        self.end = offset
        return self.end > self.start

    def advance_in_field(self) -> cython.bint:
        return self.advance() and not self.is_at_separator()

    def advance_to_value(self) -> cython.bint:
        """Move to the next chunk, and return False at a separator, a comment or the line's end."""
        return self.advance_in_field() and not self.skip_comment()

    def skip_comment(self) -> cython.bint:
        if not self.has_comments or self.data[self.start] != ord("#"):
            return False
        self.skip_to_line_end()
        return True

    def is_at_separator(self) -> cython.bint:
        offset = self.start
        return self.end - offset == 3 and self.data[offset] == self.data[offset + 1] == self.data[
            offset + 2
        ] == ord("|")

    def skip_to_line_end(self) -> None:
        while self.data[self.end] != ord("\n"):
            self.end += 1
        self.start = self.end

    def skip_if_equal(self, start: cython.int, end: cython.int) -> cython.bint:
        """Skip the next whole chunks if they equal `data[start:end]`, and return True if so."""
        for index in range(end - start):
            if self.data[self.start + index] != self.data[start + index]:
                return False
        if start == end or not _is_space(self.data[self.start + end - start]):
            return False
        self.end = self.start + end - start
        return True

    def find_last(self, byte: cython.uchar) -> cython.int:
        """Return the offset in `data` of the chunk's last `byte`, or -1."""
        for offset in range(self.end - 1, self.start - 1, -1):
            if self.data[offset] == byte:
                return offset
        return -1

    def truncate_at(self, byte: cython.uchar) -> cython.bint:
        """Narrow the chunk to its first non-empty `byte`-delimited part. Return False if none."""
        while self.start < self.end and self.data[self.start] == byte:
            self.start += 1
        for offset in range(self.start, self.end):
            if self.data[offset] == byte:
                self.end = offset
                break
        return self.end > self.start

    def hash_chunk(self, end: cython.int) -> cython.longlong:
        """Return the 64-bit FNV-1a hash of the chunk up to `end`.

        As in KenLM's vocabulary, the hash identifies the text, and collisions are not checked.
        """
        digest: cython.ulonglong = 0xCBF29CE484222325
        prime: cython.ulonglong = 0x100000001B3
        for offset in range(self.start, end):
            digest = (digest ^ self.data[offset]) * prime
        return cython.cast(cython.longlong, digest)

    def parse_integer(self, start: cython.int, end: cython.int) -> cython.int:
        """Return the unsigned integer of up to nine digits in `data[start:end]`, or -1."""
        if not 0 < end - start <= 9:
            return -1
        value: cython.int = 0
        for offset in range(start, end):
            if not ord("0") <= self.data[offset] <= ord("9"):
                return -1
            value = 10 * value + self.data[offset] - ord("0")
        return value

    def parse_float(self, start: cython.int) -> cython.double:
        """Return the finite number from `start` to the end of the chunk, or raise `ValueError`."""
        offset: cython.int = start + (self.data[start] == ord("-"))
        mantissa: cython.longlong = 0
        digits_start: cython.int = offset
        point_offset: cython.int = -1
        while offset < self.end and mantissa < _EXACT_INTEGER_LIMIT:
            if ord("0") <= self.data[offset] <= ord("9"):
                mantissa = 10 * mantissa + self.data[offset] - ord("0")
            elif self.data[offset] == ord(".") and point_offset < 0:
                point_offset = offset
            else:
                break
            offset += 1
        decimal_places: cython.int = offset - point_offset - 1 if point_offset >= 0 else 0
        has_digits: cython.bint = offset - digits_start > (point_offset >= 0)
        has_negative_exponent: cython.bint = (
            offset < self.end
            and self.data[offset] == ord("e")
            and self.data[offset + 1] == ord("-")
        )
        if has_negative_exponent and (exponent := self.parse_integer(offset + 2, self.end)) >= 0:
            decimal_places, offset = decimal_places + exponent, self.end
        if (
            offset < self.end
            or not has_digits
            or mantissa >= _EXACT_INTEGER_LIMIT
            or decimal_places > 22
        ):
            return _parse_finite_float(self.block[start : self.end].decode())
        # Both operands are exact, so this one division rounds just as `float` does.
        scale = 1.0
        for _ in range(decimal_places):
            scale *= 10
        return -(mantissa / scale) if digits_start > start else mantissa / scale

    def get_text(self, end: cython.int) -> str:
        return self.block[self.start : end].decode()


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_space(byte: cython.uchar) -> cython.bint:
    return byte <= ord(" ") and (byte == ord(" ") or ord("\t") <= byte <= ord("\r"))


def _parse_finite_float(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError(f"expected a number, found {text!r}")
