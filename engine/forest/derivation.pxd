cimport cython

from engine.forest.forest cimport Forest
from engine.forest.rules cimport ScoredRules
from engine.grammar cimport packing
from engine.lm.scorer cimport Scorer


@cython.final
cdef class Derivation:
    cdef readonly double score
    cdef readonly tuple words
    cdef readonly Forest forest
    cdef readonly list edges, rules, children, target_order
    cdef public object formatter
    cdef list lm_words
    cdef int link_children(self) except -1
    cdef int append_yield(self, int choice, int segment, list[str] words) except -1
