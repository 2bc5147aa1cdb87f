cimport cython

from engine.core.lists cimport IntList
from engine.features.rule_store cimport RuleStore


@cython.final
cdef class RuleUse:
    cdef RuleStore store
    cdef int rule, start, end
    cdef bint is_initial, is_final
    cdef IntList child_states, scanned_steps
    cdef object totals
    cdef list notes


cdef class Evaluator:
    cdef double lm_weight
    cdef Evaluator for_input(self, tuple[str, ...] words)
    cdef int get_cache_size(self) except -1
    cdef double prepare_steps(self, RuleStore store) except? -1
    cdef double get_estimate(self, RuleUse use) except? -1
    cdef (double, int) score_edge(self, RuleUse use)
    cdef double estimate_extension(self, RuleUse use, int state) except? -1
    cdef (double, int) score_extension(self, RuleUse use, int state)
