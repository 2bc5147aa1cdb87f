cimport cython

from engine.core cimport views
from engine.forest.forest cimport Forest


@cython.final
cdef class Bridging:
    cdef Forest forest
    cdef readonly object costs
    cdef int word_count
    cdef double rule_cost, symbol_cost, composition_cost, deletion_cost, link_reward, support_reward
    cdef views.Floats node_links, mean_positions
    cdef views.Ints node_widths
    cdef views.Floats match_scores, word_scores
    cdef double bridge_score, wordless_score
    cdef int load_edge(self, int edge) except -1
    cdef list list_orders(self, int edge)
    cdef int mark_spans(self, int node, double threshold, views.Ints is_allowed) except -1
