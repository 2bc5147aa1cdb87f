"""Runs an experiment on project files, for the command line and the window's worker."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from engine.core.files import open_input
from engine.core.progress import Progress
from workbench.evaluation import read_references
from workbench.experiments.results import Experiment
from workbench.experiments.running import Plan, System, run_trials
from workbench.model import load_translator
from workbench.project import FILE_NAME, Project, find_system_file, get_project_file, read_project
from workbench.project.system_files import check_system
from workbench.systems import TOOLKITS
from workbench.translation.inputs import read_sources


class Setup(NamedTuple):
    project: Project
    """The first system, with the input and the references."""
    project_path: Path | None
    other_project_paths: Sequence[Path]
    """The project paths of the other systems."""
    plan: Plan
    max_inputs: int | None
    """The maximum number of inputs to translate, or None for all."""


def get_system_name(project: Path | None) -> str:
    if project is None:
        return "model"
    file = _find_file(project)
    usual_names = FILE_NAME, *(toolkit.file_name for toolkit in TOOLKITS)
    return file.parent.name if file.name in usual_names else file.stem


def _find_file(project: Path) -> Path:
    return (find_system_file(project) or get_project_file(project)).resolve()


def run_experiment_setup(
    setup: Setup, jobs: int | None = None, *, progress: Progress
) -> Iterator[Experiment]:
    """Yield the experiment of `setup` after each run. Systems are loaded one at a time."""
    project, settings = setup.project, setup.project.decode
    assert settings.input
    other_projects = {_find_file(path): read_project(path) for path in setup.other_project_paths}
    for other in other_projects.values():  # Report a missing file before any decoding.
        check_system(other.model)
        for path in other.model.list_paths():
            with open_input(path):
                pass
    translator = load_translator(project.model, progress, settings.parsing)
    input_file, inputs = read_sources(settings.input, translator, project, tokenizes=False)
    vocabulary = translator.original.names
    references = (
        read_references(settings.references, input_file, vocabulary, settings.reference_format)
        if settings.references
        else []
    )

    def load_systems() -> Iterator[System]:
        names = [get_system_name(setup.project_path)]
        yield System(names[0], translator, None, project.model.edits)
        for path, other in other_projects.items():
            name = get_system_name(path)
            names.append(f"{name} ({len(names) + 1})" if name in names else name)
            other_translator = load_translator(other.model, progress, other.decode.parsing)
            yield System(names[-1], other_translator, path, other.model.edits)

    data = inputs[: setup.max_inputs], references[: setup.max_inputs]
    return run_trials(load_systems(), *data, setup.plan, jobs, progress)
