from engine.core cimport table, views
from engine.core.heap cimport Heap
from engine.core.lists cimport FloatList, IntList
from engine.core.table cimport Table
from engine.forest.forest cimport Forest, ForestBuilder
from engine.grammar cimport packing
from engine.search.coverage cimport Coverages
from engine.search.forced.bleu_estimate cimport BleuEstimator
from engine.search.forced.target cimport ForcedTarget
