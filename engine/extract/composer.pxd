from engine.core cimport views
from engine.core.lists cimport IntList
from engine.extract.extractor cimport Extractor
from engine.grammar cimport packing


cdef class Composer(Extractor):
    cdef int max_rules, max_nodes, max_variables, max_words, max_target_words
    cdef int ruleless_node_count, attachment_overflow_count, top
    cdef bint attaches_all
    cdef views.ReadInts labels, ends
    cdef IntList is_bar, variables, open_node_ends, unaligned_runs
    # For each tree address.
    cdef IntList word_offsets, span_starts, span_ends, is_frontier, is_joined
    cdef IntList minimal_source_lengths, minimal_target_lengths, minimal_sizes
    # For each target position.
    cdef IntList variable_by_position, is_dropped
    cdef int find_frontier(self) except -1
    cdef int measure_minimal_rule(self, int top) except -1
    cdef int compose_rules(
        self,
        int node,
        int rule_count,
        int size,
        int variable_count,
        int source_length,
        int target_length,
    ) except -1
    cdef int index_variables(self) except -1
    cdef int clear_variables(self) except -1
    cdef int write_attachments(self) except -1
    cdef int add_unaligned_run(
        self, int start, int end, bint left_can_attach, bint right_can_attach
    ) except -1
    cdef int attach_words(self, int offset, int word_count, int start, int end) except -1
    cdef int write_rule(self, int start, int end) except -1
