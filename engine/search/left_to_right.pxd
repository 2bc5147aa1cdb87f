from engine.core.lists cimport IntList
from engine.forest cimport codes
from engine.forest.chart cimport Chart
from engine.forest.forest cimport Forest
from engine.forest.input_features cimport InputFeatures, create_input_features
from engine.forest.rules cimport ScoredRules
from engine.forest.trace cimport Trace
from engine.lm.scorer cimport Scorer
from engine.search cimport beam
from engine.search.beam cimport Beam
from engine.search.grids cimport Grids


cdef class LeftToRightSearch:
    cdef Forest forest
    cdef ScoredRules rules
    cdef Scorer scorer
    cdef Trace trace
    cdef Chart chart
    cdef Beam beam
    cdef Grids grids
    cdef InputFeatures features
    cdef IntList feature_states
    cdef double lm_gain_bound
    cdef int hypothesis
    cdef bint skips_empty_bins
    cdef Forest run(self, int pop_limit)
    cdef (double, int) score_features(self, int item, int edge, int rule, bint is_final)
    cdef int add_initial_item(self) except -1
    cdef int fill_bin(self, int cell, int row_count, bint uses_cubes) except -1
    cdef int expand_bin(self, int cell, bint uses_cubes) except -1
