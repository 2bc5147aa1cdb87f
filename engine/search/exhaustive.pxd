from engine.core cimport table
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.forest cimport codes
from engine.forest.chart cimport Chart
from engine.forest.forest cimport Forest
from engine.forest.frontier cimport Frontier
from engine.forest.rules cimport ScoredRules
from engine.forest.trace cimport Trace
from engine.search cimport beam
from engine.search.beam cimport Beam
from engine.search.combiner cimport Combiner
