from engine.core cimport table
from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.forest.forest cimport Forest, ForestBuilder
from engine.forest.rules cimport ScoredRules
from engine.grammar cimport packing
from engine.transform.side_splitter cimport SideSplitter
from engine.transform.planner cimport Planner
