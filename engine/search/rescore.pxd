from engine.core cimport table
from engine.core.table cimport Table
from engine.forest cimport codes
from engine.forest.derivation cimport Derivation
from engine.forest.forest cimport Forest, ForestBuilder
from engine.forest.input_features cimport InputFeatures, create_input_features
from engine.forest.trace cimport Trace
from engine.search.combiner cimport Combiner
