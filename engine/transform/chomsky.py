"""Removes what Chomsky normal form does not allow on the source side: empty and unary rules.

Each is composed into the rules around it, in every combination, so derivations keep their number
and their weights. A chain that consumes no word never repeats a symbol, here as in decoding.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from engine.grammar import Grammar, Rule, Side, Variable, build_grammar_from_rules
from engine.grammar.categories import COPY, Category, get_head_category, get_tail_categories
from engine.grammar.packing import KIND_MASK
from engine.grammar.patterns import find_patterns
from engine.grammar.rule import Leaf
from engine.grammar.symbols import Kind

MAX_STEPS = 50_000
"""Composition multiplies the rules of a real grammar. One step visits or creates one rule."""


def count_chain_rules(grammar: Grammar) -> int:
    """Return the number of flat rules in `grammar` whose source is empty or one variable."""
    sides = grammar.sources
    is_variable = sides.values[sides.starts[:-1]] & KIND_MASK == Kind.VARIABLE
    return int(np.diff(grammar.rule_starts)[sides.lengths == 1 + is_variable].sum())


def remove_chain_rules(flat_grammar: Grammar) -> Grammar:
    """Return `flat_grammar` without empty and unary rules. It no longer derives the empty source.

    The grammar is returned unchanged if that takes more than `MAX_STEPS` steps, or if copied words,
    which have the label X, would lose the rules above them.
    """
    if len(flat_grammar) > MAX_STEPS or not count_chain_rules(flat_grammar):
        return flat_grammar
    rules, provenance = list(flat_grammar), flat_grammar.provenance
    if provenance.origin == "typed":
        provenance = provenance._replace(start=find_patterns(flat_grammar).start.labels)
    elif any(COPY in get_tail_categories(rule) for rule in rules):
        return flat_grammar
    try:
        return build_grammar_from_rules(_Composer(rules).compose_rules(), provenance)
    except _StepLimitExceeded:
        return flat_grammar


class _StepLimitExceeded(Exception):
    pass


class _Composer:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._original_rules, self._step_count = rules, 0
        self._wordless_rules = _group_by_head([rule for rule in rules if not rule.source.words])

    def compose_rules(self) -> list[Rule]:
        nonempty = [
            variant for rule in self._original_rules for variant in self._generate_variants(rule)
        ]
        rules_by_head = _group_by_head(nonempty)
        return [
            rule
            for head in list(rules_by_head)
            for rule in self._expand_unary_rules(head, rules_by_head, set())
        ]

    def _generate_variants(self, rule: Rule) -> Iterator[Rule]:
        """Yield the nonempty variants of `rule`, with each subset of children derived as empty."""
        alternatives = [
            [None, *self._derive_empty(tail, set())] for tail in get_tail_categories(rule)
        ]
        variants = (self._compose(rule, child_rules) for child_rules in product(*alternatives))
        return (variant for variant in variants if variant.source.leaves)

    def _derive_empty(self, head: Category, ancestors: set[Category]) -> list[Rule]:
        """Return a composed rule for each derivation of the empty source from `head`."""
        empty_rules: list[Rule] = []
        for rule in () if head in ancestors else self._wordless_rules.get(head, ()):
            self._count_step()
            alternatives = []
            for tail in get_tail_categories(rule):
                alternatives.append(self._derive_empty(tail, ancestors | {head}))
                if not alternatives[-1]:
                    break
            empty_rules += (
                self._compose(rule, child_rules) for child_rules in product(*alternatives)
            )
        return empty_rules

    def _expand_unary_rules(
        self, head: Category, rules_by_head: Mapping[Category, list[Rule]], ancestors: set[Category]
    ) -> Iterator[Rule]:
        for rule in () if head in ancestors else rules_by_head.get(head, ()):
            self._count_step()
            if rule.rank == len(rule.source.leaves) == 1:
                for child_rule in self._expand_unary_rules(
                    get_tail_categories(rule)[0], rules_by_head, ancestors | {head}
                ):
                    yield self._compose(rule, [child_rule])
            else:
                yield rule

    def _count_step(self) -> None:
        self._step_count += 1
        if self._step_count > MAX_STEPS:
            raise _StepLimitExceeded

    def _compose(self, rule: Rule, child_rules: Sequence[Rule | None]) -> Rule:
        """Return `rule` composed with `child_rules`, where None leaves a child as a variable."""
        self._count_step()
        if not any(child_rules):
            return rule
        child_offsets = np.cumsum(
            [0, *(1 if child is None else child.rank for child in child_rules)]
        ).tolist()

        def generate_leaves(side_index: int) -> Iterator[Leaf]:
            for leaf in rule.sides[side_index].leaves:
                if not isinstance(leaf, Variable):
                    yield leaf
                elif (child_rule := child_rules[leaf.child]) is None:
                    yield replace(leaf, child=child_offsets[leaf.child])
                else:
                    yield from (
                        _shift_leaf(child_leaf, child_offsets[leaf.child])
                        for child_leaf in child_rule.sides[side_index].leaves
                    )

        features = Counter(rule.features)
        for child_rule in filter(None, child_rules):
            features.update(child_rule.features)
        source, target = (
            Side(rule.sides[side_index].label, tuple(generate_leaves(side_index)))
            for side_index in (0, 1)
        )
        return Rule(source, target, features)


def _shift_leaf(leaf: Leaf, offset: int) -> Leaf:
    return replace(leaf, child=leaf.child + offset) if isinstance(leaf, Variable) else leaf


def _group_by_head(rules: Sequence[Rule]) -> Mapping[Category, list[Rule]]:
    rules_by_head = defaultdict(list)
    for rule in rules:
        rules_by_head[get_head_category(rule)].append(rule)
    return rules_by_head
