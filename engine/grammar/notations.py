"""Formats a rule in the literature's notations. The result is None if one cannot express it.

>>> from engine.grammar import parse_grammar
>>> [rule] = parse_grammar("VP -> [PP] [V] le ||| [V] [PP]")
>>> for name, text in in_each_notation(rule).items():
...     print(f"{name}: {text}")
Translation schema: VP → PP⁽¹⁾ V⁽²⁾ le, V⁽²⁾ PP⁽¹⁾
Paired rules: ⟨VP → PP₁ V₂ le,  VP → V₂ PP₁⟩
ITG: VP → ⟨PP [V le/ε]⟩
Multitext: [VP, VP] ⇒ [(1, 2, 3), (2, 1)] ⋈ [(PP, PP), (V, V), (le, ∅)]
"""

from collections.abc import Callable, Sequence
from itertools import groupby

from engine.grammar.blocks import factorize_permutation
from engine.grammar.categories import get_head_category, get_tail_categories
from engine.grammar.derived import EMPTY
from engine.grammar.rule import GAP, Fragment, Leaf, Rule, Side, Variable

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾")


def format_subscript(number: int) -> str:
    return str(number).translate(_SUBSCRIPTS)


def format_superscript(number: int) -> str:
    return str(number).translate(_SUPERSCRIPTS)


def in_each_notation(rule: Rule) -> dict[str, str | None]:
    return {
        "Translation schema": format_translation_schema(rule),
        "Paired rules": format_paired_rules(rule),
        "ITG": format_itg_brackets(rule),
        "Multitext": format_multitext(rule),
    }


def format_translation_schema(rule: Rule) -> str | None:
    """Format `rule` as in Aho and Ullman (1969), with one label per link; None if it has gaps."""
    if _has_gaps(rule):
        return None
    labels = [
        str(tail) + f"({number})".translate(_SUPERSCRIPTS)
        for number, tail in enumerate(get_tail_categories(rule), 1)
    ]
    source, target = (
        _format_leaves(side.leaves, lambda variable: labels[variable.child]) for side in rule.sides
    )
    return f"{get_head_category(rule)} → {source}, {target}"


def format_paired_rules(rule: Rule) -> str:
    """Format `rule` as in Chiang (2006), with trees where it has them."""

    def format_variable(variable: Variable) -> str:
        return variable.label + format_subscript(variable.child + 1) + "′" * variable.segment

    def format_tree(item: Leaf | Fragment) -> str:
        if not isinstance(item, Fragment):
            return _format_leaves([item], format_variable)
        label = item.label + (format_subscript(item.site.child + 1) if item.site else "")
        return (
            f"{label}*"
            if item.children == (GAP,)
            else f"{label}({' '.join(map(format_tree, item.children))})"
        )

    def format_side(side: Side) -> str:
        return (
            format_tree(side)
            if side.is_tree
            else f"{side.label} → {_format_leaves(side.leaves, format_variable)}"
        )

    return f"⟨{format_side(rule.source)},  {format_side(rule.target)}⟩"


def format_itg_brackets(rule: Rule) -> str | None:
    """Format `rule` as in Wu (1997), or return None if it has gaps or is not binarizable.

    [ ] keeps the order and ⟨ ⟩ reverses it. A run of words is paired with ε.
    """
    if _has_gaps(rule):
        return None
    if not rule.rank:
        pair = "/".join(" ".join(side.words) or EMPTY for side in rule.sides)
        return f"{get_head_category(rule)} → {pair}"
    tails, ranks = (
        get_tail_categories(rule),
        {child: rank for rank, child in enumerate(rule.permutation)},
    )
    source, target = _split_word_runs(rule.source), _split_word_runs(rule.target)
    # Each block is one of its ranks in the target, its bracket, and the bracket's contents.
    blocks: list[tuple[int, str, list[str]]] = []
    for rank, child in enumerate(rule.permutation):
        before = _format_word_pair(source[0] * (child == 0), target[0] * (rank == 0))
        after = _format_word_pair(source[child + 1], target[rank + 1])
        blocks.append((rank, "[]", [*before, str(tails[child]), *after]))
    for members in factorize_permutation([ranks[child] for child in range(rule.rank)]):
        if len(members) > 2:
            return None
        left, right = (blocks[member] for member in members)
        bracket = "[]" if left[0] < right[0] else "⟨⟩"
        parts = [
            part for block in (left, right) for part in _nest_parts(block[1], block[2], bracket)
        ]
        blocks.append((left[0], bracket, parts))
    return f"{get_head_category(rule)} → {_nest_parts(*blocks[-1][1:], '')[0]}"


def format_multitext(rule: Rule) -> str:
    """Format `rule` as in Melamed (2003): each side's column order, with ; for a gap."""
    columns: list[str] = []
    column_by_child: dict[int, int] = {}
    tails = get_tail_categories(rule)
    orders = []
    for side_index, side in enumerate(rule.sides):
        order = []
        for leaf in side.leaves:
            if isinstance(leaf, str):
                columns.append(f"(∅, {leaf})" if side_index else f"({leaf}, ∅)")
                order.append(str(len(columns)))
            elif isinstance(leaf, Variable):
                if leaf.child not in column_by_child:
                    columns.append("({}, {})".format(*tails[leaf.child]))
                order.append(str(column_by_child.setdefault(leaf.child, len(columns))))
            else:
                order.append(";")
        orders.append(f"({', '.join(order).replace(', ;', ';').replace(';,', ';')})")
    heads = f"[{rule.source.label}, {rule.target.label}]"
    return f"{heads} ⇒ [{', '.join(orders)}] ⋈ [{', '.join(columns)}]"


def format_permutation_matrix(rule: Rule) -> list[str]:
    """Return a row per child of `rule` in target order, with a mark at its source position."""
    return [
        " ".join("·■"[column == child] for column in range(rule.rank)) for child in rule.permutation
    ]


def _has_gaps(rule: Rule) -> bool:
    return any(
        category.has_gaps for category in (get_head_category(rule), *get_tail_categories(rule))
    )


def _format_leaves(leaves: Sequence[Leaf], format_variable: Callable[[Variable], str]) -> str:
    texts = (
        format_variable(leaf) if isinstance(leaf, Variable) else "…" if leaf is GAP else leaf
        for leaf in leaves
    )
    return " ".join(texts) or EMPTY


def _split_word_runs(side: Side) -> list[str]:
    """Return the words of `side` before its first variable, and after each variable."""
    runs = [""]
    for is_word, leaves in groupby(side.leaves, lambda leaf: isinstance(leaf, str)):
        if is_word:
            runs[-1] = " ".join(map(str, leaves))
        else:
            runs += ["" for _ in leaves]
    return runs


def _format_word_pair(source: str, target: str) -> list[str]:
    return [f"{source or EMPTY}/{target or EMPTY}"] if source or target else []


def _nest_parts(bracket: str, parts: list[str], outer_bracket: str) -> list[str]:
    """Return `parts` enclosed in `bracket`, unless that is `outer_bracket` or there is one part."""
    return (
        parts
        if bracket == outer_bracket or len(parts) == 1
        else [f"{bracket[0]}{' '.join(parts)}{bracket[1]}"]
    )
