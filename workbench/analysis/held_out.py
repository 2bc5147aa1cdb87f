"""Scores a trained project on its test set."""

from engine.core.errors import EspalierError
from engine.core.parallel import Jobs
from engine.core.progress import Progress, ignore_progress
from workbench.evaluation import Scores, evaluate
from workbench.project import Project
from workbench.translation.file_translator import FileTranslator, OutputRequest
from workbench.translation.inputs import read_sources


def score_test_set(
    project: Project, jobs: Jobs = None, progress: Progress = ignore_progress
) -> Scores:
    """Return what `decode` and then `score` give for the input and the references of `project`."""
    settings = project.decode
    if not (settings.input and settings.references):
        raise EspalierError("the project has no input and references to score")
    request = OutputRequest(features=False, trees=False)
    file_translator = FileTranslator(project, request, jobs, progress)
    _, inputs = read_sources(settings.input, file_translator.translator, project)
    translations = [outcome.text for outcome in file_translator.translate(inputs)]
    return evaluate(translations, [settings.references], reference_format=settings.reference_format)
