cimport cython

from engine.core cimport views
from engine.core.heap cimport Heap
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.forest.rules cimport ScoredRules
from engine.grammar cimport packing
from engine.grammar.trie cimport Trie
from engine.parse cimport state_fields


@cython.final
cdef class States:
    cdef Trie trie
    cdef bint is_restricted
    cdef views.ReadInts patterns
    cdef ScoredRules rules
    cdef Table state_offsets
    cdef IntList records, current_items, right_items
    cdef FloatList thresholds
    cdef object table_spans
    cdef IntList span_limits, start_limits, variable_limits
    cdef int get_state(self, int trie_state) except -1
    cdef int append_heads(self, int category, int first_rule, int end_rule) except -1
    cdef int share_rule_limits(self, int first_head) except -1
    cdef bint allows_span(self, int rule, int start, int length) noexcept
    cpdef bint has_word_rule(self, int word) except -1
    cdef int append_triple(self, int category, int second, int third) except -1
    cdef int follow_token(self, int state, int token) except -2
    cdef int follow_arc(self, int arc) except -1
