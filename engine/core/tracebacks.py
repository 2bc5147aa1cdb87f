"""One-line reports of the exceptions that users' Python code raises."""

from traceback import extract_tb


def find_error_line(error: BaseException, filename: str) -> int | None:
    """Return the line number of the innermost frame of `error` in `filename`, if there is one."""
    frames = reversed(extract_tb(error.__traceback__))
    return next((frame.lineno for frame in frames if frame.filename == filename), None)


def describe_exception(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
