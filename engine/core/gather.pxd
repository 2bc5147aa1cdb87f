from engine.core cimport table, views
