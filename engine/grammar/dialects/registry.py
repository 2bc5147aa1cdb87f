"""Every dialect. To add one, import its module and list its `Dialect` record here."""

from collections.abc import Collection

from engine.core.errors import EspalierError
from engine.grammar.dialects import (
    cdec,
    compiled,
    moses,
    native,
    nltk_text,
    tables,
    textbook,
    travatar,
    xrs,
)
from engine.grammar.dialects.dialect import Dialect

# Help texts and the export dialog list the dialects in this order.
_RECORDS = (
    native.DIALECT,
    compiled.DIALECT,
    textbook.DIALECT,
    travatar.DIALECT,
    moses.DIALECT,
    cdec.CDEC_DIALECT,
    cdec.JOSHUA_DIALECT,
    xrs.DIALECT,
    tables.TSV_DIALECT,
    tables.JSONL_DIALECT,
    nltk_text.DIALECT,
)

DIALECT_REGISTRY = {dialect.name: dialect for dialect in _RECORDS}

READABLE_DIALECTS = tuple(DIALECT_REGISTRY)
DIALECTS = tuple(dialect.name for dialect in _RECORDS if dialect.is_writable)
"""The names of the dialects that can be written as well as read."""


def get_dialect(name: str, allowed_names: Collection[str] = READABLE_DIALECTS) -> Dialect:
    """Return the dialect `name`. Raise `EspalierError` unless it is among `allowed_names`."""
    if name not in allowed_names:
        raise EspalierError(f"dialect must be one of {', '.join(allowed_names)}, got {name!r}")
    return DIALECT_REGISTRY[name]
