"""Exports a project as a system that Moses, cdec, Joshua or Travatar runs with the same scores.

`description.py` reduces a translator to a `SystemModel`, which each toolkit's module checks and
writes. A `Toolkit` record in `TOOLKITS` is offered by the command and by the dialog.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from engine.core.atomic import check_new_directory, create_directory_atomically
from engine.core.errors import EspalierError
from engine.core.files import FilePath, write_text
from engine.core.progress import Progress, ignore_progress
from engine.search import Translator
from workbench.model import load_translator
from workbench.project import Project, read_project
from workbench.system_export.cdec import CDEC
from workbench.system_export.description import describe_model
from workbench.system_export.inputs import write_inputs
from workbench.system_export.joshua import JOSHUA
from workbench.system_export.model import UnsupportedModel as UnsupportedModel
from workbench.system_export.moses import MOSES
from workbench.system_export.readme import README_NAME, format_readme
from workbench.system_export.toolkit import Toolkit
from workbench.system_export.travatar import TRAVATAR

TOOLKITS = {toolkit.name: toolkit for toolkit in (MOSES, CDEC, JOSHUA, TRAVATAR)}

_NO_PROJECT = Project()


class ExportedSystem(NamedTuple):
    configuration: Path
    """The toolkit's configuration file, such as moses.ini."""
    differences: list[str]
    """Each way in which the toolkit's results can differ from Espalier's, as in the README."""

    def __str__(self) -> str:
        readme = self.configuration.with_name(README_NAME)
        return f"exported the system as {self.configuration}; {readme.name} says how to run it"


def export_project(
    project: Project | FilePath,
    toolkit: str,
    output_directory: FilePath,
    *,
    progress: Progress = ignore_progress,
) -> ExportedSystem:
    """Write `project`, with its edits, input and references, as a system for `toolkit`.

    `output_directory` must be new or empty, and a failure leaves nothing in it. Raise
    `UnsupportedModel` if `toolkit` cannot hold the model.
    """
    _get_toolkit(toolkit)
    check_new_directory(Path(output_directory))
    project = project if isinstance(project, Project) else read_project(project)
    translator = load_translator(project.model, progress, project.decode.parsing)
    return export_translator(translator, toolkit, output_directory, project, progress=progress)


def export_translator(
    translator: Translator,
    toolkit: str,
    output_directory: FilePath,
    project: Project = _NO_PROJECT,
    *,
    progress: Progress = ignore_progress,
) -> ExportedSystem:
    """Export `translator` as `export_project` does, with the decoder and the input of `project`."""
    target, output_directory = _get_toolkit(toolkit), Path(output_directory)
    with _attribute_refusal(target), create_directory_atomically(output_directory) as directory:
        target.check_model(model := describe_model(translator, project))
        progress("Writing the input", 0, 0)
        differences = write_inputs(translator, project, model, target, directory)
        written = target.write_model(model, directory, progress)
        written = written._replace(differences=[*written.differences, *differences])
        write_text(directory / README_NAME, format_readme(model, target, written))
    return ExportedSystem(output_directory / target.configuration_name, written.differences)


def find_refusals(translator: Translator, project: Project = _NO_PROJECT) -> dict[str, str]:
    """Return the cause for each toolkit that cannot hold `translator`, by the toolkit's name."""
    try:
        model = describe_model(translator, project)
    except UnsupportedModel as error:
        return dict.fromkeys(TOOLKITS, str(error))
    causes = {}
    for name, toolkit in TOOLKITS.items():
        try:
            toolkit.check_model(model)
        except UnsupportedModel as error:
            causes[name] = str(error)
    return causes


def _get_toolkit(name: str) -> Toolkit:
    if name not in TOOLKITS:
        raise EspalierError(f"toolkit must be one of {', '.join(TOOLKITS)}, got {name!r}")
    return TOOLKITS[name]


@contextmanager
def _attribute_refusal(toolkit: Toolkit) -> Iterator[None]:
    try:
        yield
    except UnsupportedModel as error:
        raise UnsupportedModel(f"cannot export to {toolkit.title}: {error}") from None
