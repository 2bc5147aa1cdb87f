"""An overlay of weight and rule changes on a model, which leaves the model's files unchanged."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from engine.core.errors import EspalierError, InputError
from engine.grammar.conventions import TABLE_FEATURE
from engine.grammar.dialects import (
    build_grammar_from_rules,
    format_grammar,
    parse_grammar,
    textbook,
)
from engine.grammar.dialects.textbook_reader import is_textbook_line
from engine.grammar.forgotten_variables import describe_forgotten_variables
from engine.grammar.grammar import Grammar, Shape
from engine.grammar.merging import concatenate_grammars
from engine.grammar.provenance import Provenance
from engine.grammar.query import find_matching_rows
from engine.grammar.repack import invert
from engine.grammar.restoration import compute_restoration, restore
from engine.grammar.rule import Rule, Side
from engine.grammar.virtual import is_virtual
from engine.grammar.weights import check_weight_range


@dataclass(frozen=True)
class Edits:
    """Edits identify a rule by its two sides, so an added rule replaces any with the same sides.

    >>> edits = Edits().adding(parse_rule("S -> a ||| c")).disabling(parse_rule("S -> a ||| b"))
    >>> print(*edits.apply_to(parse_grammar("S -> a ||| b\\nS -> d ||| e")), sep=", ")
    S -> d ||| e, S -> a ||| c
    """

    weights: Mapping[str, float] = field(default_factory=dict, hash=False)
    added: tuple[Rule, ...] = ()
    disabled: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        check_weight_range(self.weights)
        for rule in (*self.added, *self.disabled):
            if any(map(is_virtual, (rule.source.label, *rule.tails))):
                raise EspalierError(f"{rule} is a part of a binarized rule; edit the original rule")

    def __len__(self) -> int:
        return len(self.weights) + len(self.added) + len(self.disabled)

    @property
    def rule_edits(self) -> Edits:
        return replace(self, weights={})

    def with_weight(self, name: str, weight: float | None) -> Edits:
        """Return a copy that sets feature `name` to `weight`. None restores the model's weight."""
        weights = {**self.weights, name: weight}
        return replace(
            self,
            weights={feature: value for feature, value in weights.items() if value is not None},
        )

    def adding(self, *rules: Rule) -> Edits:
        remaining = self.without(*rules)
        return replace(
            remaining, added=(*remaining.added, *{rule.sides: rule for rule in rules}.values())
        )

    def disabling(self, *rules: Rule) -> Edits:
        remaining, featureless_rules = (
            self.without(*rules),
            dict.fromkeys(Rule(*rule.sides) for rule in rules),
        )
        return replace(remaining, disabled=(*remaining.disabled, *featureless_rules))

    def without(self, *rules: Rule) -> Edits:
        """Return a copy in which `rules` are neither added nor disabled."""
        sides = {rule.sides for rule in rules}
        added, disabled = (
            tuple(rule for rule in edited_rules if rule.sides not in sides)
            for edited_rules in (self.added, self.disabled)
        )
        return Edits(self.weights, added, disabled)

    def inverted(self) -> Edits:
        added = (
            tuple(invert(build_grammar_from_rules(self.added, Provenance()))) if self.added else ()
        )
        return Edits(self.weights, added, tuple(rule.inverse for rule in self.disabled))

    def apply_to(self, grammar: Grammar) -> Grammar:
        """Return `grammar` with the rule edits applied, in time that grows with its size.

        Added rules are not binarized, even if `grammar` is.
        """
        if not self.rule_edits:
            return grammar
        lineage = compute_restoration(grammar) if grammar.shape.virtual_symbols else None
        unbinarized = lineage.original if lineage else grammar
        is_kept = np.ones(len(unbinarized), bool)
        added, disabled = (
            [_adapt_to_shape(rule, unbinarized.shape) for rule in rules]
            for rules in (self.added, self.disabled)
        )
        is_kept[find_matching_rows(unbinarized, added + disabled)] = False
        kept = grammar.take_subgrammar(
            np.flatnonzero(lineage.find_required_rows(is_kept) if lineage else is_kept)
        )
        added = [_add_implied_features(rule, unbinarized) for rule in added]
        added = [_inherit_table(rule, unbinarized) for rule in added]
        return (
            concatenate_grammars([kept, build_grammar_from_rules(added, Provenance())])
            if added
            else kept
        )


def has_rule(grammar: Grammar, rule: Rule) -> bool:
    """Return whether `grammar`, with binarization undone, has a rule with the sides of `rule`."""
    unbinarized = _restore_cached(grammar)
    return bool(find_matching_rows(unbinarized, [_adapt_to_shape(rule, unbinarized.shape)]))


_restore_cached = lru_cache(maxsize=1)(restore)


def _adapt_to_shape(rule: Rule, shape: Shape) -> Rule:
    """Return `rule` with its source as a one-node tree or a flat string, as `shape` requires."""
    source = rule.source
    if (
        shape.source_gaps
        or source.sites
        or source.is_tree == shape.source_trees
        or not source.children
    ):
        return rule
    return replace(rule, source=Side(source.label, source.leaves, is_tree=shape.source_trees))


def _add_implied_features(rule: Rule, grammar: Grammar) -> Rule:
    """Return `rule` with the rule count and the word count that an extracted `grammar` stores."""
    if grammar.provenance.origin != "extracted":
        return rule
    implied = {"p": 1.0, "w": float(len(rule.target.words))}
    missing = (implied.keys() & grammar.feature_names) - rule.features.keys()
    return replace(
        rule, features={**rule.features, **{name: implied[name] for name in sorted(missing)}}
    )


def _inherit_table(rule: Rule, grammar: Grammar) -> Rule:
    """Return `rule` in the table of the rule that it replaces, whose limits then still apply."""
    if TABLE_FEATURE in grammar.feature_names:
        for row in find_matching_rows(grammar, [rule])[:1]:
            if table_index := grammar[row].features.get(TABLE_FEATURE):
                return replace(rule, features={**rule.features, TABLE_FEATURE: table_index})
    return rule


def parse_rule(line: str, dialect: str | None = "espalier") -> Rule:
    """Parse `line`, which must be one rule. Its dialect is detected if `dialect` is None."""
    try:
        rules = parse_grammar(line, dialect)
    except InputError as error:
        raise EspalierError(error.cause) from None
    if len(rules) != 1:
        example = ", such as  NP -> tea ||| ocha ||| 0.5" if dialect == "espalier" else ""
        raise EspalierError(f"expected one rule{example}; found {len(rules)}")
    return rules[0]


def format_rule_line(rule: Rule) -> str:
    """Return `rule` in the native notation, with its features."""
    return (
        format_grammar(build_grammar_from_rules([rule], Provenance()))
        .rstrip("\n")
        .rpartition("\n")[2]
    )


def parse_typed_rule(line: str) -> Rule:
    """Return the rule that a user has typed on its own, where a comment can only be a mistake."""
    if word := next((token for token in line.split(" ") if token.startswith("#")), None):
        raise EspalierError(f'{word} would start a comment; as a word it is written "{word}"')
    if not is_textbook_line(line):
        return parse_rule(line)
    rule = parse_rule(line, textbook.NAME)
    # On its own, a line has no other heads by which to recognize a bare nonterminal.
    if warning := next(describe_forgotten_variables(rule, line, ()), None):
        raise EspalierError(warning)
    return rule
