cimport cython

from engine.core cimport table
from engine.core.table cimport Table
from engine.grammar cimport packing
from engine.grammar.unpacking cimport UnpackedSide


@cython.final
cdef class VirtualSymbols:
    cdef readonly list names
    cdef list escaped_names
    cdef dict existing_ids
    cdef set original_labels
    cdef Table ids_by_digest
    cdef bytearray text
    cdef int next_id, part_count
    cdef bint is_counting, is_new
    cdef int get_part_symbol(self, long long digest) except -1
    cdef int get_fragment_symbol(self, UnpackedSide source, UnpackedSide target) except -1
    cdef int intern_digest(self, long long digest) except -1
    cdef int register_name(self, long long digest, str text) except -1
    cdef int write_brackets(self, UnpackedSide side, UnpackedSide other_side) except -1
    cdef int write_label(self, int label) except -1
