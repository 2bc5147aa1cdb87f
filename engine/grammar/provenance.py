"""Metadata on how a grammar was produced, shared by the rules that are taken from it."""

from typing import NamedTuple

from engine.grammar.conventions import Conventions


class Provenance(NamedTuple):
    """The properties of a grammar's origin that decoding depends on."""

    origin: str = "typed"
    tree_binarization: str = "none"
    """The binarization of the training trees, which input trees need too."""
    start: tuple[str, ...] = ()
    """The declared start symbol: its label, or its source and target labels."""
    sign_unknown: bool = False
    """Whether its unnamed scores might be cdec's, as read, or Joshua's, which count negated."""
    splits: tuple[tuple[str, ...], ...] = ()
    """The preferred directions of a learned binarization. Each is a label, optionally the labels
    of a first and a last child, and then `left` or `right`."""
    conventions: Conventions = Conventions()
