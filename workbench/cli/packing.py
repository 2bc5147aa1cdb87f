"""The command that packs a project."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli import options
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages, progress_bar
from workbench.packing import pack_project


def pack_project_command(
    project: Annotated[
        Path,
        PathRole.PROJECT,
        typer.Argument(metavar="PROJECT", help="The project's directory or file."),
    ],
    destination: Annotated[
        Path,
        PathRole.OUTPUT,
        typer.Option("-o", "--output", metavar="PATH", help="A new directory, or a new .zip file."),
    ],
    omits_corpus: Annotated[
        bool, typer.Option("--no-corpus", help="Leave out the training and development data.")
    ] = False,
    jobs: options.UnusedJobs = None,
) -> None:
    with progress_bar() as progress:
        packed = pack_project(
            project, destination, includes_corpus=not omits_corpus, progress=progress
        )
    print_messages([str(packed)])
