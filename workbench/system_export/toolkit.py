"""The record that describes a toolkit to the exporter, and the checks that toolkits share."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from engine.core.progress import Progress
from engine.corpus import Tree
from workbench.system_export.language_models import Escape
from workbench.system_export.model import ModelKind, SystemModel, Table, UnsupportedModel


class WrittenSystem(NamedTuple):
    """What a toolkit's writer reports for the README."""

    feature_sources: Mapping[str, str]
    """The features that the toolkit numbers, and the names that they have in the project."""
    differences: list[str]
    """Each way in which the toolkit's results can differ, as whole sentences."""


class Toolkit(NamedTuple):
    name: str
    title: str
    configuration_name: str
    command: str
    """The shell command that starts the decoder in the export's directory."""
    check_model: Callable[[SystemModel], None]
    """Raises `UnsupportedModel` with a cause whose subject, `it`, is the toolkit."""
    write_model: Callable[[SystemModel, Path, Progress], WrittenSystem]
    escape_word: Escape
    escaping_note: str
    """The README's sentences on the escapes that new input needs."""
    escapes_output: bool = True
    """Whether the decoder's translations keep the escapes, so that the references need them."""
    format_tree: Callable[[Tree], str] = str
    binarizations: tuple[str, ...] = ("none",)
    """The binarizations that the decoder applies to its input trees."""
    empty_tree: str = ""
    """The input line for a failed parse."""
    skips_empty_lines: bool = False


def reject_phrase_reordering(model: SystemModel, cause: str) -> None:
    """Raise `UnsupportedModel` with `cause` unless `model` could do without a phrase decoder."""
    if model.reorderings:
        raise UnsupportedModel("it has no lexicalized reordering")
    if model.kind is ModelKind.PHRASE_BASED and model.distortion_limit:
        raise UnsupportedModel(f"{cause}; only a distortion limit of 0 can be exported")


def describe_pruned_tables(tables: Iterable[Table]) -> list[str]:
    return [
        f"A table was cut to the best {limit} rules of each source side under the present weights."
        for limit in sorted({table.rule_limit for table in tables} - {0})
    ]


def format_number(value: float) -> str:
    """Format `value` without the last digits, which hold the rounding errors of a conversion."""
    return f"{value + 0.0:.12g}"
