cimport cython

from engine.features.evaluator cimport Evaluator
from engine.features.rule_store cimport RuleStore
from engine.features.stateless cimport StatelessFeatures


@cython.final
cdef class FeatureSet:
    cdef readonly list renamings, stateful_features
    cdef readonly double lm_unit
    cdef StatelessFeatures stateless
    cdef list evaluators
    cdef double score_row(self, RuleStore store, int row) except? -1
    cdef double prepare_steps(self, RuleStore store) except? -1
    cpdef int get_cache_size(self) except -1
