"""The callback through which a long operation reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the completed units and the total units (0 if unknown)."""


def ignore_progress(stage: str, done: int, total: int) -> None:
    """Discard a progress report. This is the default `Progress` callback."""
