cimport cython

from engine.core.heap cimport Heap
from engine.core.lists cimport FloatList, IntList
from engine.forest.chart cimport Chart
from engine.forest.forest cimport Edges
from engine.forest.rules cimport ScoredRules


@cython.final
cdef class Grids:
    cdef Chart chart
    cdef ScoredRules rules
    cdef Edges edges
    cdef double margin, corner_bonus, top_score, bucket_scale
    cdef int last_bucket, remaining_pops
    cdef Heap heap
    cdef IntList groups, next_items, best_items, group_heads, list_heads, links, sorted_grids
    cdef IntList bucket_counts, rows
    cdef FloatList grid_changes, grid_priorities, row_changes
    cdef int group_items(self, int cell) except -1
    cdef int add_grid(self, int cell, int item, int edge, double score_change, double estimate) except -1
    cdef int select_rows(self, int cell, int pop_limit) except -1
    cdef int count_points(self) noexcept
    cdef int build_rows(self) except -1
    cdef (int, int, int, double) get_row(self, int row) noexcept
    cdef double get_base_score(self, int grid, int item) noexcept
    cdef int get_bucket(self, double score) noexcept
