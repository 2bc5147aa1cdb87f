cimport cython

from engine.core.table cimport Table
from engine.extract.composer cimport Composer


@cython.final
cdef class SpmtExtractor(Composer):
    cdef int max_length
    cdef Table seen_digests
    cdef int write_phrase_rules(
        self, int start, int end, int target_start, int target_end
    ) except -1
    cdef int write_phrase_rule(self, int target_start, int target_end) except -1
