from engine.core.heap cimport Heap
from engine.core.lists cimport IntList
from engine.forest.derivation cimport Derivation
from engine.forest.forest cimport Forest
from engine.forest.frontier cimport Frontier
from engine.forest.yields cimport YieldTable
