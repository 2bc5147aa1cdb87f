from engine.core cimport views
from engine.core.lists cimport IntList
from engine.grammar cimport packing
from engine.grammar.unpacking cimport UnpackedRule, UnpackedSide
