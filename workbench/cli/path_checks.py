"""Checks the paths of any command before it starts, so that no output can replace an input."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from inspect import Parameter
from pathlib import Path
from typing import Any, get_args

from engine.core.errors import EspalierError, InputError
from engine.core.files import check_output_path

STANDARD_STREAM = Path("-")


class PathRole(Enum):
    """Marks a parameter's annotation. A path that has no role is an input file."""

    OUTPUT = auto()
    PROJECT = auto()
    CORPUS_SIDE = auto()
    """An input that may share standard input with the other side, as one file can hold both."""


def check_paths(parameters: Iterable[Parameter], values: Mapping[str, Any]) -> None:
    """Raise `EspalierError` if the `values` of a command's `parameters` would lose a file."""
    inputs, outputs, projects = list[Path](), list[Path](), list[Path]()
    stdin_roles: list[PathRole | None] = []
    for parameter in parameters:
        value, metadata = values[parameter.name], get_args(parameter.annotation)
        paths = [
            path
            for path in (value if isinstance(value, list) else [value])
            if isinstance(path, Path)
        ]
        if PathRole.OUTPUT in metadata:
            outputs += paths
        elif PathRole.PROJECT in metadata:
            projects += paths
        else:
            inputs += paths
            role = PathRole.CORPUS_SIDE if PathRole.CORPUS_SIDE in metadata else None
            stdin_roles += [role] * paths.count(STANDARD_STREAM)
    if len(stdin_roles) > 1 and set(stdin_roles) != {PathRole.CORPUS_SIDE}:
        raise EspalierError("standard input (-) can be used for only one of the files")
    for index, output in enumerate(outputs):
        if output.resolve() in map(Path.resolve, outputs[:index]):
            raise InputError(
                output, None, "two outputs have this same path; give each its own file"
            )
        if not output.parent.is_dir():
            raise InputError(output, None, "cannot write the file: No such file or directory")
        if output != STANDARD_STREAM and output.is_file():
            check_output_path(output, inputs)
            check_output_path(output, _list_project_files(projects))
            if stdin_roles and os.path.samestat(output.stat(), os.fstat(sys.stdin.fileno())):
                check_output_path(output, [output])


def _list_project_files(projects: Iterable[Path]) -> Iterator[Path]:
    from workbench.experiments.storage import list_project_files
    from workbench.project import get_project_file, read_project

    for path in projects:
        with suppress(InputError):  # The command itself reports a project that it cannot read.
            yield from list_project_files(read_project(path), get_project_file(path))
