"""Trees, sentences, lattices, forests and word alignments, and their readers."""

from engine.corpus.egret import format_egret, parse_egret
from engine.corpus.pairs import Corpus, SentencePair, read_corpus
from engine.corpus.parse_forest import ParseForest
from engine.corpus.plf import format_lattice, parse_lattice
from engine.corpus.readers import parse_tree, read_forests, read_sentences, read_trees
from engine.corpus.tree import Tree
from engine.corpus.word_lattice import Arc, WordLattice

__all__ = [
    "Arc",
    "Corpus",
    "ParseForest",
    "SentencePair",
    "Tree",
    "WordLattice",
    "format_egret",
    "format_lattice",
    "parse_egret",
    "parse_lattice",
    "parse_tree",
    "read_corpus",
    "read_forests",
    "read_sentences",
    "read_trees",
]
