"""Trees as bracketed text that reads back with the same shape."""

from contextlib import suppress

from engine.core.errors import InputError
from engine.corpus import Tree, parse_tree


def format_escaped_tree(tree: Tree | None) -> str:
    """Format `tree` with brackets in labels escaped as in the Penn Treebank (-LRB-, -RRB-)."""
    if tree is None:
        return ""
    labels = (label.replace("(", "-LRB-").replace(")", "-RRB-") for label in tree.labels)
    return str(Tree(tuple(labels), tree.ends))


def format_tree(tree: Tree) -> str:
    """Format `tree` with its words unescaped, unless the text would parse as a different tree."""
    with suppress(InputError):
        if parse_tree(text := str(tree), tree.labels) == tree:
            return text
    return format_escaped_tree(tree)
