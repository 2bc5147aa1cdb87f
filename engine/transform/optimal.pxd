from engine.core.lists cimport IntList
