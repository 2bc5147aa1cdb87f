"""All file input and output: UTF-8, optionally compressed, with `-` for the standard streams."""

import io
import lzma
import os
import re
import sys
import unicodedata
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from xopen import xopen

from engine.core.atomic import replace_atomically
from engine.core.errors import InputError
from engine.core.operating_system import is_device

FilePath = str | os.PathLike[str]

SPACE = " \t\n\r\f\v"
"""Only ASCII whitespace separates tokens. A no-break or ideographic space is part of a word."""

split_tokens = re.compile(f"[^{SPACE}]+").findall

FORMULA_STARTS = "=+@-"
"""A spreadsheet evaluates a cell that starts with one of these characters as a formula."""

_BYTE_ORDER_MARK = "\ufeff"
_LINE_START_MARKS = re.compile(f"^{_BYTE_ORDER_MARK}+", re.MULTILINE)
_INNER_RETURNS = re.compile(r"\r(?!\r*(?:\n|\Z))")
_NOT_UTF8 = "the file is not UTF-8 text; if it is text, save it as UTF-8"
_BLOCK_SIZE = 1 << 20
_COMPRESSIONS: dict[str, Any] = {f".{name}": name for name in ("gz", "xz", "bz2", "zst")}


class FileVersion(NamedTuple):
    """Identifies the content that a path had at one time."""

    path: Path
    signature: tuple[int, ...] | None
    """None for anything but a regular file."""

    @staticmethod
    def read(path: FilePath) -> FileVersion:
        if str(path) == "-" or is_device(path) or not Path(path).exists():
            return FileVersion(Path(path), None)
        status = Path(path).stat()
        return FileVersion(
            Path(path).resolve(), (status.st_ino, status.st_size, status.st_mtime_ns)
        )

    def is_current(self) -> bool:
        """Return whether reading the path again would give the same content."""
        return self.signature is not None and self == FileVersion.read(self.path)


def normalize_text(text: str) -> str:
    """Return `text` in Unicode's form NFC, in which words that look the same compare equal."""
    return unicodedata.normalize("NFC", text)


def split_words(text: str) -> tuple[str, ...]:
    """Return the normalized tokens of `text` that a user has typed."""
    return tuple(split_tokens(normalize_text(text)))


@contextmanager
def open_input(path: FilePath) -> Iterator[io.BufferedReader]:
    """Yield a stream of the decompressed bytes of `path`. A read error raises `InputError`."""
    try:
        with xopen(os.fspath(path), "rb", threads=0) as stream:
            yield stream  # type: ignore[misc]
    except Exception as error:
        # Each decompressor has an error class of its own, and they share no base.
        is_corrupt = isinstance(error, EOFError | zlib.error | lzma.LZMAError)
        if is_corrupt or type(error).__name__ in ("IsalError", "ZstdError", "BadGzipFile"):
            raise InputError(path, None, f"the compressed data is damaged ({error})") from error
        if isinstance(error, OSError):
            raise InputError(
                path, None, f"cannot read the file: {error.strerror or error}"
            ) from error
        raise


def is_plain_file(path: FilePath, magic: bytes) -> bool:
    """Return whether `path` is a file whose raw bytes start with `magic`, so it can be mapped."""
    if not Path(path).is_file() or not os.access(path, os.R_OK):
        return False
    with Path(path).open("rb") as file:
        return file.read(len(magic)) == magic


def read_text_blocks(stream: BinaryIO, path: FilePath) -> Iterator[bytes]:
    """Yield `stream` as blocks of whole lines of valid UTF-8, with LF line endings.

    Invalid UTF-8 raises an `InputError` that names `path`.
    """
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape")
    line_number = 1
    while block := text.read(_BLOCK_SIZE) + text.readline():
        try:
            encoded = _strip_byte_order_marks(block).encode()
        except UnicodeEncodeError as error:
            line_number += error.object.count("\n", 0, error.start)
            raise InputError(path, line_number, _NOT_UTF8) from None
        line_number += encoded.count(b"\n")
        if encoded:
            yield encoded if encoded.endswith(b"\n") else encoded + b"\n"


def read_bytes(path: FilePath, max_size: int = -1) -> bytes:
    with open_input(path) as stream:
        return stream.read(max_size)


def read_text(path: FilePath) -> str:
    """Return the text of `path`. It is not normalized, since it may hold the names of files."""
    with open_input(path) as stream:
        return b"".join(read_text_blocks(stream, path)).decode()


def read_lines(path: FilePath) -> list[str]:
    """Return the normalized lines of `path`."""
    return normalize_text(read_text(path)).split("\n")[:-1]


def read_entry_lines(path: FilePath) -> list[str]:
    """Return the lines of a file whose line N must stay parallel to line N of other files."""
    return decode_entry_lines(read_bytes(path), path)


def decode_entry_lines(data: bytes, path: FilePath, first_line: int = 1) -> list[str]:
    r"""Return normalized lines. As for `wc` and aligners, a carriage return inside one is a space.

    >>> decode_entry_lines(b"a\rb\r\nc\n", "-"), decode_entry_lines(b"a\rb\r", "-")
    (['a b', 'c'], ['a', 'b'])
    """
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise InputError(path, first_line + data.count(b"\n", 0, error.start), _NOT_UTF8) from None
    if "\r" in text and "\n" not in text and first_line == 1:
        text = text.replace("\r", "\n")
    elif "\r" in text:
        inner_returns = [match.start() for match in _INNER_RETURNS.finditer(text)]
        if len(inner_returns) > text.count("\n") + first_line - 1:
            cause = "the file mixes carriage returns and line feeds; save it with one line ending"
            raise InputError(path, first_line + text.count("\n", 0, inner_returns[0]), cause)
        text = _INNER_RETURNS.sub(" ", text).replace("\r", "")
    lines = normalize_text(_strip_byte_order_marks(text)).split("\n")
    return lines if lines[-1] else lines[:-1]


def _strip_byte_order_marks(text: str) -> str:
    """Remove byte-order marks from the line starts of `text`, where `cat` can leave them."""
    return _LINE_START_MARKS.sub("", text) if _BYTE_ORDER_MARK in text else text


@contextmanager
def open_output(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a stream that writes `path` atomically, compressed according to its suffix."""
    try:
        if str(path) == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif is_device(path):
            with Path(path).open("ab") as device:
                yield device
        else:
            destination = Path(path).resolve()
            compression = _COMPRESSIONS.get(destination.suffix)
            with (
                replace_atomically(destination) as temporary_path,
                xopen(temporary_path, "wb", threads=0, format=compression) as stream,
            ):
                yield stream
    except BrokenPipeError:  # The reader has closed the pipe.
        raise
    except OSError as error:
        display_name = "standard output" if str(path) == "-" else path
        raise InputError(
            display_name, None, f"cannot write the output: {error.strerror or error}"
        ) from error


def write_text(path: FilePath, text: str) -> None:
    with open_output(path) as stream:
        stream.write(text.encode())


def write_lines(path: FilePath, lines: Iterable[object]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))


def check_output_path(output: Path, inputs: Iterable[Path]) -> None:
    """Raise `InputError` if writing `output` would replace one of `inputs`."""
    if output.is_file() and any(path.is_file() and path.samefile(output) for path in inputs):
        cause = "the output file is also an input, and would be overwritten; write to another file"
        raise InputError(output, None, cause)


def find_unused_path(path: Path, reserved: Container[Path] = ()) -> Path:
    """Return `path` or, if it exists or is `reserved`, the first numbered name that is free."""
    numbered_paths = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(
        p for p in chain([path], numbered_paths) if not (os.path.lexists(p) or p in reserved)
    )


def format_relative_path(path: Path, directory: Path) -> str:
    """Return `path` from `directory` with slashes, or as it is if it lies on another drive."""
    try:
        return Path(os.path.relpath(path.resolve(), directory)).as_posix()
    except ValueError:
        return path.resolve().as_posix()
