"""Reduces rules to one label for both sides, which is what the toolkits' chart parsers match."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from engine.core.ragged import Ragged, compute_row_starts
from engine.core.vocabulary import Vocabulary
from engine.grammar.grammar import Grammar, count_children
from engine.grammar.packing import KIND_BITS, KIND_MASK, SEGMENT_BITS
from engine.grammar.symbols import Kind

PLAIN_LABEL = "X"

LabelJoiner = Callable[[str, str], str]
"""Returns the one label that replaces a source label and a target label."""


def list_source_names(grammar: Grammar, *kinds: Kind) -> list[str]:
    """Return the distinct names of the source tokens of `grammar` that have one of `kinds`."""
    tokens = np.unique(grammar.sources.values)
    name_ids = np.unique(tokens[np.isin(tokens & KIND_MASK, kinds)] >> KIND_BITS)
    return [grammar.name_texts[name_id] for name_id in name_ids]


def find_unused_label(used_labels: Iterable[str], preferred_label: str) -> str:
    used = set(used_labels)
    candidates = (f"{preferred_label}{number or ''}" for number in count())
    return next(label for label in candidates if label not in used)


def create_label_joiner(grammar: Grammar) -> LabelJoiner:
    """Return a function that gives distinct label pairs of the flat `grammar` distinct labels."""
    source_labels = list_source_names(grammar, Kind.VARIABLE, Kind.HEAD)
    if grammar.shape.target_labels and source_labels == [PLAIN_LABEL]:
        return lambda _, target: target
    separator = "~"
    while any(separator in label for label in source_labels):
        separator += "~"
    return lambda source, target: source if source == target else source + separator + target


def join_labels(grammar: Grammar, join: LabelJoiner) -> Grammar:
    """Return the flat `grammar` with each pair of labels replaced by its `join`.

    >>> from engine.grammar import parse_grammar
    >>> grammar = parse_grammar("A -> [B:1] de [C:2] ||| D -> [E:2] of [1]")
    >>> print(*join_labels(grammar, create_label_joiner(grammar)))
    A~D -> [B:1] de [C~E:2] ||| [2] of [1]
    """
    if not grammar.shape.target_labels:
        return grammar
    sources, targets = grammar.sources.take(grammar.source_ids), grammar.columns.targets
    target_kinds, target_rows = targets.values & KIND_MASK, targets.row_indices
    # A target variable that has a label of its own is followed by the reference to its child.
    variables = np.flatnonzero(target_kinds == Kind.VARIABLE)
    heads = np.flatnonzero(target_kinds == Kind.HEAD)
    children = targets.values[variables + 1] >> KIND_BITS + SEGMENT_BITS
    first_children = compute_row_starts(count_children(sources))[target_rows[variables]]
    source_variables = np.flatnonzero(sources.values & KIND_MASK == Kind.VARIABLE)
    source_offsets = np.concatenate(
        [source_variables[first_children + children], sources.starts[target_rows[heads] + 1] - 1]
    )
    source_tokens = sources.values[source_offsets]
    target_tokens = targets.values[np.concatenate([variables, heads])]
    pairs, pair_indices = np.unique(
        (source_tokens >> KIND_BITS).astype(np.int64) << 32 | target_tokens >> KIND_BITS,
        return_inverse=True,
    )
    texts, names = grammar.name_texts, Vocabulary(grammar.name_texts)
    joined_ids = np.array(
        [names[join(texts[pair >> 32], texts[pair & 0xFFFFFFFF])] for pair in pairs], np.int32
    )
    tokens = sources.values.copy()
    tokens[source_offsets] = joined_ids[pair_indices] << KIND_BITS | source_tokens & KIND_MASK
    rows = np.arange(len(grammar), dtype=np.int32)
    unlabelled_targets = _remove_tokens(targets, Kind.VARIABLE, Kind.HEAD)
    return grammar.replace_sides(
        names.strings, Ragged(sources.starts, tokens), unlabelled_targets, rows, rows
    )[0]


def unify_labels(phrases: Grammar) -> Grammar:
    """Return `phrases`, which have no variables, with the head X, as a phrase decoder has none."""
    if list_source_names(phrases, Kind.HEAD) == [PLAIN_LABEL]:
        return phrases
    names, sources = Vocabulary(phrases.name_texts), phrases.sources
    tokens = sources.values.copy()
    tokens[sources.starts[1:] - 1] = names[PLAIN_LABEL] << KIND_BITS | Kind.HEAD
    return Grammar.assemble(
        names.strings,
        phrases.feature_names,
        Ragged(sources.starts, tokens),
        phrases.rule_starts,
        phrases.columns,
        phrases.provenance,
    )


def flatten_targets(grammar: Grammar) -> Grammar:
    """Return `grammar`, which has no target labels of its own, with strings for target trees."""
    if not grammar.shape.target_trees:
        return grammar
    targets = _remove_tokens(grammar.columns.targets, Kind.OPEN, Kind.CLOSE)
    return replace(grammar, columns=grammar.columns._replace(targets=targets), stored_shape=None)


def _remove_tokens(sides: Ragged, *kinds: Kind) -> Ragged:
    return sides.where(~np.isin(sides.values & KIND_MASK, kinds))
