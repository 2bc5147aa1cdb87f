"""Converts the notation of textbooks (Aho and Ullman 1969; Chiang 2007) to the native notation.

    S -> NP1 VP2, NP1 VP2
    VP → ⟨V₁ NP₂, NP₂ o V₁⟩ [0.5]
    NP -> I, watashi | tea, ocha

Nothing but its index or its label marks a symbol as a nonterminal, so a line is read together with
the heads of the whole grammar. Directives, comments and native rules are left as they are.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from engine.core.files import SPACE, split_tokens
from engine.grammar import notation
from engine.grammar.symbols import Kind, Symbol

EMPTY_SYMBOLS = ("ε", "ϵ")

ARROW_PATTERN = r"(?:--?>|→|⟶|=>|⇒|::=)"
_QUOTED = r'"(?:[^"\\]|\\["\\])+"'
_HEAD = rf'(?:{_QUOTED}|[^{SPACE}",]+?)'
_OPENING_BRACKETS, _CLOSING_BRACKETS = "⟨〈‹<(", "⟩〉›>)"
_NUMBER = r"[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?"

_match_rule = re.compile(
    rf"\s*([{_OPENING_BRACKETS}]\s*)?({_HEAD})\s*{ARROW_PATTERN}(.*)"
).fullmatch
_match_target_head = re.compile(rf"\s*({_HEAD})\s*{ARROW_PATTERN}(.*)").fullmatch
_match_native_head = re.compile(r"(?:^|\|\|\|)\s*(?:(\S+)\s+->|\((\S+))").findall
_find_quoted = re.compile(_QUOTED)
_find_comment = re.compile(r"\s+#(?:\s.*)?$").search
_find_weight = re.compile(
    rf"""\s* (?: \[(?P<features>[^\[\]]+=[^\[\]]+)\]
               | (?:\[|(?<=[\s{_CLOSING_BRACKETS}])\() \s*(?P<bracketed>{_NUMBER})\s* [\])]
               | (?<=[⟩〉›>]) \s*[:/]?\s* (?P<bare>{_NUMBER})
             ) \s*$""",
    re.VERBOSE,
).search
_match_probability = re.compile(r"0?\.[0-9]+|1\.0+").fullmatch
_match_indexed = re.compile(
    r"""(?P<label>.+?)
        (?: (?P<typeset>[₀-₉]+|⁽[⁰¹²³⁴-⁹]+⁾|[①-⑳]|[_^]\{[0-9]+\})
          | [_^]?(?P<plain>[0-9]+|[⁰¹²³⁴-⁹]+) )""",
    re.VERBOSE,
).fullmatch
_match_nltk_symbols = re.compile(r"""(?:[\s|\w/^<>.\[\]\\-]++|'[^']*'|"[^"]*"|#.*)*+""").fullmatch


class IndexedSymbol(NamedTuple):
    label: str
    number: int
    is_typeset: bool
    """Whether the index is a subscript or the like, which an ordinary word does not have."""


def split_index(token: str) -> IndexedSymbol | None:
    """Return the label and the index of a `token` such as `NP1`, `NP₁` or `NP_1`, or None."""
    if not (match := _match_indexed(token)):
        return None
    digits = re.sub(r"\D", "", unicodedata.normalize("NFKC", match["typeset"] or match["plain"]))
    return IndexedSymbol(match["label"], int(digits), bool(match["typeset"]))


def is_textbook_line(line: str) -> bool:
    """Return whether `line` has a head and an arrow, and is neither native nor a comment."""
    return (
        "|||" not in line and not line.lstrip().startswith(("#", "%")) and bool(_match_rule(line))
    )


def is_textbook_text(text: str) -> bool:
    """Return whether some line of `text` is a textbook rule.

    Among native rules, a line with only detached commas is more likely to lack its `|||`.
    """
    find_separator = re.compile(r"\S,|[⟨〈‹]" if "|||" in text else ",").search
    return any(
        is_textbook_line(line)
        and find_separator(line)
        and not _match_nltk_symbols(re.split(ARROW_PATTERN, line, maxsplit=1)[1])
        for line in text.split("\n")
        if "|||" not in line
    )


def list_heads(lines: Sequence[str]) -> set[str]:
    """Return the left-hand sides of the textbook rules and the native rules among `lines`."""
    heads: set[str] = set()
    for line in lines:
        if not is_textbook_line(line):
            heads.update(flat or root for flat, root in _match_native_head(line.partition("#")[0]))
        elif match := _match_rule(line):
            heads.add(match[2])
            heads.update(
                re.findall(rf",\s*({_HEAD})\s*{ARROW_PATTERN}", match[3]) if match[1] else ()
            )
    return set(map(notation.unquote_name, heads))


def convert_line(line: str, heads: Collection[str]) -> list[str]:
    """Return the native lines for `line`. Raise `ValueError` if it is a malformed textbook rule.

    >>> convert_line("VP -> V1 NP2, NP2 o V1 [0.5] | ran, hashitta", {"VP"})
    ['VP -> [V:1] [NP:2] ||| [NP:2] o [V:1] ||| 0.5', 'VP -> ran ||| hashitta']
    """
    if not is_textbook_line(line):
        return [line]
    comment_start = comment.start() if (comment := _find_comment(_mask_quotes(line))) else len(line)
    if not (match := _match_rule(line[:comment_start])):
        raise ValueError("expected an arrow before the comment")
    opening_bracket, head, body = match[1] or "", notation.unquote_name(match[2]), match[3]
    alternatives = [opening_bracket + body] if opening_bracket else _split_at(body, r"\s\|\s")
    rules = [_convert_rule(head, text, heads, bool(opening_bracket)) for text in alternatives]
    rules[-1] += f"  {line[comment_start:].strip()}" if comment else ""
    return rules


def _convert_rule(head: str, text: str, heads: Collection[str], has_target_head: bool) -> str:
    weight = _find_weight(_mask_quotes(text))
    features = text[slice(*weight.span(weight.lastgroup or 0))] if weight else ""
    body = text[: weight.start() if weight else None].strip()
    sides_text = _strip_brackets(body)
    source_text, target_text = _split_sides(sides_text)
    target_head = head
    if has_target_head:
        if not (match := _match_target_head(target_text)):
            raise ValueError("expected a head and an arrow after the comma, as in ⟨S → a, S → b⟩")
        target_head, target_text = notation.unquote_name(match[1]), match[2]
    source_tokens, target_tokens = split_tokens(source_text), split_tokens(target_text)
    if not weight and sides_text == body and _ends_with_weight(source_tokens, target_tokens):
        number = target_tokens[-1]
        raise ValueError(f'{number} could be a weight or a word; write [{number}] or "{number}"')
    source, target = (list(_read_symbols(side, heads)) for side in (source_tokens, target_tokens))
    _check_links(source, target)
    source_text = _format_side([Symbol(Kind.HEAD, head), *source])
    target_text = _format_side([*[Symbol(Kind.HEAD, target_head)] * (target_head != head), *target])
    return f"{source_text} |||{' ' * bool(target_text)}{target_text}" + f" ||| {features}" * bool(
        features
    )


def _ends_with_weight(source_tokens: Sequence[str], target_tokens: Sequence[str]) -> bool:
    return (
        len(target_tokens) > 1
        and bool(_match_probability(target_tokens[-1]))
        and target_tokens[-1] not in source_tokens
    )


def _mask_quotes(text: str) -> str:
    """Return `text` with each quoted word replaced by as many quote marks, to keep the offsets."""
    return _find_quoted.sub(
        lambda match: match[0] if re.search(r"\s", match[0]) else '"' * len(match[0]), text
    )


def _split_at(text: str, separator_pattern: str) -> list[str]:
    """Split `text` at each match of `separator_pattern` that is outside quotes."""
    spans = [match.span() for match in re.finditer(separator_pattern, _mask_quotes(text))]
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _strip_brackets(body: str) -> str:
    """Return `body` without the brackets around its two sides. A word such as <s> keeps its own."""
    has_opening = body.startswith(tuple(_OPENING_BRACKETS)) and not re.match(r"<[^\s,<]+>", body)
    if has_opening and body.endswith(tuple(_CLOSING_BRACKETS)):
        return body[1:-1]
    if has_opening and not re.match(r"<=?[\s,]", body):
        raise ValueError(f'{body[0]} is not closed; as a word it is written "{body[0]}"')
    return body


def _split_sides(text: str) -> list[str]:
    # A comma inside a word, as in 1,000, separates the sides only if there is no other.
    sides = _split_at(text, r",(?!\S)")
    sides = sides if len(sides) > 1 else _split_at(text, ",")
    if len(sides) == 1:
        raise ValueError("expected a comma, or |||, between the source side and the target side")
    if len(sides) > 2:
        raise ValueError(
            f"expected one comma between the two sides, found {len(sides) - 1}; "
            'as a word, a comma is written ","'
        )
    return sides


def _read_symbols(tokens: Sequence[str], heads: Collection[str]) -> Iterator[Symbol]:
    indexed_count = sum(split_index(token) is not None for token in tokens)
    for token in tokens:
        indexed = split_index(token)
        if _find_quoted.fullmatch(token):
            yield Symbol(Kind.WORD, notation.unquote_name(token))
        elif token in heads:
            yield Symbol(Kind.VARIABLE, token, -1)
        elif indexed and _is_variable(indexed, heads, indexed_count):
            yield Symbol(Kind.VARIABLE, notation.unquote_name(indexed.label), indexed.number)
        elif re.search(r'[\[\]()⟨⟩"]', token):
            raise ValueError(
                f"cannot read {token!r}: a nonterminal is written NP1 or NP₁, and a word with "
                f"brackets or quote marks goes in quotes, as in {notation.quote_name(token, True)}"
            )
        elif "|" in token:
            raise ValueError(
                f"cannot read {token!r}: the | between alternatives has a space on each side, "
                f"and a word with | goes in quotes, as in {notation.quote_name(token, True)}"
            )
        elif token not in EMPTY_SYMBOLS:
            yield Symbol(Kind.WORD, token)


def _is_variable(symbol: IndexedSymbol, heads: Collection[str], indexed_count: int) -> bool:
    """Return whether `symbol` is a nonterminal, and not a word such as MP3 or CO2.

    Without a rule for its label, the index must be one of the side's `indexed_count`.
    """
    is_plausible = symbol.label[0].isupper() and 1 <= symbol.number <= indexed_count
    return symbol.is_typeset or symbol.label in heads or is_plausible


def _check_links(source: list[Symbol], target: list[Symbol]) -> None:
    """Check that each nonterminal occurs once on each side, and number them from 0 in place."""

    def get_key(symbol: Symbol) -> int | str | None:
        return symbol.name if symbol.link < 0 else symbol.link

    variables = [
        [symbol for symbol in side if symbol.kind is Kind.VARIABLE] for side in (source, target)
    ]
    source_keys, target_keys = ([get_key(symbol) for symbol in side] for side in variables)
    for symbol in (*variables[0], *variables[1]):
        text = f"{symbol.name}{symbol.link}" if symbol.link >= 0 else symbol.name
        counts = source_keys.count(get_key(symbol)), target_keys.count(get_key(symbol))
        if max(counts) > 1:
            cause = f"{text} occurs" if symbol.link < 0 else f"the index {symbol.link} occurs"
            raise ValueError(
                f"{cause} twice on one side; number the nonterminals, as in "
                f"{symbol.name}1 and {symbol.name}2"
            )
        if min(counts) == 0:
            raise ValueError(
                f"{text} is not on the {'target' if counts[0] else 'source'} side; "
                f'a nonterminal occurs on both sides, and as a word it is written "{text}"'
            )
    for side in source, target:
        side[:] = [
            symbol._replace(link=source_keys.index(get_key(symbol)))
            if symbol.kind is Kind.VARIABLE
            else symbol
            for symbol in side
        ]


def _format_side(symbols: Sequence[Symbol]) -> str:
    return "".join(map(notation.format_symbol, symbols))[1:]
