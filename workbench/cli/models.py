"""The option groups that select a model, and their merging with a stored project."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from engine.core.errors import EspalierError
from engine.grammar import read_grammar
from engine.parse.settings import DEFAULT_DISTORTION_LIMIT
from engine.search import Parsing
from engine.search.decoders import MAX_BEAM, choose_decoder
from workbench.cli import options
from workbench.project import ModelFiles, Project, read_project
from workbench.project.plugins import load_plugins
from workbench.project.system_files import omit_features


@dataclass(frozen=True)
class ModelOptions:
    project: options.ProjectPath = None
    grammar: options.GrammarFiles = None
    lm: options.LmFiles = None
    reordering: options.ReorderingFile = None
    plugins: options.PluginFiles = None
    weights: options.WeightsFile = None
    parser: options.ParserFile = None
    dialect: options.InputDialect = None
    binarize_trees: options.InputBinarization = None
    invert: options.Invert = False
    start: options.Start = None
    glue: options.Glue = None
    copy: options.Copy = None
    span_limit: options.SpanLimit = None
    input_format: options.InputFormat = None
    lattice_values: options.LatticeValues = None
    forest_threshold: Annotated[
        float | None, options.declare_forest_threshold("0, the best tree")
    ] = None
    without: options.Without = None
    locate: options.Locate = None

    def get_project(
        self,
        source: Path,
        binarize: str | None = None,
        distortion_limit: int | None = None,
        threshold: float | None = None,
    ) -> Project:
        """Return the project that these options describe, for translating the file `source`."""
        grammars, lms = self.grammar or [], self.lm or []
        overrides = ModelFiles(
            grammar=next(iter(grammars), None),
            extra_grammars=tuple(grammars[1:]),
            lm=next(iter(lms), None),
            extra_lms=tuple(lms[1:]),
            reordering=self.reordering,
            weights=self.weights,
            parser=self.parser,
            dialect=self.dialect,
            binarize_trees=self.binarize_trees,
            invert=self.invert,
            start=self.start,
        )
        parsing = Parsing(
            glue=self.glue,
            copy=self.copy,
            span_limit=self.span_limit,
            binarize=binarize,
            distortion_limit=distortion_limit,
            input_format=self.input_format,
            lattice_values=self.lattice_values,
            threshold=threshold,
            forest_threshold=self.forest_threshold,
        )
        project = resolve_project(self.project, overrides, parsing, source, self.locate or ())
        project = replace(project, model=project.model.with_plugins(self.plugins or ()))
        load_plugins(project.model.plugins)  # The search settings may name their decoders.
        if self.forest_threshold and not project.model.parser:
            raise EspalierError(
                "--forest-threshold needs a parser: give --parser, or a project with one"
            )
        return omit_features(project, options.split_values(self.without or ()))


@dataclass(frozen=True)
class DecodingOptions(ModelOptions):
    """The model options of the commands that decode with one distortion limit and threshold."""

    distortion_limit: Annotated[
        int | None,
        typer.Option(
            "--distortion-limit",
            min=0,
            max=MAX_BEAM,
            metavar="N",
            help="The maximum jump between phrases; 0 is monotone.",
            show_default=str(DEFAULT_DISTORTION_LIMIT),
        ),
    ] = None

    threshold: Annotated[
        float | None,
        typer.Option(
            "--threshold",
            metavar="X",
            help="Prune hypotheses this far below the best of their cell, in model score; "
            "inf is no threshold.",
            show_default="from the LM weight and the beam",
        ),
    ] = None

    def get_decoding_project(self, source: Path, binarize: str | None = None) -> Project:
        return self.get_project(source, binarize, self.distortion_limit, self.threshold)

    def get_search_project(
        self, source: Path, decoder: str | None, beam: int | None, binarize: str | None = None
    ) -> Project:
        """Return the project for translating the file `source` with `decoder` and `beam`."""
        project = self.get_decoding_project(source, binarize)
        search = project.decode.with_search(decoder, beam)
        if self.threshold is not None:
            has_lm = project.model.lm is not None
            choose_decoder(search.decoder, has_lm, None).check_accepts_threshold()
        return replace(project, decode=search)


def resolve_project(
    project_path: Path | None,
    overrides: ModelFiles,
    parsing: Parsing | None = None,
    source: Path | None = None,
    new_paths: Iterable[Path] = (),
) -> Project:
    """Return the project at `project_path`, or an empty one, with the command line's settings.

    `overrides` and `parsing` replace the stored values where they are set. `source` is the input,
    and `new_paths` locate the project's missing files.
    """
    if not (project_path or overrides.grammar):
        raise EspalierError("this command needs a model: give --project or --grammar")
    stored = read_project(project_path) if project_path else Project()
    for path in new_paths:
        stored = stored.locate_missing_files(path)
    model = stored.model
    if overrides.grammar:
        model = model.with_grammars(overrides.grammars)
        if stored.model.reordering != model.reordering and _may_be_phrase_table(overrides):
            model = replace(model, reordering=stored.model.reordering)
    if overrides.lm:
        model = replace(model, extra_lms=())
    if overrides.weights:
        model = replace(model, edits=model.edits.rule_edits)
    if overrides.invert:
        # The edited weights belong to the stored direction, if the other has weights of its own.
        model = replace(model, edits=model.edits.rule_edits) if model.inverse_weights else model
        model = model.inverted()
    model_values = {
        name: value for name, value in vars(replace(overrides, invert=False)).items() if value
    }
    parsing_values = {
        name: value for name, value in vars(parsing or Parsing()).items() if value is not None
    }
    decode = stored.decode
    if not (source and decode.input and source.resolve() == decode.input.resolve()):
        decode = replace(decode, input_format=None)  # It describes only the project's own input.
    return replace(
        stored,
        model=replace(model, **model_values),
        decode=replace(decode, **parsing_values),
    )


def _may_be_phrase_table(files: ModelFiles) -> bool:
    """Return whether the grammars of `files` are phrasal. A pipe cannot be read in advance."""
    paths = filter(Path.is_file, files.grammars)
    return all(read_grammar(path, files.dialect).shape.is_phrasal for path in paths)
