"""The bracketed trees of cdec and Travatar, in which a word cannot contain a bracket."""

from collections.abc import Callable

from engine.corpus import Tree
from workbench.system_export.model import ModelKind, SystemModel

_BRACKET_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"})


def escape_brackets(text: str) -> str:
    return text.translate(_BRACKET_ESCAPES)


def format_tree(
    tree: Tree, escape_word: Callable[[str], str], escape_label: Callable[[str], str]
) -> str:
    labels = (
        escape_word(label) if tree.is_word(node) else escape_label(label)
        for node, label in enumerate(tree.labels)
    )
    return str(Tree(tuple(labels), tree.ends))


def describe_brackets(model: SystemModel) -> list[str]:
    if model.kind is not ModelKind.TREE_INPUT:
        return []
    return [
        "A round bracket in a source word is written as -LRB- or -RRB-. If such a word is copied, "
        "the translation and the language model receive that form."
    ]
