"""Inputs as other toolkits take them: escaped, marked up, and with grammars of their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from engine.core.errors import SentenceError
from engine.core.escapes import has_escapes, unescape_moses, unescape_word
from engine.core.files import normalize_text
from engine.corpus.detection import FormatHint
from engine.corpus.inputs import ParsedInput, parse_input
from engine.corpus.segments import Segment, UntokenizedText, parse_segment
from engine.corpus.word_lattice import WordLattice
from engine.grammar import Grammar, read_grammar
from engine.grammar.merging import concatenate_grammars

_REFERENCE_SEPARATOR = "|||"


def read_input(
    source: ParsedInput | str,
    grammar: Grammar,
    hint: FormatHint,
    tokenize: Callable[[Sequence[str]], Sequence[str]] | None = None,
) -> ParsedInput:
    """Return `source` as the input that `grammar` translates. The result reads as itself.

    `tokenize` applies to a sentence that is given as a string or as `UntokenizedText`.
    """
    if isinstance(source, Segment):
        return source
    grammar_paths: tuple[Path, ...] = ()
    is_text = isinstance(source, str | UntokenizedText)
    if isinstance(source, str):
        text, grammar_paths = parse_segment(source)
        source = parse_input(text, hint, grammar.names, grammar.shape.matches_trees)
    if is_text and tokenize and isinstance(source, Sequence) and not grammar_paths:
        return read_input(tokenize(tuple(source)), grammar, hint)
    if isinstance(source, Sequence):
        words = tuple(map(normalize_text, source))
        converted_words = _convert_words(words, grammar)
        is_plain = converted_words == words and not grammar_paths
        return words if is_plain else Segment.from_words(converted_words, grammar_paths)
    if grammar_paths:
        raise SentenceError("a per-sentence grammar needs a sentence, not a tree or a lattice")
    if isinstance(source, WordLattice) and any(
        _unescape(arc.word, grammar) != arc.word for arc in source.arcs
    ):
        return source.map_words(lambda word: _unescape(word, grammar))
    return source


def _convert_words(words: tuple[str, ...], grammar: Grammar) -> tuple[str, ...]:
    conventions = grammar.provenance.conventions
    if conventions.tables and _REFERENCE_SEPARATOR in words:
        words = words[: words.index(_REFERENCE_SEPARATOR)]
    words = words[: conventions.max_input_words or None]
    if not has_escapes(" ".join(words)):
        return words
    return tuple(_unescape(word, grammar) for word in words)


def _unescape(word: str, grammar: Grammar) -> str:
    """Return `word` without escapes, if `grammar` is a Moses system's or has only that form."""
    if grammar.provenance.conventions.has_escapes:
        return unescape_moses(word)
    plain_word = unescape_word(word)
    is_escaped = plain_word != word and word not in grammar.names and plain_word in grammar.names
    return plain_word if is_escaped else word


def add_sentence_grammars(grammar: Grammar, paths: Sequence[Path]) -> Grammar:
    """Return `grammar` with the rules at `paths`, whose unnamed scores count as cdec's."""
    merged = concatenate_grammars([grammar, *map(read_grammar, paths)])
    return replace(merged, provenance=grammar.provenance)
