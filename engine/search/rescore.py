"""Offline rescoring: the k best derivations without the language model, then scored with it.

Nothing recombines below the goal, or the result could be a derivation from outside the list. But a
subderivation that several derivations share is scored once.
"""

from __future__ import annotations

import math

import cython

from engine.core import table
from engine.core.errors import SearchTooLarge
from engine.core.table import Table
from engine.forest import codes
from engine.forest.derivation import Derivation
from engine.forest.forest import Forest, ForestBuilder
from engine.forest.input_features import create_input_features
from engine.forest.inside import count_derivations
from engine.forest.kbest import find_best_derivations
from engine.forest.trace import Trace
from engine.search.combiner import Combiner

MAX_LIST_LENGTH = 200_000


def run_rescoring(forest: Forest, list_length: int, nbest_size: int, trace: Trace | None) -> Forest:
    """Rescore the best `list_length` derivations of `forest`, and return them as a forest.

    A `list_length` of 0 lists every derivation, so the search is exact.
    """
    if not 0 < list_length <= MAX_LIST_LENGTH and count_derivations(forest) > MAX_LIST_LENGTH:
        raise SearchTooLarge(
            f"the k-best list would exceed {MAX_LIST_LENGTH:,} derivations; lower the beam"
        )
    search = _Rescoring(Combiner(forest, nbest_size, trace, False))
    for derivation in find_best_derivations(
        remove_lm_estimates(forest), list_length or MAX_LIST_LENGTH
    ):
        search.score_subderivation(derivation, 0)
    search.combiner.chart.close_cell(forest.root, 0, math.inf)
    return search.combiner.build_forest()


def remove_lm_estimates(forest: Forest) -> Forest:
    """Return a copy of `forest` whose scores exclude the language-model estimates.

    The rules of an edge have another order without the estimates, so each gets its own edge.
    """
    builder, features = ForestBuilder(forest.rules), create_input_features(forest)
    for edge in range(forest.heads.size):
        for rule in range(forest.edges.first_rules.data[edge], forest.edges.end_rules.data[edge]):
            for child in range(forest.get_arity(edge)):
                builder.add_tail(forest.get_tail(edge, child))
            estimate = forest.rules.get_lm_estimate(rule)
            estimate += 0 if features is None else features.get_estimate(rule)
            builder.add_edge(forest.heads.data[edge], rule, rule + 1, -estimate, edge)
    result = builder.build(forest.root)
    result.source = forest
    return result


@cython.final
@cython.cclass
class _Rescoring:
    combiner: Combiner
    ranks: Table
    """The rank of each scored subderivation, by a hash of its edge, rule and child ranks."""

    def __init__(self, combiner: Combiner) -> None:
        self.combiner, self.ranks = combiner, Table()

    @cython.cfunc
    def score_subderivation(self, derivation: Derivation, step: cython.int) -> cython.int:
        """Score the subtree of `derivation` at `step`, and return its item's rank in its node."""
        combiner, frontier = self.combiner, self.combiner.frontier
        edge: cython.int = derivation.edges[step]
        rule: cython.int = derivation.rules[step]
        candidate, subderivation_hash = (
            frontier.create_corner(edge),
            table.extend_digest(table.extend_digest(0, edge), rule),
        )
        frontier.set_rule(candidate, rule)
        for child in range(combiner.forest.get_arity(edge)):
            rank = self.score_subderivation(derivation, derivation.children[step][child])
            frontier.set_rank(candidate, child, rank)
            subderivation_hash = table.extend_digest(subderivation_hash, rank)
        rank = self.ranks.get(subderivation_hash)
        if rank < 0:
            candidate_index = combiner.score_candidate(candidate)
            if combiner.trace is not None:
                combiner.record_creation(candidate_index)
                if step == 0:
                    combiner.record_event(codes.ESTIMATE, candidate_index, derivation.score, -1)
            item = combiner.offer(candidate_index, subderivation_hash if step else 0)
            rank = (
                combiner.chart.release_item(combiner.get_node(candidate_index), item) if step else 0
            )
            self.ranks.put(subderivation_hash, rank, 0)
            combiner.clear_candidates()
        frontier.records.size = candidate
        return rank


def score_subderivations(derivation: Derivation) -> list[float]:
    """Return the score that a bottom-up search gives the subtree at each step of `derivation`."""
    search = _Rescoring(Combiner(derivation.forest, 1, None, False))
    chart, heads, scores = search.combiner.chart, derivation.forest.heads, [derivation.score]
    for step in range(1, len(derivation.edges)):
        rank = search.score_subderivation(derivation, step)
        edge: cython.int = derivation.edges[step]
        scores.append(chart.get_score(heads.data[edge], rank))
    return scores
