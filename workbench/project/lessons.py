"""The lessons of the start page: each is a bundled example and a list of bookmarked steps."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from workbench.project.examples import EXAMPLES_DIRECTORY


@dataclass(frozen=True)
class LessonStep:
    text: str
    view: str | None = None
    """The ID of the view to show, or None to stay in the current view."""
    mode: int = 0
    step: int | None = None
    """The step of the view's stepper. A negative value counts from the end."""
    panel: str | None = None
    action: str | None = None
    """The ID of an action to trigger once the view is shown."""


@dataclass(frozen=True)
class Lesson:
    id: str
    title: str
    example_directory: Path
    steps: tuple[LessonStep, ...]


def read_lessons() -> list[Lesson]:
    text = EXAMPLES_DIRECTORY.with_name("lessons.toml").read_text("utf-8")
    return [
        Lesson(
            table["id"],
            table["title"],
            EXAMPLES_DIRECTORY / table["example"],
            tuple(LessonStep(**step) for step in table["steps"]),
        )
        for table in tomllib.loads(text)["lesson"]
    ]
