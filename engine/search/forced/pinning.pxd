from engine.core.lists cimport IntList
from engine.forest.forest cimport Forest, ForestBuilder
from engine.search.coverage cimport Coverages
