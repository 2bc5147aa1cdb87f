cimport cython

from engine.core cimport views
from engine.core.lists cimport FloatList, IntList
from engine.forest.rules cimport ScoredRules


@cython.final
cdef class Edges:
    cdef readonly IntList tail_starts, tails, first_rules, end_rules, origins
    cdef readonly FloatList scores
    cdef int add(self, int first_rule, int end_rule, double score, int origin) except -1


@cython.final
cdef class Forest:
    cdef readonly ScoredRules rules
    cdef readonly Edges edges
    cdef readonly IntList edge_starts, heads, node_keys, best_edges
    cdef readonly FloatList best_scores, model_scores
    cdef readonly int root, distortion_limit
    cdef readonly bint is_chain
    cdef readonly Forest source
    cdef readonly object input, work
    cdef readonly IntList sizes, forced_edges
    cdef int get_arity(self, int edge) noexcept
    cpdef IntList get_source_nodes(self)
    cdef int get_tail(self, int edge, int child) noexcept


@cython.final
cdef class ForestBuilder:
    cdef ScoredRules rules
    cdef Edges edges
    cdef IntList first_edges, last_edges, next_edges, nodes
    cdef int add_tail(self, int node_key) except -1
    cdef int add_edge(self, int node_key, int first_rule, int end_rule, double score, int origin) except -1
    cdef Forest build(self, int root)
    cdef Forest build_in_order(self, int root, views.ReadInts order)
    cdef IntList mark_reachable(self, int root)
    cdef int copy_node(self, int node_key, Forest forest) except -1
