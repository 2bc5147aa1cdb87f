"""Moses' phrase tables, and its rule tables with or without syntax.

    le chat ||| the cat ||| 0.5 0.4 0.6 0.3 ||| 0-0 1-1 ||| 2 2 1
    [X][NP] de [X][NN] [X] ||| [X][NN] of [X][NP] [NP] ||| 0.5 ||| 0-2 1-1 2-0

A variable has both its labels, and a side's head comes last. Only the alignment gives reordering.
"""

import re
from dataclasses import replace
from functools import partial
from itertools import count, takewhile
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine.core.escapes import escape_moses, unescape_moses
from engine.grammar.dialects.dialect import Detector, Dialect
from engine.grammar.dialects.sample import Sample, matches_majority
from engine.grammar.dialects.text import (
    Field,
    HeadPosition,
    LinkIndexing,
    TextDialect,
    UnnamedValue,
    make_unsupported_error,
)
from engine.grammar.grammar import Grammar
from engine.grammar.packing import BY_POSITION, KIND_BITS
from engine.grammar.symbols import Kind, Symbol

if TYPE_CHECKING:
    import pyarrow as pa

    from engine.grammar.dialects.rule_batch import RuleBatch

PLAIN_LABEL = "X"
MIN_LOG_PROBABILITY = -100.0
"""The floor that the decoder applies to a table's scores."""

_DENSE_FEATURES = ("fgep", "fgel", "egfp", "egfl")
_match_labels = re.compile(r"\[([^\[\]]+)\](?:\[([^\[\]]+)\])?").fullmatch
_match_rule = re.compile(
    r"(((?!\|\|\|).)+\|\|\|){2}(\s+[\d.][\d.eE+-]*)+\s*(\|\|\||$)", re.ASCII
).match


def get_score_name(index: int) -> str:
    return _DENSE_FEATURES[index] if index < len(_DENSE_FEATURES) else f"moses_{index}"


def _read_chunk(chunk: str, on_source: bool, rejects_factors: bool = True) -> list[Symbol]:
    if chunk[0] != "[" or not (labels := _match_labels(chunk)):
        if rejects_factors and "|" in chunk[1:-1]:
            raise ValueError(
                f"the word {chunk} has factors, which are not supported; write a plain | as &#124;"
            )
        return [Symbol(Kind.WORD, unescape_moses(chunk))]
    if labels[2] is None:
        return [Symbol(Kind.HEAD, unescape_moses(labels[1]))]
    return [Symbol(Kind.VARIABLE, unescape_moses(labels[1 if on_source else 2]), BY_POSITION)]


def _format_symbol(symbol: Symbol, on_source: bool, with_heads: bool) -> str:
    name, other_name = (escape_moses(text or "") for text in (symbol.name, symbol.other_name))
    match symbol:
        case Symbol(Kind.WORD):
            return f" {name}"
        case Symbol(Kind.VARIABLE, segment=0):
            return f" [{name}][{other_name}]" if on_source else f" [{other_name}][{name}]"
        case Symbol(Kind.HEAD):
            return f" [{name}]" * with_heads
    raise make_unsupported_error(symbol, on_source)


def _format_lines(batch: RuleBatch) -> pa.Array:
    """Format `batch`. The sparse field has non-Moses features, and a non-default `p` or `w`."""
    names = batch.grammar.feature_names
    extra = takewhile(names.__contains__, map(get_score_name, count(len(_DENSE_FEATURES))))
    dense = [*_DENSE_FEATURES, *extra]
    while len(dense) > 1 and dense[-1] not in names:
        dense.pop()
    logs = np.column_stack([batch.get_feature_values(name) for name in dense])
    batch.reject_rules(
        np.abs(logs).max(axis=1) > 700,
        "a log score is too far from 0 to be written as a probability",
    )
    implied = {"p": 1, "w": batch.count_target_words()}
    sparse = batch.format_features("{} ", excluded=[*dense, *implied])
    for name, default in implied.items():
        sparse = batch.append_feature(sparse, f"{name} ", batch.get_feature_values(name), default)
    scores = batch.format_matrix(
        convert_to_probabilities(logs, batch.grammar.provenance.origin == "extracted")
    )
    # Moses reads the alignment and count fields without checking that they exist.
    lines = batch.join_fields(
        scores, batch.format_links(), batch.format_counts(reverse=True), sparse
    )
    return batch.replace_regex(lines, r" \|\|\| $", "")


def convert_to_probabilities(logs: NDArray[np.float64], are_rounded: bool) -> NDArray[np.float64]:
    """Return the probabilities of `logs`, without false digits if the logs `are_rounded`.

    >>> logs = np.array([-0.693147, -1.098612, np.log(0.123456789)])
    >>> convert_to_probabilities(logs, True).tolist()
    [0.5, 0.3333334, 0.123456789]
    """
    exact, exponents = np.exp(logs), np.floor(logs / np.log(10))

    def round_to(digit_count: int) -> NDArray[np.float64]:
        scale = 10.0 ** np.minimum(digit_count - 1 - exponents, 308)
        return np.round(exact * scale) / scale

    if not are_rounded:
        # Fifteen digits lose nothing that matters, and are read several times as fast as seventeen.
        return round_to(15)
    is_rounded, six_digits = logs.round(6) == logs, round_to(6)
    fits_six_digits = np.log(six_digits).round(6) == logs
    return np.where(fits_six_digits, six_digits, np.where(is_rounded, round_to(7), round_to(15)))


def _is_phrase_table(grammar: Grammar) -> bool:
    sources = grammar.sources
    heads = np.unique(sources.values[sources.starts[1:] - 1]) >> KIND_BITS
    return grammar.shape.is_phrasal and heads.tolist() == [grammar.names.get(PLAIN_LABEL)]


def _is_moses_table(sample: Sample) -> bool:
    return not sample.resembles_native and matches_majority(_match_rule, sample.lines)


def _list_export_warnings(grammar: Grammar) -> list[str]:
    if (grammar.columns.counts.lengths % 3).any():
        return [
            ("a Moses table stores exactly three counts for a rule, so other counts were omitted")
        ]
    return []


RULES = TextDialect(
    "moses",
    _read_chunk,
    partial(_format_symbol, with_heads=True),
    _format_lines,
    fields=(Field.LINKS, Field.REVERSED_COUNTS, Field.SPARSE_FEATURES, Field.IGNORED),
    unnamed_value=UnnamedValue.FACTOR,
    get_score_name=get_score_name,
    link_indexing=LinkIndexing.JOIN_VARIABLES,
    head_position=HeadPosition.LAST,
    default_head=PLAIN_LABEL,
)
UNFACTORED = replace(RULES, read_chunk=partial(_read_chunk, rejects_factors=False))
"""For a system whose configuration shows that `|` separates no factors."""
PHRASES = replace(
    RULES, format_symbol=partial(_format_symbol, with_heads=False), is_applicable=_is_phrase_table
)
DIALECT = Dialect(
    name=RULES.name,
    title="Moses table",
    variants=(PHRASES, RULES),
    detectors=(Detector(_is_moses_table, priority=30),),
    offers_flattening=True,
    # To Moses, any other label on a side means that the side is parsed.
    flattened_label=PLAIN_LABEL,
    list_export_warnings=_list_export_warnings,
)
