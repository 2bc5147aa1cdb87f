cimport cython

from engine.core cimport table
from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.features.evaluator cimport Evaluator, RuleUse
from engine.forest cimport source_spans
from engine.forest.forest cimport Forest
from engine.forest.trace cimport Trace


@cython.final
cdef class InputFeatures:
    cdef Forest forest
    cdef RuleUse use
    cdef list evaluators
    cdef int count
    cdef bint reads_words
    cdef IntList spans, child_states, state_tuples
    cdef Trace trace
    cdef Table state_offsets
    cdef (double, int) score_edge(self, int edge, int rule, bint is_initial)
    cdef (double, int) score_extension(self, int edge, int rule, int joint_state, bint is_final)
    cdef double get_estimate(self, int rule) except? -1
    cdef double estimate_extension(self, int edge, int rule, int joint_state) except? -1
    cdef int record(self, int hypothesis, int cell) except -1
    cdef int load_rule(self, int edge, int rule, bint is_final) except -1
    cdef int get_state(self, int joint_state, int index) noexcept
    cdef int intern_states(self) except -1


cpdef InputFeatures create_input_features(Forest forest, Trace trace=*)
