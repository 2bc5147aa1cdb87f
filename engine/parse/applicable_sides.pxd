from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.grammar.trie cimport Trie
