"""The cost of a bracketing as O(nᵏ), and the arithmetic that gives its exponent."""

from typing import NamedTuple

from engine.grammar.notations import format_superscript
from engine.transform.costs import Cost


def format_big_o(exponent: int) -> str:
    """Return the complexity class of `exponent`.

    >>> format_big_o(15), format_big_o(1)
    ('O(n¹⁵)', 'O(n)')
    """
    return f"O(n{format_superscript(exponent) * (exponent != 1)})"


class DecodingModel(NamedTuple):
    """Decoding a tree or a string, with a language model of `lm_order`."""

    lm_order: int
    on_trees: bool

    def compute_exponent(self, cost: Cost) -> int:
        """Return Huang's (2007) bound on `cost` or, if that fails, the counted exponent."""
        return cost.bound(*self) or cost.counted(*self)

    def format_cost(self, cost: Cost) -> str:
        return format_big_o(self.compute_exponent(cost))

    def format_arithmetic(self, cost: Cost) -> list[str]:
        """Return the formula of the exponent of `cost`, its evaluation, and its variables."""
        context_length, counted = self.lm_order - 1, cost.counted(*self)
        if (bound := cost.bound(*self)) is None:
            positions, segments = max(
                ((1 if self.on_trees else source, count) for source, _, count in cost.steps),
                key=lambda step: step[0] + 2 * step[1] * context_length,
            )
            items = "1 tree node" if self.on_trees else f"p = {positions} source positions"
            return [
                f"{'1' if self.on_trees else 'p'} + 2r(m − 1) = "
                f"{positions} + {2 * segments}·{context_length} = {counted}",
                f"One step has {items} and r = {segments} target spans.",
            ]
        s, t = cost.source_spans, cost.target_spans
        formula, parsing = ("1", 1) if self.on_trees else ("(2s + 1)", 2 * s + 1)
        fan_outs = f"target t = {t}" if self.on_trees else f"source s = {s}, target t = {t}"
        return [
            f"{formula} + 2(t + 1)(m − 1)",
            f"= {parsing} + {2 * (t + 1)}·{context_length} = {bound}"
            + f" (counted: {counted})" * (counted < bound),
            f"Fan-out: {fan_outs}",
        ]

    def find_cheapest(self, costs: list[Cost]) -> list[bool]:
        """Return whether each of `costs` is minimal. If all are equal, none is marked."""
        exponents = [*map(self.compute_exponent, costs)]
        return [exponent == min(exponents) < max(exponents) for exponent in exponents]
