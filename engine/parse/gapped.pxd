from engine.core cimport views
from engine.core.lists cimport IntList
from engine.forest.forest cimport Edges
from engine.forest.rules cimport ScoredRules
from engine.grammar cimport packing
from engine.parse.items cimport Items
from engine.parse.spans cimport SpanParser
