cimport cython

from engine.core.lists cimport IntList
from engine.grammar.blocks cimport Factorizer


@cython.final
cdef class Planner:
    cdef int strategy, target_weight
    cdef object fixed_groups
    cdef Factorizer factorizer
    cdef IntList order, starts, members, nodes, representatives
    cdef int plan_groups(self) except -1
    cdef int add_blocks(self) except -1
    cdef int binarize_block(self, object parts) except -1
    cdef int join_nodes(self, int first, int second) except -1
    cdef int close_group(self) except -1
