from engine.core cimport views
from engine.core.heap cimport Heap
from engine.core.lists cimport FloatList, IntList
from engine.forest.cycles cimport Components
from engine.forest.forest cimport Edges, ForestBuilder
