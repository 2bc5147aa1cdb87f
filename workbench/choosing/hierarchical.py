"""Rule choices in the forest of a tree or of a parsed sentence."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from engine.corpus import Tree
from engine.extract.spans import compute_tree_spans
from engine.forest.derivation import Derivation
from engine.forest.inside import Inside
from engine.forest.kbest import find_best_derivations
from engine.forest.sequence import build_predicted_derivation
from engine.grammar.derived import ROOT, DerivationTree, Slot, Step
from engine.search.forced import pinning
from engine.search.forced.pinning import RuleChoice
from engine.search.forced.stateful import list_context_kinds, search_with_features
from workbench.choosing.base import Chooser, Draft, ForestNode, RuleChoices


class HierarchicalChooser(Chooser):
    """A chooser for hierarchical derivations.

    A replacement reuses the existing subderivations where it can, and gives each new node its best
    derivation.
    """

    def build_derivation(self, choices: RuleChoices) -> Derivation:
        edges, rules = map(list, zip(self._goal, *choices, strict=True))
        return build_predicted_derivation(self.forest, edges, rules, 0).recompute_score()

    def build_steps(self, choices: RuleChoices) -> DerivationTree:
        slots = zip(self._compute_slots(choices), choices, strict=True)
        return DerivationTree(tuple(Step(slot, self.rule(rule)) for slot, (_, rule) in slots))

    def get_node(self, draft: Draft, step: int) -> ForestNode:
        node, source = self._heads[draft.choices[step][0]], self.forest.input
        key = int(self.forest.node_keys.array()[node])
        spans = (
            [self._tree_spans[key]] if isinstance(source, Tree) else source.get_source_spans(key)
        )
        return ForestNode((node,), source.labels[key], tuple(spans))

    @cached_property
    def _tree_spans(self) -> Sequence[tuple[int, int]]:
        assert isinstance(self.forest.input, Tree)
        return compute_tree_spans(self.forest.input)

    @property
    def _goal(self) -> RuleChoice:
        return len(self._heads) - 1, self.forest.rules.sentence_rule

    def _get_tails(self, edge: int) -> list[int]:
        edges = self.forest.edges
        return edges.tails.array()[slice(*edges.tail_starts.array()[edge : edge + 2])].tolist()

    def _compute_slots(self, choices: RuleChoices) -> list[Slot]:
        slots, stack = [], [ROOT]
        for step, (_, rule) in enumerate(choices):
            slots.append(stack.pop())
            stack += [Slot(step, child) for child in self._get_permutation(rule)[::-1]]
        return slots

    @cached_property
    def _get_permutation(self) -> Callable[[int], tuple[int, ...]]:
        return cache(lambda rule: self.rule(rule).permutation)

    def _search_with_prefix(self, prefix: RuleChoices, pop_limit: int) -> RuleChoices:
        forest = self.forest
        if prefix:
            choices = [self._goal, *prefix]
            children = [[len(choices)] * len(self._get_tails(edge)) for edge, _ in choices]
            for step, slot in enumerate(self._compute_slots(prefix), 1):
                children[slot.step + 1][slot.child] = step
            forest = pinning.build_pinned_forest(forest, choices, children)
        beam = pop_limit if forest.rules.lm_unit or list_context_kinds(forest) else 1
        best_choices = self._extract_choices(
            find_best_derivations(search_with_features(forest, beam), 1)[0]
        )
        origins = forest.edges.origins.array()
        return (
            tuple((int(origins[edge]), rule) for edge, rule in best_choices)
            if prefix
            else best_choices
        )

    def _extract_choices(self, derivation: Derivation) -> RuleChoices:
        choices, stack = [], [1]
        while stack:
            index = stack.pop()
            choices.append((derivation.edges[index], rule := derivation.rules[index]))
            stack += [
                derivation.children[index][child] for child in self._get_permutation(rule)[::-1]
            ]
        return tuple(choices)

    def _list_candidate_edges(self, choices: RuleChoices, step: int) -> Sequence[int]:
        node = self._heads[choices[step][0]]
        return range(*self.forest.edge_starts.array()[node : node + 2])

    def _iter_replacements(
        self, choices: RuleChoices, step: int, alternatives: list[RuleChoice]
    ) -> Iterator[tuple[RuleChoice, RuleChoices]]:
        subtree_ends = list(range(1, len(choices) + 1))
        for index, slot in reversed(list(enumerate(self._compute_slots(choices)))[1:]):
            subtree_ends[slot.step] = max(subtree_ends[slot.step], subtree_ends[index])
        reusable = {
            self._heads[choices[n][0]]: choices[n : subtree_ends[n]]
            for n in range(step + 1, subtree_ends[step])
        }
        best_edges, get_tails = self.forest.best_edges.array(), cache(self._get_tails)
        for alternative in alternatives:
            subderivation, stack = list[RuleChoice](), list[int]()
            choice: RuleChoice | None = alternative
            while choice:
                subderivation.append(choice)
                stack += [
                    get_tails(choice[0])[child] for child in self._get_permutation(choice[1])[::-1]
                ]
                while stack and stack[-1] in reusable:
                    subderivation += reusable[stack.pop()]
                edge = int(best_edges[stack.pop()]) if stack else None
                choice = None if edge is None else (edge, self._first_rules[edge])
            replaced = (*choices[:step], *subderivation, *choices[subtree_ends[step] :])
            yield alternative, choices if alternative == choices[step] else replaced

    def _compute_depths(self, choices: RuleChoices) -> list[int]:
        depths: list[int] = []
        for slot in self._compute_slots(choices):
            depths.append(0 if slot == ROOT else depths[slot.step] + 1)
        return depths

    def _compute_edge_counts(self) -> Sequence[float]:
        return Inside(self.forest).compute_edge_counts().array().tolist()
