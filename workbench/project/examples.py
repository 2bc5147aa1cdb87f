"""The bundled example projects."""

import shutil
from importlib import resources
from pathlib import Path

from engine.core.errors import InputError

EXAMPLES_DIRECTORY = Path(str(resources.files("workbench.resources"))) / "examples"
DEFAULT_EXAMPLE = EXAMPLES_DIRECTORY / "bush-sharon"
_EXAMPLE_NAMES = (
    *("bush-sharon", "everyday-chinese", "english-japanese", "chinese-pp", "hiero-de"),
    "fronting",
    *("passive", "loop-to-assembly", "logical-forms", "argument-swap", "cross-serial"),
    *("speech-lattice", "old-spelling"),
)


def list_examples() -> list[Path]:
    return [EXAMPLES_DIRECTORY / name for name in _EXAMPLE_NAMES]


def is_bundled_example(path: Path) -> bool:
    """Return whether `path` is inside the directory of the bundled examples."""
    return EXAMPLES_DIRECTORY.resolve() in path.resolve().parents


def copy_examples(destination: Path) -> list[Path]:
    """Copy every example into `destination`, and return the paths of the copies."""
    copies = {example: destination / example.name for example in list_examples()}
    if existing_paths := [copy for copy in copies.values() if copy.exists()]:
        raise InputError(
            existing_paths[0], None, "the path already exists; choose another directory"
        )
    for example, copy in copies.items():
        shutil.copytree(example, copy, copy_function=shutil.copyfile)
    return list(copies.values())
