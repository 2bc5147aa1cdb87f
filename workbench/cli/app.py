"""The Typer application, with the commands that need no engine: open and examples."""

from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from engine.core.errors import EspalierError
from workbench.cli.groups import expand_option_groups
from workbench.cli.index import COMMANDS
from workbench.cli.qt_check import require_qt

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def run_default_command(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A workbench for synchronous grammars. With no command, opens the window."""
    if show_version:
        from importlib.metadata import version

        print(f"espalier {version('espalier-workbench')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        open_window([])


@app.command("open")
def open_window(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", exists=True)],
) -> None:
    """Open the window on a project or on files."""
    require_qt()
    from workbench.ui.shell import application

    raise typer.Exit(application.run(paths))


@app.command("examples")
def copy_example_projects(
    output_directory: Annotated[
        Path, typer.Argument(metavar="DIRECTORY", help="The directory to copy the examples to.")
    ] = Path("examples"),
) -> None:
    """Copy the bundled example projects to a directory."""
    from workbench.project.examples import copy_examples  # It loads the engine; --help must not.

    print(*copy_examples(output_directory), sep="\n")


class _StrictCommand(TyperCommand):
    """Rejects a repeated option, of which Typer would keep only the last value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, occurrences = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(occurrences).items():
            if count == 1 or not isinstance(option, TyperOption) or option.multiple:
                continue
            if option.secondary_opts or not option.is_flag:
                names = "/".join([*option.opts, *option.secondary_opts])
                raise EspalierError(f"{names} takes one value, and was given {count} times")
        return super().parse_args(ctx, args)


def run_command_line(arguments: list[str]) -> None:
    """Run the command line `arguments`, importing only the module of the command that they name."""
    for name, (module_name, function_name, summary) in COMMANDS.items():
        command: Callable[..., None] = lambda: None  # noqa: E731
        if name in arguments:
            module = import_module(f"workbench.cli.{module_name}")
            command = expand_option_groups(getattr(module, function_name))
        app.command(name, help=summary, cls=_StrictCommand)(command)
    app(arguments, prog_name="espalier")
