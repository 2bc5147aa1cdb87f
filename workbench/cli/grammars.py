"""Commands that need only a grammar: convert, check and show."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from engine.core.errors import EspalierError, InputError
from engine.core.files import is_plain_file, open_output, read_lines, write_text
from engine.generate.checks import check_grammar_text, find_flaws
from engine.grammar import cfg, read_grammar, read_weights, write_grammar
from engine.grammar import invert as inverse
from engine.grammar.dialects import READABLE_DIALECTS, compiled, nltk_text
from engine.grammar.notations import format_permutation_matrix, in_each_notation
from engine.grammar.query import filter_rules
from engine.grammar.weights import UNKNOWN_SIGN_MESSAGE
from engine.search import Parsing, Translator
from workbench.cli import options
from workbench.cli.terminal import print_messages, progress_bar
from workbench.model import load_grammar
from workbench.project import ModelFiles, Project
from workbench.reporting import diagnostics
from workbench.translation.inputs import read_sources


def convert_grammar(
    grammar: options.GrammarArgument,
    output_dialect: Annotated[
        str, options.declare_choice("--to", READABLE_DIALECTS, "The dialect to write.")
    ],
    output: options.Output = options.STANDARD_STREAM,
    dialect: options.InputDialect = None,
    filter_path: Annotated[
        Path | None,
        typer.Option(
            "--filter", metavar="INPUT", help="Keep only the rules that this input can use."
        ),
    ] = None,
    input_format: options.InputFormat = None,
    span_limit: Annotated[
        int,
        typer.Option(
            "--span-limit", min=0, metavar="N", help="The span limit for --filter; 0 is no limit."
        ),
    ] = 0,
    query: Annotated[
        str | None,
        typer.Option(
            "--where",
            metavar="TERMS",
            help="Keep only the rules that match a query, such as 'NP kind:phrasal count>=2'.",
        ),
    ] = None,
    invert: options.Invert = False,
    flatten: options.Flatten = False,
    side: Annotated[
        str, options.declare_choice("--side", cfg.SIDES, "The side for --to nltk.")
    ] = "source",
    weights: Annotated[
        Path | None, options.declare_file("--weights", "The weights for --to nltk.")
    ] = None,
    binarize_trees: options.InputBinarization = None,
    jobs: options.UnusedJobs = None,
) -> None:
    with progress_bar(output) as progress:
        files = ModelFiles(grammar, None, None, dialect, binarize_trees)
        rules = load_grammar(files, progress)
        shape = rules.shape
        if shape.virtual_symbols and (invert or (flatten and shape.virtual_trees)):
            print_messages(
                [
                    (
                        "this conversion undoes the binarization; `espalier binarize` takes the "
                        "same option"
                    )
                ]
            )
        rules = inverse(rules) if invert else rules
        if rules.provenance.sign_unknown:
            raise InputError(grammar, None, UNKNOWN_SIGN_MESSAGE)
        rules = rules.select(np.flatnonzero(filter_rules(rules, query))) if query else rules
        if filter_path:
            progress("Filtering", 0, 0)
            parsing = Parsing(
                glue=False, copy=True, span_limit=span_limit, input_format=input_format
            )
            translator = Translator(rules, weights={}, parsing=parsing)
            _, sources = read_sources(filter_path, translator, Project(model=files))
            rules = rules.select(translator.find_usable_rules(filter(None, sources)))
        if output_dialect == nltk_text.NAME:
            write_text(
                output,
                cfg.format_nltk(
                    cfg.to_nltk(rules, side, weights=read_weights(weights) if weights else None)
                ),
            )
            return
        write_grammar(rules, output, output_dialect, flatten=flatten, progress=progress)
    print_messages(diagnostics.check_export(rules, output_dialect))


def check_grammar(
    grammar: Annotated[
        Path,
        typer.Argument(
            metavar="GRAMMAR", help="A grammar in the native, textbook or compiled format."
        ),
    ],
    jobs: options.UnusedJobs = None,
) -> None:
    if is_plain_file(grammar, compiled.MAGIC):  # It has no lines, and can have no errors.
        for flaw in find_flaws(read_grammar(grammar)):
            print(f"{grammar}: warning: {flaw.message}")
        return
    _, problems = check_grammar_text("\n".join(read_lines(grammar)))
    for problem in problems:
        severity = "error" if problem.is_error else "warning"
        print(f"{grammar}:{problem.line}: {severity}: {problem.text}")
    raise typer.Exit(any(problem.is_error for problem in problems))


def show_rules(
    grammar: options.GrammarArgument,
    numbers: Annotated[
        list[int] | None,
        typer.Argument(metavar="[N]...", help="Rule numbers, from 1; all rules by default."),
    ] = None,
    dialect: options.InputDialect = None,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.UnusedJobs = None,
) -> None:
    rules = load_grammar(ModelFiles(grammar, dialect=dialect))
    with open_output(output) as stream:
        for number in numbers or range(1, len(rules) + 1):
            if not 1 <= number <= len(rules):
                raise EspalierError(
                    f"the rule number must be between 1 and {len(rules):,}, got {number}"
                )
            notations = in_each_notation(rule := rules[number - 1]).items()
            lines = [f"{name}: {text or 'cannot express it'}" for name, text in notations]
            lines = [f"{number}. {rule}", *lines, *format_permutation_matrix(rule)]
            stream.write(("\n   ".join(lines) + "\n\n").encode())
