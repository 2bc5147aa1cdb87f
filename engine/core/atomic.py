"""Atomic writes: a file is replaced by its complete new content, flushed to disk, or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from engine.core import operating_system
from engine.core.errors import InputError

LOCK_TIMEOUT_SECONDS = 120.0


class _PendingFile:
    """New content for `destination`. If it can be unnamed, a killed process leaves no file."""

    def __init__(self, destination: Path) -> None:
        self._destination = destination
        self._hidden_path = destination.with_name(f".{os.getpid()}.{destination.name}")
        self._descriptor = operating_system.open_unnamed_file(destination.parent)
        self.path = self._hidden_path
        if self._descriptor is not None:
            self.path = operating_system.get_descriptor_path(self._descriptor)

    def prepare(self) -> None:
        with self.path.open("ab") as file:
            os.fsync(file.fileno())
        if self._descriptor is not None:
            self._hidden_path.unlink(missing_ok=True)
            operating_system.link_unnamed_file(self._descriptor, self._hidden_path)
        with suppress(OSError):
            shutil.copymode(self._destination, self._hidden_path)

    def commit(self) -> None:
        self._hidden_path.replace(self._destination)
        operating_system.flush_directory(self._destination.parent)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._hidden_path.unlink(missing_ok=True)


_pending_files: ContextVar[list[_PendingFile] | None] = ContextVar("pending_files", default=None)


@contextmanager
def file_transaction() -> Iterator[list[_PendingFile]]:
    """Commit the files that are written inside the block at its end, unless it raises."""
    if (files := _pending_files.get()) is not None:
        yield files
        return
    with _pending_files.set(files := []):
        try:
            yield files
            for file in files:
                file.prepare()
            for file in files:
                file.commit()
        finally:
            for file in files:
                file.close()


@contextmanager
def replace_atomically(destination: Path) -> Iterator[Path]:
    """Yield a temporary path, whose content replaces `destination` if the block succeeds."""
    with file_transaction() as files:
        files.append(file := _PendingFile(destination))
        yield file.path


def check_new_directory(path: Path) -> None:
    """Raise `InputError` unless `path` is an empty directory, or one that can be created."""
    if os.path.lexists(path) and (not path.is_dir() or any(path.iterdir())):
        raise InputError(path, None, "the path exists; choose a new or empty directory")
    if not path.absolute().parent.is_dir():
        raise InputError(path, None, "the parent directory does not exist")


@contextmanager
def create_directory_atomically(destination: Path) -> Iterator[Path]:
    """Yield a temporary directory, whose files move to `destination` if the block succeeds.

    `destination` must pass `check_new_directory`.
    """
    check_new_directory(destination)
    resolved = destination.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=resolved.parent) as scratch:
            (directory := Path(scratch, resolved.name)).mkdir()
            yield directory
            check_new_directory(destination)
            if resolved.exists():  # A shell may be inside it, so it is filled and not replaced.
                for entry in list(directory.iterdir()):
                    entry.rename(resolved / entry.name)
            else:
                directory.rename(resolved)
    except OSError as error:
        path = error.filename or destination
        raise InputError(path, None, f"cannot write the directory: {error.strerror}") from None


@contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Exclude other processes that lock `path`, so that a read-modify-write loses no update."""
    import portalocker

    resolved = path.resolve()
    lock_path = resolved.with_name(f".{resolved.name}.lock")
    lock = portalocker.TemporaryFileLock(lock_path, LOCK_TIMEOUT_SECONDS, 0.02, False)
    try:
        lock.acquire()
    except portalocker.LockException:
        cause = f"another process has held the file's lock for {LOCK_TIMEOUT_SECONDS:g} seconds"
        raise InputError(path, None, cause) from None
    except OSError as error:
        raise InputError(path, None, f"cannot write the file: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
