"""No command name or flag depends on a Python identifier, and --help loads no engine code."""

import inspect
import subprocess
import sys
from importlib import import_module
from typing import get_args

import pytest
from typer.models import ArgumentInfo, ParameterInfo

from workbench.cli.groups import expand_option_groups
from workbench.cli.index import COMMANDS


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_every_parameter_declares_its_flag_or_metavar(command):
    module = import_module(f"workbench.cli.{command.module_name}")
    function = expand_option_groups(getattr(module, command.function_name))
    for name, parameter in inspect.signature(function).parameters.items():
        [declaration] = (
            item for item in get_args(parameter.annotation) if isinstance(item, ParameterInfo)
        )
        if isinstance(declaration, ArgumentInfo):
            assert declaration.metavar, name
        else:  # Within `Annotated`, Typer stores the first flag as `default`.
            assert str(declaration.default).startswith("-"), name


def test_help_imports_neither_a_command_nor_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "workbench", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "workbench.cli.index" in modules
    assert not modules & {"numpy", "workbench.project", "workbench.cli.options"}
