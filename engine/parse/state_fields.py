"""The offsets within a record of `States`, as compile-time constants from state_fields.pxd."""

import cython

# A state is the offset of its record: these fields, its variable arcs, and then its heads.
TRIE_STATE: cython.int
ARCS_END: cython.int
HEADS_END: cython.int
HAS_WORDS: cython.int
SPAN_LIMIT: cython.int
ARCS: cython.int

# An arc and a head each have three fields, of which this is the first.
CATEGORY: cython.int

# The other fields of an arc: the trie state that it leads to, and that state's record or -1.
ARC_TRIE_STATE: cython.int
ARC_STATE: cython.int

# The other fields of a head.
FIRST_RULE: cython.int
END_RULE: cython.int
