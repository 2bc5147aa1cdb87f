cimport cython

from engine.core cimport table, views
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.lm cimport suffix_filter
from engine.lm.suffix_filter cimport NgramSuffixFilter


@cython.final
cdef class Scorer:
    cdef readonly object model
    cdef readonly int order
    cdef readonly int begin_state
    cdef readonly int empty_prefix
    cdef readonly int closed_prefix
    cdef readonly int unknown_word
    cdef readonly long long calls
    cdef readonly long long queries
    cdef int context_length
    cdef NgramSuffixFilter pair_filter, triple_filter
    cdef int unseen_marker
    cdef object vocabulary
    cdef list word_texts
    cdef object base_score, full_score
    cdef object scratch_state
    cdef list states
    cdef Table state_ids
    cdef Table memo
    cdef views.Ints boundary_cache
    cdef views.Floats boundary_deltas
    cdef Table prefix_extensions
    cdef IntList fingerprints, word_states, word_prefixes, last_words, last_pairs
    cdef FloatList unigram_scores, backoffs
    cdef IntList closed_prefixes, prefix_words, prefix_lengths, prefix_states
    cdef FloatList prefix_scores
    cpdef int get_word_id(self, str text) except -1
    cpdef (double, int) advance(self, int state, int word)
    cdef (double, int) score_word(self, int state, int word)
    cdef (double, int) get_cached_score(self, int state, int word)
    cpdef (double, int, int) append(self, int left, int right, int word)
    cpdef (double, int, int) combine(self, int left, int right, int next_left, int next_right)
    cdef (double, int) apply_context(self, int state, int left, int right)
    cdef (double, int) score_boundary(self, int state, int row)
    cpdef (int, int) shorten_boundary(self, int left, int right)
    cpdef int get_cache_size(self)
    cdef int add_word(self, str text) except -1
    cdef bint is_unseen(self, int first, int second) noexcept
    cdef double get_backoff(self, int state) except? 1
    cdef double query_model(self, int state, int word) except? 1
    cdef int close_prefix(self, int prefix) except -1
    cdef int intern_state(self, int previous_state, int word) except -1
    cdef int extend_prefix(self, int prefix, int word) except -1
    cdef int add_prefix(self, int prefix, int word) except -1
