from engine.core cimport table, views
from engine.core.lists cimport IntList
from engine.core.table cimport Table
from engine.forest.forest cimport Forest, ForestBuilder
from engine.learn.tic_tac_toe cimport TicTacToe
