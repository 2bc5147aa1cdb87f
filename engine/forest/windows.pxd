from engine.core cimport views
from engine.forest cimport codes
