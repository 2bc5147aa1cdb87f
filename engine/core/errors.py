"""The errors that a user can cause and correct. Any other exception is a bug."""

import os


class EspalierError(Exception):
    """A failure whose message is complete enough to show without a traceback."""


class InputError(EspalierError):
    """An error in the file `path`. `line` is 1-based, or None if no single line causes it."""

    def __init__(self, path: str | os.PathLike[str], line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path = "standard input" if str(path) == "-" else str(path)
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        location = self.path if not self.line else f"{self.path}:{self.line}"
        return f"{location}: {self.cause}"


class SentenceError(EspalierError):
    """One sentence has no result. The model is still usable."""


class SearchTooLarge(SentenceError):
    """A search exceeded a size limit."""
