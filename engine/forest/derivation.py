"""A derivation: one translation and the rules that produced it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import cython

from engine.corpus.tree import Tree
from engine.corpus.word_lattice import Arc
from engine.features.renaming import rename_values
from engine.features.values import add_values
from engine.forest.constituents import Constituents
from engine.forest.forest import Forest
from engine.forest.input_features import create_input_features
from engine.forest.rules import ScoredRules
from engine.grammar import packing
from engine.grammar.categories import GLUE
from engine.grammar.conventions import TABLE_FEATURE
from engine.grammar.derived import ROOT, SOURCE, TARGET, DerivationTree, Slot, Step
from engine.grammar.grammar import BAR
from engine.grammar.rule import Rule
from engine.grammar.virtual import VIRTUAL_ROW, WRAPPER_ROW


class Application(NamedTuple):
    """A rule applied at `node`, a tree node or a constituent, with its variables at `tails`."""

    node: int
    rule: Rule
    tails: tuple[int, ...]


def compute_rule_features(rules: ScoredRules, rule: cython.int) -> dict[str, float]:
    """Return the values of the stateless features of `rule`, under their reported names."""
    totals = defaultdict[str, float](float)
    rules.add_features(rule, totals)
    return _convert_to_reported(totals, rules)


def _convert_to_reported(totals: defaultdict[str, float], rules: ScoredRules) -> dict[str, float]:
    if rules.features is not None:
        rename_values(totals, rules.features.renamings)
    totals.pop(TABLE_FEATURE, None)
    return dict(totals)


class Derivation:
    """`words` is the translation and `score` its model score. The rest is computed on demand.

    The rules and trees are the original ones, whichever binarization the search used. A *choice* is
    an index into `edges` and `rules`, and `target_order` has the choices in target-side preorder.
    """

    def __init__(
        self, forest: Forest, edges: list[int], rules: list[int], score: cython.double
    ) -> None:
        """Create a derivation of `forest` from its `edges` and `rules`, in preorder
        from the goal.
        """
        self.forest, self.edges, self.rules, self.score = forest, edges, rules, score
        self.children: list[list[int]] = []
        self.link_children()
        self.target_order: list[int] = []
        self.lm_words: list[int] = []
        words: list[str] = []
        self.append_yield(0, 0, words)
        words.pop()  # </s>
        self.words = tuple(words)
        self.formatter: Callable[[Derivation], str] | None = None

    def __repr__(self) -> str:
        return f"<Derivation {self.text!r}, score {self.score:.4f}>"

    def _repr_html_(self) -> str:
        from engine.forest.derivation_html import format_derivation_html

        rules = [application.rule for application in self.applications]
        trees, weights = (self.tree, self.target_tree), self.forest.rules.weights
        return format_derivation_html(self.text, self.score, trees, rules, self.features, weights)

    @property
    def text(self) -> str:
        """The translation as `formatter` writes it, or else `tokenized_text`."""
        return self.tokenized_text if self.formatter is None else self.formatter(self)

    @property
    def tokenized_text(self) -> str:
        return " ".join(self.words)

    @property
    def tree(self) -> Tree:
        """The input tree as it was matched, after any binarization, or a sentence's parse."""
        forest_input = self.forest.input
        return forest_input if isinstance(forest_input, Tree) else self.steps.derived(SOURCE).tree

    @property
    def path(self) -> tuple[Arc, ...]:
        """The arcs that were translated, from left to right, if the input is a word lattice."""
        parsed = self.forest.input
        lattice = parsed.lattice if isinstance(parsed, Constituents) else None
        return lattice.collect_input_arcs(self.rules) if lattice else ()

    @property
    def target_tree(self) -> Tree | None:
        """The target tree without virtual nodes, or None if the translation has no words."""
        is_binarized = self.forest.rules.grammar.provenance.tree_binarization != "none"

        def is_virtual_label(label: str) -> bool:
            return label == GLUE.target or (is_binarized and label.rstrip(BAR) not in (label, ""))

        return self.steps.derive_without_markers(TARGET).trim_to_words(is_virtual_label)

    @property
    def steps(self) -> DerivationTree:
        """The rules, top down and in the order of the source."""
        applied_rules, slots = self.collect_original_rules(), {1: ROOT}
        for step_index, (_, children) in enumerate(applied_rules.values()):
            slots |= {choice: Slot(step_index, child) for child, choice in enumerate(children)}
        return DerivationTree(
            tuple([Step(slots[choice], applied_rules[choice][0]) for choice in applied_rules]),
            self.forest.rules.grammar.provenance.conventions.has_sentence_markers,
        )

    @property
    def applications(self) -> list[Application]:
        """The rules, top down and in the order of the translation."""
        applied_rules = self.collect_original_rules()
        node_keys = self.forest.node_keys.array()[self.forest.heads.array()[self.edges]].tolist()
        return [
            Application(
                node_keys[choice],
                applied_rules[choice][0],
                tuple([node_keys[child] for child in applied_rules[choice][1]]),
            )
            for choice in self.target_order
            if choice in applied_rules
        ]

    @property
    def features(self) -> dict[str, float]:
        """The feature totals by name, such that the sum of weight x feature is `score`."""
        rules: ScoredRules = self.forest.rules
        totals = defaultdict(float, unk=0.0)
        for rule in self.rules:
            rules.add_features(rule, totals)
        if rules.scorer.model is not None:
            state, log_probability = rules.scorer.begin_state, 0.0
            for word in self.lm_words:
                score, state = rules.scorer.advance(state, word)
                log_probability += score
            totals["lm"] += log_probability
            totals["lmunk"] += self.lm_words.count(rules.scorer.unknown_word)
        if (input_features := create_input_features(self.forest)) is not None:
            input_features.add_totals(
                self.edges, self.rules, self.children, self.target_order, totals
            )
        return dict(sorted(_convert_to_reported(totals, rules).items()))

    def collect_input_values(self) -> list[dict[str, float]]:
        """Return, for each of `steps`, the values of the lattice arcs or parse edges it reads."""
        rules: ScoredRules = self.forest.rules
        totals = {
            choice: defaultdict[str, float](float) for choice in self.collect_original_rules()
        }
        stack = [(1, totals[1])]
        while stack:
            choice, step_totals = stack.pop()
            step_totals = totals.get(choice, step_totals)  # A virtual rule is part of its parent.
            add_values(step_totals, rules.get_extra_values(self.rules[choice]) or {})
            stack += [(child, step_totals) for child in self.children[choice]]
        return [_convert_to_reported(step_totals, rules) for step_totals in totals.values()]

    def recompute_score(self) -> Derivation:
        """Set `score` to the weighted sum of `features`, and return this derivation.

        This is for a derivation that no search has scored.
        """
        weights = self.forest.rules.weights
        self.score = sum([weights.get(name, 0.0) * value for name, value in self.features.items()])
        return self

    def collect_original_rules(self) -> dict[int, tuple[Rule, list[int]]]:
        """Map each choice of an original rule, in preorder, to that rule and its child choices."""
        originals: list[Any] = [self.forest.rules.get_original_rule(rule) for rule in self.rules]
        target_positions = {choice: position for position, choice in enumerate(self.target_order)}
        applied_rules: dict[int, tuple[Rule, list[int]]] = {}
        stack = [1]
        while stack:
            choice = stack.pop()
            top_choice = choice + (originals[choice] == WRAPPER_ROW)
            rule, children = originals[top_choice], self.children[top_choice]
            if (descendants := self.flatten_children(top_choice, originals)) != children:
                descendants.sort(key=target_positions.__getitem__)
                children = [
                    descendant
                    for _, descendant in sorted(zip(rule.permutation, descendants, strict=True))
                ]
            applied_rules[choice] = rule, children
            stack += reversed(children)
        return applied_rules

    def flatten_children(self, choice: int, originals: list[Any]) -> list[int]:
        """Return the children of `choice`, replacing those that are virtual in `originals` with
        their own children, recursively.
        """
        descendants = []
        for child in self.children[choice]:
            descendants += (
                self.flatten_children(child, originals)
                if originals[child] == VIRTUAL_ROW
                else [child]
            )
        return descendants

    def link_children(self) -> cython.int:
        """Append the children of the next choice, recursively, and return that choice."""
        choice: cython.int = len(self.children)
        children: list[int] = []
        self.children.append(children)
        for _ in range(self.forest.get_arity(self.edges[choice])):
            children.append(self.link_children())
        return choice

    def append_yield(self, choice: cython.int, segment: cython.int, words: list[str]) -> cython.int:
        """Append the target words of `segment` of `choice` to `words`, and their
        IDs to `lm_words`.
        """
        scored_rules = self.forest.rules
        rule: cython.int = self.rules[choice]
        if segment == 0:
            self.target_order.append(choice)
        for offset in range(scored_rules.step_starts.data[rule], scored_rules.step_ends.data[rule]):
            step = scored_rules.steps.data[offset]
            if step == packing.GAP_STEP:
                segment -= 1
            elif segment == 0 and step < 0:
                child = self.children[choice][~step >> packing.SEGMENT_BITS]
                self.append_yield(child, ~step & packing.SEGMENT_MASK, words)
            elif segment == 0:
                words.append(scored_rules.get_word(step))
                self.lm_words.append(scored_rules.step_words.data[offset])
        return 0
