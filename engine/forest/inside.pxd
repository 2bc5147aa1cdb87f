from libc cimport math

from engine.core cimport views
from engine.core.lists cimport FloatList, IntList
from engine.forest.forest cimport Forest
