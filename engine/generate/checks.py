"""Static checks of a grammar, for unproductive, unreachable and cyclic symbols."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from engine.core.errors import EspalierError
from engine.generate.options import Option, find_options
from engine.grammar.categories import Category
from engine.grammar.forgotten_variables import (
    describe_crossed_indices,
    describe_forgotten_variables,
)
from engine.grammar.grammar import Grammar
from engine.grammar.patterns import find_patterns
from engine.grammar.tolerant_parsing import ParsedGrammarText, parse_grammar_text

_find_malformed_separator = re.compile(r'(?<!\S)(?!\|\|\|(?!\S))[^\s"]*\|\|[^\s"]*(?!\S)').search
_match_hash_word = re.compile(r"(?:(?!\|\|\|)[^#])+\|\|\|[^#|]*\s(#[^\s#]\S*)").match


class Flaw(NamedTuple):
    kind: Literal["unproductive", "unreachable", "cyclic"]
    symbol: Category
    message: str
    rows: tuple[int, ...]
    """The grammar rows of the rules involved."""


class Diagnostic(NamedTuple):
    lines: tuple[int, ...]
    text: str
    is_error: bool

    @property
    def line(self) -> int:
        return self.lines[0] if self.lines else 1


def check_grammar_text(text: str) -> tuple[ParsedGrammarText, list[Diagnostic]]:
    """Parse the native or textbook `text`, and return its valid rules and its diagnostics.

    The diagnostics are the syntax errors or, if there are none, the warnings.
    """
    parsed = parse_grammar_text(text)
    if parsed.errors:
        return parsed, [
            Diagnostic((parse_error.line or 1,), parse_error.cause, True)
            for parse_error in parsed.errors
        ]
    try:
        flaws = find_flaws(parsed.grammar)
    except EspalierError as error:
        return parsed, [Diagnostic((), str(error), False)]
    lines = (tuple(sorted(parsed.lines[row] for row in flaw.rows)) for flaw in flaws)
    diagnostics = [
        Diagnostic(flaw_lines, flaw.message, False)
        for flaw_lines, flaw in zip(lines, flaws, strict=True)
    ]
    first_lines: dict[tuple[int, bytes], int] = {}
    for row, side in enumerate(parsed.grammar.source_ids.tolist()):
        rule_line = parsed.lines[row]
        if (
            first_line := first_lines.setdefault(
                (side, parsed.grammar.columns.targets[row].tobytes()), rule_line
            )
        ) != rule_line:
            diagnostics.append(
                Diagnostic(
                    (rule_line,),
                    f"this rule repeats line {first_line}, and both copies are used",
                    False,
                )
            )
    text_lines = text.split("\n")
    if parsed.grammar.provenance.origin == "typed":
        diagnostics += [
            Diagnostic((line_number,), warning, False)
            for rule, line_number in zip(parsed.rules, parsed.lines, strict=True)
            for warning in (
                *describe_forgotten_variables(rule, text_lines[line_number - 1], parsed.labels),
                *describe_crossed_indices(rule, text_lines[line_number - 1]),
            )
        ]
    for line_number, line in enumerate(text_lines, 1):
        if (
            separator := _find_malformed_separator(line.partition(" #")[0])
            if not line.startswith("#")
            else None
        ):
            diagnostics.append(
                Diagnostic(
                    (line_number,),
                    f"{separator[0]} is read as a word; fields are separated by |||",
                    False,
                )
            )
        if word := _match_hash_word(line):
            warning = f'{word[1]} starts a comment; as a word it is written "{word[1]}"'
            diagnostics.append(Diagnostic((line_number,), warning, False))
    return parsed, sorted(diagnostics)


def find_flaws(grammar: Grammar) -> list[Flaw]:
    """
    >>> from engine.grammar import parse_grammar
    >>> for flaw in find_flaws(parse_grammar("S -> [NP] ran ||| [NP] lief\\nN -> I ||| ich")):
    ...     print(flaw.message)
    NP is unproductive: it has no rule
    S is unproductive: each of its rules needs a symbol that derives no terminal string
    N is unreachable: no derivation from S uses it
    """
    if not len(grammar):
        return []
    patterns = find_patterns(grammar)
    options, rows = find_options(patterns)
    heads = list(dict.fromkeys(option.head for option in options))
    flaws = []

    def add_flaw(
        kind: Literal["unproductive", "unreachable", "cyclic"],
        symbol: Category,
        reason: str,
        option_mask: Iterable[bool],
    ) -> None:
        option_indices = (
            index
            for index, is_selected in enumerate(option_mask)
            if is_selected and index < len(rows)
        )
        flaw_rows = sorted(row for index in option_indices for row in rows[index].tolist())
        flaws.append(Flaw(kind, symbol, f"{symbol} is {kind}: {reason}", tuple(flaw_rows)))

    start, productive = patterns.start, _find_productive_heads(options)
    for tail in dict.fromkeys([start, *(tail for option in options for tail in option.tails)]):
        if not set(tail.fillers) & set(heads):
            add_flaw(
                "unproductive",
                tail,
                _explain_missing_symbol(tail, heads),
                (tail in option.tails for option in options),
            )
    for head in heads:
        if head not in productive:
            reason = "each of its rules needs a symbol that derives no terminal string"
            add_flaw("unproductive", head, reason, (option.head == head for option in options))

    if grammar.provenance.origin == "typed":  # With glue, any symbol can stand at the top.
        tail_graph = _build_graph(
            (option.head, tail) for option in options for tail in option.tails
        )
        reachable = {start} | _find_reachable(start, tail_graph)
        for head in heads:
            if head not in reachable:
                reason = f"no derivation from {start} uses it"
                add_flaw("unreachable", head, reason, (option.head == head for option in options))

    nonlexical_options = [option for option in options if not option.source_words]
    nullable = _find_productive_heads(nonlexical_options)
    unary_graph = _build_graph(
        (option.head, tail)
        for option in nonlexical_options
        for tail in _find_unary_tails(option, nullable)
    )
    for head in heads:
        if head in (descendants := _find_reachable(head, unary_graph)):
            reason = "it derives itself without a source word, which no derivation may do"
            cycle_symbols = {
                symbol for symbol in descendants if head in _find_reachable(symbol, unary_graph)
            }
            option_mask = (
                option.head == head
                and not option.source_words
                and any(
                    cycle_symbols & set(tail.fillers)
                    for tail in _find_unary_tails(option, nullable)
                )
                for option in options
            )
            add_flaw("cyclic", head, reason, option_mask)
    return flaws


def _explain_missing_symbol(symbol: Category, heads: list[Category]) -> str:
    for head in heads:
        if head.labels == symbol.labels:
            return (
                f"its rules have {'a' if head.has_gaps else 'no'} foot or gap, unlike its use here"
            )
    return "it has no rule"


def _find_productive_heads(options: list[Option]) -> set[Category]:
    """Return the heads that have a complete derivation using only `options`."""
    productive: set[Category] = set()
    while new_heads := {
        option.head
        for option in options
        if option.head not in productive
        and all(productive & set(tail.fillers) for tail in option.tails)
    }:
        productive |= new_heads
    return productive


def _find_unary_tails(option: Option, nullable: set[Category]) -> list[Category]:
    """Return the tails of `option` that can cover all its words, as the others are `nullable`."""
    non_nullable = [tail for tail in option.tails if not nullable & set(tail.fillers)]
    return [] if len(non_nullable) > 1 else non_nullable or list(option.tails)


def _build_graph(arcs: Iterable[tuple[Category, Category]]) -> Mapping[Category, set[Category]]:
    graph: dict[Category, set[Category]] = defaultdict(set)
    for head, tail in arcs:
        graph[head].update(tail.fillers)
    return graph


def _find_reachable(start: Category, graph: Mapping[Category, set[Category]]) -> set[Category]:
    """Return the categories that are reachable from `start` by one or more arcs of `graph`."""
    reached: set[Category] = set()
    stack = [start]
    while stack:
        stack += (unvisited := graph[stack.pop()] - reached)
        reached |= unvisited
    return reached
