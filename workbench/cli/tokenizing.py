"""The command that applies a project's text processing without translating."""

from pathlib import Path
from typing import Annotated

import typer

from engine.core.files import read_entry_lines, split_tokens, write_lines
from engine.search.text_codec import TextCodec
from workbench.cli import options
from workbench.cli.path_checks import PathRole
from workbench.model import load_grammar
from workbench.project import read_project


def tokenize_text(
    text: Annotated[Path, typer.Argument(metavar="TEXT", help="Sentences; - is stdin.")],
    project: Annotated[
        Path,
        PathRole.PROJECT,
        typer.Option("--project", metavar="DIRECTORY", help="The project whose processing to use."),
    ],
    is_target: Annotated[
        bool, typer.Option("--target", help="The text is in the target language.")
    ] = False,
    is_reversed: Annotated[
        bool, typer.Option("--reverse", help="Recase and detokenize tokens instead.")
    ] = False,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    files, lines = read_project(project).model, map(split_tokens, read_entry_lines(text))
    if is_reversed:
        processing = files.target_text if is_target else files.source_text
        write_lines(output, map(processing.detokenize, lines))
        return
    codec = TextCodec(
        files.edits.apply_to(load_grammar(files)), files.source_text, files.target_text
    )
    encode = codec.encode_target if is_target else codec.encode_source
    write_lines(output, (" ".join(encode(words)) for words in lines))
