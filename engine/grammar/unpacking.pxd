cimport cython

from engine.core cimport views
from engine.core.lists cimport IntList
from engine.grammar cimport packing


@cython.final
cdef class UnpackedSide:
    cdef views.ReadInts starts, tokens
    cdef IntList kinds, names, children, segments
    cdef IntList labels, widths, sites, open_node_children
    cdef int row, head, width, word_count
    cdef bint is_tree
    cdef int read(self, int row, UnpackedSide source) except -1
    cdef int reserve_symbols(self, int symbol_count) except -1
    cdef int add_child(self, int label) except -1
    cdef int add_variable(self, int child, int segment, int label, int site) except -1
    cdef int add_symbol(self, int kind, int name, int child, int segment) except -1


@cython.final
cdef class UnpackedRule:
    cdef UnpackedSide source, target
    cdef int read(self, int source_id, int row) except -1
