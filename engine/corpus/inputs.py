"""The kinds of input that a translator takes, and how typed text becomes one."""

from collections.abc import Container, Sequence

from engine.core.errors import SentenceError
from engine.core.files import normalize_text, split_words
from engine.corpus.detection import TEXT, FormatHint, is_tree
from engine.corpus.egret import parse_egret, starts_egret
from engine.corpus.parse_forest import ParseForest
from engine.corpus.plf import is_lattice, parse_lattice
from engine.corpus.readers import parse_tree
from engine.corpus.tree import Tree
from engine.corpus.word_lattice import WordLattice

ParsedInput = Tree | ParseForest | WordLattice | Sequence[str]


def parse_input(
    text: str, hint: FormatHint, whole_labels: Container[str] = (), prefers_trees: bool = False
) -> ParsedInput:
    """Return the one input in `text`. Labels in `whole_labels` keep their function tags.

    With `prefers_trees`, an evident tree is read as one even if `hint` declares text.
    """
    text, is_declared_text = normalize_text(text), hint.declared_format == TEXT
    if "\n" in text and starts_egret(text.split("\n")):
        if forest := parse_egret(text.lstrip(), whole_labels=whole_labels):
            return forest
        raise SentenceError("the forest is a failed parse")
    if not is_declared_text and is_lattice(text):
        return parse_lattice(text)
    if (prefers_trees or not is_declared_text) and is_tree(text, hint):
        return parse_tree(text, whole_labels)
    return split_words(text)
