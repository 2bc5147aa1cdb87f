from engine.core.lists cimport FloatList, IntList
from engine.forest.forest cimport Forest
from engine.search.coverage cimport Coverages
from engine.search.forced.bridging cimport Bridging
from engine.search.forced.target cimport ForcedTarget
