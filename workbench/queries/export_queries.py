"""The query that precedes the export of a system."""

from engine.core.progress import Progress
from workbench.project import Project
from workbench.queries.model_cache import Model, get_translator
from workbench.system_export import find_refusals


def find_export_refusals(model: Model, project: Project, *, progress: Progress) -> dict[str, str]:
    translator = get_translator(model, None, progress)
    progress("Checking the toolkits", 0, 0)
    return find_refusals(translator, project)
