"""The command that tunes weights."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from engine.core.errors import EspalierError
from engine.core.files import find_unused_path
from engine.corpus.columns import Columns
from engine.grammar import write_weights
from engine.grammar.weights import Weights, has_moses_layout, update_weights_file
from engine.tune import METRICS
from workbench.cli import options
from workbench.cli.extraction import SourceColumn, TargetColumn
from workbench.cli.models import DecodingOptions
from workbench.cli.terminal import print_messages, progress_bar
from workbench.model import load_translator
from workbench.project import (
    ModelFiles,
    Project,
    find_system_file,
    get_project_file,
    update_project,
)
from workbench.training.development import read_development_table
from workbench.tuning import Iteration, Tuning, tune_files


def _declare_count(flag: str, help: str, minimum: int = 0) -> Any:
    return typer.Option(flag, min=minimum, max=10**6, metavar="N", help=help)


def tune_weights(
    source: options.InputArgument,
    references: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[REFERENCE]...",
            help="Files of references, unless INPUT is a TSV, CSV or TMX file of pairs.",
        ),
    ] = None,
    *,
    model: DecodingOptions,
    decoder: options.DecoderName = None,
    beam: options.Beam = None,
    metric: Annotated[
        str | None,
        options.declare_choice(
            "--metric", METRICS, "The metric to optimize.", show_default="bleu, or that of the unit"
        ),
    ] = None,
    iterations: Annotated[
        int, _declare_count("--iterations", "The maximum number of tuning iterations.", 1)
    ] = Tuning.iterations,
    nbest: Annotated[
        int,
        _declare_count("--nbest", "The size of each sentence's n-best list in each iteration.", 2),
    ] = Tuning.nbest,
    restarts: Annotated[
        int, _declare_count("--restarts", "The number of random starting points in each iteration.")
    ] = Tuning.restarts,
    directions: Annotated[
        int, _declare_count("--directions", "The number of random directions in each sweep.")
    ] = Tuning.directions,
    seed: Annotated[
        int,
        typer.Option(
            "--seed", min=0, metavar="N", help="The seed for the random points and directions."
        ),
    ] = Tuning.seed,
    reference_format: options.ReferenceFormat = None,
    source_column: SourceColumn = None,
    target_column: TargetColumn = None,
    save: Annotated[
        bool, typer.Option("--save", help="Also replace the model's weights file.")
    ] = False,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.Jobs = None,
) -> None:
    project = model.get_search_project(source, decoder, beam)
    search = replace(project.decode, reference_format=reference_format)
    project = replace(project, decode=search)
    settings = Tuning(
        search.decoder, search.beam, iterations, nbest, restarts, directions, seed, metric
    )
    if save:
        _check_can_save(model, project.model)

    def save_weights(weights: Weights) -> None:
        if output != options.STANDARD_STREAM:
            write_weights(weights, output)
        if save and model.project and not model.weights:
            update_project(
                model.project, partial(_store_weights, weights, model, project.model.edits.weights)
            )
        elif save and model.weights:
            update_weights_file(weights, model.weights)

    with progress_bar() as progress, TemporaryDirectory() as directory:
        if not references or references == [source]:
            languages = Columns(
                project.model.source_text.language, project.model.target_text.language
            )
            table = read_development_table(
                source, Columns(source_column, target_column), [languages]
            )
            print_messages([table.note])
            source, *references = table.write(Path(directory))
        translator = load_translator(
            project.model, progress, search.parsing, requires_weights=False
        )
        tuning_arguments = translator, source, references, save_weights, settings, project
        last_iteration = report_iterations(
            tune_files(*tuning_arguments, jobs=jobs, progress=progress)
        )
    if output == options.STANDARD_STREAM:
        write_weights(last_iteration.best_weights, output)


def _check_can_save(model_options: DecodingOptions, files: ModelFiles) -> None:
    remedy = "name a new file with -o"
    is_system = model_options.project and find_system_file(model_options.project)
    if is_system or (files.system and model_options.weights):
        raise EspalierError(f"another toolkit's files are never changed; {remedy}")
    if not files.has_own_weights:
        raise EspalierError(f"the model has no weights file to replace; {remedy}")
    if files.weights and not files.system and has_moses_layout(files.weights):
        raise EspalierError(f"{files.weights} has another toolkit's layout; {remedy}")
    if model_options.weights and model_options.invert:
        raise EspalierError(
            f"--save would replace the forward weights in {files.weights}; {remedy}"
        )
    if not model_options.weights and (model_options.grammar or model_options.lm):
        cause = "the project's weights are for its own grammar and language model"
        raise EspalierError(f"{cause}, so --save cannot replace them; {remedy}")


def _store_weights(
    weights: Weights, model_options: DecodingOptions, starting_edits: Weights, project: Project
) -> Project:
    """Write `weights` for the direction that was tuned, and leave the other direction's alone."""
    model, path = project.model, project.model.weights
    assert model_options.project
    file = get_project_file(model_options.project).resolve()
    if model.system:  # Its own weights file is never changed.
        if not (path and path.match(f"{file.stem}.tuned*.weights") and path.parent == file.parent):
            path = find_unused_path(file.with_name(f"{file.stem}.tuned.weights"))
        write_weights(weights, path)
        model = replace(model, weights=path)
    elif model_options.invert and model.inverse_weights:
        update_weights_file(weights, model.inverse_weights)
        return project
    elif model_options.invert or (model.invert and not model.inverse_weights):
        path = find_unused_path(file.with_name("inverse.weights"))
        write_weights(weights, path)
        if model_options.invert:
            return replace(project, model=replace(model, inverse_weights=path))
        model = replace(model, weights=path, inverse_weights=model.weights)
    else:
        assert path
        update_weights_file(weights, path)
    # The edited weights that tuning started from would now hide the tuned ones.
    later_edits = {
        name: weight
        for name, weight in model.edits.weights.items()
        if starting_edits.get(name) != weight
    }
    return replace(project, model=replace(model, edits=replace(model.edits, weights=later_edits)))


def report_iterations(iterations: Iterable[Iteration]) -> Iteration:
    """Print each of `iterations`, and return the last. After the first, Ctrl+C just stops them."""
    last = None
    try:
        for last in iterations:
            print_messages([str(last)])
    except KeyboardInterrupt:
        if last is None:
            raise
        score = f"{last.metric.title} {last.best_score:.2f}"
        print_messages([f"stopped, with the weights that gave {score}"])
    assert last is not None
    return last
