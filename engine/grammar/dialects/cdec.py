"""The rules of cdec and of Joshua, which share the notation of Hiero.

    [X] ||| [X,1] de [X,2] ||| [2] of [1] ||| F=0.3 ||| 1-1
    (NP [NP] (DEG de) [NN]) ||| [2] of [1] ||| F=0.3
    haute mer ||| open sea ||| F=0.3

They differ in their escapes, and in the sign of scores that have no name.
"""

import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from engine.core.errors import EspalierError
from engine.core.escapes import JOSHUA_ESCAPES, unescape_joshua
from engine.grammar.dialects.dialect import Detector, Dialect
from engine.grammar.dialects.sample import Sample, matches_majority
from engine.grammar.dialects.text import (
    Field,
    HeadPosition,
    LinkIndexing,
    TextDialect,
    UnnamedValue,
    check_round_trip,
    make_unsupported_error,
)
from engine.grammar.packing import BY_POSITION
from engine.grammar.symbols import Kind, Symbol
from engine.grammar.weights import CDEC_SCORE_PREFIX, JOSHUA_SCORE_PREFIX

if TYPE_CHECKING:
    import pyarrow as pa

    from engine.grammar.dialects.rule_batch import RuleBatch

_COMMA = "-COMMA-"
_match_variable = re.compile(r"\[(?:([0-9]{1,5})|([^\[\],]+)(?:,([0-9]{1,5}))?)\]").fullmatch
_find_tree_tokens = re.compile(r"\(([^()]*)|(\))|([^()]+)").findall

_compile_ascii = partial(re.compile, flags=re.ASCII)
_match_head_field = _compile_ascii(r"\[[^\s\[\]]+\]\s+\|\|\|").match
_match_named_scores = _compile_ascii(
    r"(((?!\|\|\|).)+\|\|\|){2}(\s+[^\s=]+=\S+)+\s*(\|\|\||$)"
).match
_match_tree_source = _compile_ascii(r"\(\S").match
_match_tree_rule = _compile_ascii(
    r"\(\S.*\) \|\|\| (.* )?\|\|\|( +[^\s=]+=\S+)+ *(\|\|\|.*)?$"
).match
_find_numbered_target = _compile_ascii(r"\|\|\| (.* )?\[\d+\] ").search
_find_native_syntax = _compile_ascii(r':\d+\]|"[^\s()]+"|\blogp=|\|\|\| \(\S+ ').search


def _read_chunk(chunk: str, on_source: bool, is_joshua: bool = False) -> list[Symbol]:
    if chunk[0] == "[" and (variable := _match_variable(chunk)):
        bare_number, label, number = variable.groups()
        link = (
            int(bare_number or number) - 1
            if bare_number or number
            else BY_POSITION
            if on_source
            else -1
        )
        return [Symbol(Kind.VARIABLE, label and label.replace(_COMMA, ","), link)]
    return [Symbol(Kind.WORD, unescape_joshua(chunk) if is_joshua else chunk)]


def _read_tree_chunk(chunk: str, on_source: bool) -> list[Symbol]:
    if not on_source:
        return _read_chunk(chunk, False)
    symbols = []
    for label, close, leaf in _find_tree_tokens(chunk):
        if len(leaf) > 2 and leaf[0] == "[" and leaf[-1] == "]":
            symbols.append(Symbol(Kind.VARIABLE, leaf[1:-1].replace(_COMMA, ","), BY_POSITION))
        elif leaf:
            symbols.append(Symbol(Kind.WORD, leaf))
        elif close or not label:
            symbols.append(Symbol(Kind.CLOSE if close else Kind.BRACKET))
        else:
            symbols.append(Symbol(Kind.OPEN, label.replace(_COMMA, ",")))
    return symbols


def _format_symbol(symbol: Symbol, on_source: bool, is_joshua: bool = False) -> str:
    check_text = partial(check_round_trip, symbol=symbol, on_source=on_source)
    read_chunk, name = partial(_read_chunk, is_joshua=is_joshua), symbol.name or ""
    if symbol.kind is Kind.WORD:
        return check_text(
            name.translate(str.maketrans(JOSHUA_ESCAPES)) if is_joshua else name,
            read_chunk=read_chunk,
        )
    if symbol.kind not in (Kind.VARIABLE, Kind.HEAD) or symbol.segment or name != symbol.other_name:
        raise make_unsupported_error(symbol, on_source)
    label = name.replace(",", _COMMA)
    if symbol.kind is Kind.HEAD:
        return check_text(f"[{label}]", read_chunk=read_chunk) + " |||" if on_source else ""
    variable = check_text(f"[{label},{symbol.link + 1}]", read_chunk=read_chunk)
    return variable if on_source or is_joshua else f" [{symbol.link + 1}]"


def _format_tree_symbol(symbol: Symbol, on_source: bool) -> str:
    if not on_source:
        return _format_symbol(symbol, False)
    name = symbol.name or ""
    match symbol:
        case Symbol(Kind.CLOSE):
            return ")"
        case Symbol(Kind.WORD):
            text = name
        case Symbol(Kind.OPEN):
            text = f"({name.replace(',', _COMMA)}"
        case Symbol(Kind.VARIABLE, segment=0):
            text = f"[{name.replace(',', _COMMA)}]"
        case _:
            raise make_unsupported_error(symbol, True)
    return check_round_trip(text, symbol, _read_tree_chunk, True)


def _format_lines(batch: RuleBatch, default_features: str = "") -> pa.Array:
    """Format `batch`, with `default_features` where a rule has none: cdec's tree rules need one."""
    if invalid_names := [name for name in batch.grammar.feature_names if {"=", ";"} & set(name)]:
        raise EspalierError(
            f"the feature name {invalid_names[0]} would be misread in this dialect; rename it"
        )
    # cdec accepts an exponent only after a decimal point.
    features = batch.replace_regex(batch.format_features(), r"=(-?[0-9]+)e", r"=\1.0e")
    features = batch.replace_regex(features, "^$", default_features)
    return batch.replace_regex(batch.join_fields(features, batch.format_links()), r" \|\|\| $", "")


def _has_head_fields(sample: Sample) -> bool:
    return matches_majority(_match_head_field, sample.rule_lines)


def _has_named_scores(sample: Sample) -> bool:
    return not sample.resembles_native and matches_majority(_match_named_scores, sample.lines)


def _has_tree_rules(sample: Sample) -> bool:
    """Return whether `sample` has cdec's tree rules, which differ little from native ones."""
    return (
        all(map(_match_tree_rule, sample.lines))
        and any(map(_find_numbered_target, sample.lines))
        and not any(map(_find_native_syntax, sample.lines))
    )


def _select_variant(sample: Sample) -> TextDialect:
    if matches_majority(_match_head_field, sample.lines):
        return CDEC
    return CDEC_TREES if matches_majority(_match_tree_source, sample.lines) else PHRASES


_HIERO = TextDialect(
    "cdec",
    _read_chunk,
    _format_symbol,
    _format_lines,
    fields=(Field.LINKS, Field.IGNORED),
    unnamed_value=UnnamedValue.SCORE,
    get_score_name=f"{CDEC_SCORE_PREFIX}{{}}".format,
    link_indexing=LinkIndexing.LEAVES,
    head_position=HeadPosition.FIELD,
    has_compact_features=True,
)
CDEC = replace(_HIERO, is_sign_ambiguous=True)
CDEC_TREES = replace(
    _HIERO,
    format_lines=partial(_format_lines, default_features="Unweighted=0"),
    read_chunk=_read_tree_chunk,
    format_symbol=_format_tree_symbol,
    is_applicable=lambda grammar: grammar.shape.source_trees,
    head_position=HeadPosition.FIRST,
)
PHRASES = replace(_HIERO, head_position=HeadPosition.FIRST, default_head="X")
JOSHUA = replace(
    _HIERO,
    name="joshua",
    read_chunk=partial(_read_chunk, is_joshua=True),
    format_symbol=partial(_format_symbol, is_joshua=True),
    unnamed_value=UnnamedValue.COST,
    get_score_name=f"{JOSHUA_SCORE_PREFIX}{{}}".format,
)

CDEC_DIALECT = Dialect(
    name=CDEC.name,
    title="cdec rules",
    variants=(CDEC_TREES, CDEC),
    select_variant=_select_variant,
    detectors=(
        Detector(_has_head_fields, priority=50),
        Detector(_has_named_scores, priority=20),
        Detector(_has_tree_rules, priority=10),
    ),
    offers_flattening=True,
    stores_counts=False,
)
JOSHUA_DIALECT = Dialect(
    name=JOSHUA.name,
    title="Joshua rules",
    variants=(JOSHUA,),
    offers_flattening=True,
    stores_counts=False,
    list_export_warnings=lambda _: [
        (
            "a Joshua file is indistinguishable from a cdec file, so specify its dialect to "
            "read it (--from joshua)"
        )
    ],
)
