"""The inputs of a translator, read from a file in the same way for every command and the window."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from engine.core.errors import EspalierError, InputError
from engine.core.files import FilePath
from engine.corpus import ParseForest, Tree, WordLattice
from engine.corpus.lattice_values import compute_arc_features
from engine.corpus.readers import Records, read_inputs
from engine.corpus.segments import UntokenizedText, has_markup, replace_grammar_paths
from engine.corpus.streaming import stream_records
from engine.corpus.tree import get_input_words
from engine.grammar.bar_nodes import find_bar_sides
from engine.grammar.grammar import BAR
from engine.search import Translator
from engine.search.translator import Input
from workbench.evaluation import read_references
from workbench.project import ModelFiles, Project
from workbench.project.system_files import find_sentence_grammar

_NO_PROJECT = Project()


def read_sources(
    path: FilePath,
    translator: Translator,
    project: Project = _NO_PROJECT,
    *,
    tokenizes: bool = True,
) -> tuple[Records, list[Input | None]]:
    """Return the records of `path`, and their trees or sentences with `project`'s corrections.

    Without `tokenizes`, sentences are `UntokenizedText`, for translators with other processing.
    """
    file = read_inputs(path, translator.format_hint)
    sources = _parse_sources(file, translator, project)
    for index, source in enumerate(() if tokenizes else sources):
        if source and isinstance(source, tuple) and not has_markup(file[index].text):
            sources[index] = UntokenizedText(file.get_words(index))
    return file, sources


def stream_sources(
    path: FilePath, translator: Translator, project: Project
) -> Iterator[list[Input | None]]:
    """Yield the inputs of `read_sources` in batches, as they arrive through the pipe `path`."""
    for file in stream_records(path, translator.format_hint):
        yield _parse_sources(file, translator, project)


def read_target_tokens(
    path: FilePath, inputs: Records | None, translator: Translator, reference_format: str | None
) -> list[str]:
    """Return the references in `path` as the tokens that `translator` would produce."""
    references = read_references(path, inputs, translator.original.names, reference_format)
    return translator.read_targets(references)


def read_source(path: FilePath, number: int, translator: Translator, project: Project) -> Input:
    """Return the input of `path` that has `number`, from 1."""
    _, inputs = read_sources(path, translator, project)
    if number > len(inputs) or not (source := inputs[number - 1]):
        raise InputError(
            path, None, f"the file has no sentence {number}, or that sentence is empty"
        )
    return source


def locate_grammars(file: Records, index: int, files: ModelFiles) -> str:
    """Return the text of the input at `index`, with the full paths of any grammars it names."""
    locate = partial(find_sentence_grammar, input_path=Path(file.path), files=files)
    return replace_grammar_paths(file[index].text, locate)


def _parse_sources(file: Records, translator: Translator, project: Project) -> list[Input | None]:
    grammar = translator.original
    inputs: list[Input | None] = list(file.iter_inputs(grammar.names))
    for index in range(len(file)):
        try:
            if has_markup(file[index].text):
                inputs[index] = translator.read_input(locate_grammars(file, index, project.model))
            elif isinstance(words := inputs[index], tuple) and words and translator.codec:
                inputs[index] = translator.codec.encode_source(words)
            if isinstance(source := inputs[index], WordLattice):  # Its values may be ambiguous.
                compute_arc_features(source, translator.lattice_values)
        except EspalierError as error:
            raise InputError(file.path, file[index].line, str(error)) from None
    if corrections := {tree.words: tree for tree in project.debugger.trees}:
        inputs = [
            source
            if isinstance(source, WordLattice)
            else corrections.get(tuple(get_input_words(source)), source)
            for source in inputs
        ]
    origin, binarization, *_ = grammar.provenance
    is_unrecorded = (origin, binarization, project.model.binarize_trees) == (
        "imported",
        "none",
        None,
    )
    if is_unrecorded and grammar.shape.matches_trees:
        trees = [source for source in inputs if isinstance(source, Tree)]
        trees += [source.best_tree for source in inputs[:100] if isinstance(source, ParseForest)]
        if _are_unbinarized(trees) and find_bar_sides(grammar):
            cause = "these trees are not binarized, and the rules are for binarized trees"
            raise InputError(
                file.path, None, f"{cause}; specify the binarization with --binarize-trees"
            )
    return inputs


def _are_unbinarized(trees: list[Tree]) -> bool:
    nodes = [(tree, node) for tree in trees[:100] for node in range(len(tree))]
    if any(
        tree.labels[node].endswith(BAR) and tree.labels[node][0].isupper() for tree, node in nodes
    ):
        return False
    return any(
        sum(not tree.is_word(child) for child in tree.children(node)) > 2 for tree, node in nodes
    )
