cimport cython

from engine.core.table cimport Table
from engine.features.evaluator cimport Evaluator, RuleUse
from engine.features.rule_store cimport RuleStore
from engine.grammar cimport packing


@cython.final
cdef class WordListEvaluator(Evaluator):
    cdef object feature, prefixes, borders
    cdef double weight
    cdef Table transitions
    cdef int compute_transition(self, RuleStore store, int state, int step) except -1
    cdef double weight_count(self, RuleUse use, int count) except? -1
    cdef int is_unlisted(self, int state) except -1
