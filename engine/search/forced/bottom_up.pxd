from engine.core cimport views
from engine.core.lists cimport FloatList, IntList
from engine.forest.forest cimport Forest
from engine.forest.rules cimport ScoredRules
from engine.grammar cimport packing
from engine.search.forced.bridging cimport Bridging
from engine.search.forced.target cimport ForcedTarget
