cimport cython

from engine.core cimport table
from engine.core.lists cimport IntList
from engine.forest cimport codes
from engine.forest.forest cimport Forest
from engine.forest.trace cimport Trace
from engine.search cimport beam
from engine.search.coverage cimport Coverages
from engine.search.grids cimport Grids
from engine.search.left_to_right cimport LeftToRightSearch


@cython.final
cdef class _PhraseSearch(LeftToRightSearch):
    cdef Coverages coverages
    cdef IntList states
    cdef double estimate_features(self, int item, int edge) except? -1
    cdef int try_rules(
        self, int stack, int item, int edge, int end_rule, double score_change
    ) except -1
    cdef int extend_item(
        self, int item, int edge, int rule, int stack, double score_change
    ) except -1
