"""Synchronous rules, grammars of them, their file formats and their weights."""

from engine.grammar.cfg import from_nltk, to_nltk
from engine.grammar.dialects import (
    DIALECTS,
    build_grammar_from_rules,
    format_grammar,
    parse_grammar,
    read_grammar,
    write_grammar,
)
from engine.grammar.edits import Edits, parse_rule
from engine.grammar.grammar import Grammar
from engine.grammar.provenance import Provenance
from engine.grammar.repack import flatten, invert
from engine.grammar.restoration import restore
from engine.grammar.rule import GAP, Fragment, Rule, Side, Site, Variable
from engine.grammar.weights import DEFAULT_WEIGHTS, read_weights, write_weights

__all__ = [
    "DEFAULT_WEIGHTS",
    "DIALECTS",
    "GAP",
    "Edits",
    "Fragment",
    "Grammar",
    "Provenance",
    "Rule",
    "Side",
    "Site",
    "Variable",
    "build_grammar_from_rules",
    "flatten",
    "format_grammar",
    "from_nltk",
    "invert",
    "parse_grammar",
    "parse_rule",
    "read_grammar",
    "read_weights",
    "restore",
    "to_nltk",
    "write_grammar",
    "write_weights",
]
