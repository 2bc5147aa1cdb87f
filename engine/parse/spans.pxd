cimport cython

from engine.core cimport table, views
from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.forest.rules cimport ScoredRules
from engine.grammar cimport packing
from engine.parse.items cimport Items


@cython.final
cdef class MultiMap:
    cdef Table first_links
    cdef IntList values, next_links
    cdef int add(self, long long key, int value) except -1
    cdef int get_first_link(self, long long key) noexcept


@cython.final
cdef class SpanParser:
    cdef views.ReadInts words
    cdef Items items
    cdef IntList heads, first_rules, end_rules, tail_starts, tails, tail_productions, step_starts
    cdef IntList steps
    cdef MultiMap active_tails, waiting_tails, items_by_start
    cdef Table item_ids, supertypes, first_items, items_by_end
    cdef IntList tail_items, boundaries, missing_counts, max_extents, tail_steps
    cdef bint in_order
    cdef int span_limit, production, current_item, trigger_tail
    cdef int add_production(self, int head, int first_rule, int end_rule, int max_extent) except -1
    cdef void discard_production(self) noexcept
    cdef int add_supertype(self, int symbol, int supertype) except -1
    cdef Items parse(self, int span_limit)
    cdef int index_item(self, int symbol) except -1
    cdef int combine_item(self, int symbol) except -1
    cdef bint can_match_at(self, int step_index, int position, bint is_end) noexcept
    cdef int get_tail(self, int production, int step) noexcept
    cdef int match_segment(self, int step_index, int min_start) except -1
    cdef int get_fixed_start(self, int step_index) noexcept
    cdef int match_steps(self, int step_index, int position) except -1
    cdef int complete(self) except -1
