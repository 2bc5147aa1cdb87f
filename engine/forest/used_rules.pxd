from engine.core cimport views
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.forest cimport codes
from engine.forest.rules cimport ScoredRules
