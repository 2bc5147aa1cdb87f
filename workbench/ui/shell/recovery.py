"""Autosaves unsaved work, and offers to recover it after a crash.

Each window locks its own directory, so a directory that can be locked has been abandoned.
"""

import json
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QWidget

from engine.core.atomic import file_transaction
from engine.core.errors import EspalierError
from engine.core.files import read_text, write_text
from engine.corpus.links import Link
from workbench.project import Project, read_project, write_project
from workbench.session.context import SCRATCH_PREFIX
from workbench.session.session import Session
from workbench.ui.widgets.prompts import show_prompt

_AUTOSAVE_DELAY_MS = 1500
_STATE_FILE_NAME = "rest.json"


@dataclass(frozen=True)
class _Snapshot:
    project: Project
    file: Path | None
    text: str | None
    links: list[tuple[int, Link, bool]]
    """The edited links, as (pair index, link, whether the link is present)."""
    digest: int | None
    """The digest of the corpus that `links` belong to."""
    scratch: Path
    """The directory of generated files that have not been saved."""

    def write(self, directory: Path) -> None:
        write_project(self.project, directory)
        state = {"file": self.file and str(self.file), "text": self.text, "links": self.links}
        write_text(
            directory / _STATE_FILE_NAME,
            json.dumps(state | {"digest": self.digest, "scratch": str(self.scratch)}),
        )

    @staticmethod
    def read(directory: Path) -> _Snapshot:
        state = json.loads(read_text(directory / _STATE_FILE_NAME))
        links = [(pair, tuple(link), is_present) for pair, link, is_present in state["links"]]
        file, scratch = state["file"] and Path(state["file"]), Path(state["scratch"])
        return _Snapshot(
            read_project(directory), file, state["text"], links, state["digest"], scratch
        )

    def discard(self, directory: Path) -> None:
        shutil.rmtree(directory, ignore_errors=True)
        if self.scratch.name.startswith(SCRATCH_PREFIX):
            shutil.rmtree(self.scratch, ignore_errors=True)


class Recovery(QObject):
    def __init__(self, window: QWidget, session: Session, root_directory: Path) -> None:
        super().__init__(window)
        self._window, self._session, self._root_directory = window, session, root_directory
        self._directory = root_directory / uuid.uuid4().hex
        self._lock = _create_lock(self._directory)
        self._pending_recovery: tuple[_Snapshot, Path] | None = None
        self._autosave_timer = QTimer(self, singleShot=True, interval=_AUTOSAVE_DELAY_MS)
        self._autosave_timer.timeout.connect(self.save_snapshot)
        for changed in (
            session.project_state.changed,
            session.text.state_changed,
            session.corpus.pair_edited,
        ):
            changed.connect(self._schedule_autosave)
        session.background_queue.busy_changed.connect(self._apply_pending_edits)
        session.project_state.opened.connect(self._cancel_pending_recovery)

    def _schedule_autosave(self) -> None:
        if not self._autosave_timer.isActive():
            self._autosave_timer.start()

    def save_snapshot(self) -> bool:
        """Write a snapshot of any unsaved work, and return False if that fails."""
        session, corpus = self._session, self._session.corpus
        if not session.is_unsaved:
            self.delete_snapshot()
            return True
        links = [
            (pair_index, link, link in corpus.content[pair_index].links)
            for pair_index, link in sorted(corpus.unsaved_links)
        ]
        text = session.text.content if session.text.is_unsaved else None
        try:
            self._directory.mkdir(parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
            file = session.file and session.file.resolve()
            snapshot = _Snapshot(
                session.snapshot_project(),
                file,
                text,
                links,
                corpus.digest,
                session.scratch_directory.resolve(),
            )
            with file_transaction():
                snapshot.write(self._directory)
        except (OSError, EspalierError) as error:
            session.report_diagnostics(
                [f"Unsaved work could not be saved for crash recovery: {error}"]
            )
            return False
        return True

    def delete_snapshot(self) -> None:
        self._autosave_timer.stop()
        shutil.rmtree(self._directory, ignore_errors=True)
        self._lock.unlock()

    def offer_recovery(self) -> None:
        """Offer to recover the newest abandoned snapshot. Cancelling leaves it on disk."""
        for state_file in sorted(
            self._root_directory.glob(f"*/{_STATE_FILE_NAME}"),
            key=lambda path: -path.stat().st_mtime,
        ):
            if not (lock := _create_lock(directory := state_file.parent)).tryLock(0):
                continue
            lock.unlock()
            try:
                snapshot = _Snapshot.read(directory)
            except (EspalierError, ValueError, LookupError, TypeError) as error:
                self._session.report_diagnostics(
                    [f"The unsaved work in {directory} is unreadable: {error}"]
                )
                continue
            name = snapshot.file or snapshot.project.about.title or "a project with no file"
            choices: dict[str, Callable[[], object]] = {
                "Recover": partial(
                    self._session.confirm_discard_all,
                    partial(self._open_snapshot, snapshot, directory),
                ),
                "Discard": partial(snapshot.discard, directory),
            }
            show_prompt(self._window, f"Espalier stopped with unsaved work on {name}.", choices)
            return

    def _open_snapshot(self, snapshot: _Snapshot, directory: Path) -> None:
        def open_project(project: Project) -> None:
            scratch_files = [
                path
                for path in project.get_paths()
                if snapshot.scratch in path.parents and path.exists()
            ]
            (new_directory := session.allocate_scratch_path()).mkdir()
            copies = {
                path: Path(shutil.copy(path, new_directory / path.name)) for path in scratch_files
            }
            session.open_project(project.replace_paths(copies), file, stored)
            self._pending_recovery = snapshot, directory
            self._apply_pending_edits(session.background_queue.is_busy)

        session, file, stored = self._session, None, Project()
        with suppress(EspalierError):
            stored, file = read_project(snapshot.file) if snapshot.file else stored, snapshot.file
        session.prompts.locate_missing_files(snapshot.project, open_project)

    def _cancel_pending_recovery(self) -> None:
        """Drop the pending edits when another project opens. The next start offers them again."""
        self._pending_recovery = None

    def _apply_pending_edits(self, is_busy: bool) -> None:
        """Apply the recovered edits once the project's files have loaded."""
        if is_busy or not self._pending_recovery:
            return
        (snapshot, directory), self._pending_recovery, session = (
            self._pending_recovery,
            None,
            self._session,
        )
        if snapshot.text is not None:
            session.text.restore(snapshot.text)
        if snapshot.links and snapshot.digest != session.corpus.digest:
            session.report_error(
                "The corpus is missing or has changed. "
                f"The edited alignments are still in {directory}."
            )
            return
        for pair, link, is_present in snapshot.links:
            if is_present != (link in session.corpus.content[pair].links):
                session.corpus.toggle_link(pair, link)
        if self.save_snapshot():
            snapshot.discard(directory)


def _create_lock(directory: Path) -> QLockFile:
    lock = QLockFile(f"{directory}.lock")
    lock.setStaleLockTime(0)  # The lock is stale only once its process has exited.
    return lock
