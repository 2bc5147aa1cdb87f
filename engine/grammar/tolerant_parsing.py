"""Error-tolerant parsing of typed text: the errors, and the grammar of the valid lines."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from engine.core.errors import InputError
from engine.grammar.dialects import textbook, textbook_reader
from engine.grammar.dialects.dialect import NativeLine
from engine.grammar.dialects.native import NATIVE
from engine.grammar.dialects.recognition import detect_text_dialect
from engine.grammar.dialects.scanner import Scanner
from engine.grammar.grammar import Grammar
from engine.grammar.rule import Rule

TYPED_DIALECTS = NATIVE.name, textbook.NAME
"""The dialects that the editor holds."""

_MAX_ERROR_COUNT = 30
_SOURCE_NAME = "the grammar"


@dataclass(frozen=True)
class ParsedGrammarText:
    grammar: Grammar
    lines: list[int]
    """The line number of each rule, from 1."""
    errors: list[InputError]
    dialect: str

    @cached_property
    def rules(self) -> list[Rule]:
        return list(self.grammar)

    @cached_property
    def labels(self) -> set[str]:
        """The source labels of the heads and the variables."""
        return {label for rule in self.rules for label in (rule.source.label, *rule.tails)}


def detect_typed_dialect(text: str) -> str:
    """Return which of `TYPED_DIALECTS` reads `text`, as it would be detected in a file."""
    name = detect_text_dialect(text.encode(errors="replace")).name
    return name if name in TYPED_DIALECTS else NATIVE.name


def parse_grammar_text(text: str) -> ParsedGrammarText:
    """Parse `text`, and collect an error for each invalid line instead of raising it.

    >>> parsed = parse_grammar_text("S -> a ||| b\\nS -> [A] ||| c\\nT -> c ||| d\\nS -> a ||| e")
    >>> parsed.lines, [error.line for error in parsed.errors]
    ([1, 4, 3], [2])
    """
    lines, errors = _convert_lines(text, dialect := detect_typed_dialect(text))
    while True:
        scanner = Scanner(NATIVE, _SOURCE_NAME)
        try:
            scanner.scan("".join(f"{line.text}\n" for line in lines).encode(errors="replace"))
        except InputError as error:
            assert error.line
            errors.append(InputError(_SOURCE_NAME, lines.pop(error.line - 1).number, error.cause))
            if len(errors) >= _MAX_ERROR_COUNT:
                del lines[error.line - 1 :]
        else:
            line_numbers = [
                lines[number - 1].number or 0 for number in scanner.get_rule_line_numbers()
            ]
            errors.sort(key=lambda error: error.line or 0)
            return ParsedGrammarText(
                scanner.build_grammar(), line_numbers, errors[:_MAX_ERROR_COUNT], dialect
            )


def _convert_lines(text: str, dialect: str) -> tuple[list[NativeLine], list[InputError]]:
    """Return the native lines for `text`, and the errors of its textbook rules."""
    lines = text.split("\n")
    if dialect == NATIVE.name:
        return [NativeLine(line, number) for number, line in enumerate(lines, 1)], []
    heads, native_lines, errors = textbook_reader.list_heads(lines), [], []
    for number, line in enumerate(lines, 1):
        try:
            native_lines += [
                NativeLine(rule, number) for rule in textbook_reader.convert_line(line, heads)
            ]
        except ValueError as error:
            errors.append(InputError(_SOURCE_NAME, number, str(error)))
    return native_lines, errors


def rewrite_grammar_text(text: str, dialect: str) -> str:
    """Return the error-free `text` in `dialect`, which is one of `TYPED_DIALECTS`.

    Comments stay, and so does any native line that the textbook notation cannot hold entirely.
    """
    lines = [line.text for line in _convert_lines(text, detect_typed_dialect(text))[0]]
    if dialect == textbook.NAME:
        parsed, heads = parse_grammar_text("\n".join(lines)), textbook_reader.list_heads(lines)
        for rule, line_number in zip(parsed.rules, parsed.lines, strict=True):
            if not (rule.counts or rule.links or "#" in lines[line_number - 1]):
                with suppress(ValueError):
                    lines[line_number - 1] = textbook.format_rule(rule, heads)
    return "\n".join(lines)
