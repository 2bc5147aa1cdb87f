cimport cython

from engine.core cimport table
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.features.evaluator cimport Evaluator, RuleUse


@cython.final
cdef class PythonEvaluator(Evaluator):
    cdef object feature, weights
    cdef dict rules, state_ids
    cdef tuple words
    cdef list states, values
    cdef Table results
    cdef FloatList scores
    cdef IntList next_states
    cdef double score_final(self, RuleUse use, int state) except? -1
    cdef long long hash_context(self, RuleUse use) noexcept
    cdef int call_method(self, long long key, object method, RuleUse use, object argument) except -1
    cdef int add_result(self, long long key, object values, int state) except -1
    cdef double use_result(self, RuleUse use, int result) except? -1
    cdef int get_next_state(self, RuleUse use, int result) except -1
    cdef int intern_state(self, object state) except -1
