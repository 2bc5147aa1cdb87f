"""The command that analyzes any system's output: analyze."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from engine.core.errors import EspalierError
from engine.core.parallel import map_in_parallel
from engine.core.progress import Progress
from engine.corpus.detection import FormatHint
from engine.corpus.readers import read_records
from engine.corpus.tree import get_input_words
from engine.search import Translator
from engine.search.translator import Input
from engine.transform.schemes import FOR_DECODING
from workbench.analysis import (
    Diagnosis,
    SystemOutput,
    analyze,
    diagnose_sentence,
    read_outputs,
    write_analysis,
)
from workbench.analysis.outputs import count_words, get_training_target, tokenize_outputs
from workbench.analysis.reports import ANALYSIS_FORMATS
from workbench.analysis.sentence_table import SENTENCE_COLUMNS, sort_sentences
from workbench.cli import options
from workbench.cli.models import DecodingOptions
from workbench.cli.terminal import print_messages, progress_bar
from workbench.evaluation import TOKENIZERS
from workbench.model import load_translator
from workbench.project import Decoding
from workbench.reporting import diagnostics
from workbench.reporting.tables import FORMATS_BY_SUFFIX
from workbench.translation.inputs import read_sources


def analyze_output(
    output_path: Annotated[
        Path, typer.Argument(metavar="OUTPUT", help="One translation per line; - is stdin.")
    ],
    reference_path: Annotated[Path, options.declare_file("--reference", "The references.")],
    baseline_path: Annotated[
        Path | None, options.declare_file("--baseline", "Another output to compare with.")
    ] = None,
    source_path: Annotated[
        Path | None,
        options.declare_file("--source", "The input. With a model, it gives causes and rules."),
    ] = None,
    training_path: Annotated[
        Path | None,
        options.declare_file("--train-target", "The training data's target side, for frequencies."),
    ] = None,
    sort_key: Annotated[
        str, options.declare_choice("--sort", SENTENCE_COLUMNS, "The column to sort sentences by.")
    ] = "sentence",
    descending: Annotated[
        bool, typer.Option("--descending", help="Sort from high to low.")
    ] = False,
    max_sentences: Annotated[
        int | None,
        typer.Option("--limit", min=1, metavar="N", help="List only N sentences, after sorting."),
    ] = None,
    requested_format: Annotated[
        str | None,
        options.declare_choice(
            "--format",
            ANALYSIS_FORMATS,
            "The report's format.",
            show_default="by the extension of -o, or text",
        ),
    ] = None,
    report_path: options.Output = options.STANDARD_STREAM,
    tokenize: Annotated[
        str, options.declare_choice("--tokenize", TOKENIZERS, "sacrebleu's tokenizer for BLEU.")
    ] = "none",
    reference_format: options.ReferenceFormat = None,
    *,
    model: DecodingOptions,
    decoder: options.DecoderName = None,
    binarize: Annotated[
        str | None,
        options.declare_choice("--binarize", FOR_DECODING, "As for decode.", show_default="none"),
    ] = None,
    beam: options.Beam = None,
    jobs: options.Jobs = None,
) -> None:
    if sort_key == "gain" and not baseline_path:
        raise EspalierError("--sort gain needs a baseline (--baseline)")
    paths = [output_path, *filter(None, [baseline_path])]
    training_target: tuple[Path, str | None] | None = (
        (training_path, None) if training_path else None
    )
    has_model = decoder or binarize or beam is not None
    has_model = has_model or model != DecodingOptions(input_format=model.input_format)
    with progress_bar(report_path) as progress:
        if has_model:
            if source_path is None:
                raise EspalierError("finding causes with a model needs the input (--source)")
            project = model.get_decoding_project(source_path, binarize)
            settings = project.decode.with_search(decoder, beam)
            translator = load_translator(project.model, progress, settings.parsing)
            source_file, sources = read_sources(source_path, translator, project)
            outputs = read_outputs(paths, reference_path, source_file, reference_format)
            outputs = tokenize_outputs(outputs, translator)
            if translator.codec and translator.codec.source:
                source_texts = [" ".join(get_input_words(source)) for source in sources]
                outputs = [replace(output, sources=source_texts) for output in outputs]
            outputs[0] = _add_diagnoses(outputs[0], translator, sources, settings, jobs, progress)
            training_target = training_target or get_training_target(project)
        else:
            hint = FormatHint(model.input_format, "input")
            records = read_records(source_path, hint) if source_path else None
            outputs = read_outputs(paths, reference_path, records, reference_format)
            outputs = tokenize_outputs(outputs) if tokenize == "none" else outputs
        progress("Scoring", 0, 0)
        frequencies = count_words(*training_target) if training_target else None
        analysis = analyze(*outputs, training_frequencies=frequencies, tokenize=tokenize)
    sentences = sort_sentences(analysis.sentences, sort_key, descending=descending)
    output_format = requested_format or _get_format_of_suffix(report_path)
    write_analysis(analysis, report_path, output_format, sentences[:max_sentences])
    if numbers := [index + 1 for index, item in outputs[0].diagnoses.items() if item is None]:
        problems = {"the model translates the source differently": numbers}
        print_messages(
            diagnostics.describe_skipped(problems, "sentence", "not explained by the model")
        )


def _get_format_of_suffix(path: Path) -> str:
    name = FORMATS_BY_SUFFIX.get(path.suffix, path.suffix[1:])
    return name if name in ANALYSIS_FORMATS else "text"


def _add_diagnoses(
    output: SystemOutput,
    translator: Translator,
    sources: list[Input | None],
    settings: Decoding,
    jobs: int | None,
    progress: Progress,
) -> SystemOutput:
    def diagnose(index: int) -> Diagnosis | None:
        sentence = sources[index], output.texts[index], output.references[index]
        return diagnose_sentence(translator, *sentence, settings.decoder, settings.beam)

    translator.prepare_index(filter(None, sources))
    diagnoses = map_in_parallel(diagnose, range(len(sources)), jobs, "Finding causes", progress)
    return replace(output, diagnoses=dict(enumerate(diagnoses)))
