"""The open project, and how it differs from its file."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.core.errors import EspalierError
from workbench.project import CorpusFiles, Project, read_project
from workbench.tasks import project_tasks
from workbench.workers.signals import create_signal


class ProjectState:
    current: Project
    """What saving would write. It keeps the entries of files that have not loaded."""
    stored: Project
    """The project as it was last opened or saved."""
    file: Path | None
    file_content: Project | None
    """What `file` held when this session last read or wrote it."""

    changed = create_signal()
    opened = create_signal()
    saved = create_signal(Path)
    file_used = create_signal(Path)
    """A project or a grammar was opened or saved."""

    def __init__(self) -> None:
        self.reset(Project(), None)

    @property
    def is_unsaved(self) -> bool:
        return self._get_saved_parts(self.current) != self._get_saved_parts(self.stored)

    @property
    def has_changed_on_disk(self) -> bool:
        """Whether another program has changed `file` since this session read or wrote it."""
        file, content = self.file, self.file_content
        return bool(file and content and project_tasks.has_changed_on_disk(file, content))

    def reset(self, project: Project, file: Path | None) -> None:
        self.current = self.stored = project
        self.file, self.file_content = file, None
        with suppress(EspalierError):
            self.file_content = read_project(file) if file else None

    def update(self, **sections: Any) -> None:
        self.current = replace(self.current, **sections)
        self.changed.emit()

    def update_model(self, **fields: Any) -> None:
        self.update(model=replace(self.current.model, **fields))

    def record_save(self, project: Project, file: Path, saved: project_tasks.SaveResult) -> None:
        """Record that `project` has been written to `file`."""
        self.current, self.stored = (
            self.current.replace_paths(saved.copies),
            project.replace_paths(saved.copies),
        )
        self.file, self.file_content = file, saved.content
        self.file_used.emit(file)
        self.changed.emit()
        self.saved.emit(file)

    def record_links_file(self, corpus: CorpusFiles, path: Path) -> None:
        """Record that the links of `corpus` are in `path`, as the project file now says too."""
        if self.stored.corpus == corpus:
            self.stored = replace(self.stored, corpus=replace(corpus, links=path))
        if (content := self.file_content) and content.corpus == corpus:
            self.file_content = replace(content, corpus=replace(corpus, links=path.resolve()))
        self.update(corpus=replace(corpus, links=path))

    def _get_saved_parts(self, project: Project) -> tuple[object, ...]:
        """Return the parts of `project` whose change counts as unsaved.

        The input, its settings and the cursor never count. With no `file`, only edits do.
        """
        paths = Project(corpus=project.corpus, model=project.model).get_paths()
        files, debugger = {path.resolve() for path in paths}, project.debugger
        return project.model.edits, debugger.trees, self.file and (files, debugger.breakpoints)
