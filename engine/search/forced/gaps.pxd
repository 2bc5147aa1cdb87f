from engine.forest.forest cimport Forest
from engine.parse.items cimport Items
