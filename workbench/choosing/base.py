"""The records of a manual derivation, and what all choosers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from engine.core.errors import EspalierError
from engine.forest.derivation import Derivation
from engine.forest.forest import Forest
from engine.grammar import Rule
from engine.grammar.derived import ROOT, DerivationTree, Slot
from engine.search.forced.pinning import RuleChoice
from workbench.forced_decoding import (
    build_forced_derivation,
    find_forced_choices,
)
from workbench.reporting.formatting import abbreviate_words

MAX_OPTIONS = 200
_POP_LIMIT = 500

RuleChoices = tuple[RuleChoice, ...]


class Draft(NamedTuple):
    choices: RuleChoices
    text: str
    score: float


class Option(NamedTuple):
    location: str
    rule: Rule
    marginal: float
    draft: Draft


class Entry(NamedTuple):
    """One rule choice of a draft, as it is displayed."""

    location: str
    depth: int
    rule: Rule
    marginal: float


class ForestNode(NamedTuple):
    """The node that a step rewrites. For phrases, it is the words that are still untranslated."""

    key: tuple[int, ...]
    """Equal for the same node in all drafts."""
    label: str
    spans: tuple[tuple[int, int], ...]

    @property
    def name(self) -> str:
        return self.label + "".join(f"[{start},{end}]" for start, end in self.spans)

    @property
    def word_indices(self) -> set[int]:
        return {index for span in self.spans for index in range(*span)}


class Chooser(ABC):
    """Lists and applies the alternatives to the rule choices of a derivation.

    `found` is the best derivation of the decoder's output; `best` is that of a wide-beam search.

    The *marginal* of a rule choice is the fraction of the total weight of all derivations that
    belongs to those containing it. It is computed with each rule's words scored out of context, and
    with phrases in monotone order.
    """

    def __init__(self, forest: Forest, words: Sequence[str]) -> None:
        self.forest, self.rule = forest, cache(forest.rules.get_rule)
        self._first_rules, self._end_rules, self._heads = (
            column.array().tolist()
            for column in (forest.edges.first_rules, forest.edges.end_rules, forest.heads)
        )
        self._get_marginals = cache(self._compute_marginals)
        self.found = self.best = self.build_draft(self._search_with_prefix((), _POP_LIMIT))
        if forced := find_forced_choices(forest, words):
            self.found = self.build_draft(
                self._extract_choices(build_forced_derivation(forest, forced))
            )
        self.best = max(self.found, self.best, key=lambda draft: draft.score)

    def build_draft(self, choices: RuleChoices) -> Draft:
        derivation = self.build_derivation(choices)
        return Draft(choices, derivation.text, derivation.score)

    def completed(self, draft: Draft, count: int) -> Draft:
        """Return the best known draft that starts with the first `count` choices of `draft`."""
        candidates = [
            self.build_draft(self._search_with_prefix(draft.choices[:count], _POP_LIMIT)),
            draft,
        ]
        candidates += [self.best] * (self.best.choices[:count] == draft.choices[:count])
        return max(candidates, key=lambda candidate: candidate.score)

    def options(self, draft: Draft, step: int) -> list[Option]:
        """Return the most probable choices for `step` of `draft`, sorted by descending score."""
        if not 0 <= step < len(draft.choices):
            raise EspalierError(f"step must be between 1 and {len(draft.choices)}, got {step + 1}")
        candidates = [
            (edge, rule)
            for edge in self._list_candidate_edges(draft.choices, step)
            for rule in range(self._first_rules[edge], self._end_rules[edge])
        ]
        candidates.sort(
            key=lambda choice: (choice != draft.choices[step], -self.get_marginal(choice))
        )
        options = [
            Option(
                self._format_location(choice),
                self.rule(choice[1]),
                self.get_marginal(choice),
                self.build_draft(swapped),
            )
            for choice, swapped in self._iter_replacements(
                draft.choices, step, candidates[:MAX_OPTIONS]
            )
        ]
        return sorted(options, key=lambda option: -round(option.draft.score, 9))

    def list_entries(self, draft: Draft) -> list[Entry]:
        return [
            Entry(
                self._format_location(choice),
                depth,
                self.rule(choice[1]),
                self.get_marginal(choice),
            )
            for choice, depth in zip(
                draft.choices, self._compute_depths(draft.choices), strict=True
            )
        ]

    def count_options(self, draft: Draft, step: int) -> int:
        """Return the number of choices for `step` of `draft`, which may exceed `MAX_OPTIONS`."""
        edges = self._list_candidate_edges(draft.choices, step)
        return sum(self._end_rules[edge] - self._first_rules[edge] for edge in edges)

    def list_nodes(self, draft: Draft) -> list[ForestNode]:
        return [self.get_node(draft, step) for step in range(len(draft.choices))]

    def list_tail_steps(self, draft: Draft, step: int) -> list[int]:
        """Return the steps of `draft` that rewrite the tails of `step`, in the rule's order."""
        slots = enumerate(self._compute_slots(draft.choices))
        return [index for _, index in sorted((slot, i) for i, slot in slots if slot.step == step)]

    def list_path_steps(self, draft: Draft, step: int) -> list[int]:
        """Return the steps of `draft` from its root down to `step`."""
        slots, path = self._compute_slots(draft.choices), [step]
        while slots[path[-1]] != ROOT:
            path.append(slots[path[-1]].step)
        return path[::-1]

    @abstractmethod
    def get_node(self, draft: Draft, step: int) -> ForestNode: ...

    @abstractmethod
    def _compute_slots(self, choices: RuleChoices) -> list[Slot]:
        """Return the tail of an earlier step that each of `choices` rewrites."""

    def get_marginal(self, choice: RuleChoice) -> float:
        return self._get_marginals(choice[0])[choice[1] - self._first_rules[choice[0]]]

    @abstractmethod
    def build_derivation(self, choices: RuleChoices) -> Derivation: ...

    @abstractmethod
    def build_steps(self, choices: RuleChoices) -> DerivationTree:
        """Return the derivation tree of `choices`, which may be a prefix of a draft.

        The last steps of the tree correspond to `choices`, in order.
        """

    @abstractmethod
    def _search_with_prefix(self, prefix: RuleChoices, pop_limit: int) -> RuleChoices: ...

    @abstractmethod
    def _extract_choices(self, derivation: Derivation) -> RuleChoices: ...

    @abstractmethod
    def _list_candidate_edges(self, choices: RuleChoices, step: int) -> Sequence[int]: ...

    @abstractmethod
    def _iter_replacements(
        self, choices: RuleChoices, step: int, alternatives: list[RuleChoice]
    ) -> Iterator[tuple[RuleChoice, RuleChoices]]: ...

    @abstractmethod
    def _compute_depths(self, choices: RuleChoices) -> list[int]: ...

    @abstractmethod
    def _compute_edge_counts(self) -> Sequence[float]: ...

    @cached_property
    def _edge_counts(self) -> Sequence[float]:
        return self._compute_edge_counts()

    def _compute_marginals(self, edge: int) -> list[float]:
        scores = self.forest.rules.scores.array()[self._first_rules[edge] : self._end_rules[edge]]
        weights = np.exp(scores - scores.max())
        return (max(self._edge_counts[edge], 0) * weights / weights.sum()).tolist()

    def _format_location(self, choice: RuleChoice) -> str:
        source, node_key = (
            self.forest.input,
            int(self.forest.node_keys.array()[self._heads[choice[0]]]),
        )
        return f"{source.labels[node_key]} “{abbreviate_words(source.get_words(node_key))}”"
