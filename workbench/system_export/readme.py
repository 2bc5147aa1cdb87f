"""The README of an export, which says how to run it and where its results can differ."""

import textwrap

from workbench.system_export.inputs import INPUT_NAME
from workbench.system_export.model import ModelKind, SystemModel
from workbench.system_export.scoring import OFFSET_FEATURE
from workbench.system_export.toolkit import Toolkit, WrittenSystem

README_NAME = "README.md"
_WIDTH = 100


def format_readme(model: SystemModel, toolkit: Toolkit, written: WrittenSystem) -> str:
    title = toolkit.title
    paragraphs = [
        f"# A {title} system",
        _wrap(
            "Espalier exported this system. Its paths are relative, so run it in this directory:"
        ),
        f"    {toolkit.command} < {INPUT_NAME} > output",
        _wrap(_describe_input(model, toolkit)),
        "## Features",
        _wrap(
            "The weights are on the toolkit's scale, so that a derivation has the same total score "
            f"as in Espalier. A feature named {OFFSET_FEATURE} holds the part of a rule's score "
            "that has no feature of its own here; keep its weight when you tune."
        ),
        _format_list([f"`{name}`: {source}" for name, source in written.feature_sources.items()]),
        "## Differences from Espalier",
        _format_list(
            [
                "The toolkit uses its default beam, and so makes other search errors.",
                *written.differences,
            ]
        ),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _describe_input(model: SystemModel, toolkit: Toolkit) -> str:
    if model.kind is not ModelKind.TREE_INPUT:
        return f"Each input line is a tokenized sentence. {toolkit.escaping_note}".strip()
    text = "Each input line is a bracketed tree; a parser is not part of the export."
    if model.tree_binarization not in toolkit.binarizations:
        text += (
            f" {toolkit.title} does not apply the binarization that the rules need "
            f"({model.tree_binarization}), so the exported input already has it."
        )
    return f"{text} {toolkit.escaping_note}"


def _wrap(text: str, first_indent: str = "") -> str:
    indent = " " * len(first_indent)
    return textwrap.fill(
        text, _WIDTH, initial_indent=first_indent, subsequent_indent=indent, break_on_hyphens=False
    )


def _format_list(items: list[str]) -> str:
    return "\n".join(_wrap(item, "- ") for item in items)
