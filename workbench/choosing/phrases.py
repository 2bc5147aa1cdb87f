"""Rule choices in a phrase lattice."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from engine.forest.constituents import Constituents
from engine.forest.derivation import Derivation
from engine.forest.inside import Inside
from engine.forest.kbest import find_best_derivations
from engine.forest.sequence import build_phrase_derivation
from engine.grammar import Rule, Side, Variable
from engine.grammar.categories import GLUE
from engine.grammar.derived import ROOT, DerivationTree, Slot, Step
from engine.search.forced import pinning
from engine.search.forced.pinning import RuleChoice
from engine.search.phrase import run_phrase_cube_pruning
from workbench.choosing.base import Chooser, Draft, ForestNode, RuleChoices

_SUFFIX_POP_LIMIT = 30
_REMAINDER_LABEL = "Rest"


class PhraseChooser(Chooser):
    """A chooser for phrase-based derivations.

    A replacement keeps the preceding phrases. If it covers a different span, the remainder is
    searched again.
    """

    def build_derivation(self, choices: RuleChoices) -> Derivation:
        return build_phrase_derivation(self.forest, list(choices), 0).recompute_score()

    def build_steps(self, choices: RuleChoices) -> DerivationTree:
        """Return `choices` under one root rule, whose source side has the untranslated words."""
        parsed = self.forest.input
        assert isinstance(parsed, Constituents)
        edges, variables = sorted(edge for edge, _ in choices), {}
        source: list[str | Variable] = list(parsed.words)
        for child, edge in reversed(list(enumerate(edges))):
            variables[edge] = Variable(child, parsed.labels[edge])
            source[slice(*parsed.get_source_spans(edge)[0])] = [variables[edge]]
        target = tuple(variables[edge] for edge, _ in choices)
        root_rule = Rule(Side(GLUE.source, tuple(source)), Side(GLUE.source, target))
        phrases = (Step(Slot(0, variables[edge].child), self.rule(rule)) for edge, rule in choices)
        return DerivationTree((Step(ROOT, root_rule), *phrases))

    def get_node(self, draft: Draft, step: int) -> ForestNode:
        parsed, edges = self.forest.input, tuple(edge for edge, _ in draft.choices[:step])
        assert isinstance(parsed, Constituents)
        covered = {index for edge in edges for index in range(*parsed.get_source_spans(edge)[0])}
        runs = (
            list(run)
            for is_covered, run in groupby(range(len(parsed.words)), covered.__contains__)
            if not is_covered
        )
        return ForestNode(edges, _REMAINDER_LABEL, tuple((run[0], run[-1] + 1) for run in runs))

    def _compute_slots(self, choices: RuleChoices) -> list[Slot]:
        return [Slot(step - 1, 0) for step in range(len(choices))]

    def _search_with_prefix(self, prefix: RuleChoices, pop_limit: int) -> RuleChoices:
        searched_forest = run_phrase_cube_pruning(
            pinning.build_pinned_lattice(self.forest, prefix), pop_limit, 1, None
        )
        return self._extract_choices(find_best_derivations(searched_forest, 1)[0])

    def _extract_choices(self, derivation: Derivation) -> RuleChoices:
        node_keys = derivation.forest.node_keys.array()[
            derivation.forest.heads.array()[derivation.edges]
        ]
        return tuple((int(node_keys[n]), derivation.rules[n]) for n in derivation.target_order[2:])

    def _list_candidate_edges(self, choices: RuleChoices, step: int) -> Sequence[int]:
        return pinning.find_next_phrases(self.forest, choices[:step])

    def _iter_replacements(
        self, choices: RuleChoices, step: int, alternatives: list[RuleChoice]
    ) -> Iterator[tuple[RuleChoice, RuleChoices]]:
        suffixes = {choices[step][0]: choices[step + 1 :]}
        for alternative in alternatives:
            if alternative[0] not in suffixes:
                suffixes[alternative[0]] = self._search_with_prefix(
                    (*choices[:step], alternative), _SUFFIX_POP_LIMIT
                )[step + 1 :]
            yield alternative, (*choices[:step], alternative, *suffixes[alternative[0]])

    def _compute_depths(self, choices: RuleChoices) -> list[int]:
        return [0] * len(choices)

    def _compute_edge_counts(self) -> Sequence[float]:
        segmentations = pinning.build_segmentation_forest(self.forest)
        counts = Inside(segmentations).compute_edge_counts().array()
        return np.bincount(segmentations.edges.origins.array(), counts, len(self._heads)).tolist()
