cimport cython
from libc cimport math

from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.grammar.dialects.cursor cimport Cursor


@cython.final
cdef class FeatureReader:
    cdef object names, get_score_name
    cdef Table ids_by_hash
    cdef IntList score_ids, starts, ids
    cdef FloatList values
    cdef int unnamed_value, rule_count_id, word_count_id
    cdef bint is_compact
    cdef int read_field(self, Cursor cursor) except -1
    cdef int read_sparse(self, Cursor cursor) except -1
    cdef int finish_rule(self, int target_word_count) except -1
    cdef int get_feature_id(self, Cursor cursor, int name_end) except -1
    cdef double parse_value(self, Cursor cursor, int start) except? -1
    cdef int add_unnamed(self, Cursor cursor, int score_index) except -1
    cdef bint has_feature(self, int feature) noexcept
    cdef int add_feature(self, int feature, double value) except -1
