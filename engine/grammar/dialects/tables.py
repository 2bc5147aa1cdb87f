"""Rules for spreadsheets and scripts: TSV and JSON lines, with the sides in native notation."""

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from engine.grammar.dialects import native
from engine.grammar.dialects.dialect import Detector, Dialect
from engine.grammar.dialects.sample import Sample
from engine.grammar.dialects.table_fields import FIELDS
from engine.grammar.dialects.text import TextDialect
from engine.grammar.grammar import Grammar

if TYPE_CHECKING:
    import pyarrow as pa

    from engine.grammar.dialects.rule_batch import RuleBatch

_MAX_FEATURE_COLUMNS = 64
_match_json_object = re.compile(r'\{\s*"\w+"\s*:', re.ASCII).match


def _list_feature_columns(grammar: Grammar) -> list[str]:
    column_names = [
        name for name in grammar.feature_names if name.lower() not in FIELDS and name[0].isalpha()
    ]
    return column_names if len(column_names) <= _MAX_FEATURE_COLUMNS else []


def _has_other_features(grammar: Grammar) -> bool:
    return len(_list_feature_columns(grammar)) < len(grammar.feature_names)


def _format_tsv_header(grammar: Grammar) -> str:
    extra_columns = ["features"] * _has_other_features(grammar)
    return (
        "\t".join(
            ["source", "target", *_list_feature_columns(grammar), *extra_columns, "counts", "links"]
        )
        + "\n"
    )


def _format_tsv_lines(batch: RuleBatch) -> pa.Array:
    from engine.core.arrow import escape_tsv_cells

    names = _list_feature_columns(batch.grammar)
    cells = [
        escape_tsv_cells(batch.format_sources()),
        escape_tsv_cells(batch.format_targets()),
        *map(batch.format_feature_values, names),
    ]
    if _has_other_features(batch.grammar):
        cells.append(escape_tsv_cells(batch.format_features(excluded=names)))
    return batch.concatenate(*cells, batch.format_counts(), batch.format_links(), between="\t")


def _format_json_lines(batch: RuleBatch) -> pa.Array:
    features = batch.format_features(
        lambda name: f"{json.dumps(name, ensure_ascii=False)}: ", separator=", "
    )
    return batch.concatenate(
        *('{"source": "', batch.format_sources(), '", "target": "', batch.format_targets()),
        *('", "features": {', features, '}, "counts": [', batch.format_counts(separator=", ")),
        *('], "links": "', batch.format_links(), '"}'),
    )


def _make_tsv_rewriter() -> Callable[[bytes], bytes]:
    from engine.grammar.dialects.cells import TsvRewriter

    return TsvRewriter()


def _make_json_rewriter() -> Callable[[bytes], bytes]:
    from engine.grammar.dialects.cells import rewrite_json

    return rewrite_json


def _has_tsv_header(sample: Sample) -> bool:
    column_names = set(re.split(r'[\s",;]+', sample.lines[0].lower()))
    return {"source", "target"} <= column_names and not column_names & {"|||", "#"}


def _starts_with_json_object(sample: Sample) -> bool:
    return bool(_match_json_object(sample.lines[0]))


TSV = TextDialect(
    "tsv",
    native.read_chunk,
    native.format_symbol,
    _format_tsv_lines,
    make_rewriter=_make_tsv_rewriter,
    format_preamble=_format_tsv_header,
    allows_empty_sources=True,
)
JSONL = TextDialect(
    "jsonl",
    native.read_chunk,
    lambda symbol, on_source: json.dumps(
        native.format_symbol(symbol, on_source), ensure_ascii=False
    )[1:-1],
    _format_json_lines,
    make_rewriter=_make_json_rewriter,
    allows_empty_sources=True,
)

TSV_DIALECT = Dialect(
    name=TSV.name, title="TSV", variants=(TSV,), detectors=(Detector(_has_tsv_header, priority=70),)
)
JSONL_DIALECT = Dialect(
    name=JSONL.name,
    title="JSON lines",
    variants=(JSONL,),
    detectors=(Detector(_starts_with_json_object, priority=80),),
)
