from engine.core.lists cimport IntList
from engine.forest.forest cimport Forest
from engine.forest.rules cimport ScoredRules
from engine.parse.items cimport Items
