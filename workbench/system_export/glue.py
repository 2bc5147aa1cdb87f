"""Reads glue rules in any toolkit's form, and builds them with or without sentence markers.

    with markers       S -> <s> X      S -> S X      S -> S </s>      S -> <s> X </s>
    without markers    S -> X          S -> S X

Moses and Joshua also begin with S -> <s>, which counts one more S -> S X in every sentence.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from engine.grammar import build_grammar_from_rules
from engine.grammar.grammar import Grammar
from engine.grammar.rule import Rule, Side, Variable
from engine.grammar.symbols import Kind
from engine.lm.model import BEGIN, END
from workbench.system_export.labels import find_unused_label, list_source_names
from workbench.system_export.model import GlueKind, GlueRule, Penalties, SystemModel
from workbench.system_export.scoring import GLUE_FEATURE, OFFSET_FEATURE, ScoredTable

_GOAL, _LABEL = "S", "X"
_MARKED_PATTERNS = {
    GlueKind.FIRST: (BEGIN, _LABEL),
    GlueKind.NEXT: (_GOAL, _LABEL),
    GlueKind.WHOLE: (BEGIN, _LABEL, END),
}
_UNMARKED_PATTERNS = {GlueKind.FIRST: (_LABEL,), GlueKind.NEXT: (_GOAL, _LABEL)}
_BEGIN_PATTERN, _END_PATTERN = (BEGIN,), (_GOAL, END)
_MARKERS = BEGIN, END


class GlueGrammar(NamedTuple):
    table: ScoredTable
    goal: str


def is_glue_grammar(grammar: Grammar, goal: str, has_markers: bool) -> bool:
    """Return whether every rule of `grammar` has one of the forms of a glue rule."""
    patterns = set((_MARKED_PATTERNS if has_markers else _UNMARKED_PATTERNS).values())
    if has_markers:
        patterns |= {_BEGIN_PATTERN, _END_PATTERN}
    return all(_get_pattern(rule, goal) in patterns for rule in grammar)


def read_glue(
    rules: Iterable[Rule], goal: str, has_markers: bool, score_rule: Callable[[Rule], float]
) -> list[GlueRule]:
    """Return the steps that `rules` allow. The markers' scores go to the first step."""
    scores: defaultdict[object, dict[str, float]] = defaultdict(dict)
    for rule in rules:
        by_label, label = scores[_get_pattern(rule, goal)], rule.tails[-1] if rule.tails else goal
        by_label[label] = max(by_label.get(label, -math.inf), score_rule(rule))
    patterns = _MARKED_PATTERNS if has_markers else _UNMARKED_PATTERNS
    first, following, whole = (scores[patterns.get(kind, ())] for kind in GlueKind)
    if has_markers:
        begin, end = (scores[key].get(goal, -math.inf) for key in (_BEGIN_PATTERN, _END_PATTERN))
        first = {
            label: max(first.get(label, -math.inf), begin + following.get(label, -math.inf)) + end
            for label in first | following
        }
    whole = {label: score for label, score in whole.items() if score > first.get(label, -math.inf)}
    return [
        GlueRule(kind, label, score)
        for kind, by_label in zip(GlueKind, (first, following, whole), strict=True)
        for label, score in by_label.items()
        if score > -math.inf
    ]


def build_glue_grammar(model: SystemModel, native: Penalties, has_markers: bool) -> GlueGrammar:
    """Return the glue of `model`, for a decoder that adds the `native` penalties to each rule."""
    labels = {model.copying.label, *(rule.label for rule in model.glue)}
    for table in model.tables:
        labels.update(list_source_names(table.grammar, Kind.VARIABLE, Kind.HEAD))
    goal = chain_label = find_unused_label(labels, _GOAL)
    kinds = {rule.kind for rule in model.glue}
    steps: list[tuple[str, tuple[str, ...], str, float]] = []
    if has_markers:
        patterns = _MARKED_PATTERNS
        steps += [(goal, _END_PATTERN, goal, 0.0)] * (GlueKind.FIRST in kinds)
    else:
        patterns = _UNMARKED_PATTERNS | {GlueKind.WHOLE: (_LABEL,)}
        if kinds > {GlueKind.WHOLE}:  # A whole sentence must not be continued.
            goal = find_unused_label(labels, "TOP")
            steps.append((goal, (_LABEL,), chain_label, 0.0))
    for kind, label, score in model.glue:
        steps.append(
            (goal if kind is GlueKind.WHOLE else chain_label, patterns[kind], label, score)
        )
    next_scores = (rule.score for rule in model.glue if rule.kind is GlueKind.NEXT)
    weight = next(next_scores, native.rule) - native.rule
    rules = []
    for head, pattern, label, score in steps:
        side = _build_side(head, pattern, label)
        join_count, word_count = float(pattern == patterns[GlueKind.NEXT]), len(side.words)
        offset = score - weight * join_count
        offset -= native.compute_score(word_count, word_count, len(pattern) - word_count)
        features = {GLUE_FEATURE: join_count, OFFSET_FEATURE: round(offset, 12)}
        rules.append(Rule(side, side, {name: value for name, value in features.items() if value}))
    grammar = build_grammar_from_rules(rules)
    weights = {GLUE_FEATURE: weight}
    if OFFSET_FEATURE in grammar.feature_names:
        weights[OFFSET_FEATURE] = 1.0
    return GlueGrammar(ScoredTable(grammar, weights), goal)


def _build_side(head: str, pattern: tuple[str, ...], label: str) -> Side:
    leaves: list[str | Variable] = []
    for symbol in pattern:
        child = sum(isinstance(leaf, Variable) for leaf in leaves)
        is_marker = symbol in _MARKERS
        leaves.append(symbol if is_marker else Variable(child, head if symbol == _GOAL else label))
    return Side(head, tuple(leaves))


def _get_pattern(rule: Rule, goal: str) -> tuple[str | None, ...] | None:
    """Return the symbols of `rule`, or None unless it rewrites `goal` alike on both sides."""

    def get_symbol(leaf: object) -> str | None:
        if isinstance(leaf, Variable):
            return _GOAL if leaf.label == goal else _LABEL
        return str(leaf) if leaf in _MARKERS else None

    if rule.source.label != goal or rule.source.leaves != rule.target.leaves:
        return None
    return tuple(map(get_symbol, rule.source.leaves))
