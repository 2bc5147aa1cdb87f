from engine.forest.forest cimport Forest
from engine.forest.outside cimport Outside
