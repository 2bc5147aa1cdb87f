"""The definition of a text dialect. The scanner and the printer are shared by all dialects.

The scanner reads a line as `source ||| target ||| features`, and then the dialect's other fields.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING

from engine.grammar.grammar import Grammar
from engine.grammar.provenance import Provenance
from engine.grammar.symbols import Kind, Symbol

if TYPE_CHECKING:
    import pyarrow as pa

    from engine.grammar.dialects.rule_batch import RuleBatch


class Field(IntEnum):
    COUNTS = 0  # of the pair, the source and the target
    LINKS = 1
    REVERSED_COUNTS = 2
    SPARSE_FEATURES = 3  # name value name value ...
    IGNORED = 4


class UnnamedValue(IntEnum):
    """The meaning of a number without a name in the features field."""

    PROBABILITY = 0
    COUNT = 1  # the next field is then the alignment
    SCORE = 2
    COST = 3
    FACTOR = 4  # a probability of a Moses table, whose rules also imply `p` and `w`


class LinkIndexing(IntEnum):
    """What the positions in an alignment link index."""

    WORDS = 0
    LEAVES = 1  # words and variables alike
    JOIN_VARIABLES = 2  # as LEAVES, and only the alignment pairs the variables


class HeadPosition(IntEnum):
    """Where a flat side's head is written."""

    FIRST = 0
    LAST = 1
    FIELD = 2  # before the source, for both sides


class LineError(ValueError):
    """An error whose arguments are a line's index in its block, from 0, and the cause."""


@dataclass(frozen=True)
class TextDialect:
    """A line format. A `Dialect` has one for each kind of rule that it writes differently."""

    name: str
    read_chunk: Callable[[str, bool], list[Symbol]]
    """Parses a whitespace-delimited chunk into symbols, given whether it is on the source side.

    It is called once for each distinct chunk.
    """
    format_symbol: Callable[[Symbol, bool], str]
    """Returns a symbol's text with its leading space, given whether it is on the source side.

    It raises `ValueError` with the reason if the dialect has no syntax for the symbol.
    """
    format_lines: Callable[[RuleBatch], pa.Array]
    is_applicable: Callable[[Grammar], bool] = lambda _: True
    """Returns whether this variant of the dialect should write a grammar."""
    provenance: Provenance = field(default=Provenance("imported"))
    """The default for a file that declares no provenance."""
    fields: tuple[Field, ...] = (Field.COUNTS, Field.LINKS)
    unnamed_value: UnnamedValue = UnnamedValue.PROBABILITY
    get_score_name: Callable[[int], str] = str
    link_indexing: LinkIndexing = LinkIndexing.WORDS
    head_position: HeadPosition = HeadPosition.FIRST
    default_head: str | None = None
    has_compact_features: bool = False
    """Whether features may be separated by `;`, and values be powers such as `e^-2`."""
    make_rewriter: Callable[[], Callable[[bytes], bytes]] | None = None
    """Returns a function that converts each block of a file to scanner input, line for line."""
    read_directive: Callable[[str, Provenance], Provenance] | None = None
    """Reads a line that starts with `%`. A dialect that has these also has `#` comments."""
    format_preamble: Callable[[Grammar], str] | None = None
    sides_exchanged: bool = False
    allows_empty_sources: bool = False
    """Whether its toolkit can use a rule whose source side is empty."""
    requires_sorted_lines: bool = False
    is_sign_ambiguous: bool = False
    """Whether another dialect has the same syntax, and negates the scores that have no name."""


def check_round_trip(
    text: str, symbol: Symbol, read_chunk: Callable[[str, bool], list[Symbol]], on_source: bool
) -> str:
    """Return `text` with a leading space. Raise `ValueError` unless it parses back to `symbol`."""
    if text == "|||" or [parsed.name for parsed in read_chunk(text, on_source)] != [symbol.name]:
        raise ValueError(f"the dialect has no syntax for {symbol.name}")
    if symbol.kind is Kind.WORD and read_chunk(text, on_source)[0].kind is not Kind.WORD:
        raise ValueError(f"the dialect has no syntax for the word {symbol.name}")
    return f" {text}"


def make_unsupported_error(symbol: Symbol, on_source: bool) -> ValueError:
    """Return the error for a `symbol` that a flat or source-tree dialect cannot represent."""
    side = "source" if on_source else "target"
    if symbol.kind in (Kind.GAP, Kind.SITE) or symbol.segment:
        return ValueError("the dialect does not support gaps or adjunction")
    if symbol.kind in (Kind.OPEN, Kind.CLOSE):
        return ValueError(
            f"the dialect does not support {side} trees here; flattening drops their inner nodes "
            "(--flatten)"
        )
    if symbol.name != symbol.other_name:
        return ValueError("the dialect requires the same labels on both sides")
    return ValueError(f"the dialect requires a {side} tree in every rule, or in none")
