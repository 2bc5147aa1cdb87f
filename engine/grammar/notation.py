r"""Parses and formats the symbols of the native notation. A chunk is whitespace-delimited text.

>>> [symbol.kind.name for symbol in read_chunk('"(")[NP:2])')]
['WORD', 'CLOSE', 'VARIABLE', 'CLOSE']
>>> format_symbol(Symbol(Kind.VARIABLE, ":", 0)) + format_symbol(Symbol(Kind.WORD, "|||"))
' [":":1] "|||"'
"""

import re

from engine.grammar.symbols import Kind, Symbol

VERSION = 1

_QUOTED = r'"(?:[^"\\]|\\["\\])+"'
_NAME = rf'{_QUOTED}|[^()\[\]"]+'
_VARIABLE_INDEX = r"(?P<link>[1-9][0-9]{0,4})(?:\.(?P<segment>[1-9][0-9]?))?"
TOKEN_PATTERN = re.compile(
    rf"""\((?P<open>{_NAME})
       | (?P<close>\))
       | (?P<gap>\[\.\.\.\])
       | (?P<site>\((?!\[\.\.\.\]))?
         \[(?P<label>{_QUOTED}|(?![0-9][0-9.]*\])[^()\[\]":]+)?(?:(?(label):){_VARIABLE_INDEX})?(?<!\[)\]
         (?(site)(?P<obligatory>!)?)
       | (?P<word>{_NAME})(?=[()\[]|$)""",
    re.VERBOSE,
)
_match_hiero_variable = re.compile(r"(.+),([0-9]+)").fullmatch
_match_rule_continuation = re.compile(
    r"#\d|(?!.*->).*?\s\|\|\|\s+(?:[-+.\d][-+.\deE]*|\S+=\S+)(?:\s|$)"
).match
_find_reserved_syntax = re.compile(r'[()\[\]"]|^[#%]|^(?:\|\|\||->)$').search
_find_reserved_label_syntax = re.compile(r":|,[0-9]+$").search


def read_chunk(chunk: str) -> list[Symbol]:
    """Parse `chunk` into symbols. Raise `ValueError` if it is malformed."""
    if chunk == "->":
        return [Symbol(Kind.ARROW)]
    if chunk.startswith("#"):
        return [Symbol(Kind.COMMENT)]
    symbols = []
    position = 0
    while position < len(chunk):
        if not (token := TOKEN_PATTERN.match(chunk, position)):
            raise ValueError(
                f"cannot read {chunk!r}: a variable is written [NP] or [NP:1], a node (NP ...), "
                'and a word with brackets or quote marks goes in quotes, as in "(" or "\\""'
            )
        if token["site"]:
            symbols.append(Symbol(Kind.SITE, obligatory=bool(token["obligatory"])))
        symbols.append(_parse_symbol(token))
        position = token.end()
    return symbols


def check_comment(spacing: bytes, comment: str, is_side_empty: bool) -> None:
    """Raise `ValueError` if a `comment` that ends a side could also be words of that side.

    `spacing` is the two bytes before it. A tab or two spaces always start a comment.
    `is_side_empty` is whether no symbol precedes it on its side.
    """
    if spacing.isspace() or spacing.endswith(b"\t"):
        return
    first_word, *other_words = comment.split()
    if _match_rule_continuation(comment) or (
        is_side_empty and not (first_word == "#" and other_words)
    ):
        raise ValueError(
            f"{first_word} could be a word or the start of a comment; write the word as "
            f"{quote_name(first_word)}, or put two spaces before the comment"
        )


def format_symbol(symbol: Symbol) -> str:
    """Return the text of `symbol`, with its leading space if it takes one."""
    name = symbol.name or ""
    match symbol.kind:
        case Kind.WORD:
            return f" {quote_name(name)}"
        case Kind.OPEN:
            return f" ({quote_name(name)}"
        case Kind.CLOSE:
            return ")"
        case Kind.GAP:
            return " [...]"
        case Kind.HEAD:
            return f" {quote_name(name)} ->"
    label = f"{quote_name(name, force=bool(_find_reserved_label_syntax(name)))}:" if name else ""
    segment = f".{symbol.segment + 1}" if symbol.segment else ""
    variable = f"[{label}{symbol.link + 1}{segment}]"
    return f" ({variable}{'!' * symbol.obligatory}" if symbol.kind is Kind.SITE else f" {variable}"


def _parse_symbol(token: re.Match[str]) -> Symbol:
    if token["word"]:
        return Symbol(Kind.WORD, unquote_name(token["word"]))
    if token["open"]:
        return Symbol(Kind.OPEN, unquote_name(token["open"]))
    if token["close"] or token["gap"]:
        return Symbol(Kind.CLOSE if token["close"] else Kind.GAP)
    label = token["label"]
    if label and (hiero_variable := _match_hiero_variable(label)):
        raise ValueError(
            f"write the variable {token[0]} as [{hiero_variable[1]}:{hiero_variable[2]}]"
        )
    link, segment = int(token["link"] or 0) - 1, int(token["segment"] or 1) - 1
    return Symbol(Kind.VARIABLE, label and unquote_name(label), link, segment)


def quote_name(name: str, force: bool = False) -> str:
    """Return `name`, quoted and escaped if it contains reserved syntax or `force` is true."""
    if force or _find_reserved_syntax(name):
        return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return name


def unquote_name(text: str) -> str:
    """Return the name that `text` stands for, with or without quotes."""
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text.startswith('"') else text
