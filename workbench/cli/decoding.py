"""Commands that translate and evaluate: decode, forest and score."""

import json
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from engine.core.errors import EspalierError
from engine.core.files import check_output_path, write_text
from engine.core.operating_system import is_device
from engine.core.progress import ignore_progress
from engine.core.record_keys import RecordKeys
from engine.corpus.segments import get_grammar_paths
from engine.corpus.streaming import is_pipe
from engine.search.decoders import MAX_BEAM
from engine.search.translator import Input
from engine.transform.schemes import FOR_DECODING
from workbench.batch import FORMATS, Outcome, write_translations
from workbench.cli import options
from workbench.cli.models import DecodingOptions, ModelOptions
from workbench.cli.terminal import print_messages, progress_bar
from workbench.evaluation import TOKENIZERS, Scores, evaluate_file
from workbench.forest_export import FOREST_FORMATS, describe_forest, write_forest
from workbench.model import load_translator
from workbench.translation.file_translator import FileTranslator, OutputRequest
from workbench.translation.inputs import read_source, read_sources, stream_sources

_SCORE_KEYS = RecordKeys(
    Scores,
    "bleu",
    "chrf",
    "bleu_details",
    "bleu_signature",
    "chrf_signature",
    "accuracy",
    "wer",
    "cer",
)


def decode_inputs(
    source: options.InputArgument,
    model: DecodingOptions,
    decoder: options.DecoderName = None,
    binarize: Annotated[
        str | None,
        options.declare_choice(
            "--binarize",
            FOR_DECODING,
            "Binarize the rules for sentences, or the matched edges for trees.",
            show_default="none",
        ),
    ] = None,
    beam: options.Beam = None,
    nbest: Annotated[
        int,
        typer.Option(
            "--nbest",
            min=1,
            max=MAX_BEAM,
            metavar="K",
            help="The number of translations for each sentence.",
        ),
    ] = 1,
    unique: Annotated[bool, typer.Option("--unique", help="List each string only once.")] = False,
    output_format: Annotated[
        str | None,
        options.declare_choice(
            "--format", FORMATS, "The output format.", show_default="text, or nbest if K > 1"
        ),
    ] = None,
    writes_tokens: Annotated[
        bool, typer.Option("--tokens", help="Write the tokens, without recasing or detokenizing.")
    ] = False,
    output: options.Output = options.STANDARD_STREAM,
    *,
    parallelism: options.ParallelOptions,
) -> None:
    project = model.get_search_project(source, decoder, beam, binarize)
    output_format = output_format or ("nbest" if nbest > 1 else "text")
    trees = {"tree": True, "jsonl": None}.get(output_format, False)
    request = OutputRequest(
        nbest, unique, output_format in ("nbest", "jsonl"), trees, output_format == "jsonl"
    )
    is_streamed = is_pipe(source) and (output == options.STANDARD_STREAM or is_device(output))
    with nullcontext(ignore_progress) if is_streamed else progress_bar(output) as progress:
        file_translator = FileTranslator(project, request, parallelism.resolved_jobs, progress)
        batches: Iterable[list[Input | None]]
        if is_streamed:
            batches = stream_sources(source, file_translator.translator, project)
        else:
            batches = [inputs := read_sources(source, file_translator.translator, project)[1]]
            check_output_path(output, chain.from_iterable(map(get_grammar_paths, inputs)))
        outcomes: Iterable[Outcome] = chain.from_iterable(map(file_translator.translate, batches))
        outcomes = map(Outcome.with_tokenized_text, outcomes) if writes_tokens else outcomes
        write_translations(outcomes, output, output_format, flushes=is_streamed)
    print_messages(file_translator.list_warnings())


def export_forest(
    source: options.InputArgument,
    model: ModelOptions,
    sentence_number: options.SentenceNumber = 1,
    output_format: Annotated[
        str, options.declare_choice("--format", FOREST_FORMATS, "The output format.")
    ] = "json",
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    project = model.get_project(source)
    translator = load_translator(replace(project.model, lm=None), parsing=project.decode.parsing)
    source_input = read_source(source, sentence_number, translator, project)
    write_forest(describe_forest(translator, source_input), output, output_format)


def score_translations(
    translations: Annotated[
        Path,
        typer.Argument(metavar="TRANSLATIONS", help="The translations, one per line; - is stdin."),
    ],
    references: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[REFERENCE]...", help="One or more files of references."),
    ] = None,
    option_references: Annotated[
        list[Path] | None,
        typer.Option(
            "--reference",
            "--ref",
            "-r",
            metavar="FILE",
            help="A file of references, given as an option.",
        ),
    ] = None,
    tokenize: Annotated[
        str | None,
        options.declare_choice(
            "--tokenize",
            TOKENIZERS,
            "sacrebleu's tokenizer for BLEU.",
            show_default="none for tokenized text; else 13a, zh or char",
        ),
    ] = None,
    reference_format: options.ReferenceFormat = None,
    as_json: options.AsJson = False,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    if not (reference_paths := [*(references or []), *(option_references or [])]):
        raise EspalierError("score needs references: espalier score TRANSLATIONS REFERENCE...")
    scores = evaluate_file(translations, reference_paths, tokenize, reference_format)
    lines = [
        scores.bleu_details,
        f"  {scores.bleu_signature}",
        f"chrF2 = {scores.chrf:.2f}",
        f"  {scores.chrf_signature}",
        f"accuracy = {scores.accuracy:.2f}% of lines, WER = {scores.wer:.2f}%, "
        f"CER = {scores.cer:.2f}%",
    ]
    write_text(
        output, (json.dumps(_SCORE_KEYS.to_dict(scores)) if as_json else "\n".join(lines)) + "\n"
    )
