cimport cython

from engine.core cimport views
from engine.core.lists cimport FloatList, IntList
from engine.forest.forest cimport Edges, ForestBuilder


@cython.final
cdef class Components:
    cdef ForestBuilder chart
    cdef IntList component_ids, low_links, stack, starts, members
    cdef int visit_count
    cdef int visit_item(self, int item) except -1


cpdef cut_cycles(ForestBuilder chart, int root)


@cython.final
cdef class Unfolding:
    cdef ForestBuilder chart, builder
    cdef views.ReadInts is_virtual
    cdef IntList component_ids, stack, originals, entry_copies
    cdef int remaining_edges, root
    cdef dict inner_copies
    cdef set allowed_states
    cdef bint is_allowed(self, object state) except -1
    cdef int get_entry_copy(self, int item) except -2
    cdef int copy_item(self, int item, object ancestors) except -2
    cdef int get_tail_copy(self, int tail, int head, object ancestors) except -2
