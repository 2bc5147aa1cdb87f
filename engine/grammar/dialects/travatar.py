"""Travatar's tables.

    NP ( x0:NP DEG ( "de" ) ) ||| x0 "of" ||| egfp=-0.69
    x0:X "de" x1:X @ X ||| x1:X "of" x0:X @ X ||| egfp=-0.69

Travatar matches source trees as strings and needs the table sorted bytewise, so the spacing and
the order of lines are part of the format. Quotes have no escape: a quote mark is three of them.
"""

import re
from dataclasses import replace
from functools import partial

from engine.grammar.dialects.dialect import Detector, Dialect
from engine.grammar.dialects.sample import Sample, matches_majority
from engine.grammar.dialects.text import (
    HeadPosition,
    TextDialect,
    UnnamedValue,
    make_unsupported_error,
)
from engine.grammar.symbols import Kind, Symbol

_match_variable = re.compile(r"x([0-9]{1,5})(?::(.+))?").fullmatch
_match_rule = re.compile(
    r'(\S+\s+\(\s.*(x\d+:\S+|")(\s+\))+|(.*\s)?@\s+\S+)\s+\|\|\|', re.ASCII
).match
_find_symbol = re.compile(r'(?<!\S)(x\d+:\S+|"\S+")\s', re.ASCII).search
_RESERVED = {"(": Kind.BRACKET, ")": Kind.CLOSE}


def _read_chunk(chunk: str, on_source: bool) -> list[Symbol]:
    if chunk in _RESERVED:
        return [Symbol(_RESERVED[chunk])]
    if len(chunk) > 2 and chunk[0] == chunk[-1] == '"':
        return [Symbol(Kind.WORD, chunk[1:-1])]
    if variable := _match_variable(chunk):
        return [Symbol(Kind.VARIABLE, variable[2], int(variable[1]))]
    return [Symbol(Kind.AT if chunk == "@" else Kind.LABEL, chunk)]


def _format_symbol(symbol: Symbol, on_source: bool, labelled: bool) -> str:
    match symbol:
        case Symbol(Kind.WORD, name):
            return f' "{name}"'
        case Symbol(Kind.VARIABLE, name, link, 0):
            return f" x{link}:{name}" if on_source or labelled else f" x{link}"
        case Symbol(Kind.HEAD) if not labelled and not on_source:
            return ""
        case Symbol(Kind.HEAD, str(name)) if labelled:
            return f" @ {_check_label(name)}"
        case Symbol(Kind.OPEN, str(name)) if on_source:
            return f" {_check_label(name)} ("
        case Symbol(Kind.CLOSE) if on_source:
            return " )"
    raise make_unsupported_error(symbol, on_source)


def _check_label(name: str) -> str:
    if name == "|||" or _read_chunk(name, True)[0].kind not in (Kind.LABEL, Kind.AT):
        raise ValueError(f"the label {name} would be misread in this dialect")
    return name


def _is_travatar_table(sample: Sample) -> bool:
    return matches_majority(lambda line: _match_rule(line) and _find_symbol(line), sample.lines)


TREE_TO_STRING = TextDialect(
    "travatar",
    _read_chunk,
    partial(_format_symbol, labelled=False),
    lambda batch: batch.join_fields(
        batch.format_features(), batch.format_counts(), batch.format_links()
    ),
    is_applicable=lambda grammar: grammar.shape.source_trees and not grammar.shape.target_labels,
    unnamed_value=UnnamedValue.COUNT,
    head_position=HeadPosition.LAST,
    requires_sorted_lines=True,
)
LABELLED = replace(
    TREE_TO_STRING,
    format_symbol=partial(_format_symbol, labelled=True),
    is_applicable=lambda _: True,
)
DIALECT = Dialect(
    name=LABELLED.name,
    title="Travatar table",
    variants=(TREE_TO_STRING, LABELLED),
    detectors=(Detector(_is_travatar_table, priority=40),),
)
