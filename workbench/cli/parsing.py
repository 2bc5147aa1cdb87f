"""The command that parses sentences into trees or forests: parse."""

from pathlib import Path
from typing import Annotated

import typer

from engine.core.errors import EspalierError, SentenceError
from engine.core.files import write_text
from engine.core.parallel import map_in_parallel
from engine.corpus import ParseForest, Tree, format_egret
from engine.corpus.detection import FormatHint
from engine.corpus.parseval import compute_parseval
from engine.corpus.readers import read_inputs
from engine.grammar import write_grammar
from engine.parse.settings import get_forest_threshold_error
from engine.parse.treebank import DEFAULT_FOREST_THRESHOLD
from workbench.cli import options
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages, progress_bar
from workbench.model import load_parser
from workbench.project import read_project
from workbench.reporting import diagnostics
from workbench.reporting.tree_text import format_tree


def parse_sentences(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="Sentences, or trees to be scored against.")
    ],
    project: options.ProjectPath = None,
    parser: options.ParserFile = None,
    parser_output: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file("--save-parser", "Save the parser to this file."),
    ] = None,
    input_format: options.InputFormat = None,
    output_format: Annotated[
        str | None,
        options.declare_choice(
            "--format",
            ("tree", "egret"),
            "Write each sentence's best tree, or its forest.",
            show_default="tree, or egret with --forest-threshold",
        ),
    ] = None,
    forest_threshold: Annotated[
        float | None, options.declare_forest_threshold(f"{DEFAULT_FOREST_THRESHOLD:g} for egret")
    ] = None,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.Jobs = None,
) -> None:
    if not (path := parser or (read_project(project).model.parser if project else None)):
        raise EspalierError("this command needs a parser: give --parser, or a project with one")
    if output_format == "tree" and forest_threshold:
        raise EspalierError("--forest-threshold applies only to --format egret")
    writes_forests = output_format == "egret" or (
        not output_format and forest_threshold is not None
    )
    threshold = DEFAULT_FOREST_THRESHOLD if forest_threshold is None else forest_threshold
    if cause := get_forest_threshold_error(threshold):
        raise EspalierError(cause)

    def try_parse(words: tuple[str, ...]) -> Tree | ParseForest | str:
        if not words:
            return "empty line"
        try:
            if writes_forests:
                return tree_parser.parse_forest(words, threshold)
            return tree_parser.parse(words)
        except SentenceError as error:
            return str(error)

    with progress_bar(output) as progress:
        tree_parser, input_file = (
            load_parser(path, progress),
            read_inputs(source, FormatHint(input_format)),
        )
        input_file.check_unambiguous("input")
        sentences = [input_file.get_words(index) for index in range(len(input_file))]
        results = list(map_in_parallel(try_parse, sentences, jobs, "Parsing", progress))
    trees = list(map(_get_best_tree, results))
    if writes_forests:
        texts = [
            format_egret(result if isinstance(result, ParseForest) else None, number, words)
            for number, (result, words) in enumerate(zip(results, sentences, strict=True), 1)
        ]
    else:
        texts = [f"{format_tree(tree) if tree else '(())'}\n" for tree in trees]
    write_text(output, "".join(texts))
    if parser_output:
        write_grammar(tree_parser.grammar, parser_output, "compiled")
    problems: dict[str, list[int]] = {}
    for number, problem in enumerate(results, 1):
        if isinstance(problem, str):
            problems.setdefault(problem, []).append(number)
    print_messages(diagnostics.describe_skipped(problems, "sentence", "left without a tree"))
    if input_file.are_trees:
        pairs = (
            (tree, gold) for index, tree in enumerate(trees) if (gold := input_file.get_tree(index))
        )
        print_messages([f"bracket scores against the given trees: {compute_parseval(pairs)}"])


def _get_best_tree(result: Tree | ParseForest | str) -> Tree | None:
    if isinstance(result, str):
        return None
    return result.best_tree if isinstance(result, ParseForest) else result
