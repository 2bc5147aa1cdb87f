from engine.core.lists cimport FloatList, IntList
from engine.grammar cimport packing
from engine.grammar.dialects.cursor cimport Cursor
from engine.grammar.dialects.features cimport FeatureReader
from engine.grammar.dialects.sides cimport SideReader
