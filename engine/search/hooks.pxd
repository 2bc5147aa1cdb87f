cimport cython

from engine.core cimport table
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.forest.chart cimport Chart
from engine.forest.forest cimport Forest
from engine.forest.rules cimport ScoredRules
from engine.lm.scorer cimport Scorer
from engine.search.combiner cimport Combiner


@cython.final
cdef class Hooks:
    cdef Combiner combiner
    cdef Forest forest
    cdef ScoredRules rules
    cdef Chart chart
    cdef Scorer scorer
    cdef double lm_gain_bound
    cdef long long step_count
    cdef Table hook_offsets
    cdef IntList fields, ranks, next_hooks
    cdef FloatList values
    cdef (double, int) score_suffix(self, int edge, int piece, int end_piece, int state)
    cdef int get_tail(self, int edge, int piece) noexcept
    cdef int add_hook(self, int edge, int piece, int end_piece, int state) except -1
    cdef int get_entry(self, int hook, int position) except -2
