"""The command that explains why a target translation was not produced: explain."""

import json
from pathlib import Path
from typing import Annotated

from engine.core.errors import SearchTooLarge
from engine.core.files import open_output
from engine.core.parallel import map_in_parallel
from engine.transform.schemes import FOR_DECODING
from workbench import explaining
from workbench.cli import options
from workbench.cli.models import DecodingOptions
from workbench.cli.terminal import print_messages, progress_bar
from workbench.evaluation import read_references
from workbench.explaining import Explanation, evidence
from workbench.model import load_translator
from workbench.reporting import diagnostics
from workbench.translation.inputs import read_sources


def explain_translations(
    source: options.InputArgument,
    targets_path: Annotated[
        Path, options.declare_file("--want", "The expected translation of each input.")
    ],
    model: DecodingOptions,
    decoder: options.DecoderName = None,
    binarize: Annotated[
        str | None,
        options.declare_choice("--binarize", FOR_DECODING, "As for decode.", show_default="none"),
    ] = None,
    beam: options.Beam = None,
    reference_format: options.ReferenceFormat = None,
    output_format: Annotated[
        str, options.declare_choice("--format", ("text", "jsonl", "summary"), "The output format.")
    ] = "text",
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.Jobs = None,
) -> None:
    project = model.get_search_project(source, decoder, beam, binarize)
    search, verdicts, problems = (
        project.decode,
        [],
        dict[str, list[int]](),
    )

    def explain_sentence(index: int) -> Explanation | str:
        if not (source_input := inputs[index]):
            return Explanation("unreachable", targets[index], problem="failed parse or empty line")
        query = translator, source_input, targets[index], search.decoder, search.beam
        try:
            if output_format == "summary":
                return Explanation(explaining.compute_verdict(*query), targets[index])
            return explaining.explain(*query)
        except SearchTooLarge as error:
            return str(error)

    with progress_bar(output) as progress, open_output(output) as stream:
        translator = load_translator(project.model, progress, search.parsing)
        input_file, inputs = read_sources(source, translator, project)
        targets = read_references(
            targets_path, input_file, translator.original.names, reference_format
        )
        translator.prepare_index(filter(None, inputs))
        for index, result in enumerate(
            map_in_parallel(explain_sentence, range(len(inputs)), jobs, "Explaining", progress)
        ):
            if isinstance(result, str):
                problems.setdefault(result, []).append(index + 1)
            else:
                verdicts.append(result.verdict)
            stream.write(_format_entry(index, result, translator.weights, output_format).encode())
        if output_format != "jsonl":
            stream.write(f"{evidence.build_verdict_table(verdicts)}\n".encode())
    print_messages(diagnostics.describe_skipped(problems, "sentence", "without a verdict"))


def _format_entry(
    index: int, result: Explanation | str, weights: dict[str, float], output_format: str
) -> str:
    if output_format == "jsonl":
        fields = (
            {"verdict": None, "problem": result}
            if isinstance(result, str)
            else evidence.serialize_explanation(result)
        )
        return json.dumps({"sentence": index} | fields, ensure_ascii=False) + "\n"
    if output_format == "summary" or isinstance(result, str):
        return ""
    heading = f"Sentence {index + 1}: {result.expected}\n{evidence.HEADLINES[result.verdict]}"
    return "\n\n".join([heading, *map(str, evidence.describe(result, weights))]) + "\n\n\n"
