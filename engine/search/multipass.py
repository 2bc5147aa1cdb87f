"""Decoding in two passes, or three (Zhang and Gildea 2008).

The first pass scores the boundaries between pieces by bigrams, so that items recombine sooner, and
keeps every hyperedge. The second is A* with the full model over the forest that the first returns:
each coarse item splits into fine ones, which its outside score ranks. The third chooses the
derivation whose items have the highest total expected count.
"""

from __future__ import annotations

import math

import cython

from engine.core.lists import FloatList, IntList
from engine.forest import codes
from engine.forest.events import Work
from engine.forest.forest import Forest, ForestBuilder
from engine.forest.inside import Inside
from engine.forest.outside import Outside
from engine.forest.trace import Trace
from engine.search import agenda, beam, cube
from engine.search.borders import Borders
from engine.search.combiner import Combiner

# In log10 probability: the estimated gain of a run of words under the full model over the bigram
# model, and how far below the goal score the second pass continues.
WORD_RUN_BONUS, GOAL_MARGIN = 0.2, 3.0
POSTERIOR_SCALE = 2.0
"""The exponent of language-model probabilities in expected counts, as weights have no set scale."""
_TIE_BREAK = 1e-9


def run_two_pass_search(
    forest: Forest,
    beam_width: int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
    heuristic: str = "border",
) -> Forest:
    """Search `forest` with bigrams and then with the full model, and return the second result.

    `heuristic` is `none`, `outside`, or `border` for the outside score plus the best border.
    """
    first_pass = Combiner(forest, 2, trace, True)
    coarse = cube.fill_chart(first_pass, beam_width, threshold)
    if trace is not None:
        trace.start_pass(coarse)
    outside = Outside(coarse, WORD_RUN_BONUS * beam.get_lm_unit(forest))
    borders = Borders(coarse, first_pass, outside) if heuristic == "border" else None
    second_pass = Combiner(coarse, nbest_size, trace, False)
    outside_heuristic = None if heuristic == "none" else outside
    result: Forest = agenda.run_best_first_search(
        second_pass, beam_width, GOAL_MARGIN, outside_heuristic, borders, threshold
    )
    _compose_origins(result, coarse)
    result.work = Work(
        coarse.work.items + result.work.items, coarse.work.hyperedges + result.work.hyperedges
    )
    return result


def run_three_pass_search(
    forest: Forest,
    beam_width: int,
    nbest_size: int,
    trace: Trace | None,
    threshold: float = 0,
) -> Forest:
    """Search `forest` in two passes, and return a forest that is scored by expected counts.

    Its derivations still report their model scores.
    """
    fine: Forest = run_two_pass_search(forest, beam_width, 2, trace, threshold)
    edge_scores = FloatList()
    for edge in range(fine.heads.size):
        rule = fine.edges.first_rules.data[edge]
        edge_scores.append(fine.rules.scores.data[rule] + fine.edges.scores.data[edge])
    inside = Inside(fine)
    lm_unit = beam.get_lm_unit(forest)
    inside.reweight_edges(
        edge_scores.array() * (POSTERIOR_SCALE * math.log(10) / lm_unit - 1 if lm_unit else 0)
    )
    expected_counts: FloatList = inside.compute_node_counts()

    builder = ForestBuilder(fine.rules)
    for edge in range(fine.heads.size):
        for child in range(fine.get_arity(edge)):
            builder.add_tail(fine.get_tail(edge, child))
        head, rule = fine.heads.data[edge], fine.edges.first_rules.data[edge]
        gain = expected_counts.data[head] + _TIE_BREAK * edge_scores.data[edge]
        builder.add_edge(head, rule, rule + 1, gain - fine.rules.scores.data[rule], edge)
    result = builder.build(fine.root)
    result.model_scores = FloatList()
    for edge in range(result.heads.size):
        result.model_scores.append(edge_scores.data[result.edges.origins.data[edge]])
    _compose_origins(result, fine)
    result.work = fine.work
    if trace is not None:
        trace.start_pass(result)
        _record_best_derivation(result, expected_counts, trace)
    return result


@cython.cfunc
def _compose_origins(result: Forest, intermediate: Forest) -> None:
    """Point the source and the edge origins of `result` at the source of `intermediate`."""
    origins, result.source = result.edges.origins, intermediate.source
    for edge in range(origins.size):
        origins.data[edge] = intermediate.edges.origins.data[origins.data[edge]]


@cython.cfunc
def _record_best_derivation(result: Forest, expected_counts: FloatList, trace: Trace) -> None:
    """Record the best derivation of `result` in `trace`, bottom up, with its `expected_counts`."""
    assert result.model_scores is not None
    is_used, hypotheses = IntList(result.root), IntList(result.root + 1)
    is_used.append(True)
    for node in range(result.root, -1, -1):
        for child in range(result.get_arity(result.best_edges.data[node]) * is_used.data[node]):
            is_used.data[result.get_tail(result.best_edges.data[node], child)] = True
    scores = FloatList()
    for node in range(result.root + 1):
        if is_used.data[node]:
            edge, hypothesis = result.best_edges.data[node], scores.size
            score = result.model_scores.data[edge]
            for child in range(result.get_arity(edge)):
                child_hypothesis = hypotheses.data[result.get_tail(edge, child)]
                score += scores.data[child_hypothesis]
                trace.record(codes.USE, hypothesis, node, 0, child_hypothesis, -1, 0)
            trace.record(
                codes.PUSH, hypothesis, node, score, -1, edge, result.edges.first_rules.data[edge]
            )
            trace.record(
                codes.ESTIMATE, hypothesis, node, expected_counts.data[result.node_keys.data[node]]
            )
            trace.record(codes.KEEP, hypothesis, node, score)
            hypotheses.data[node] = scores.append(score)
    trace.record(codes.GOAL, scores.size - 1, result.root, scores.data[scores.size - 1])
