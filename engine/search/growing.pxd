from engine.core.heap cimport Heap
from engine.core.lists cimport IntList
from engine.forest.chart cimport Chart
from engine.forest.forest cimport Forest
from engine.forest.frontier cimport Frontier
from engine.forest.trace cimport Trace
from engine.search.combiner cimport Combiner
from engine.search cimport beam
