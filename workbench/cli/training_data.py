"""The option group that selects the data of `train`, besides its corpus."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from workbench.cli import options
from workbench.project import DataSettings
from workbench.training.selection import DEFAULT_MAX_LENGTH_RATIO, DEFAULT_MAX_SENTENCE_LENGTH


@dataclass(frozen=True)
class DataOptions:
    lm_texts: Annotated[
        list[Path] | None,
        options.declare_file(
            "--lm-text", "Target-language text for a further language model; may be repeated."
        ),
    ] = None
    lms: Annotated[
        list[Path] | None,
        options.declare_file("--lm", "An existing further language model; may be repeated."),
    ] = None
    holdout: Annotated[
        int | None,
        typer.Option(
            "--holdout",
            min=0,
            metavar="N",
            help="Set N pairs aside to tune on, and N more to report a test score.",
        ),
    ] = None
    max_sentence_length: Annotated[
        int | None,
        typer.Option(
            "--max-sentence-length",
            min=0,
            max=10**6,
            metavar="N",
            help="Leave out pairs with more tokens on a side; 0 is no limit.",
            show_default=f"{DEFAULT_MAX_SENTENCE_LENGTH} for unaligned text",
        ),
    ] = None
    max_length_ratio: Annotated[
        float | None,
        typer.Option(
            "--max-length-ratio",
            metavar="X",
            help="Leave out pairs whose length ratio is X times the median or 1/X; 0 is no limit.",
            show_default=f"{DEFAULT_MAX_LENGTH_RATIO:g} for unaligned text",
        ),
    ] = None

    def get_settings(self, previous: DataSettings | None) -> DataSettings:
        """Return the `previous` settings, overridden by the options that are given."""
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in vars(self).items()
            if value not in (None, [])
        }
        return replace(previous.get_data_settings() if previous else DataSettings(), **values)
