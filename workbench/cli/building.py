"""Commands that build models: train, extract and lm."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from engine.core.atomic import file_transaction
from engine.core.errors import EspalierError, InputError
from engine.corpus import read_sentences
from engine.extract.methods import check_supports_reordering, extract_model
from engine.extract.settings import METHODS
from engine.grammar import write_grammar, write_weights
from engine.grammar.dialects.reordering_table import write_reordering_table
from engine.lm import write_arpa
from engine.lm.arpa_repair import ORDERS
from workbench import training
from workbench.analysis.held_out import score_test_set
from workbench.cli import options
from workbench.cli.extraction import CorpusOptions, ExtractionOptions
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages, progress_bar
from workbench.cli.text_options import ProcessingOptions
from workbench.cli.training_data import DataOptions
from workbench.cli.tuning import report_iterations
from workbench.model import load_translator
from workbench.project import FILE_NAME, Project, get_project_file, read_project
from workbench.reporting import diagnostics
from workbench.training.characters import CHARACTER_ORDER, CHARACTER_SETTINGS, UNITS, get_unit
from workbench.training.language_models import estimate_language_model
from workbench.training.output_files import WEIGHTS_FILE
from workbench.training.pipeline import DEFAULT_ORDER, TEXT_ORDER
from workbench.tuning import Tuning, tune_files


def train_model(
    corpus: CorpusOptions,
    output_directory: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIRECTORY", help="The project's directory.")
    ],
    extraction: ExtractionOptions,
    method: Annotated[
        str | None,
        options.declare_choice(
            "--method",
            METHODS,
            "The rule extraction method.",
            show_default="ghkm, or hiero with no trees",
        ),
    ] = None,
    unit: Annotated[
        str | None,
        options.declare_choice(
            "--unit",
            UNITS,
            "What rules translate; characters suit spelling and transliteration.",
            show_default="word",
        ),
    ] = None,
    order: Annotated[
        int | None,
        typer.Option(
            "--order",
            min=ORDERS[0],
            max=ORDERS[-1],
            metavar="N",
            help="The language model's order.",
            show_default=f"{TEXT_ORDER} for text, {DEFAULT_ORDER} for tokens, "
            f"{CHARACTER_ORDER} for characters",
        ),
    ] = None,
    reordering: Annotated[
        bool | None,
        typer.Option(
            "--reordering/--no-reordering",
            help="Learn a lexicalized reordering table for the phrase pairs.",
            show_default="on for phrases",
        ),
    ] = None,
    dev_table: Annotated[
        Path | None,
        options.declare_file("--dev", "A development set to tune on, in one TSV, CSV or TMX file."),
    ] = None,
    dev_source: Annotated[
        Path | None, options.declare_file("--dev-source", "A development set to tune on.")
    ] = None,
    dev_references: Annotated[
        list[Path] | None,
        options.declare_file("--dev-target", "The development set's references; may be repeated."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a project in DIRECTORY.")
    ] = False,
    *,
    data_options: DataOptions,
    processing: ProcessingOptions,
    parallelism: options.ParallelOptions,
) -> None:
    files = corpus.get_files(needs_links=False)
    previous_project = read_project(corpus.project) if corpus.project else Project()
    previous, unit = previous_project.training, unit or get_unit(previous_project.model)
    unit_settings = CHARACTER_SETTINGS if unit == "character" else None
    settings = partial(
        extraction.get_settings, method, previous=previous.settings if previous else unit_settings
    )
    data = data_options.get_settings(previous)
    if dev_table and (dev_source or dev_references):
        raise EspalierError("give either --dev, or --dev-source and --dev-target")
    if dev_table:
        dev_source, dev_references = dev_table, [dev_table]
    if dev_source and data_options.holdout is None:
        data = replace(data, holdout=0)
    if previous:
        print_messages([f"options that are not given are those that trained {corpus.project}"])
        if reordering is None and method in (None, previous.settings.method):
            reordering = previous.get_reordering_choice()
        if not (dev_source or dev_references or data.holdout or previous.holdout):
            dev_source, dev_references = previous.dev_source, list(previous.dev_references)
    if bool(dev_source) != bool(dev_references):
        raise EspalierError("tuning needs both --dev-source and --dev-target")
    development_set = [dev_source, *dev_references] if dev_source and dev_references else []
    for path in development_set:
        if not path.exists():
            raise InputError(path, None, "the file does not exist")
    with progress_bar() as progress:
        trained = training.train(
            files,
            output_directory,
            settings,
            unit=unit,
            order=order or (previous.order if previous else None),
            reordering=reordering,
            data=data,
            source_text=processing.source,
            target_text=processing.target,
            overwrite=overwrite,
            development_set=development_set,
            development_columns=corpus.get_unused_columns(files),
            protected=_list_shared_files(corpus.project, output_directory),
            jobs=parallelism.resolved_jobs,
            progress=progress,
        )
    print_messages(
        [
            *trained.notes,
            f"{trained.rules:,} rules from {trained.pairs:,} pairs, in {output_directory}",
        ]
    )
    has_own_files = data.holdout or len(set(development_set)) == 1
    if has_own_files and (record := trained.project.training):
        dev_source, dev_references = record.dev_source, list(record.dev_references)
    if dev_source and dev_references:
        model = trained.project.model
        search = replace(
            trained.project.decode,
            input_format=files.source_format,
            reference_format=trained.project.decode.reference_format
            if has_own_files
            else files.target_format,
        )
        project = replace(trained.project, decode=search)
        with progress_bar() as progress:
            translator = load_translator(model, progress, project.decode.parsing)
            save = partial(write_weights, path=output_directory / WEIGHTS_FILE)
            tuning_arguments = (
                translator,
                dev_source,
                dev_references,
                save,
                Tuning(search.decoder, search.beam),
                project,
            )
            report_iterations(
                tune_files(*tuning_arguments, jobs=parallelism.jobs, progress=progress)
            )
    if data.holdout:
        with progress_bar() as progress:
            scores = score_test_set(trained.project, parallelism.resolved_jobs, progress)
        summary = f"BLEU {scores.bleu:.2f}, chrF {scores.chrf:.2f}; {scores.bleu_signature}"
        if unit == "character":
            summary = (
                f"accuracy {scores.accuracy:.2f}%, WER {scores.wer:.2f}%, CER {scores.cer:.2f}%"
            )
        print_messages([f"test set: {summary}"])


def _list_shared_files(project: Path | None, output_directory: Path) -> set[Path]:
    """Return the files of the `project` that gives the corpus, unless it is being retrained."""
    if (
        project is None
        or get_project_file(project).resolve() == output_directory.resolve() / FILE_NAME
    ):
        return set()
    return read_project(project).get_paths()


def extract_grammar(
    method: Annotated[
        str,
        typer.Argument(
            metavar="|".join(METHODS),
            parser=options.make_choice_parser(METHODS),
            help="The rule extraction method.",
        ),
    ],
    corpus: CorpusOptions,
    extraction: ExtractionOptions,
    output: options.Output = options.STANDARD_STREAM,
    output_dialect: options.OutputDialect = "espalier",
    flatten: options.Flatten = False,
    reordering: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file("--reordering", "Also write the phrase pairs' reordering table."),
    ] = None,
    *,
    parallelism: options.ParallelOptions,
) -> None:
    if reordering:
        check_supports_reordering(method)
    with progress_bar(output) as progress:
        pairs = corpus.get_files().read(progress)
        settings = extraction.get_settings(method, pairs)
        messages = diagnostics.check_corpus(pairs, settings.uses_trees)
        grammar, table = extract_model(
            pairs, settings, bool(reordering), parallelism.resolved_jobs, progress, messages.append
        )
        with file_transaction():
            write_grammar(grammar, output, output_dialect, flatten=flatten, progress=progress)
            if reordering and table:
                write_reordering_table(table, reordering, progress=progress)
    print_messages(messages + diagnostics.check_export(grammar, output_dialect))


def build_language_model(
    text: Annotated[
        Path, typer.Argument(metavar="TEXT", help="Sentences, one per line, or trees.")
    ],
    order: options.Order = DEFAULT_ORDER,
    input_format: options.InputFormat = None,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    with progress_bar(output) as progress:
        model = estimate_language_model(read_sentences(text, input_format), text, order, progress)
        progress("Writing the language model", 0, 0)
        write_arpa(model, output)
    print_messages(diagnostics.check_estimate(model))
