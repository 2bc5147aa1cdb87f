"""The constants of the token format, which `engine.grammar.symbols` describes.

Their values are in packing.pxd. A kernel that cimports this module gets them as compile-time
constants, and Python code gets them as attributes of the compiled module.
"""

import cython

KIND_BITS: cython.int
KIND_MASK: cython.int
SEGMENT_BITS: cython.int
SEGMENT_MASK: cython.int

GAP_STEP: cython.int
"""Parsers and searches read a side as *steps*: a word, `~reference`, or this for a gap."""

LINK_BITS: cython.int
"""An alignment link is packed as `source << LINK_BITS | target`, counting a rule's words only."""

BY_POSITION: cython.int
"""The link of a variable that has no number, and that its label does not identify either."""

MAX_RANK: cython.int
MAX_DEPTH: cython.int
"""The maximum depth of a rule's tree, since drawing and formatting are recursive."""

# The values of `symbols.Kind`.
WORD: cython.int
VARIABLE: cython.int
REFERENCE: cython.int
OPEN: cython.int
CLOSE: cython.int
GAP: cython.int
HEAD: cython.int
SITE: cython.int
COMMENT: cython.int
ARROW: cython.int
LABEL: cython.int
BRACKET: cython.int
AT: cython.int
