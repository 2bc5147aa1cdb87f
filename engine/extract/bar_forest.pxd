from engine.core cimport table, views
from engine.core.lists cimport IntList
from engine.extract.extractor cimport Extractor
from engine.forest.forest cimport Forest, ForestBuilder


cdef class BarForestBuilder(Extractor):
    cdef views.ReadInts labels, ends
    cdef IntList word_offsets
    cdef ForestBuilder builder
    cdef readonly list rule_digests, root_labels, bar_parts
    cdef readonly dict node_ids
    cdef dict fragment_cache
    cdef int add_node(self, tuple part) except -1
    cdef list get_fragments(self, tuple part)
    cdef list get_child_fragments(self, tuple part)
    cpdef list list_splits(self, tuple part)
    cdef bint can_start_frontier(self, int start, int end) noexcept
    cdef bint is_frontier(self, int start, int end) noexcept
    cdef int get_label_id(self, tuple part) except -1
    cdef long long mix_target_digest(self, long long digest, tuple part, tuple variables) except? -1
