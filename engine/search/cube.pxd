from engine.core cimport table
from engine.core.heap cimport Heap
from engine.core.lists cimport FloatList
from engine.core.table cimport Table
from engine.forest cimport codes
from engine.forest.chart cimport Chart
from engine.forest.forest cimport Forest
from engine.forest.frontier cimport Frontier
from engine.forest.rules cimport ScoredRules
from engine.forest.trace cimport Trace
from engine.search.combiner cimport Combiner
from engine.search.beam_limits cimport NodeBeamLimits


cpdef Forest fill_chart(Combiner combiner, int pop_limit, double threshold)
