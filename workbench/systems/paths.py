"""Finds the files of a configuration whose directory has moved."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MAX_ANCESTORS = 6
_GZIP_SUFFIX = ".gz"


def get_literal_path(text: str, directory: Path) -> Path:
    """Return the path that `text` names if the toolkit runs in `directory`."""
    return Path(os.path.normpath(directory / text))


def find_file(text: str, directory: Path) -> Path | None:
    """Return the file that a configuration in `directory` means by `text`, if there is one.

    After the path as written, this tries ever shorter ends of it under `directory` and its
    ancestors. A bare file name is too weak a match for any directory but `directory` itself.
    """
    for candidate in _list_candidates(text, directory):
        stem = candidate.name.removesuffix(_GZIP_SUFFIX)
        for name in (candidate.name, stem + _GZIP_SUFFIX, stem):
            if (path := candidate.parent / name).exists() and (
                name == candidate.name or path.is_file()
            ):
                return path
    return None


def _list_candidates(text: str, directory: Path) -> Iterator[Path]:
    yield get_literal_path(text, directory)
    written = PurePosixPath(text.replace("\\", "/"))
    parts, ancestors = written.parts[written.is_absolute() :], directory.parents[:_MAX_ANCESTORS]
    for start in range(len(parts)):
        tail = "/".join(parts[start:])
        is_bare = start == len(parts) - 1
        for base in (directory, *(() if is_bare else ancestors)):
            yield get_literal_path(tail, base)
        if start and parts[start - 1].startswith("$"):
            yield from _expand_placeholder(tail, directory)
    if len(parts) == 1 and not written.is_absolute():  # The toolkit ran one level higher.
        yield directory.parent / text


def _expand_placeholder(tail: str, directory: Path) -> Iterator[Path]:
    """Yield the only nearby file that `${NAME}/tail` can mean. The environment is not read."""
    for base in directory.parents[:2]:
        try:
            paths = [get_literal_path(tail, child) for child in base.iterdir()]
        except OSError:
            continue
        if len(matches := set(filter(Path.is_file, paths))) == 1:
            yield from matches
