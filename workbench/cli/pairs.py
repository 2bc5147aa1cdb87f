"""Commands for sentence pairs: biparse and sample."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from engine.core.errors import EspalierError
from engine.corpus.detection import FormatHint
from engine.generate import Limits
from engine.generate.generator import MAX_DEPTH
from engine.search import Parsing
from workbench.cli import options
from workbench.cli.models import resolve_project
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages, progress_bar
from workbench.corpora.bitext_parsing import biparse_all, read_pairs, write_biparse_results
from workbench.corpora.pair_export import write_pairs
from workbench.model import load_generator, load_translator
from workbench.project import ModelFiles
from workbench.reporting import diagnostics
from workbench.reporting.records import RECORD_FORMATS

RecordFormat = Annotated[
    str, options.declare_choice("--format", RECORD_FORMATS, "The output format.")
]


def biparse_pairs(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="SOURCE [TARGET]", help="Two files of sentences, or one of source ||| target."
        ),
    ] = None,
    source: Annotated[
        Path | None,
        PathRole.CORPUS_SIDE,
        options.declare_file("--source", "The source sentences, given as an option."),
    ] = None,
    target: Annotated[
        Path | None,
        PathRole.CORPUS_SIDE,
        options.declare_file("--target", "The target sentences, given as an option."),
    ] = None,
    project_path: options.ProjectPath = None,
    grammar: options.GrammarFile = None,
    weights: options.WeightsFile = None,
    dialect: options.InputDialect = None,
    invert: options.Invert = False,
    start: options.Start = None,
    glue: options.Glue = None,
    copy: options.Copy = None,
    span_limit: options.SpanLimit = None,
    source_format: options.SourceFormat = None,
    target_format: options.TargetFormat = None,
    output_format: RecordFormat = "tsv",
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.Jobs = None,
) -> None:
    if len(paths := list(filter(None, [source, *(files or []), target]))) not in (1, 2):
        raise EspalierError("biparse needs two files of sentences, or one of source ||| target")
    overrides = ModelFiles(grammar, None, weights, dialect, invert=invert, start=start)
    project = resolve_project(
        project_path, overrides, Parsing(glue=glue, copy=copy, span_limit=span_limit)
    )
    with progress_bar(output) as progress:
        translator = load_translator(
            replace(project.model, lm=None), progress, project.decode.parsing
        )
        lexicon = translator.format_hint.lexicon
        hints = (
            FormatHint(source_format, "source", lexicon),
            FormatHint(target_format, "target", lexicon),
        )
        pairs = read_pairs(paths[0], paths[1] if paths[1:] else None, hints)
        if codec := translator.codec:
            pairs = [(tuple(codec.encode_source(a)), codec.encode_target(b)) for a, b in pairs]
        write_biparse_results(
            biparse_all(translator, pairs, jobs=jobs, progress=progress), output, output_format
        )
    print_messages(
        diagnostics.check_weights(
            translator.weights,
            translator.grammar,
            False,
            project.model.has_own_weights,
            features=translator.features,
        )
    )


def sample_pairs(
    grammar_argument: Annotated[
        Path | None, typer.Argument(metavar="[GRAMMAR]", help="The grammar, as for --grammar.")
    ] = None,
    project: options.ProjectPath = None,
    grammar: options.GrammarFile = None,
    weights: options.WeightsFile = None,
    dialect: options.InputDialect = None,
    invert: options.Invert = False,
    start: options.Start = None,
    pair_count: Annotated[
        int,
        typer.Option("-n", "--number", min=0, metavar="N", help="The number of pairs to generate."),
    ] = 10,
    best: Annotated[
        bool, typer.Option("--best", help="List the best derivations instead of sampling.")
    ] = False,
    normalize: Annotated[
        bool | None,
        typer.Option(
            "--normalize/--no-normalize",
            help="Scale each symbol's weights to sum to 1.",
            show_default="unless they are probabilities",
        ),
    ] = None,
    seed: Annotated[
        int,
        typer.Option(
            "--seed", metavar="N", help="The random seed. The same seed gives the same pairs."
        ),
    ] = 0,
    max_depth: Annotated[
        int,
        typer.Option(
            "--max-depth",
            min=1,
            max=MAX_DEPTH,
            metavar="N",
            help="The maximum number of rules from root to leaf.",
        ),
    ] = Limits.depth,
    max_length: Annotated[
        int,
        typer.Option(
            "--max-length", min=0, metavar="N", help="The maximum number of words on each side."
        ),
    ] = Limits.length,
    output_format: RecordFormat = "tsv",
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    if grammar and grammar_argument:
        raise EspalierError(
            f"give one grammar; got both {grammar_argument} and --grammar {grammar}"
        )
    overrides = ModelFiles(
        grammar or grammar_argument, None, weights, dialect, invert=invert, start=start
    )
    model, limits = resolve_project(project, overrides).model, Limits(max_depth, max_length)
    with progress_bar(output) as progress:
        generator = load_generator(model, progress, normalize)
        progress("Generating", 0, 0)
        pairs = (
            generator.best(pair_count, limits)
            if best
            else islice(generator.sample(seed, limits), pair_count)
        )
        written_count = write_pairs(pairs, output, output_format)
    print_messages(diagnostics.check_generation(generator, not best, written_count, pair_count))
