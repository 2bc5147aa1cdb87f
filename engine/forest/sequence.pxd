from engine.forest.forest cimport Forest, ForestBuilder
