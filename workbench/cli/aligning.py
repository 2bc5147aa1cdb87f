"""The command that learns word alignments and tree binarizations: align."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from engine.core.errors import EspalierError
from engine.forest.em import EmIteration, Running
from engine.grammar import write_grammar
from workbench.aligning import (
    CHOICES,
    METHODS,
    Learning,
    build_preference_table,
    build_size_table,
    learn,
)
from workbench.cli import options
from workbench.cli.extraction import SETTING_FLAGS, CorpusOptions
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages, progress_bar


def _declare_choice(name: str, help: str) -> Any:
    return options.declare_choice(
        SETTING_FLAGS[name], CHOICES[name], help, show_default=getattr(Learning, name)
    )


def _declare_number(name: str, help: str, default: object, minimum: int = 1) -> Any:
    return typer.Option(
        SETTING_FLAGS[name], min=minimum, metavar="N", help=help, show_default=str(default)
    )


def _format_method_defaults(field_name: str) -> str:
    return ", ".join(f"{name} {getattr(method, field_name)}" for name, method in METHODS.items())


@dataclass(frozen=True)
class LearningOptions:
    """The options of align. Each field has the name of the field of `Learning` that it sets."""

    rounds: Annotated[
        int | None,
        _declare_number(
            "rounds", "The number of EM iterations.", _format_method_defaults("rounds")
        ),
    ] = None
    max_length: Annotated[
        int | None,
        _declare_number(
            "max_length",
            "The maximum sentence length; a longer pair keeps its initial alignment.",
            _format_method_defaults("max_length"),
        ),
    ] = None
    seed: Annotated[
        int | None,
        _declare_number("seed", "The random seed, for words and the ITGs.", Learning.seed, 0),
    ] = None
    model: Annotated[
        str | None, _declare_choice("model", "The word alignment model, for words.")
    ] = None
    symmetrization: Annotated[
        str | None, _declare_choice("symmetrization", "The symmetrization heuristic.")
    ] = None
    estimator: Annotated[
        str | None, _declare_choice("estimator", "Train by variational Bayes, or by EM.")
    ] = None
    prior: Annotated[
        float | None,
        typer.Option(
            "--prior",
            metavar="X",
            help="The concentration of the Dirichlet prior.",
            show_default=str(Learning.prior),
        ),
    ] = None
    longest_phrase: Annotated[
        int | None,
        _declare_number(
            "longest_phrase",
            "The maximum phrase length of a phrasal ITG, in words.",
            Learning.longest_phrase,
        ),
    ] = None
    tree_binarization: Annotated[
        str | None, _declare_choice("tree_binarization", "The tree binarization, for realign.")
    ] = None
    corrects_size: Annotated[
        bool | None,
        typer.Option(
            "--correct-size/--plain-em",
            help="Whether realign corrects EM's bias towards large rules.",
            show_default="correct-size",
        ),
    ] = None

    def get_settings(self, method: str) -> Learning:
        """Return the settings for `method`, and warn of the options that it ignores."""
        overrides = {name: value for name, value in vars(self).items() if value is not None}
        settings = Learning(method, **overrides)
        unused = [name for name in overrides if name not in settings.active_settings]
        print_messages(
            f"{SETTING_FLAGS[name]} has no effect with these settings" for name in unused
        )
        return settings


def align_corpus(
    corpus: CorpusOptions,
    learning: LearningOptions,
    method: Annotated[
        str,
        typer.Argument(
            metavar=f"[{'|'.join(METHODS)}]",
            parser=options.make_choice_parser(METHODS),
            help="The alignment method.",
        ),
    ] = Learning.method,
    phrase_table: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file("--phrase-table", "Write an ITG's phrase pairs to this file."),
    ] = None,
    grammar: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file("--grammar", "Write the ITG's rules to this file."),
    ] = None,
    compare_priors: Annotated[
        bool,
        typer.Option(
            "--compare-priors", help="Show how the prior changes the size of itg's phrase table."
        ),
    ] = False,
    output: options.Output = options.STANDARD_STREAM,
    jobs: options.Jobs = None,
) -> None:
    settings = learning.get_settings(method)
    if (phrase_table or grammar) and not METHODS[method].is_itg:
        raise EspalierError("--phrase-table and --grammar require the method word-itg or itg")
    if compare_priors and method != "itg":
        raise EspalierError("--compare-priors requires the method itg")
    files = corpus.get_files(needs_links=False)
    with progress_bar(output) as progress:
        original, running = files.read(progress), Running(jobs, progress, _report_iteration)
        learned = learn(original, settings, running)
        learned.write(output, reverse_links=files.reverse_links)
        for path, build_grammar in (
            (phrase_table, learned.phrase_table),
            (grammar, learned.itg_grammar),
        ):
            if path:
                write_grammar(build_grammar(), path, progress=progress)
        sizes = list(learned.compute_table_sizes(running=running)) if compare_priors else []
    print_messages([*original.notes, *learned.notes])
    if learned.trees or sizes:
        table = build_preference_table(learned.trees) if learned.trees else build_size_table(sizes)
        print(table, file=sys.stderr)
    if agreement := learned.compute_agreement(original):
        print_messages([f"agreement with the initial alignment: {agreement}"])


def _report_iteration(iteration: EmIteration) -> None:
    print_messages(
        [
            (
                f"{iteration.stage}, iteration {iteration.number}: log likelihood "
                f"{iteration.likelihood:,.1f}"
            )
        ]
    )
