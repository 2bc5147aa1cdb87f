"""Choosing among the derivations of one translation by feature functions with state.

Without such functions, forced decoding ranks derivations by their rules' scores alone, because
every language model gives them all the same score.
"""

from __future__ import annotations

import math

import cython

from engine.forest.forest import Forest
from engine.forest.input_features import InputFeatures
from engine.search.cube import run_cube_pruning
from engine.search.incremental import run_incremental_search

Arc = tuple[int, int, int, int, float]
"""The item that it leads to, the item that it extends, an edge, a rule, and its score."""


def list_context_kinds(forest: Forest) -> set[str]:
    """Return the kinds of the stateful features of `forest`, other than language models."""
    features = forest.rules.features
    functions = () if features is None else features.stateful_features
    return {function.kind for function in functions if function.kind != "language model"}


def search_with_features(forest: Forest, beam_width: int, threshold: float = 0) -> Forest:
    """Search `forest` in the direction that its feature functions need."""
    is_left_to_right = "left-to-right" in list_context_kinds(forest)
    search = run_incremental_search if is_left_to_right else run_cube_pruning
    return search(forest, beam_width, 1, None, threshold)


def find_best_path(lattice: Forest, arcs: list[Arc], goal: int) -> list[tuple[int, int]]:
    """Return the edges and rules of the best path from item 0 to `goal`, with the features' scores.

    `arcs` extend items by phrases of `lattice`, and are in topological order.
    """
    useful_items = {goal}
    for item, previous_item, _, _, _ in reversed(arcs):
        if item in useful_items:
            useful_items.add(previous_item)
    features: InputFeatures = InputFeatures(lattice)
    _, initial_state = features.score_extension(
        lattice.heads.size - 1, lattice.rules.sentence_rule, 0, False
    )
    # For each item and joint state: the best score, and the path as a linked list.
    paths: dict[int, dict[int, tuple[float, object]]] = {0: {initial_state: (0.0, None)}}
    edge: cython.int
    rule: cython.int
    for item, previous_item, edge, rule, arc_score in arcs:
        if item in useful_items:
            item_paths = paths.setdefault(item, {})
            for state, (score, path) in paths[previous_item].items():
                feature_score, next_state = features.score_extension(
                    edge, rule, state, item == goal
                )
                score += arc_score + feature_score
                if score > item_paths.get(next_state, (-math.inf,))[0]:
                    item_paths[next_state] = score, (path, edge, rule)
    choices, path = [], paths[goal][0][1]
    while isinstance(path, tuple):
        path, edge, rule = path
        choices.append((edge, rule))
    return choices[::-1]
