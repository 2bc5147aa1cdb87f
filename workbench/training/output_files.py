"""The files that training writes, and the checks that it replaces no other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.core.atomic import file_transaction, lock_file
from engine.core.errors import InputError
from engine.core.files import check_output_path
from workbench.project import (
    FILE_NAME,
    DataSettings,
)
from workbench.training.characters import (
    WORD_LIST_FILE,
)
from workbench.training.development import SPLIT_FILES
from workbench.training.holdout import DEV_FILES, TEST_FILES
from workbench.training.language_models import (
    list_estimated_names,
)
from workbench.training.retraining import (
    LINKS_FILE,
    REORDERING_FILE,
)
from workbench.training.text_preparation import TEXT_FILES

GRAMMAR_FILE, LM_FILE, WEIGHTS_FILE, PARSER_FILE = (
    "grammar.compiled",
    "lm.arpa",
    "weights",
    "parser.compiled",
)
_MODEL_FILES = GRAMMAR_FILE, LM_FILE, WEIGHTS_FILE, PARSER_FILE, REORDERING_FILE, LINKS_FILE
OUTPUT_FILES = (*_MODEL_FILES, *TEXT_FILES, *SPLIT_FILES, *DEV_FILES, *TEST_FILES, WORD_LIST_FILE)
_NO_DATA = DataSettings()


def list_existing_files(
    directory: Path, aligns: bool = False, data: DataSettings = _NO_DATA
) -> list[str]:
    """Return the names of the files in `directory` that training would replace."""
    names = [name for name in (FILE_NAME, *_MODEL_FILES) if aligns or name != LINKS_FILE]
    names += [*list_estimated_names(data), *(DEV_FILES + TEST_FILES if data.holdout else ())]
    return [name for name in names if (directory / name).exists()]


def check_output_directory(
    directory: Path, aligns: bool, data: DataSettings, overwrite: bool, inputs: Sequence[Path]
) -> None:
    if directory.exists() and not directory.is_dir():
        raise InputError(directory, None, "the path is a file, and a project needs a directory")
    check_replaceable(directory, list_existing_files(directory, aligns, data), overwrite, inputs)


def check_replaceable(
    directory: Path, names: Sequence[str], overwrite: bool, inputs: Sequence[Path]
) -> None:
    if names and not overwrite:
        cause = (
            f"the directory already contains {names[0]}; choose another directory, or overwrite "
            "it (--overwrite)"
        )
        raise InputError(directory, None, cause)
    for name in names:
        check_output_path(directory / name, inputs)


@contextmanager
def open_project_transaction(directory: Path) -> Iterator[None]:
    """Create `directory` and lock its project file, for writes that commit together."""
    created_directories = [path for path in (directory, *directory.parents) if not path.exists()]
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with lock_file(directory / FILE_NAME), file_transaction():
            yield
    except OSError as error:
        raise InputError(directory, None, f"cannot write the project: {error.strerror}") from error
    finally:
        for path in created_directories:
            with suppress(OSError):  # `rmdir` removes only an empty directory.
                path.rmdir()
