cimport cython

from engine.core cimport table
from engine.core.lists cimport FloatList, IntList
from engine.forest cimport codes
from engine.forest.chart cimport Chart
from engine.forest.forest cimport Forest
from engine.forest.frontier cimport Frontier
from engine.forest.input_features cimport InputFeatures, create_input_features
from engine.forest.rules cimport ScoredRules
from engine.forest.trace cimport Trace
from engine.grammar cimport packing
from engine.lm.scorer cimport Scorer


@cython.final
cdef class Combiner:
    cdef Forest forest
    cdef ScoredRules rules
    cdef Scorer scorer
    cdef Trace trace
    cdef Chart chart
    cdef Frontier frontier
    cdef InputFeatures features
    cdef IntList item_states, candidate_states
    cdef bint is_coarse
    cdef int hyperedge_count, first_hypothesis
    cdef IntList is_initial, boundary_starts, boundaries, record_starts, records
    cdef FloatList scores, corrections
    cdef int start_node(self, int node) except -1
    cdef void clear_candidates(self) noexcept
    cdef void truncate_records(self) noexcept
    cdef int score_candidate(self, int candidate) except -1
    cdef (double, int) score_features(self, int candidate_index)
    cdef (double, double) join_pieces(self, int candidate, int end_piece)
    cdef int get_candidate(self, int candidate_index) noexcept
    cdef int get_node(self, int candidate_index) noexcept
    cdef (int, int) get_boundary(self, int item) noexcept
    cdef int offer(self, int candidate_index, long long signature) except -2
    cdef int record_creation(self, int candidate_index) except -1
    cdef int record_event(self, int kind, int candidate_index, double score, int other) except -1
    cdef Forest build_forest(self)
