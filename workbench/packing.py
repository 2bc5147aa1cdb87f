"""Packs a project: a copy of it and of all its files, which opens wherever it is moved."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from engine.core.atomic import create_directory_atomically
from engine.core.errors import InputError
from engine.core.files import FilePath, find_unused_path, read_entry_lines, read_text, write_lines
from engine.core.progress import Progress, ignore_progress
from engine.corpus.segments import replace_grammar_paths
from workbench.analysis.storage import StoredTranslations, read_translations, write_translations
from workbench.experiments import storage
from workbench.project import (
    FILE_NAME,
    Decoding,
    ModelFiles,
    Project,
    find_system_file,
    get_project_file,
    read_project,
    write_project,
)
from workbench.project.system_files import find_sentence_grammar
from workbench.reporting.formatting import format_count
from workbench.training.output_files import OUTPUT_FILES

_ARCHIVE_SUFFIX = ".zip"


class Packed(NamedTuple):
    file_count: int
    byte_count: int
    destination: Path

    def __str__(self) -> str:
        size = f"{self.byte_count / 1e6:,.1f} MB"
        return f"packed {format_count(self.file_count, 'file')} ({size}) into {self.destination}"


def pack_project(
    path: FilePath | None,
    destination: FilePath,
    *,
    project: Project | None = None,
    includes_corpus: bool = True,
    progress: Progress = ignore_progress,
) -> Packed:
    """Copy the project at `path`, with its files and runs, to `destination`.

    `destination` is a new or empty directory, or a new `.zip` file. `project`, if given, is packed
    instead of what `path` stores. A failure leaves nothing at `destination`.
    """
    file, destination = (
        None if path is None else get_project_file(path),
        Path(destination).absolute(),
    )
    project = project or read_project(path or FILE_NAME)
    file = None if path and find_system_file(path) else file
    if not includes_corpus:
        training = project.training and replace(
            project.training, dev_source=None, dev_references=(), lm_texts=()
        )
        project = replace(project, corpus=None, training=training)
    if missing_paths := project.find_missing_paths():
        raise InputError(
            missing_paths[0], None, "the project's file is missing, so it cannot be packed"
        )
    is_archive = destination.suffix.lower() == _ARCHIVE_SUFFIX
    if destination.exists() and (
        is_archive or not destination.is_dir() or any(destination.iterdir())
    ):
        raise InputError(destination, None, "the path exists; choose a new directory or .zip file")
    name = destination.stem if is_archive else destination.name
    create_output = _create_archive if is_archive else create_directory_atomically
    with create_output(destination) as directory:
        _copy_project(project, file, directory, destination.with_name(name), progress)
        sizes = [path.stat().st_size for path in directory.rglob("*") if path.is_file()]
        if is_archive:
            progress("Compressing", 0, 0)
    return Packed(len(sizes), sum(sizes), destination)


@contextmanager
def _create_archive(destination: Path) -> Iterator[Path]:
    """Yield a temporary directory, which is zipped as `destination` if the block succeeds."""
    name = destination.stem
    try:
        with tempfile.TemporaryDirectory(prefix=".packing-", dir=destination.parent) as scratch:
            (directory := Path(scratch, "content", name)).mkdir(parents=True)
            yield directory
            archive = shutil.make_archive(str(Path(scratch, name)), "zip", directory.parent, name)
            Path(archive).rename(destination)
    except OSError as error:
        raise InputError(
            error.filename or destination, None, f"cannot pack the project: {error.strerror}"
        ) from None


def _copy_project(
    project: Project, file: Path | None, directory: Path, final_directory: Path, progress: Progress
) -> None:
    """Copy `project` into `directory`, which will be moved or unpacked to `final_directory`."""
    reserved_paths = directory / FILE_NAME, storage.get_runs_directory(directory / FILE_NAME)
    training_paths = [directory / name for name in OUTPUT_FILES]
    copies: dict[Path, Path] = {}
    paths = sorted(project.get_paths())
    for index, path in enumerate(paths):
        progress("Copying files", index, len(paths))
        # Retraining would replace a user's own file that had the name of one of its outputs.
        is_external = not (file and path.parent.samefile(file.parent))
        copies[path] = find_unused_path(
            directory / path.name, (*reserved_paths, *training_paths * is_external)
        )
        shutil.copy2(path, copies[path])
    if input_path := project.decode.input:
        _copy_sentence_grammars(input_path, copies[input_path], project.model)
    write_project(
        project.replace_paths(copies), directory, read_text(file) if file and file.is_file() else ""
    )
    if file:
        _copy_runs(file, directory, final_directory, copies)


def _copy_sentence_grammars(input_path: Path, copy_path: Path, files: ModelFiles) -> None:
    """Copy the grammars that the input names, and make its copy at `copy_path` name the copies."""

    @cache
    def copy_grammar(path: Path) -> Path:
        (directory := copy_path.with_name(f"{copy_path.name}.grammars")).mkdir(exist_ok=True)
        copy = find_unused_path(directory / path.name)
        shutil.copy2(find_sentence_grammar(path, input_path, files), copy)
        return copy.relative_to(copy_path.parent)

    try:
        lines = read_entry_lines(input_path)
    except InputError:  # It is copied as it is.
        return
    if (new_lines := [replace_grammar_paths(line, copy_grammar) for line in lines]) != lines:
        write_lines(copy_path, new_lines)


def _copy_runs(
    file: Path, directory: Path, final_directory: Path, copies: Mapping[Path, Path]
) -> None:
    base = storage.get_runs_directory(final_directory / FILE_NAME)
    source, destination = map(storage.get_runs_directory, (file, directory / FILE_NAME))
    for path in storage.list_experiment_files(source).values():
        storage.create_runs_directory(destination)
        storage.write_experiment(storage.read_experiment(path), destination / path.name, base)
    if (source / storage.TRANSLATIONS_FILE_NAME).is_file():
        # A run holds its inputs and references, so it needs no file that is not packed.
        latest, baseline = (
            run and replace(run, settings=_relocate_files(run.settings, copies))
            for run in read_translations(source)
        )
        assert latest
        write_translations(StoredTranslations(latest, baseline), destination)


def _relocate_files(settings: Decoding, copies: Mapping[Path, Path]) -> Decoding:
    project = Project(decode=settings)
    return project.replace_paths({path: copies.get(path) for path in project.get_paths()}).decode
