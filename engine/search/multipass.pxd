from engine.core.lists cimport FloatList, IntList
from engine.forest cimport codes
from engine.forest.forest cimport Forest, ForestBuilder
from engine.forest.outside cimport Outside
from engine.forest.trace cimport Trace
from engine.search cimport beam, cube
from engine.search.borders cimport Borders
from engine.search.combiner cimport Combiner
