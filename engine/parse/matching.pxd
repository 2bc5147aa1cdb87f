from engine.core.lists cimport FloatList, IntList
from engine.forest.forest cimport Forest, ForestBuilder
from engine.forest.rules cimport ScoredRules
from engine.grammar cimport packing
from engine.grammar.trie cimport Trie
