cimport cython

from engine.core cimport table
from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.forest.forest cimport Forest
from engine.grammar cimport packing


@cython.final
cdef class YieldTable:
    cdef Forest forest
    cdef bint is_chain, has_stack
    cdef IntList starts, fields, children, list_heads, list_tails
    cdef Table seen, step_word_ids, list_ids
    cdef dict word_ids
    cdef int compute_yield(self, int rule, int arity) except -1
    cdef bint register_yield(self, int node, int yield_id) except -1
    cdef int get_word_id(self, int step) except -1
    cdef int hash_segments(self, int rule, int first_child) except -1
    cdef int append_segment(self, unsigned long long value, unsigned long long power) except -1
    cdef int extend_chain(self, int rule, int previous) except -1
    cdef int push_symbol(self, int tail, int symbol) except -1
