"""Stores a project's experiments in a directory beside its file, as one JSON file each."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.core.atomic import lock_file
from engine.core.errors import EspalierError, InputError
from engine.core.files import (
    FilePath,
    find_unused_path,
    format_relative_path,
    read_text,
    write_text,
)
from engine.core.format_version import get_version_error
from engine.core.record_keys import RecordKeys
from workbench.experiments.model_record import parse_model_record, serialize_model_record
from workbench.experiments.reports import summary
from workbench.experiments.results import TRIAL_KEYS, Attempt, Experiment, Run, Sentence
from workbench.project import Project, get_project_file

VERSION = 1
TRANSLATIONS_FILE_NAME = "translations.json"

_SENTENCE_KEYS = RecordKeys(Sentence, "text", "words", "depth", "reference")
_ATTEMPT_KEYS = RecordKeys(
    Attempt,
    "text",
    "score",
    "seconds",
    "nodes",
    "edges",
    "items",
    "hyperedges",
    "hook_steps",
    "plain_hyperedges",
)

SavedExperiment = tuple[Path | None, Experiment]
"""An experiment, after the path of its file or None if it was not saved."""


def get_runs_directory(project: FilePath) -> Path:
    file = get_project_file(project).resolve()
    return file.with_name(f"{file.stem}.runs")


def create_runs_directory(directory: Path) -> None:
    try:
        directory.mkdir(exist_ok=True)
    except OSError as error:
        cause = f"cannot create the directory for runs: {error.strerror}"
        raise InputError(directory, None, cause) from None


def list_stored_files(directory: Path) -> list[Path]:
    """Return the experiments and the translations that are stored in `directory`."""
    translations = directory / TRANSLATIONS_FILE_NAME
    return [*list_experiment_files(directory).values(), *[translations] * translations.is_file()]


def list_experiment_files(directory: Path) -> dict[int, Path]:
    """Return the experiment files in `directory` by number, in ascending order."""
    files = (path for path in directory.glob("*.json") if path.stem.isdecimal())
    return dict(sorted((int(path.stem), path) for path in files))


def save_experiment(experiment: Experiment, directory: Path) -> Path:
    """Write `experiment` to `directory` under the next number, and return its path."""
    create_runs_directory(directory)
    with lock_file(directory):
        path = directory / f"{max(list_experiment_files(directory), default=0) + 1}.json"
        write_experiment(experiment, path)
    return path


def archive_runs(project: Path) -> Path | None:
    """Rename the runs of a `project` that is being replaced by another. Return their new path."""
    if not list_stored_files(directory := get_runs_directory(project)):
        return None
    try:
        return directory.rename(find_unused_path(directory.with_name(f"{directory.name}.previous")))
    except OSError as error:
        raise InputError(
            directory, None, f"cannot rename the directory: {error.strerror}"
        ) from None


def list_project_files(project: Project, file: Path | None) -> list[Path]:
    """Return every file that belongs to `project`, which is stored in `file` if it is stored."""
    return [
        *project.get_paths(),
        *([file, *list_stored_files(get_runs_directory(file))] if file else []),
    ]


def save_snapshots(
    snapshots: Iterable[Experiment], directory: Path | None
) -> Iterator[SavedExperiment]:
    """Save and yield each of the `snapshots` of an experiment, so an interruption loses one run.

    Nothing is saved if `directory` is None. A write error becomes a note of the experiment.
    """
    path, write_errors = None, []
    for experiment in snapshots:
        try:
            if path:
                write_experiment(experiment, path)
            elif directory:
                path = save_experiment(experiment, directory)
        except InputError as error:  # The results are still usable.
            write_errors = [str(error)]
        yield path, replace(experiment, notes=[*experiment.notes, *write_errors])


def write_experiment(experiment: Experiment, path: Path, base: Path | None = None) -> None:
    """Write `experiment` to `path`. Its paths are relative to `base`, or to that file's parent."""

    def format_project_path(project: Path) -> str:
        return format_relative_path(project, (base or path.parent).resolve())

    def serialize_run(run: Run) -> dict[str, Any]:
        attempts = [
            attempt if isinstance(attempt, str) else _ATTEMPT_KEYS.to_dict(attempt)
            for attempt in run.attempts
        ]
        fields = {"trial": TRIAL_KEYS.to_dict(run.trial), "bleu": run.bleu, "attempts": attempts}
        return fields if run.rule_count is None else fields | {"rules": run.rule_count}

    document: dict[str, Any] = {
        "format": VERSION,
        "started": experiment.started,
        "systems": {
            name: file and format_project_path(file) for name, file in experiment.systems.items()
        },
        "notes": experiment.notes,
        "sentences": list(map(_SENTENCE_KEYS.to_dict, experiment.sentences)),
        "runs": list(map(serialize_run, experiment.runs)),
    }
    if experiment.models:
        document["models"] = {
            name: serialize_model_record(model) for name, model in experiment.models.items()
        }
    write_text(path, json.dumps(document, ensure_ascii=False) + "\n")


def read_experiment(path: Path) -> Experiment:
    def parse_document(document: dict[str, Any]) -> Experiment:
        experiment = _parse_experiment(document, path.parent.resolve())
        summary(experiment)  # Building the summary validates every value.
        return experiment

    return read_stored_document(path, VERSION, "an experiment", parse_document)


def read_stored_document[Content](
    path: Path, version: int, description: str, parse: Callable[[dict[str, Any]], Content]
) -> Content:
    """Return `parse` of the JSON object in `path`, whose format must be at most `version`.

    Invalid content raises an `InputError` that says that the file is not `description`.
    """
    try:
        document = json.loads(read_text(path).rstrip())
        if cause := get_version_error(document["format"], version):
            raise InputError(path, None, cause)
        return parse(document)
    except json.JSONDecodeError as error:
        raise InputError(path, error.lineno, f"not {description}: {error.msg}") from None
    except InputError:
        raise
    except (AttributeError, EspalierError, LookupError, TypeError, ValueError) as error:
        raise InputError(path, None, f"not {description}, or a damaged one: {error!r}") from None


def _parse_experiment(document: dict[str, Any], directory: Path) -> Experiment:
    def parse_attempt(fields: dict[str, Any] | str) -> Attempt | str:
        if isinstance(fields, str):
            return fields
        return _ATTEMPT_KEYS.from_dict({**fields, "hyperedges": tuple(fields["hyperedges"])})

    return Experiment(
        document["started"],
        list(map(_SENTENCE_KEYS.from_dict, document["sentences"])),
        {name: file and (directory / file).resolve() for name, file in document["systems"].items()},
        [
            Run(
                TRIAL_KEYS.from_dict(run["trial"]),
                list(map(parse_attempt, run["attempts"])),
                run["bleu"],
                run.get("rules"),
            )
            for run in document["runs"]
        ],
        document["notes"],
        {name: parse_model_record(fields) for name, fields in document.get("models", {}).items()},
    )
