"""Options that several commands share."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from engine.core.cluster import Cluster
from engine.corpus.detection import CORPUS_FORMATS, INPUT_FORMATS
from engine.corpus.lattice_values import LATTICE_VALUES
from engine.grammar import DIALECTS
from engine.grammar.dialects import READABLE_DIALECTS
from engine.grammar.grammar import TREE_BINARIZATIONS
from engine.lm.arpa_repair import ORDERS
from engine.search.decoders import DECODERS, MAX_BEAM
from workbench.cli.path_checks import STANDARD_STREAM as STANDARD_STREAM
from workbench.cli.path_checks import PathRole
from workbench.project import read_project
from workbench.project.plugins import load_plugins, trust_plugins


def make_choice_parser(values: Collection[str]) -> Callable[[str], str]:
    def parse_choice(value: str) -> str:
        if value not in values:
            raise typer.BadParameter(f"{value!r} is not one of {', '.join(values)}")
        return value

    return parse_choice


def declare_choice(flag: str, values: Collection[str], help: str, **settings: Any) -> Any:
    """Return the option `flag`, which accepts one of `values`."""
    return typer.Option(
        flag, parser=make_choice_parser(values), metavar="|".join(values), help=help, **settings
    )


def _activate_plugins(paths: list[Path] | None) -> list[Path] | None:
    load_plugins(paths or ())
    trust_plugins(paths or ())
    return paths


def _check_decoder(context: typer.Context, name: str | None) -> str | None:
    if name not in (None, *DECODERS) and (project := context.params.get("project")):
        load_plugins(read_project(project).model.plugins)
    return name and make_choice_parser(DECODERS)(name)


def declare_file(flag: str, help: str) -> Any:
    return typer.Option(flag, metavar="FILE", help=help, show_default=False)


def declare_format(role: str, subject: str) -> Any:
    """Return the option that says whether the files for `role` hold text or trees."""
    help = f"Whether {subject} text or trees, if that is ambiguous."
    return declare_choice(f"--{role}-format", CORPUS_FORMATS, help, show_default="recognised")


def declare_forest_threshold(default: str) -> Any:
    help = "Parse a sentence into a forest of the trees this far below the best, in nats."
    return typer.Option("--forest-threshold", metavar="X", help=help, show_default=default)


InputFormat = Annotated[
    str | None,
    declare_choice(
        "--input-format",
        INPUT_FORMATS,
        "What the input holds, if that is ambiguous.",
        show_default="recognised",
    ),
]
LatticeValues = Annotated[
    str | None,
    typer.Option(
        "--lattice-values",
        parser=make_choice_parser(LATTICE_VALUES),
        metavar="MEANING",
        help=f"What the numbers on a lattice's arcs are: {', '.join(LATTICE_VALUES)}.",
        show_default="recognised",
    ),
]
ReferenceFormat = Annotated[str | None, declare_format("reference", "the references hold")]
SourceFormat = Annotated[str | None, declare_format("source", "the source side holds")]
TargetFormat = Annotated[str | None, declare_format("target", "the target side holds")]
Output = Annotated[
    Path,
    PathRole.OUTPUT,
    typer.Option("-o", "--output", metavar="FILE", help="The output file; - is stdout."),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", min=1, metavar="N", help="The number of cores to use.", show_default="all"
    ),
]
UnusedJobs = Annotated[int | None, typer.Option("--jobs", hidden=True)]
"""Lets a script pass --jobs to every command, even one that does not run in parallel."""
InputDialect = Annotated[
    str | None,
    declare_choice(
        "--from", READABLE_DIALECTS, "The grammar's dialect.", show_default="recognised"
    ),
]
OutputDialect = Annotated[str, declare_choice("--to", DIALECTS, "The dialect to write.")]
Order = Annotated[
    int,
    typer.Option(
        "--order", min=ORDERS[0], max=ORDERS[-1], metavar="N", help="The language model's order."
    ),
]

AsJson = Annotated[bool, typer.Option("--json", help="Write JSON.")]

GrammarArgument = Annotated[
    Path, typer.Argument(metavar="GRAMMAR", help="A grammar in any dialect.")
]
InputArgument = Annotated[
    Path, typer.Argument(metavar="INPUT", help="Trees or sentences to translate; - is stdin.")
]
ProjectPath = Annotated[
    Path | None,
    PathRole.PROJECT,
    typer.Option(
        "--project",
        metavar="PATH",
        help="A project, or a Moses, cdec, Joshua or Travatar configuration. Other options "
        "override it.",
        is_eager=True,  # Its plugins may register the --decoder.
    ),
]
Without = Annotated[
    list[str] | None,
    typer.Option(
        "--without",
        metavar="NAME",
        help="Go on without this unsupported feature or setting of a system. May be repeated.",
        show_default=False,
    ),
]
Locate = Annotated[
    list[Path] | None,
    declare_file(
        "--locate",
        "The new path of a missing file with the same name, or its directory. May be repeated.",
    ),
]
GrammarFile = Annotated[Path | None, declare_file("--grammar", "A grammar in any dialect.")]
GrammarFiles = Annotated[
    list[Path] | None, declare_file("--grammar", "A grammar in any dialect. May be repeated.")
]
LmFiles = Annotated[
    list[Path] | None,
    declare_file("--lm", "A language model: ARPA or KenLM binary. May be repeated."),
]
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE",
        help="A Python file with feature functions or a decoder. May be repeated.",
        show_default=False,
        is_eager=True,  # Reading the project needs the trust, and --decoder needs the decoders.
        callback=_activate_plugins,
    ),
]
ReorderingFile = Annotated[
    Path | None, declare_file("--reordering", "A lexicalized reordering table in Moses' format.")
]
WeightsFile = Annotated[Path | None, declare_file("--weights", "Lines of name=value.")]
ParserFile = Annotated[
    Path | None,
    declare_file(
        "--parser", "The parser for sentences: a learned parser, or trees to learn one from."
    ),
]
SentenceNumber = Annotated[
    int, typer.Option("--sentence", min=1, metavar="N", help="The number of the input, from 1.")
]
Invert = Annotated[bool, typer.Option("--invert", help="Exchange the grammar's two sides.")]
Flatten = Annotated[bool, typer.Option("--flatten", help="Drop the inner nodes of the trees.")]
Start = Annotated[
    str | None,
    typer.Option(
        "--start", metavar="LABEL", help="The start symbol.", show_default="the grammar's"
    ),
]
DecoderName = Annotated[
    str | None,
    typer.Option(
        "--decoder",
        callback=_check_decoder,
        metavar="NAME",
        help=f"The decoder: {', '.join(DECODERS)}.",
        show_default="hook-cube for trees, phrase for phrases, else cube; viterbi with no LM",
    ),
]
_GLUE_AND_COPY_DEFAULT = "on, unless the grammar is typed"
Beam = Annotated[
    int | None,
    typer.Option(
        "--beam",
        min=0,
        max=MAX_BEAM,
        metavar="N",
        help="Beam width or pop limit; 0 is unpruned.",
        show_default="the decoder's default",
    ),
]
Glue = Annotated[
    bool | None,
    typer.Option(
        "--glue/--no-glue",
        help="Add glue rules, which concatenate constituents.",
        show_default=_GLUE_AND_COPY_DEFAULT,
    ),
]
Copy = Annotated[
    bool | None,
    typer.Option(
        "--copy/--no-copy",
        help="Copy unknown words to the output.",
        show_default=_GLUE_AND_COPY_DEFAULT,
    ),
]
SpanLimit = Annotated[
    int | None,
    typer.Option(
        "--span-limit",
        min=0,
        max=MAX_BEAM,
        metavar="N",
        help="The maximum number of words under a rule other than glue; 0 is no limit.",
        show_default="none if typed; else 10, or 20 with syntax",
    ),
]

InputBinarization = Annotated[
    str | None,
    declare_choice(
        "--binarize-trees",
        TREE_BINARIZATIONS,
        "How input trees are binarized for this grammar.",
        show_default="as the grammar records",
    ),
]


@dataclass(frozen=True)
class ParallelOptions:
    jobs: Jobs = None
    scheduler: Annotated[
        str | None,
        typer.Option(
            "--scheduler", metavar="ADDRESS", help="Distribute the work over this Dask cluster."
        ),
    ] = None

    @property
    def resolved_jobs(self) -> Cluster | int | None:
        """The `jobs` argument for the engine: a cluster, a core count, or None for all cores."""
        return Cluster(self.scheduler, self.jobs) if self.scheduler else self.jobs


def split_values(values: Iterable[str]) -> list[str]:
    """Return the items in the `values` of a repeatable option, split at commas and spaces."""
    return ",".join(values).replace(",", " ").split()
