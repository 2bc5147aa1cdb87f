"""The worker tasks that save and pack a project."""

import shutil
from pathlib import Path
from typing import NamedTuple

from engine.core.atomic import file_transaction, lock_file
from engine.core.errors import InputError
from engine.core.files import (
    find_unused_path,
    open_input,
    open_output,
    read_text,
)
from engine.core.progress import Progress
from workbench.experiments.storage import archive_runs
from workbench.packing import pack_project
from workbench.project import (
    Project,
    examples,
    read_project,
    write_project,
)


class SaveResult(NamedTuple):
    copies: dict[Path, Path]
    """The permanent copy of each temporary file of the project."""
    content: Project
    """The project as its file now stores it."""
    notes: list[str]


def save_project(
    project: Project,
    file: Path,
    scratch: Path,
    previous_file: Path | None,
    expected: Project | None,
    *,
    progress: Progress,
) -> SaveResult:
    """Write `project` to `file`, with the comments of the `previous_file` that it came from.

    Files in `scratch` or in an example are temporary, so they are copied to the directory of `file`
    under unused names. If `expected` is given, `file` must still contain that project.
    """
    copies: dict[Path, Path] = {}
    is_same_file = previous_file is not None and previous_file.resolve() == file.resolve()
    with lock_file(file), file_transaction():
        if expected and has_changed_on_disk(file, expected):
            raise InputError(
                file, None, "another program has just changed the project file; save again"
            )
        for path in sorted(project.get_paths()):
            if examples.is_bundled_example(path) or scratch.resolve() in path.resolve().parents:
                sibling_path = file.with_name(f"{file.stem}.{path.name}")
                copies[path] = find_unused_path(sibling_path, list(copies.values()))
                with open_input(path) as source, open_output(copies[path]) as destination:
                    shutil.copyfileobj(source, destination)
        has_template = previous_file is not None and previous_file.is_file()
        template = read_text(previous_file) if previous_file and has_template else ""
        write_project(project.replace_paths(copies), file, template)
    archive = None if is_same_file else archive_runs(file)
    archive_notes = [f"The runs of the replaced project are now in {archive}"] if archive else []
    return SaveResult(copies, read_project(file), [f"Saved the project as {file}", *archive_notes])


def pack_open_project(
    project: Project, file: Path | None, destination: Path, *, progress: Progress
) -> list[str]:
    return [str(pack_project(file, destination, project=project, progress=progress))]


def has_changed_on_disk(file: Path, expected: Project) -> bool:
    """Return whether `file` holds another project than `expected`, or other text."""
    try:
        return read_project(file) != expected
    except InputError:
        return file.exists()
