from engine.core.lists cimport IntList
from engine.forest.rules cimport ScoredRules
