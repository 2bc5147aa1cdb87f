"""Lets a command take a group of options as one argument."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

from workbench.cli.path_checks import check_paths


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` so that Typer sees each field of a dataclass parameter as a parameter.

    The wrapper also checks the paths among the arguments before it calls `command`.
    """
    declared = inspect.signature(command, eval_str=True).parameters
    groups = {
        name: inspect.signature(parameter.annotation, eval_str=True).parameters
        for name, parameter in declared.items()
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)
    }
    expanded = [
        parameter
        for name in declared
        for parameter in groups.get(name, {name: declared[name]}).values()
    ]

    @wraps(command)
    def run_command(**values: Any) -> None:
        check_paths(expanded, values)
        for name, members in groups.items():
            values[name] = declared[name].annotation(**{key: values.pop(key) for key in members})
        command(**values)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in expanded]
    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in expanded}
    return run_command
