cimport cython

from engine.core.lists cimport IntList
from engine.extract.extractor cimport Extractor
from engine.grammar cimport packing


@cython.final
cdef class PhraseExtractor(Extractor):
    cdef int label, max_length, min_hole, max_variables, max_symbols, max_words
    cdef bint is_loose
    cdef IntList phrase_offsets, source_starts, source_ends, target_starts, target_ends, holes
    cdef int add_phrases(self, int start, int end) except -1
    cdef int cut_holes(
        self, int phrase, int min_hole_start, int link_count, int source_length, int target_length
    ) except -1
    cdef bint is_valid_hole(self, int hole, int phrase) noexcept
    cdef int write_rule(self, int phrase) except -1
