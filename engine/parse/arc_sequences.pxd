cimport cython

from engine.core cimport table, views
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.forest.rules cimport ScoredRules


@cython.final
cdef class ArcSequences:
    cdef readonly object lattice
    cdef ScoredRules rules
    cdef int node_count
    cdef views.ReadInts distances, min_distances
    cdef IntList starts, incoming_starts, incoming, prefixes, last_transitions
    cdef FloatList transition_scores, scores
    cdef Table sequence_ids, rule_copies
    cdef int get_distance(self, int start, int end) noexcept
    cdef int get_min_distance(self, int start, int end) noexcept
    cdef int extend(self, int sequence, int transition) except -1
    cdef int copy_rules(self, int first_rule, int end_rule, int sequence) except -1
    cdef tuple get_path(self, int sequence)
