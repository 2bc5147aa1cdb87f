from engine.core cimport table, views
from engine.core.lists cimport IntList
from engine.grammar cimport packing
from engine.grammar.unpacking cimport UnpackedRule, UnpackedSide
from engine.transform.side_splitter cimport SideSplitter
from engine.transform.planner cimport Planner
from engine.transform.virtual_symbols cimport VirtualSymbols
