"""The textbook dialect's record and its writer. `textbook_reader.py` describes the notation."""

import math
import re
from collections.abc import Collection, Iterator

from engine.core.errors import EspalierError, InputError
from engine.core.files import FilePath
from engine.grammar.dialects import native, textbook_reader
from engine.grammar.dialects.dialect import Detector, Dialect, NativeLine
from engine.grammar.dialects.sample import Sample
from engine.grammar.grammar import Grammar
from engine.grammar.notation import quote_name
from engine.grammar.notations import format_subscript
from engine.grammar.rule import Leaf, Rule, Side, Variable
from engine.grammar.weights import LOG_PROBABILITY

NAME = "textbook"

_find_reserved_syntax = re.compile(r"[,⟨⟩〈〉‹›<>|→⟶⇒]|::=|^\d*\.\d+$").search


def format_rule(rule: Rule, heads: Collection[str]) -> str:
    """Return `rule` with its features. Raise `ValueError` if the notation cannot express it.

    A word that is one of `heads`, or that looks like a nonterminal, is quoted.
    """
    if any(side.is_tree for side in rule.sides):
        raise ValueError(
            "the dialect does not support trees; flattening drops their inner nodes (--flatten)"
        )
    source, target = (_format_side(side, heads) for side in rule.sides)
    source_head, target_head = (_format_label(side.label) for side in rule.sides)
    sides = f"{source_head} → ⟨{source}, {target}⟩"
    if source_head != target_head:
        sides = f"⟨{source_head} → {source}, {target_head} → {target}⟩"
    return f"{sides} [{_format_features(rule)}]" if rule.features else sides


def _format_side(side: Side, heads: Collection[str]) -> str:
    texts = (_format_leaf(leaf, heads) for leaf in side.leaves)
    return " ".join(texts) or textbook_reader.EMPTY_SYMBOLS[0]


def _format_leaf(leaf: Leaf, heads: Collection[str]) -> str:
    if isinstance(leaf, str):
        indexed = textbook_reader.split_index(leaf)
        is_reserved = leaf in heads or leaf in textbook_reader.EMPTY_SYMBOLS
        is_indexed = indexed and (indexed.is_typeset or indexed.label in heads or leaf[0].isupper())
        return quote_name(leaf, bool(is_reserved or is_indexed or _find_reserved_syntax(leaf)))
    if not isinstance(leaf, Variable) or leaf.segment:
        raise ValueError("the dialect does not support gaps or adjunction")
    return _format_label(leaf.label) + format_subscript(leaf.child + 1)


def _format_label(label: str) -> str:
    return quote_name(label, bool(_find_reserved_syntax(label) or re.search("[₀-₉]$", label)))


def _format_features(rule: Rule) -> str:
    """Return the features of `rule`, as a probability if a short one has exactly that logarithm."""
    if (
        list(rule.features) == [LOG_PROBABILITY]
        and -50 < (value := rule.features[LOG_PROBABILITY]) < 50
    ):
        probability = float(f"{math.exp(value):.6g}")
        if math.isclose(math.log(probability), value, rel_tol=1e-15):
            return f"{probability:g}"
    if name := next((name for name in rule.features if re.search(r"[\[\]|]", name)), None):
        raise ValueError(f"the dialect has no syntax for the feature {name}")
    return " ".join(f"{name}={value!r}" for name, value in rule.features.items())


def _format_lines(grammar: Grammar) -> Iterator[str]:
    yield from native.list_directives(grammar, omits_defaults=True)
    heads = {side.label for rule in grammar for side in rule.sides}
    for rule_number, rule in enumerate(grammar, 1):
        try:
            yield format_rule(rule, heads)
        except ValueError as error:
            raise EspalierError(
                f"cannot write rule {rule_number} as {NAME}: {error}: {rule}"
            ) from None


def _convert_to_native(text: str, path: FilePath) -> list[NativeLine]:
    lines, native_lines = text.split("\n"), list[NativeLine]()
    heads = textbook_reader.list_heads(lines)
    for line_number, line in enumerate(lines, 1):
        try:
            native_lines += (
                NativeLine(rule, line_number) for rule in textbook_reader.convert_line(line, heads)
            )
        except ValueError as error:
            raise InputError(path, line_number, str(error)) from None
    return native_lines


def _is_textbook_file(sample: Sample) -> bool:
    is_paired = any(map(textbook_reader.is_textbook_line, sample.rule_lines[:1]))
    return (is_paired or sample.resembles_native) and textbook_reader.is_textbook_text(
        sample.block.decode()
    )


DIALECT = Dialect(
    name=NAME,
    title="Textbook notation",
    convert_to_native=_convert_to_native,
    format_lines=_format_lines,
    detectors=(Detector(_is_textbook_file, priority=55),),
    offers_flattening=True,
    stores_provenance=True,
    stores_counts=False,
    stores_links=False,
)
