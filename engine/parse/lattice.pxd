from engine.core cimport views
from engine.grammar cimport packing
from engine.parse cimport state_fields
from engine.parse.arc_sequences cimport ArcSequences
from engine.parse.items cimport Items
from engine.parse.states cimport States
