from engine.core cimport views
