cimport cython

from engine.core cimport views
from engine.core.heap cimport Heap
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.features.feature_set cimport FeatureSet
from engine.features.rule_store cimport RuleStore
from engine.grammar cimport packing
from engine.lm.scorer cimport Scorer


@cython.final
cdef class ScoredRules(RuleStore):
    cdef readonly object weights
    cdef readonly Scorer scorer
    cdef readonly FeatureSet features
    cdef readonly double lm_weight, lm_unit
    cdef readonly int virtual_rule
    cdef readonly FloatList scores
    cdef double unknown_weight
    cdef bint is_grouped
    cdef int table_feature, begin_marker, end_marker
    cdef views.ReadInts rule_starts, grouped_rows, target_starts, targets, feature_starts, feature_ids
    cdef views.ReadFloats feature_values, feature_weights
    cdef dict added_rule_ids
    cdef list extra_ends, extra_values
    cdef Table side_offsets
    cdef Heap heap
    cdef IntList side_ranges, rule_limits, remaining_rules, lm_words, pending_step_starts, open_sites
    cdef IntList step_words, step_states
    cdef FloatList step_estimates
    cdef IntList piece_starts, piece_ends, piece_lefts, piece_rights
    cdef int lm_state
    cdef (int, int) get_rule_range(self, int side)
    cdef int score_side(self, int side) except -1
    cdef (int, int) take_table(self, int first_rule, int end_rule, int table_index)
    cdef int copy_rule(self, int rule, double score_change) except -1
    cdef int get_table(self, int row) noexcept
    cdef int get_row(self, int offset) noexcept
    cpdef int add(self, object rule) except -1
    cpdef int add_with_features(self, int first_rule, int end_rule, object values) except -1
    cdef object get_extra_values(self, int rule)
    cdef int add_steps(self, IntList steps, int rule) except -1
    cdef (double, int) score_in_context(self, int state, int rule)
    cdef double get_lm_estimate(self, int rule) noexcept
    cdef int prepare_pieces(self, int rule) except -1
    cdef int get_piece_child(self, int piece) noexcept
    cdef bint has_gaps(self, int rule) noexcept
    cdef int add_features(self, int rule, object totals) except -1
    cdef double read_row(self, int row) except? -1
    cdef double add_step(self, int step) except? -1
    cdef int add_entry(self, int row, double score, int first_step, int end_step) except -1
