from engine.core cimport views
from engine.core.lists cimport IntList
from engine.forest.forest cimport Forest


cpdef tuple[str, ...] get_forest_words(Forest forest)
cpdef IntList compute_node_spans(Forest forest)
cdef IntList _compute_key_spans(Forest forest)
