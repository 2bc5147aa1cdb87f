"""The option groups that select a corpus and configure rule extraction."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from engine.core.errors import EspalierError
from engine.corpus import Corpus
from engine.corpus.columns import Columns
from engine.extract import Settings
from engine.extract.methods import get_default_settings
from engine.extract.settings import CHOICES, METHODS, PRESETS, choose_settings
from workbench.cli import options
from workbench.cli.path_checks import PathRole
from workbench.cli.terminal import print_messages
from workbench.project import CorpusFiles, read_project
from workbench.project.file_detection import detect_file_kind

SETTING_FLAGS = {
    "preset": "--preset",
    "compose": "--compose",
    "max_nodes": "--max-nodes",
    "tree_binarization": "--binarize-trees",
    "attach": "--attach",
    "max_length": "--max-length",
    "tight": "--tight",
    "max_variables": "--max-variables",
    "max_words": "--max-words",
    "max_symbols": "--max-symbols",
    "min_hole": "--min-hole",
    "keep": "--keep",
    "no_limits": "--no-limits",
    "min_count": "--min-count",
    "smoothing": "--smoothing",
    "rounds": "--rounds",
    "seed": "--seed",
    "model": "--model",
    "symmetrization": "--symmetrization",
    "estimator": "--estimator",
    "prior": "--prior",
    "longest_phrase": "--longest-phrase",
    "corrects_size": "--plain-em",
}
"""The flag for each setting of extraction or alignment, by the name of its field."""


def _declare_column(role: str) -> Any:
    return typer.Option(
        f"--{role}-column",
        metavar="COLUMN",
        help=f"The {role}'s number, header or language in a TSV, CSV or TMX file.",
        show_default="detected",
    )


SourceColumn = Annotated[str | None, _declare_column("source")]
TargetColumn = Annotated[str | None, _declare_column("target")]


@dataclass(frozen=True)
class CorpusOptions:
    source: Annotated[
        Path | None,
        PathRole.CORPUS_SIDE,
        options.declare_file("--source", "Source sentences or trees."),
    ] = None
    target: Annotated[
        Path | None,
        PathRole.CORPUS_SIDE,
        options.declare_file("--target", "Target sentences or trees."),
    ] = None
    table: Annotated[
        Path | None,
        options.declare_file("--corpus", "Both sides in one TSV, CSV or TMX file."),
    ] = None
    source_column: SourceColumn = None
    target_column: TargetColumn = None
    alignment: Annotated[
        Path | None,
        options.declare_file(
            "--align", "Word alignments, source-target; the file may also contain the text."
        ),
    ] = None
    reverse_links: Annotated[
        bool, typer.Option("--reverse-links", help="Read alignments as target-source.")
    ] = False
    sentences: Annotated[
        Path | None,
        options.declare_file("--sentences", "The parsed side as text, for failed parses."),
    ] = None
    project: Annotated[
        Path | None,
        PathRole.PROJECT,
        typer.Option(
            "--project",
            metavar="DIRECTORY",
            help="Use the corpus of this project; train also repeats its options.",
        ),
    ] = None
    source_format: options.SourceFormat = None
    target_format: options.TargetFormat = None

    def get_files(self, *, needs_links: bool = True) -> CorpusFiles:
        if self.table and (self.source or self.target):
            raise EspalierError("give either --corpus, or --source and --target")
        if table := self.table:
            files = CorpusFiles(table, table, self.alignment, self.reverse_links, self.sentences)
        elif self.alignment:
            includes_text = (
                not (self.source and self.target) and detect_file_kind(self.alignment) == "pairs"
            )
            default_side = (
                self.alignment if includes_text else self.source or self.target or self.alignment
            )
            sides = self.source or default_side, self.target or default_side
            files = CorpusFiles(*sides, self.alignment, self.reverse_links, self.sentences)
        elif self.source and self.target:
            files = CorpusFiles(self.source, self.target, None, self.reverse_links, self.sentences)
        elif self.source or self.target or self.reverse_links or self.sentences:
            raise EspalierError(
                "a corpus needs both --source and --target, or one file as --corpus"
            )
        elif self.project and (stored := read_project(self.project).corpus):
            files = stored
        else:
            raise EspalierError(
                "give a corpus: --source, --target and --align, a --corpus, or a --project with one"
            )
        if needs_links and not files.links:
            raise EspalierError(
                "this command needs word alignments (--align); espalier align creates them"
            )
        if files.source == files.target and (self.source_column or self.target_column):
            files = replace(
                files, source_column=self.source_column, target_column=self.target_column
            )
        return replace(
            files,
            source_format=self.source_format or files.source_format,
            target_format=self.target_format or files.target_format,
        )

    def get_unused_columns(self, files: CorpusFiles) -> Columns:
        """Return the columns that are given, unless they are for the corpus `files`."""
        is_one_file = files.source == files.target
        return Columns() if is_one_file else Columns(self.source_column, self.target_column)


def _format_defaults(name: str) -> str:
    """Return each method's default for the setting `name`, as text for `--help`."""
    values = {
        method: getattr(settings_type, name)
        for method, settings_type in METHODS.items()
        if hasattr(settings_type, name)
    }
    if len(values) == len(METHODS) and len(set(values.values())) == 1:
        return str(values["ghkm"])
    return ", ".join(
        f"{method} {'none' if value is None else value}" for method, value in values.items()
    )


def _declare_number(name: str, help: str, minimum: int = 0) -> Any:
    return typer.Option(
        SETTING_FLAGS[name],
        min=minimum,
        metavar="N",
        help=help,
        show_default=_format_defaults(name),
    )


def _declare_choice(name: str, help: str) -> Any:
    return options.declare_choice(
        SETTING_FLAGS[name], CHOICES[name], help, show_default=_format_defaults(name)
    )


def _parse_keep(value: str) -> str:
    if value != "all" and not (value.isdecimal() and int(value) > 0):
        raise typer.BadParameter(f"expected a number above 0 or all, got {value!r}")
    return value


@dataclass(frozen=True)
class ExtractionOptions:
    """The options of extraction. Each field is passed to `choose_settings` by its name."""

    preset: Annotated[
        str | None,
        options.declare_choice("--preset", PRESETS, "Use the default limits of a toolkit."),
    ] = None
    compose: Annotated[int | None, _declare_number("compose", "Compose up to N minimal rules.")] = (
        None
    )
    max_nodes: Annotated[
        int | None, _declare_number("max_nodes", "Compose up to N nodes above the tags instead.")
    ] = None
    tree_binarization: Annotated[
        str | None, _declare_choice("tree_binarization", "Binarize the trees first.")
    ] = None
    attach: Annotated[str | None, _declare_choice("attach", "Where unaligned words attach.")] = None
    max_length: Annotated[
        int | None, _declare_number("max_length", "The maximum number of words in a phrase.", 1)
    ] = None
    tight: Annotated[
        bool | None,
        typer.Option(
            "--tight/--loose",
            help="Whether a phrase's boundary words must be aligned.",
            show_default="loose",
        ),
    ] = None
    max_variables: Annotated[
        int | None, _declare_number("max_variables", "The maximum number of variables in a rule.")
    ] = None
    max_words: Annotated[
        int | None,
        _declare_number("max_words", "The maximum number of words on each side of a rule."),
    ] = None
    max_symbols: Annotated[
        int | None,
        _declare_number(
            "max_symbols", "The maximum number of words and variables in a source side.", 1
        ),
    ] = None
    min_hole: Annotated[
        int | None,
        _declare_number("min_hole", "The minimum number of source words under a variable.", 1),
    ] = None
    keep: Annotated[
        str | None,
        typer.Option(
            "--keep",
            parser=_parse_keep,
            metavar="N|all",
            help="The maximum number of rules kept for each source side.",
            show_default=_format_defaults("keep"),
        ),
    ] = None
    no_limits: Annotated[
        bool,
        typer.Option("--no-limits", help="Remove each of the five limits above that is not given."),
    ] = False
    min_count: Annotated[
        float | None, _declare_number("min_count", "Drop rules with a lower count.")
    ] = None
    smoothing: Annotated[
        str | None, _declare_choice("smoothing", "The smoothing method for counts.")
    ] = None

    def get_settings(
        self, method: str | None, corpus: Corpus, previous: Settings | None = None
    ) -> Settings:
        """Return the settings for `method`, with the `previous` ones as the defaults.

        If `method` is None, it is that of `previous`, or else the default for `corpus`.
        """
        method = method or (previous or get_default_settings(corpus)).method
        settings, unused = self._resolve_settings(method, previous)
        print_messages(
            f"{SETTING_FLAGS[name]} has no effect with the method {method}" for name in unused
        )
        return settings

    def get_applicable_settings(self, method: str) -> Settings:
        """Return the settings for `method`, silently ignoring the options that do not apply."""
        preset_applies = self.preset and method in PRESETS[self.preset]
        return (self if preset_applies else replace(self, preset=None))._resolve_settings(method)[0]

    def _resolve_settings(
        self, method: str, previous: Settings | None = None
    ) -> tuple[Settings, list[str]]:
        """Return the settings for `method`, and the names of the options that it ignores."""
        overrides = {name: value for name, value in vars(self).items() if value is not None}
        if self.keep:
            overrides["keep"] = None if self.keep == "all" else int(self.keep)
        return choose_settings(method, previous=previous, **overrides)
