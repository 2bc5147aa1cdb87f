cimport cython

from engine.core cimport table
from engine.core.lists cimport FloatList, IntList
from engine.forest cimport codes
from engine.forest.forest cimport Forest
from engine.forest.trace cimport Trace
from engine.grammar cimport packing
from engine.search cimport beam
from engine.search.grids cimport Grids
from engine.search.left_to_right cimport LeftToRightSearch


@cython.final
cdef class _IncrementalSearch(LeftToRightSearch):
    cdef IntList edge_sizes, items
    cdef FloatList edge_changes
    cdef int try_rules(self, int item, int edge, int end_rule, int cell) except -1
    cdef int predict(self, int item, int edge, int rule, int cell) except -1
    cdef int get_step_node(self, int edge, int step) noexcept
    cdef long long hash_suffix(
        self, int edge, int first_step, int end_step, int parent_item
    ) noexcept
