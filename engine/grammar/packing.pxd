cpdef enum:
    KIND_BITS = 3
    KIND_MASK = (1 << KIND_BITS) - 1
    SEGMENT_BITS = 5
    SEGMENT_MASK = (1 << SEGMENT_BITS) - 1
    GAP_STEP = ~SEGMENT_MASK
    LINK_BITS = 16
    BY_POSITION = -2
    MAX_RANK = 1000
    MAX_DEPTH = 200

    WORD = 0
    VARIABLE = 1
    REFERENCE = 2
    OPEN = 3
    CLOSE = 4
    GAP = 5
    HEAD = 6
    SITE = 7
    COMMENT = 8
    ARROW = 9
    LABEL = 10
    BRACKET = 11
    AT = 12
