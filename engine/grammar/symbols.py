"""The symbols of a rule's side, and their packing into 32-bit tokens.

A token is `payload << 3 | kind`. The payload is an id in the grammar's vocabulary, except in
a reference, where it is `child << 5 | segment`. Only the kind distinguishes a word from a label.

    (VP (VB go) [PP:1])     OPEN VP, OPEN VB, WORD go, CLOSE, VARIABLE PP, CLOSE
    X -> ne [VB:1] pas      WORD ne, VARIABLE VB, WORD pas, HEAD X
    ([VP:1] ran)            SITE, VARIABLE VP, WORD ran, CLOSE

On the source side a VARIABLE introduces the next child, and a REFERENCE is a later segment of one.
On the target side every variable is a REFERENCE; a VARIABLE before it, or a HEAD at the end, is
there only if that label differs from the source's. No source side is a prefix of another.

A SITE opens an adjunction site, and the variable after it is the node's label. Its
payload is 1 if the adjunction is obligatory.
"""

from enum import IntEnum
from typing import NamedTuple

from engine.grammar import packing


class Kind(IntEnum):
    WORD = packing.WORD
    VARIABLE = packing.VARIABLE
    REFERENCE = packing.REFERENCE
    OPEN = packing.OPEN
    CLOSE = packing.CLOSE
    GAP = packing.GAP
    HEAD = packing.HEAD
    SITE = packing.SITE

    # These occur only in text, between a dialect and the scanner.
    COMMENT = packing.COMMENT
    ARROW = packing.ARROW  # the word before it is the side's head
    LABEL = packing.LABEL  # with the BRACKET that must follow it, an OPEN
    BRACKET = packing.BRACKET
    AT = packing.AT  # the label after it is the side's head


NAMED_KINDS = (Kind.WORD, Kind.VARIABLE, Kind.OPEN, Kind.HEAD)
"""The kinds whose payload is a vocabulary id."""


class Symbol(NamedTuple):
    """A symbol as it appears in text. A VARIABLE has a name, a link (from 0) or both.

    In text that is being written, a SITE stands for its variable too.
    """

    kind: Kind
    name: str | None = None
    link: int = -1
    segment: int = 0
    obligatory: bool = False
    other_name: str | None = None
    """For a variable or a head that is being written, its label on the other side."""
