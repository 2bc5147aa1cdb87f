from engine.core cimport table, views
from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.grammar cimport packing
from engine.grammar.unpacking cimport UnpackedRule
