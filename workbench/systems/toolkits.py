"""The toolkits whose configurations are read, and how each one's file is recognised."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import InputError
from engine.core.files import FilePath, open_input
from workbench.systems.cdec import CdecReader
from workbench.systems.joshua import JoshuaReader
from workbench.systems.moses import MosesReader
from workbench.systems.parsing import Reader
from workbench.systems.paths import get_literal_path
from workbench.systems.records import System
from workbench.systems.travatar import TravatarReader

_SAMPLE_BYTES = 1 << 16


class Toolkit(NamedTuple):
    name: str
    file_name: str
    line_pattern: str
    """Matches a line that only this toolkit's configurations have."""
    reader_type: type[Reader]


TOOLKITS = (
    Toolkit("Moses", "moses.ini", r"\[(feature|mapping|ttable-file)\]\s*(#|$)", MosesReader),
    Toolkit("cdec", "cdec.ini", r"formalism[ \t]*=[ \t]*[A-Za-z]\w*\s*(#|$)", CdecReader),
    Toolkit("Joshua", "joshua.config", r"tm[ \t]*=[ \t]*[a-z]+[ \t]+\S+[ \t]+\S", JoshuaReader),
    Toolkit("Travatar", "travatar.ini", r"\[tm_file\]\s*$", TravatarReader),
)


def detect_toolkit(path: Path) -> Toolkit | None:
    """Return the toolkit whose configuration is at `path`, judging by content and then by name."""
    if path.suffix == ".toml" or not path.is_file():
        return None
    with suppress(InputError), open_input(path) as stream:
        sample = "\n".join(stream.read(_SAMPLE_BYTES).decode("utf-8-sig", "replace").splitlines())
        for toolkit in TOOLKITS:
            if re.search(rf"^[ \t]*{toolkit.line_pattern}", sample, re.MULTILINE):
                return toolkit
    return next((toolkit for toolkit in TOOLKITS if toolkit.file_name == path.name), None)


def find_configuration(path: FilePath) -> Path | None:
    """Return `path` if it is a configuration or, for a directory, the one configuration in it.

    Among several, one with a toolkit's usual file name is chosen. Otherwise raise `InputError`.
    """
    if not (path := Path(path)).is_dir():
        return path if detect_toolkit(path) else None
    candidates = sorted({*path.glob("*.ini*"), *path.glob("*config*")})
    files = [file for file in candidates if detect_toolkit(file)]
    usual_names = {"config", *(toolkit.file_name for toolkit in TOOLKITS)}
    if len(files := [file for file in files if file.name in usual_names] or files) > 1:
        names = ", ".join(file.name for file in files)
        raise InputError(
            path, None, f"the directory has several configurations ({names}); name one"
        )
    return next(iter(files), None)


def read_system(path: FilePath) -> System:
    """Parse the configuration at `path`. Its other files are located, but not read."""
    if (toolkit := detect_toolkit(Path(path))) is None:
        with open_input(path):
            names = ", ".join(toolkit.file_name for toolkit in TOOLKITS)
            raise InputError(path, None, f"expected a configuration such as {names}")
    reader = toolkit.reader_type(toolkit.name, get_literal_path(str(path), Path.cwd()))
    reader.read()
    reader.system.unsupported.sort(key=lambda item: item.line or 0)
    return reader.system
