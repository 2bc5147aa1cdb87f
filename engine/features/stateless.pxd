cimport cython

from engine.core cimport table, views
from engine.core.lists cimport FloatList
from engine.core.table cimport Table
from engine.features cimport rule_store
from engine.features.rule_store cimport RuleStore
from engine.grammar cimport packing


@cython.final
cdef class StatelessFeatures:
    cdef object weights, grammar
    cdef bint is_binarized
    cdef list count_features, other_features, count_values
    cdef dict row_values
    cdef views.ReadInts original_rows, first_rows, side_starts, sources, target_starts, targets
    cdef Table count_ids
    cdef FloatList count_scores
    cdef double score_row(self, RuleStore store, int row, object totals) except? -1
    cdef int get_count_id(self, int row) except -1
    cdef int add_rule(self, object rule) except -1
    cdef int intern_counts(self, int source_word_count, int target_word_count, int rank) except -1
