"""Loading a translator or a generator from a project's files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from pickle import PicklingError

from engine.core.errors import EspalierError, InputError
from engine.core.files import FileVersion, open_input
from engine.core.progress import Progress, ignore_progress
from engine.corpus.readers import AS_TREES, read_records
from engine.generate import Generator
from engine.grammar import Grammar, invert, read_grammar, read_weights
from engine.grammar.dialects.compiled import MAGIC
from engine.grammar.merging import concatenate_grammars
from engine.grammar.weights import (
    DEFAULT_WEIGHTS,
    UnmatchedWeight,
    Weights,
    check_all_weighted,
    find_unweighted_features,
)
from engine.learn import learn_pcfg
from engine.lm import read_language_model
from engine.lm.model import LanguageModel
from engine.parse.treebank import TreeParser
from engine.search import Parsing, Translator
from engine.search.text_codec import TextCodec
from engine.transform import binarize
from workbench.model_features import load_features, load_language_models
from workbench.project import ModelFiles
from workbench.project.system_files import check_system, has_system_tables, open_system
from workbench.systems.loading import load_system_grammar, load_system_weights


def load_grammar(files: ModelFiles, progress: Progress = ignore_progress) -> Grammar:
    """Load and transform the grammar of `files`, without applying `files.edits`."""
    if not files.has_rules:
        raise EspalierError("there is no grammar; give one, or train a project")
    check_direction(files)
    if has_system_tables(files):
        check_system(files)
        grammar = load_system_grammar(open_system(files), progress)
    else:
        grammar = concatenate_grammars(
            [read_grammar(path, files.dialect, progress=progress) for path in files.grammars]
        )
    grammar = invert(grammar) if files.invert else grammar
    grammar = grammar.with_start(files.start) if files.start else grammar
    grammar = grammar.for_trees(files.binarize_trees) if files.binarize_trees else grammar
    if files.transform:
        progress("Binarizing", 0, 0)
        return binarize(grammar, files.transform)
    return grammar


def check_direction(files: ModelFiles) -> None:
    if files.system and files.invert:
        raise InputError(files.system, None, "another toolkit's system cannot be inverted")


def load_translator(
    files: ModelFiles,
    progress: Progress = ignore_progress,
    parsing: Parsing | None = None,
    read_lm: Callable[[Path], LanguageModel] = read_language_model,
    *,
    requires_weights: bool = True,
) -> Translator:
    """Load the model of `files` with its edits.

    Without `requires_weights`, as for tuning, a feature that has no default weight starts at 0.
    """
    versions = tuple(map(FileVersion.read, replace(files, weights=None).list_paths()))
    check_system(files)
    weights = load_weights(files)
    grammar = files.edits.apply_to(load_nonempty_grammar(files, progress))
    if not (requires_weights or files.has_own_weights):
        weights |= dict.fromkeys(find_unweighted_features(weights, grammar.feature_names), 0.0)
    check_model_weights(files, weights, grammar)
    if files.lm:
        progress("Reading the language model", 0, 0)
    lms = load_language_models(files, read_lm)
    tree_parser = load_parser(files.parser, progress) if files.parser else None
    features = load_features(files, weights, lms)
    if files.system and (parsing := parsing or Parsing()).distortion_limit is None:
        parsing = replace(parsing, distortion_limit=open_system(files).distortion_limit)
    if files.system and parsing and parsing.lattice_values is None:
        parsing = replace(parsing, lattice_values=open_system(files).lattice_values)
    codec = TextCodec(grammar, files.source_text, files.target_text)
    with _attribute_errors_to_weights_file(files):
        translator = Translator(
            grammar, next(iter(lms), None), weights, parsing, tree_parser, features, codec
        )
    if all(version.is_current() for version in versions):
        fixed_weights = replace(files.edits, weights=translator.weights)
        resolved_files = replace(files, weights=None, edits=fixed_weights).resolve_paths()
        translator.loader = Loader(resolved_files, parsing, versions, requires_weights=False)
    return translator


def check_model_weights(files: ModelFiles, weights: Weights, grammar: Grammar) -> None:
    """Raise `EspalierError` if `files` has no weights file, and `weights` omit a rule feature."""
    if not (files.has_own_weights or grammar.provenance.sign_unknown):
        check_all_weighted(weights, grammar.feature_names)


@contextmanager
def _attribute_errors_to_weights_file(files: ModelFiles) -> Iterator[None]:
    try:
        yield
    except UnmatchedWeight as error:
        raise (InputError(files.weights, None, str(error)) if files.weights else error) from None


@dataclass
class Loader:
    """A picklable callable that returns a translator. Each process loads the files once."""

    files: ModelFiles
    parsing: Parsing | None = None
    versions: tuple[FileVersion, ...] = ()
    """Pickling fails if these files have changed, as a worker would load a different model."""
    requires_weights: bool = True
    _loaded: Translator | None = None

    def __call__(self) -> Translator:
        self._loaded = self._loaded or load_translator(
            self.files, parsing=self.parsing, requires_weights=self.requires_weights
        )
        return self._loaded

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        if not all(version.is_current() for version in self.versions):
            raise PicklingError("the model's files have changed since they were loaded")
        for path in self.files.list_paths():
            if str(path) == "-" or path.is_fifo():
                raise InputError(
                    path, None, "a cluster's workers cannot read a pipe; give a regular file"
                )
        return Loader, (self.files.resolve_paths(), self.parsing, (), self.requires_weights)


def load_parser(path: Path, progress: Progress = ignore_progress) -> TreeParser:
    """Load a tree parser from `path`, which contains a compiled PCFG or a treebank."""
    with open_input(path) as stream:
        is_learned = stream.peek(len(MAGIC)).startswith(MAGIC)
    progress("Reading the parser" if is_learned else "Learning a parser", 0, 0)
    source = read_grammar(path) if is_learned else read_records(path, AS_TREES).list_trees()
    try:
        return TreeParser(source if isinstance(source, Grammar) else learn_pcfg(source))
    except EspalierError as error:
        raise InputError(path, None, str(error)) from None


def load_generator(
    files: ModelFiles, progress: Progress = ignore_progress, normalize: bool | None = None
) -> Generator:
    rules = files.edits.apply_to(load_nonempty_grammar(files, progress))
    check_model_weights(files, weights := load_weights(files), rules)
    with _attribute_errors_to_weights_file(files):
        return Generator(rules, weights, normalize)


def load_weights(files: ModelFiles) -> dict[str, float]:
    """Return the weights of `files`, or the defaults, with `files.edits` applied."""
    if files.system:
        return load_system_weights(open_system(files), files.weights) | dict(files.edits.weights)
    base_weights = read_weights(files.weights) if files.weights else DEFAULT_WEIGHTS
    return {**base_weights, **files.edits.weights}


def load_nonempty_grammar(files: ModelFiles, progress: Progress = ignore_progress) -> Grammar:
    if not len(grammar := load_grammar(files, progress)):
        raise InputError(files.grammar or files.system or "", None, "the grammar contains no rules")
    return grammar
