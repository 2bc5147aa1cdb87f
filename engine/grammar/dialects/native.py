"""A file in the native notation: directives, then rules."""

from itertools import takewhile

from engine.core.errors import EspalierError
from engine.core.files import split_tokens
from engine.core.format_version import get_version_error
from engine.grammar import notation
from engine.grammar.dialects.dialect import Dialect
from engine.grammar.dialects.text import TextDialect
from engine.grammar.grammar import LEARNED_BINARIZATION, ORIGINS, TREE_BINARIZATIONS, Grammar
from engine.grammar.provenance import Provenance
from engine.grammar.symbols import Kind, Symbol


def read_chunk(chunk: str, on_source: bool) -> list[Symbol]:
    return notation.read_chunk(chunk)


def format_symbol(symbol: Symbol, on_source: bool) -> str:
    """Return the text of `symbol`, omitting a label that the source side already gives."""
    is_known = symbol.segment > 0 if on_source else symbol.name == symbol.other_name
    if is_known and symbol.kind is Kind.HEAD:
        return ""
    if is_known and symbol.kind is Kind.VARIABLE:
        return notation.format_symbol(symbol._replace(name=None))
    return notation.format_symbol(symbol)


def check_feature_names(grammar: Grammar) -> None:
    if invalid_names := [name for name in grammar.feature_names if name.startswith("#")]:
        raise EspalierError(
            f"the feature name {invalid_names[0]} would be read as a comment; rename it"
        )


_DEFAULT_DIRECTIVES = f"%espalier {notation.VERSION}", "%origin typed", "%binarize-trees none"
_BINARIZATIONS = (*TREE_BINARIZATIONS, LEARNED_BINARIZATION)


def _read_directive(line: str, provenance: Provenance) -> Provenance:
    match list(takewhile(lambda chunk: not chunk.startswith("#"), split_tokens(line))):
        case ["%espalier", version] if version.isdecimal():
            if cause := get_version_error(int(version), notation.VERSION, "notation"):
                raise ValueError(cause)
            return provenance
        case ["%origin", origin] if origin in ORIGINS:
            return provenance._replace(origin=origin)
        case ["%binarize-trees", direction] if direction in _BINARIZATIONS:
            return provenance._replace(tree_binarization=direction)
        case ["%start", *chunks] if len(chunks) in (1, 2):
            return provenance._replace(start=_parse_labels(chunks))
        case ["%split", *chunks, "left" | "right" as side] if len(chunks) in (1, 3):
            return provenance._replace(splits=(*provenance.splits, (*_parse_labels(chunks), side)))
    raise ValueError(
        f"cannot read the directive {line.strip()!r}; the directives are %start LABEL, %espalier "
        f"{notation.VERSION}, %origin {'|'.join(ORIGINS)}, %binarize-trees "
        f"{'|'.join(_BINARIZATIONS)} and %split LABEL [FIRST LAST] left|right"
    )


def _parse_labels(chunks: list[str]) -> tuple[str, ...]:
    names = (symbol.name for chunk in chunks for symbol in notation.read_chunk(chunk))
    return tuple(filter(None, names))


def list_directives(grammar: Grammar, *, omits_defaults: bool = False) -> list[str]:
    """Return the lines that declare the provenance of `grammar`."""
    check_feature_names(grammar)
    provenance = grammar.provenance
    lines = [
        f"%espalier {notation.VERSION}",
        f"%origin {provenance.origin}",
        f"%binarize-trees {provenance.tree_binarization}",
        *(f"%split {' '.join(map(notation.quote_name, split))}" for split in provenance.splits),
    ]
    if provenance.start:
        lines.append(f"%start {' '.join(map(notation.quote_name, provenance.start))}")
    return [line for line in lines if not (omits_defaults and line in _DEFAULT_DIRECTIVES)]


NATIVE = TextDialect(
    "espalier",
    read_chunk,
    format_symbol,
    lambda batch: batch.join_fields(
        batch.format_features(), batch.format_counts(), batch.format_links(), trim=True
    ),
    provenance=Provenance("typed"),
    read_directive=_read_directive,
    format_preamble=lambda grammar: "".join(f"{line}\n" for line in list_directives(grammar)),
    allows_empty_sources=True,
)
DIALECT = Dialect(
    name=NATIVE.name, title="Espalier rules", variants=(NATIVE,), stores_provenance=True
)
