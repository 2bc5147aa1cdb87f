"""The worker task that exports a system."""

from pathlib import Path

from engine.core.progress import Progress
from workbench.project import Project
from workbench.system_export import export_project


def export_system(
    project: Project, toolkit: str, output_directory: Path, *, progress: Progress
) -> list[str]:
    exported = export_project(project, toolkit, output_directory, progress=progress)
    return [str(exported), *exported.differences]
