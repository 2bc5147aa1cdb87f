cimport cython

from engine.core cimport table
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.features.evaluator cimport Evaluator, RuleUse
from engine.features.rule_store cimport RuleStore
from engine.grammar cimport packing
from engine.lm.scorer cimport Scorer


@cython.final
cdef class LanguageModelEvaluator(Evaluator):
    cdef object feature
    cdef Scorer scorer
    cdef double unknown_weight
    cdef IntList word_ids, step_words, boundaries
    cdef FloatList step_estimates
    cdef Table boundary_offsets
    cdef int get_word_id(self, RuleStore store, int step) except -1
    cdef int intern_boundaries(self, int first_boundary) except -1
    cdef double weight_score(self, RuleUse use, double log_probability) except? -1
