"""Writes a project's input and references in a toolkit's notation."""

from pathlib import Path

from engine.core.files import split_tokens, write_lines
from engine.corpus import Tree
from engine.corpus.tree import get_input_words
from engine.search import Translator
from engine.search.translator import Input
from engine.transform import binarize_tree
from workbench.project import ModelFiles, Project
from workbench.system_export.model import ModelKind, SystemModel, UnsupportedModel
from workbench.system_export.toolkit import Toolkit
from workbench.translation.inputs import read_sources, read_target_tokens

INPUT_NAME, REFERENCES_NAME = "input", "references"


def write_inputs(
    translator: Translator, project: Project, model: SystemModel, toolkit: Toolkit, directory: Path
) -> list[str]:
    """Write the input and the references that `project` has, and return the differences."""
    settings, file, lines = project.decode, None, list[str | None]()
    if settings.input:
        file, sources = read_sources(settings.input, translator, project)
        lines = [_format_input(source, translator, model, toolkit) for source in sources]
        write_lines(directory / INPUT_NAME, (line for line in lines if line is not None))
    omitted_indices = {index for index, line in enumerate(lines) if line is None}
    if settings.references:
        escape = toolkit.escape_word if toolkit.escapes_output else str
        references = read_target_tokens(
            settings.references, file, translator, settings.reference_format
        )
        write_lines(
            directory / REFERENCES_NAME,
            (
                " ".join(map(escape, split_tokens(reference)))
                for index, reference in enumerate(references)
                if index not in omitted_indices
            ),
        )
    differences = _describe_processing(project.model)
    if not omitted_indices:
        return differences
    numbers = ", ".join(str(index + 1) for index in sorted(omitted_indices))
    omission = f"{toolkit.title} skips an empty input, so these sentences are left out: {numbers}."
    return [*differences, omission]


def _describe_processing(files: ModelFiles) -> list[str]:
    differences = []
    if files.source_text:
        differences.append(
            f"The toolkit needs input that is {files.source_text.describe()}, as any exported "
            "input is; `espalier tokenize` prepares other input."
        )
    if files.target_text:
        differences.append(
            f"The toolkit's output is {files.target_text.describe()}, as any exported references "
            "are; `espalier tokenize --target --reverse` makes ordinary text of it."
        )
    return differences


def _format_input(
    source: Input | None, translator: Translator, model: SystemModel, toolkit: Toolkit
) -> str | None:
    if not source:
        line = toolkit.empty_tree if model.kind is ModelKind.TREE_INPUT else ""
        return None if toolkit.skips_empty_lines else line
    interpreted = translator.interpret_input(source)
    if isinstance(interpreted, Tree) != (model.kind is ModelKind.TREE_INPUT):
        raise UnsupportedModel("it takes either trees or sentences, and the input has both")
    if not isinstance(interpreted, Tree):
        return " ".join(map(toolkit.escape_word, get_input_words(interpreted)))
    if model.tree_binarization not in toolkit.binarizations:
        splits = translator.original.splits
        interpreted = binarize_tree(interpreted, model.tree_binarization, splits)
    return toolkit.format_tree(interpreted)
