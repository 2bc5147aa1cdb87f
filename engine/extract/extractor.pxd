from engine.core cimport views
from engine.core.lists cimport IntList
from engine.extract.instances cimport Instances
from engine.grammar cimport packing


cdef class Extractor:
    cdef object corpus
    cdef readonly Instances instances
    cdef int pair_index, projection_start, projection_end
    cdef views.ReadInts source, target, link_targets
    cdef views.ReadFloats source_weights, target_weights
    cdef IntList source_link_offsets, target_link_offsets, target_word_indices, source_positions
    cdef IntList target_positions
    cdef int extract_pair(self) except -1
    cdef bint load_pair(self, int pair_index) except -1
    cdef int count_source_links(self, int start, int end) noexcept
    cdef int count_target_links(self, int start, int end) noexcept
    cdef bint project_span(self, int start, int end) noexcept
    cdef int write_source_word(self, int position) except -1
    cdef int write_target_word(self, int position) except -1
    cdef int write_reference(self, int child) except -1
    cdef int finish_instance(self, int top) except -1
