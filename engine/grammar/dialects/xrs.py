"""ISI's xRs rules: `NP(x0:NN PP(IN("of") x1:NP)) -> x1 "de" x0 ### id=1 p=e^-0.69`.

The tree is the target side, unless the file's first line says otherwise.
"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from engine.grammar.dialects.dialect import Detector, Dialect
from engine.grammar.dialects.sample import Sample, matches_majority
from engine.grammar.dialects.text import TextDialect, make_unsupported_error
from engine.grammar.symbols import Kind, Symbol

if TYPE_CHECKING:
    import pyarrow as pa

    from engine.grammar.dialects.rule_batch import RuleBatch

TREE_IS_SOURCE = "$$$ tree=source"
_match_chunk = re.compile(r'((?:[^()"]+\()*)(?:"(.+)"|x([0-9]{1,5})(?::([^()]+))?)(\)*)').fullmatch
_match_rule = re.compile(r'[^\s()"]+\(\S.*\)\s+->(\s|$)', re.ASCII).match
_COMMENT = re.compile(rb"^[ \t]*(?:\$\$\$|%%%).*", re.MULTILINE)
_TEXT_VALUE = re.compile(rb'[ \t][^\s"]+=\{\{\{.*?\}\}\}')


def _rewrite_block(block: bytes) -> bytes:
    """Convert `block` to scanner input. Words are quoted, so no separator can be a word."""
    block = block.replace(b"\t", b" ")
    if b"$$$" in block or b"%%%" in block:
        block = _COMMENT.sub(b"", block)
    if b"{{{" in block:
        block = _TEXT_VALUE.sub(b"", block)
    return block.replace(b" ->", b" |||").replace(b" ###", b" |||")


def _read_chunk(chunk: str, on_source: bool) -> list[Symbol]:
    if not (match := _match_chunk(chunk)):
        raise ValueError(f'expected a "word" or a variable such as x0:NP, found {chunk!r}')
    opening_brackets, word, number, label, closing_brackets = match.groups()
    return [
        *(Symbol(Kind.OPEN, name) for name in opening_brackets.split("(")[:-1]),
        Symbol(Kind.WORD, word) if word else Symbol(Kind.VARIABLE, label, int(number)),
        *[Symbol(Kind.CLOSE)] * len(closing_brackets),
    ]


def _format_symbol(symbol: Symbol, in_tree: bool) -> str:
    """Return the text of `symbol`. The string side has no labels, and X counts as no label."""
    match symbol:
        case Symbol(Kind.WORD, name):
            return f' "{name}"'
        case Symbol(Kind.OPEN | Kind.VARIABLE, str(name), link, 0) if in_tree:
            if re.search(r'[()"]|^(?:->|###|\$\$\$|%%%)', name):
                raise ValueError(f"the dialect has no syntax for the label {name}")
            return f" {name}(" if symbol.kind is Kind.OPEN else f" x{link}:{name}"
        case Symbol(Kind.CLOSE) if in_tree:
            return ")"
        case Symbol(Kind.VARIABLE | Kind.HEAD, name, link, 0) if not in_tree:
            if name in (symbol.other_name, "X"):
                return f" x{link}" if symbol.kind is Kind.VARIABLE else ""
        case Symbol(Kind.HEAD | Kind.OPEN):
            raise ValueError(
                "the dialect requires a tree on one side of every rule, and a string on the other"
            )
    raise make_unsupported_error(symbol, in_tree)


def _format_lines(batch: RuleBatch) -> pa.Array:
    tree = batch.replace_regex(batch.format_sources(), r"\( ", "(")
    return batch.concatenate(
        tree, " -> ", batch.format_targets(), " ### ", batch.format_features("{}=e^")
    )


def _is_xrs_file(sample: Sample) -> bool:
    return matches_majority(_match_rule, sample.rule_lines)


def _select_variant(sample: Sample) -> TextDialect:
    is_tree_source = sample.lines[0].split() == TREE_IS_SOURCE.split()
    return TREE_TO_STRING if is_tree_source else STRING_TO_TREE


STRING_TO_TREE = TextDialect(
    "xrs",
    _read_chunk,
    _format_symbol,
    _format_lines,
    fields=(),
    has_compact_features=True,
    make_rewriter=lambda: _rewrite_block,
    sides_exchanged=True,
)
TREE_TO_STRING = replace(
    STRING_TO_TREE,
    is_applicable=lambda grammar: grammar.shape.source_trees,
    format_preamble=lambda _: f"{TREE_IS_SOURCE}\n",
    sides_exchanged=False,
)
DIALECT = Dialect(
    name=STRING_TO_TREE.name,
    title="ISI xRs rules",
    variants=(TREE_TO_STRING, STRING_TO_TREE),
    select_variant=_select_variant,
    detectors=(Detector(_is_xrs_file, priority=60),),
    stores_counts=False,
    stores_links=False,
)
