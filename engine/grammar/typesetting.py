"""Rules as papers print them: both sides, with equal subscripts on linked nonterminals."""

from functools import lru_cache

from engine.core.errors import EspalierError
from engine.grammar.derived import EMPTY
from engine.grammar.edits import parse_rule
from engine.grammar.notations import format_subscript
from engine.grammar.rule import GAP, Fragment, Leaf, Rule, Side, Variable

_GAP_SYMBOL = "⊔"


def typeset_rule(rule: Rule) -> str:
    """Return `rule` without its features, for display. The result is not meant to be parsed.

    >>> typeset_rule(parse_rule("X -> [X:1] de [X:2] ||| the [2] of [1] ||| 0.5"))
    'X → ⟨X₁ de X₂, the X₂ of X₁⟩'
    >>> typeset_rule(parse_rule("(PP (P yu) [NP:1]) ||| with [1]"))
    'PP(P(yu) NP₁) → with NP₁'
    """
    source, target = rule.sides
    source_text, target_text = typeset_side(source), typeset_side(target)
    if source.is_tree and not target.is_tree and source.label == target.label:
        return f"{source_text} → {target_text}"
    if source.is_tree or target.is_tree or source.label != target.label:
        return f"⟨{_typeset_with_head(source)}, {_typeset_with_head(target)}⟩"
    return f"{source.label} → ⟨{source_text}, {target_text}⟩"


@lru_cache(maxsize=1024)
def typeset_rule_text(text: str) -> str:
    """Typeset the native rule `text`, as results store it. Other text is returned unchanged."""
    try:
        return typeset_rule(parse_rule(text))
    except EspalierError:
        return text


def typeset_side(side: Side) -> str:
    """Return `side` as a tree or, if it is flat, as its symbols without the head."""
    if side.is_tree:
        return _typeset_symbol(side)
    return " ".join(map(_typeset_symbol, side.leaves)) or EMPTY


def _typeset_with_head(side: Side) -> str:
    return typeset_side(side) if side.is_tree else f"{side.label} → {typeset_side(side)}"


def _typeset_symbol(symbol: Leaf | Fragment) -> str:
    if isinstance(symbol, Variable):
        return symbol.label + format_subscript(symbol.child + 1) + "′" * symbol.segment
    if not isinstance(symbol, Fragment):
        return symbol if isinstance(symbol, str) else _GAP_SYMBOL
    label = symbol.label + (format_subscript(symbol.site.child + 1) if symbol.site else "")
    if symbol.children == (GAP,):
        return f"{label}*"
    return f"{label}({' '.join(map(_typeset_symbol, symbol.children)) or EMPTY})"
