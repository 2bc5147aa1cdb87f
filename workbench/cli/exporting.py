"""The command that exports a project as another toolkit's system."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli import options
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages, progress_bar
from workbench.project import read_project
from workbench.system_export import TOOLKITS, export_project


def export_system(
    project: Annotated[
        Path,
        PathRole.PROJECT,
        typer.Argument(
            metavar="PROJECT", help="The project's directory or file, or a toolkit's configuration."
        ),
    ],
    toolkit: Annotated[
        str, options.declare_choice("--to", tuple(TOOLKITS), "The toolkit to export to.")
    ],
    output_directory: Annotated[
        Path,
        PathRole.OUTPUT,
        typer.Option("-o", "--output", metavar="DIRECTORY", help="A new or empty directory."),
    ],
    without: options.Without = None,
    jobs: options.UnusedJobs = None,
) -> None:
    stored = read_project(project, options.split_values(without or ()))
    with progress_bar() as progress:
        exported = export_project(stored, toolkit, output_directory, progress=progress)
    print_messages([str(exported), *exported.differences])
