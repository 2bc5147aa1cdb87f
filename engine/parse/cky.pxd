from engine.core cimport views
from engine.core.heap cimport Heap
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.forest.rules cimport ScoredRules
from engine.grammar cimport packing
from engine.parse cimport state_fields
from engine.parse.arc_sequences cimport ArcSequences
from engine.parse.items cimport Items
from engine.parse.states cimport States
