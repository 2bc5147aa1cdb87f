from engine.forest.forest cimport Forest
from engine.forest.input_features cimport InputFeatures
