"""Every call that only some operating systems have, each with its portable alternative."""

import mmap
import os
import select
import shutil
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

IS_WINDOWS = sys.platform == "win32"

# Arrow does not use its bundled jemalloc, whose background thread would make forking unsafe.
os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")


def get_termination_signals() -> list[signal.Signals]:
    """Return the signals that request an exit. SIGHUP is one, except under `nohup`."""
    hangup = getattr(signal, "SIGHUP", None)
    if hangup is None or signal.getsignal(hangup) == signal.SIG_IGN:
        return [signal.SIGTERM]
    return [signal.SIGTERM, hangup]


def exit_on_termination() -> None:
    """Turn termination signals into `SystemExit`, so that temporary files are removed."""
    for number in get_termination_signals():
        signal.signal(number, lambda number, _frame: sys.exit(128 + number))


def can_fork_safely() -> bool:
    """Return whether a forked child of this process cannot inherit another thread's lock."""
    # The system libraries of macOS are not safe to use after a fork.
    if sys.platform != "linux":
        return False
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return False
    # Some native thread pools, such as OpenBLAS's, stop before a fork. Python warns if any remain.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DeprecationWarning)
        if (process_id := os.fork()) == 0:
            os._exit(0)
    os.waitpid(process_id, 0)
    return not any(warning.category is DeprecationWarning for warning in caught)


def call_in_forked_children(callback: Callable[[], object]) -> None:
    """Call `callback` at the start of each process that this one forks."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=callback)


def has_pending_input(descriptor: int, timeout: float) -> bool:
    """Return whether `descriptor` becomes readable within `timeout` seconds, if that is known."""
    return not IS_WINDOWS and bool(select.select([descriptor], [], [], timeout)[0])


def is_device(path: str | os.PathLike[str]) -> bool:
    """Return whether `path` names a pipe or a device, which cannot be replaced or read twice."""
    # /dev/stdout may lead to a regular file, which must then be appended to.
    if str(path).startswith(("/dev/std", "/dev/fd/")):
        return True
    return Path(path).exists() and not Path(path).is_file()


def map_file(file: IO[bytes]) -> mmap.mmap:
    """Map `file` read-only, in a way that still lets any process replace it."""
    if not IS_WINDOWS:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with tempfile.TemporaryFile() as copy:  # Windows cannot replace a file that is mapped.
        shutil.copyfileobj(file, copy)
        copy.flush()
        return mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)


def release_pages(mapping: mmap.mmap) -> None:
    """Stop the pages of `mapping` from counting as resident memory until they are read again."""
    if sys.platform != "win32" and hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED)


def open_unnamed_file(directory: Path) -> int | None:
    """Return the descriptor of a new file in `directory` that has no name, or None."""
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):
            return os.open(directory, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def get_descriptor_path(descriptor: int) -> Path:
    """Return a path to the file of a `descriptor` from `open_unnamed_file`."""
    return Path(f"/proc/self/fd/{descriptor}")


def link_unnamed_file(descriptor: int, path: Path) -> None:
    """Give the name `path` to the file of a `descriptor` from `open_unnamed_file`."""
    # `link` follows the symbolic link in /proc only if it is given a descriptor, even unused.
    os.link(get_descriptor_path(descriptor), path, src_dir_fd=descriptor)


def flush_directory(directory: Path) -> None:
    """Write the entries of `directory` to disk, where the file system supports that."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
