from engine.core cimport views
from engine.core.lists cimport IntList
from engine.grammar cimport packing


cdef class RuleStore:
    cdef readonly object grammar, lineage
    cdef readonly int sentence_rule, virtual_rule_row
    cdef readonly list added_rules
    cdef readonly IntList rows
    cdef bint is_phrasal
    cdef list token_texts, added_words
    cdef IntList step_starts, step_ends, steps
    cdef views.ReadInts side_starts, sources, first_rows
    cpdef str get_word(self, int step)
    cdef bint is_structural(self, int row) except -1
    cdef list[str] list_source_words(self, int rule)


cdef int find_side(views.ReadInts first_rows, int row) noexcept
