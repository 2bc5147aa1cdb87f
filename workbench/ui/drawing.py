"""Renders the figures of one translation offscreen, without a window or a display."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QLoggingCategory, Qt
from PySide6.QtWidgets import QApplication

from engine.core.errors import EspalierError
from engine.core.files import FilePath
from engine.core.progress import Progress, ignore_progress
from engine.search import Derivation, Translator
from engine.search.translator import Input
from workbench.experiments import Experiment
from workbench.experiments.plots import PlotRequest
from workbench.queries import model_cache
from workbench.replay import replay
from workbench.replay.rewriting import describe_step
from workbench.reporting.formatting import format_count
from workbench.ui.components.derivation_drawings import DerivedTrees, RuleTree
from workbench.ui.components.runs_plot import save_runs_plot
from workbench.ui.debugger.search_page import SearchPage
from workbench.ui.debugger.timeline import Timeline
from workbench.ui.dialogs.tree_dialog import TreePicture
from workbench.ui.graphics.figure_export import Figure, write_figure, write_slides

_FORMATS = ("svg", "pdf", "png", "tex")


def save_figure(
    translator: Translator,
    source: Input,
    figure: str,
    path: FilePath,
    decoder: str | None = None,
    beam: int | None = None,
    *,
    steps: bool = False,
    progress: Progress = ignore_progress,
) -> int:
    """Translate `source`, write `figure` to `path`, and return the number of pages.

    `figure` is `tree`, `derivation`, `rules` or `search`. The suffix of `path` selects the format.
    With `steps`, the output is a PDF with one page per step.
    """
    output_format = Path(path).suffix[1:].lower()
    if output_format not in _FORMATS or (steps and output_format != "pdf"):
        suffixes = "pdf" if steps else ", .".join(_FORMATS)
        raise EspalierError(f"the name of {path} must end in .{suffixes}")
    _get_application()
    if figure == "search":
        slides = _generate_search_slides(translator, source, decoder, beam, steps, progress)
    else:
        slides = _generate_derivation_slides(
            translator.translate(source, decoder, beam), figure, steps, progress
        )
    if steps:
        return write_slides(slides, path)
    write_figure(next(slides)[0], path, output_format)
    return 1


def export_slides(
    model: model_cache.Model,
    search: tuple[str, str, int | None],
    figure: str,
    path: Path,
    *,
    progress: Progress,
) -> list[str]:
    """Write the steps of `figure` to `path` in a worker process, and return status messages.

    `search` holds the source text, the decoder name and the beam size.
    """
    translator = model_cache.get_translator(model, search[0], progress)
    page_count = save_figure(
        translator, search[0], figure, path, *search[1:], steps=True, progress=progress
    )
    return [f"Wrote {format_count(page_count, 'page')} to {path}"]


def export_runs_plot(
    experiment: Experiment, request: PlotRequest, *, progress: Progress = ignore_progress
) -> list[str]:
    """Write the plot of `experiment` that `request` describes, and return status messages."""
    progress("Drawing", 0, 0)
    _get_application()
    save_runs_plot(experiment, request)
    return [f"Wrote the plot to {request.path}"]


Slides = Iterator[tuple[Figure, Sequence[str]]]


@cache
def _get_application() -> QCoreApplication:
    if application := QApplication.instance():
        return application
    QLoggingCategory.setFilterRules("default.warning=false")  # Qt warns when run offscreen.
    return QApplication(["espalier", "-platform", "offscreen"])


def _generate_derivation_slides(
    derivation: Derivation, figure: str, all_steps: bool, progress: Progress
) -> Slides:
    if figure not in ("tree", "derivation", "rules"):
        raise EspalierError(f"no figure {figure!r}; there are tree, derivation, rules and search")
    if figure == "tree":
        tree_canvas = TreePicture(derivation.tree)
        yield tree_canvas.create_figure(), []
        return
    canvas, derivation_steps = (
        DerivedTrees() if figure == "derivation" else RuleTree(),
        derivation.steps,
    )
    if isinstance(canvas, DerivedTrees) and not all_steps:
        canvas.marked = -1
    for step_count in range(1 if all_steps else len(derivation_steps), len(derivation_steps) + 1):
        progress("Drawing", step_count, len(derivation_steps))
        canvas.steps = derivation_steps.prefix(step_count)
        canvas.redraw()
        yield canvas.create_figure(), describe_step(canvas.steps).split("\n")


def _generate_search_slides(
    translator: Translator,
    source: Input,
    decoder: str | None,
    beam: int | None,
    all_steps: bool,
    progress: Progress,
) -> Slides:
    """Yield a slide for each step of the winning derivation if `all_steps`, else for the last."""
    page = SearchPage(Timeline())
    page.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    page.load(replay(translator.record(source, decoder, beam)[1], translator.grammar))
    page.resize(1700, 750)
    page.show()
    last_step = page.timeline.slider.maximum()
    for step in range(0 if all_steps else last_step, last_step + 1):
        progress("Drawing", step, last_step)
        page.timeline.go_to(step)
        assert page.timeline.position
        scene = page.timeline.position.scene
        stack = ["…"] * (len(scene.lines) > 4) + [str(line) for line in scene.lines[-4:]]
        caption_lines = " ".join(stack), " ".join(scene.output), f"{scene.action}  {scene.sentence}"
        yield page.create_figure(), caption_lines
