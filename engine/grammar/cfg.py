"""Converts one side of a grammar to an nltk grammar, and an nltk grammar to a synchronous one."""

import math
import re
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from engine.core.errors import EspalierError
from engine.grammar.categories import get_head_category, get_tail_categories
from engine.grammar.dialects import parse_grammar
from engine.grammar.dialects.nltk_text import format_as_native
from engine.grammar.grammar import Grammar
from engine.grammar.patterns import find_patterns
from engine.grammar.rule import Variable
from engine.grammar.weights import Weights, resolve_weights

if TYPE_CHECKING:
    import nltk

SIDES = ("source", "target")

_INVALID_LABEL_CHARACTER = re.compile(r"^[^\w/]|[^\w/^<>-]")


def to_nltk(
    grammar: Grammar,
    side: str = "source",
    *,
    probabilities: bool | None = None,
    weights: Weights | None = None,
) -> nltk.CFG:
    """Return one `side` of `grammar` as an nltk `CFG` or `PCFG`.

    The result is a `PCFG` if `probabilities` is true, or is None and the rules have features. The
    probabilities of rules that are equal on `side` are summed, and then normalized for each head.
    Two labels that differ form one nonterminal, such as NP/NN, so that the side keeps its language.
    """
    import nltk

    if side not in SIDES:
        raise EspalierError(f"side must be source or target, got {side!r}")
    side_index = SIDES.index(side)
    if (grammar.shape.source_gaps, grammar.shape.target_gaps)[side_index]:
        raise EspalierError(
            f"the {side} side has gaps or adjunction, so it has no context-free form"
        )
    has_probabilities = bool(grammar.feature_names) if probabilities is None else probabilities
    weights = resolve_weights(weights, grammar) if has_probabilities else {}
    scores: dict[object, dict[tuple[object, ...], float]] = defaultdict(dict)
    for rule in grammar:
        tails = [nltk.Nonterminal(str(tail)) for tail in get_tail_categories(rule)]
        leaves = rule.sides[side_index].leaves
        body = tuple(tails[leaf.child] if isinstance(leaf, Variable) else leaf for leaf in leaves)
        bodies = scores[nltk.Nonterminal(str(get_head_category(rule)))]
        score = sum(weights.get(name, 0.0) * value for name, value in rule.features.items())
        bodies[body] = np.logaddexp(bodies.get(body, -math.inf), score)
    start = nltk.Nonterminal(str(find_patterns(grammar).start))
    if not has_probabilities:
        return nltk.CFG(
            start, [nltk.Production(head, body) for head in scores for body in scores[head]]
        )
    productions = []
    for head, bodies in scores.items():
        log_total = np.logaddexp.reduce(list(bodies.values()))
        for body, score in bodies.items():
            productions.append(
                nltk.ProbabilisticProduction(head, body, prob=math.exp(score - log_total))
            )
    return nltk.PCFG(start, productions)


def from_nltk(cfg: nltk.CFG) -> Grammar:
    """Return the synchronous grammar that has `cfg` on both sides."""
    return parse_grammar(format_as_native(cfg), "espalier")


def format_nltk(cfg: nltk.CFG) -> str:
    """Return `cfg` as text that nltk can parse, unlike the output of `str(cfg)`."""

    def format_symbol(symbol: object) -> str:
        text = str(symbol)
        if not isinstance(symbol, str):
            return _INVALID_LABEL_CHARACTER.sub(lambda match: f"_{ord(match[0]):x}_", text)
        if {"'", '"'} <= set(text):
            raise EspalierError(f"nltk's text format cannot represent {text}")
        return f'"{text}"' if "'" in text else f"'{text}'"

    lines = [f"%start {format_symbol(cfg.start())}"]
    for production in cfg.productions():
        weight = (
            [f"[{np.format_float_positional(production.prob())}]"]
            if hasattr(production, "prob")
            else []
        )
        lines.append(
            " ".join(
                [
                    format_symbol(production.lhs()),
                    "->",
                    *map(format_symbol, production.rhs()),
                    *weight,
                ]
            )
        )
    return "\n".join(lines) + "\n"
