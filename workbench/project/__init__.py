"""Projects and their TOML files."""

from workbench.project.contents import (
    About,
    CorpusFiles,
    DataSettings,
    Debugger,
    Decoding,
    ModelFiles,
    Project,
    Training,
)
from workbench.project.storage import (
    FILE_NAME,
    find_system_file,
    get_project_file,
    read_project,
    update_project,
    write_project,
)

__all__ = [
    "FILE_NAME",
    "About",
    "CorpusFiles",
    "DataSettings",
    "Debugger",
    "Decoding",
    "ModelFiles",
    "Project",
    "Training",
    "find_system_file",
    "get_project_file",
    "read_project",
    "update_project",
    "write_project",
]
