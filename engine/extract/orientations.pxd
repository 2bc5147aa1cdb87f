from engine.core cimport views
from engine.core.lists cimport IntList
from engine.extract.instances cimport Instances
