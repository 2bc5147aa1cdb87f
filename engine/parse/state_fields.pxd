cpdef enum:
    TRIE_STATE, ARCS_END, HEADS_END, HAS_WORDS, ARCS

cpdef enum:
    CATEGORY = 0
    ARC_TRIE_STATE = 1
    ARC_STATE = 2
    FIRST_RULE = 1
    END_RULE = 2
