cimport cython

from engine.core.lists cimport IntList
from engine.forest.forest cimport Forest
from engine.forest.input_features cimport InputFeatures, create_input_features
from engine.forest.rules cimport ScoredRules


@cython.final
cdef class ForcedTarget:
    cdef object vocabulary
    cdef ScoredRules rules
    cdef InputFeatures features
    cdef IntList word_ids, word_id_cache
    cdef double score_scale
    cdef int get_word_id(self, int step) except -2
    cdef bint has_all_words(self, int rule) except -1
    cdef double score_rule(self, int rule) except? -1
