"""The parsing and decoding costs of one rule under each binarization scheme, as text and tables."""

from string import ascii_uppercase
from typing import Any

from engine.core.errors import EspalierError
from engine.core.record_keys import RecordKeys
from engine.grammar import Rule, Side, Variable, parse_rule
from engine.grammar.categories import get_head_category, get_tail_categories
from engine.transform import bitext_exponents, blocking_children, bracket, cost_of
from engine.transform.costs import BitextExponents, Cost
from engine.transform.optimal import EXACT_RANK
from engine.transform.permutations import (
    Bracketing,
    Permutation,
    compute_pattern,
    factorize,
    format_permutation,
    parse_permutation,
)
from workbench.reporting.tables import TextTable

MAX_ANALYZED_RANK = 60
COMPARED_SCHEMES = ("none", "source", "synchronous", "target", "factorize", "optimal")
_BITEXT_KEYS = RecordKeys(BitextExponents, "naive", "one_side", "factorized", "optimal", "is_exact")


def parse_rule_or_permutation(text: str) -> Rule:
    """Parse `text` as a rule in any dialect, or as a permutation, for which a rule is built.

    >>> print(parse_rule_or_permutation("1 3 2"))
    X -> [A:1] [B:2] [C:3] ||| [1] [3] [2]
    """
    if not any(separator in text for separator in ("|||", "->", "→")):
        check_rank(rank := len(permutation := parse_permutation(text)))
        children = tuple(Variable(n, ascii_uppercase[n % 26] * (1 + n // 26)) for n in range(rank))
        return Rule(Side("X", children), Side("X", tuple(children[n] for n in permutation)))
    return parse_rule(text, dialect=None)


def check_rank(rank: int) -> None:
    if rank > MAX_ANALYZED_RANK:
        raise EspalierError(
            f"the maximum rank for analysing a rule is {MAX_ANALYZED_RANK}, got {rank}"
        )


def has_gaps(rule: Rule) -> bool:
    return any(
        category.has_gaps for category in (get_head_category(rule), *get_tail_categories(rule))
    )


def check_splittable(rule: Rule) -> None:
    check_rank(rule.rank)
    if has_gaps(rule):
        raise EspalierError("this rule already has gaps or adjunction, so no scheme splits it")


def find_blocking_pattern(permutation: Permutation) -> tuple[str, str] | None:
    """Return the pattern that blocks synchronous binarization of `permutation`, and its children.

    Return None if `permutation` is binarizable.
    """
    if (children := blocking_children(permutation)) is None:
        return None
    pattern = "".join(str(index + 1) for index in compute_pattern(children))
    return pattern, " ".join(str(child + 1) for child in children)


def describe_binarizability(permutation: Permutation) -> str:
    """Describe the rank, the minimal rank and the binarizability of `permutation`.

    >>> describe_binarizability((0, 2, 1))
    '(1,3,2) has rank 3 and minimal rank 2. It is binarizable.'
    """
    rank = len(permutation)
    if rank <= 2:
        return f"This rule has rank {rank}, and needs no binarization."
    ranks = f"has rank {rank} and minimal rank {factorize(permutation).rank}"
    blocking_pattern = find_blocking_pattern(permutation)
    status = (
        "not binarizable: children {1} form the pattern {0}".format(*blocking_pattern)
        if blocking_pattern
        else "binarizable"
    )
    return f"{format_permutation(permutation)} {ranks}. It is {status}."


def format_exponent(cost: Cost, order: int, on_trees: bool) -> str:
    """Format the exponent of `cost` for an LM of `order`, or a dash if the formula does not hold.

    >>> format_exponent(cost_of(bracket([1, 3, 2], "target")), 3, False)
    '5 + 4·2 = 13'
    """
    if (bound := cost.bound(order, on_trees)) is None:
        return "–"
    parsing = 1 if on_trees else 2 * cost.source_spans + 1
    return f"{parsing} + {2 * (cost.target_spans + 1)}·{order - 1} = {bound}"


def build_cost_table(costs: dict[str, Cost], order: int) -> TextTable:
    rows = [
        (
            title,
            *map(str, (cost.source_spans, cost.target_spans)),
            *(format_exponent(cost, order, on_trees) for on_trees in (False, True)),
            f"{cost.counted(order)}, {cost.counted(order, on_trees=True)}",
            str(cost.bitext),
        )
        for title, cost in costs.items()
    ]
    return TextTable(("Scheme", "s", "t", "Strings", "Trees", "Counted", "Bitext"), rows, "<>>>>>>")


def compute_scheme_costs(permutation: Permutation) -> dict[str, Cost]:
    return {name: cost_of(bracket(permutation, name)) for name in COMPARED_SCHEMES}


def format_cost_notes(permutation: Permutation, order: int) -> list[str]:
    """Return the lines that explain the cost table of `permutation` for an LM of `order`."""
    naive, one_side, factorized, optimal, is_exact = bitext_exponents(permutation)
    best = (
        f"optimal {optimal}" if is_exact else f"best found {optimal} (exact to rank {EXACT_RANK})"
    )
    lines = [
        f"Strings: (2s + 1) + 2(t + 1)(m − 1), with m = {order}.",
        "Trees: 1 + 2(t + 1)(m − 1).",
        f"Bitext: naive {naive}, one side binarized {one_side}, "
        f"factorized and then binarized {factorized}, {best}.",
        f"Strings with hooks: {compute_hook_exponent(permutation, order)} at best.",
    ]
    return lines if len(permutation) > 1 else lines[:-1]


def serialize_costs(
    permutation: Permutation, trees: dict[str, Bracketing], order: int
) -> dict[str, Any]:
    def serialize_bracketing(tree: Bracketing) -> dict[str, Any]:
        cost = cost_of(tree)
        return {
            "bracketing": str(tree),
            "rank": cost.rank,
            "s": cost.source_spans,
            "t": cost.target_spans,
            "strings": cost.bound(order),
            "trees": cost.bound(order, on_trees=True),
            "strings_counted": cost.counted(order),
            "trees_counted": cost.counted(order, on_trees=True),
            "bitext": cost.bitext,
        }

    return {
        "permutation": [child + 1 for child in permutation],
        "minimal_rank": factorize(permutation).rank,
        "pattern": (find_blocking_pattern(permutation) or [None])[0],
        "schemes": {name: serialize_bracketing(tree) for name, tree in trees.items()},
        "bitext": _BITEXT_KEYS.to_dict(bitext_exponents(permutation)),
        "hooks": compute_hook_exponent(permutation, order),
    }


def compute_hook_exponent(permutation: Permutation, order: int) -> int:
    return cost_of(bracket(permutation, "optimal", order - 1)).compute_hook_exponent(order)
