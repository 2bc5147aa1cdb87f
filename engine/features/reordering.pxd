cimport cython

from engine.core cimport table, views
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.features cimport rule_store
from engine.features.evaluator cimport Evaluator, RuleUse
from engine.features.rule_store cimport RuleStore
from engine.grammar cimport packing
from engine.grammar.trie cimport Trie


@cython.final
cdef class ReorderingEvaluator(Evaluator):
    cdef object feature_names, orientation_notes, pairs, name_ids
    cdef Trie trie
    cdef views.ReadInts first_rows, target_starts, targets, value_starts
    cdef views.ReadFloats table_values
    cdef int orientation_count, forward_offset, head_token
    cdef bint is_left_right, has_backward, has_forward, depends_on_target
    cdef FloatList weights, values, weighted_scores
    cdef IntList rule_entries, target_tokens, representatives, states
    cdef Table forward_entries, state_ids, word_tokens, sides
    cdef int get_orientation(self, int state, int start, int end) noexcept
    cdef double score_pair(self, int previous_entry, int entry, int orientation) noexcept
    cdef int intern_state(self, int start, int end, int entry) except -1
    cdef int get_entry(self, RuleStore store, int rule) except -1
    cdef int add_entry(self, int row) except -1
    cdef int find_row(self, RuleStore store, int rule) except -2
    cdef int find_side(self, RuleStore store, int rule) except -2
    cdef bint has_target(self, int row) noexcept
    cdef int get_token(self, str word) except -1
