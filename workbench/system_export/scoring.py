"""Rescores rules for a decoder that has other penalties and other reserved feature names.

Whatever part of a rule's score has no feature of its own in the export is summed into one feature,
`Offset`, whose weight is 1. Every rule therefore keeps its score exactly.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.ragged import Ragged, compute_row_starts
from engine.core.views import Floats
from engine.grammar.grammar import Grammar, count_children, count_words
from engine.grammar.weights import DECODER_FEATURES
from workbench.system_export.model import Penalties, SystemModel

OFFSET_FEATURE, GLUE_FEATURE = "Offset", "Glue"

_WORD_COUNT_FEATURE, _RULE_COUNT_FEATURE = "w", "p"
_RESERVED_NAMES = {OFFSET_FEATURE, GLUE_FEATURE, *DECODER_FEATURES}
_match_portable_name = re.compile(r"[^#@=;\s][^=;\s]*").fullmatch
_OFFSET_DIGITS = 12


class ScoredTable(NamedTuple):
    grammar: Grammar
    weights: dict[str, float]
    """The weight of each feature of `grammar`, in the order of a dense file's columns."""


def choose_penalties(model: SystemModel, has_rule_penalty: bool) -> Penalties:
    """Return the word penalty, and perhaps the rule penalty, that replace `w` and `p`."""
    word_score, rule_score = (
        model.weights.get(name, 0.0) for name in (_WORD_COUNT_FEATURE, _RULE_COUNT_FEATURE)
    )
    if model.copying.drops_words:  # No weight could offset the penalty of the numbers that stay.
        word_score = 0.0
    return Penalties(
        target_word=model.penalties.target_word + word_score,
        rule=(model.penalties.rule + rule_score) * has_rule_penalty,
    )


def compute_copy_score(model: SystemModel, native: Penalties) -> float:
    """Return the score that a copied word needs in addition to the `native` penalties."""
    return model.copying.score + float((model.penalties - native).compute_score(1, 1, 0))


def rescore_table(
    grammar: Grammar,
    model: SystemModel,
    native: Penalties,
    is_reserved: Callable[[str], object] = lambda _: False,
    max_feature_count: int | None = None,
) -> ScoredTable:
    """Return `grammar` for a decoder that adds the `native` penalties to each rule.

    A feature joins the offset if it `is_reserved`, or is rarer than `max_feature_count` others.
    """
    penalties, names = model.penalties - native, grammar.feature_names
    replaced_names = {*filter(is_reserved, names), *_RESERVED_NAMES}
    replaced_names |= {_WORD_COUNT_FEATURE} if penalties.target_word else set()
    replaced_names |= {_RULE_COUNT_FEATURE} if penalties.rule else set()
    frequencies = np.bincount(grammar.columns.feature_ids.values, minlength=len(names))
    is_kept = (frequencies > 0) & np.array(
        [name not in replaced_names and bool(_match_portable_name(name)) for name in names], bool
    )
    if max_feature_count is not None:
        is_kept[np.argsort(-frequencies * is_kept, kind="stable")[max_feature_count:]] = False
    weights = {
        name: model.weights.get(name, 0.0)
        for name, kept in zip(names, is_kept, strict=True)
        if kept
    }
    replaced_weights = {name: model.weights.get(name, 0.0) for name in names if name not in weights}
    offsets = compute_rule_scores(grammar, replaced_weights, penalties).round(_OFFSET_DIGITS)
    if offsets.any():
        weights[OFFSET_FEATURE] = 1.0
    return ScoredTable(_replace_features(grammar, is_kept, offsets), weights)


def compute_rule_scores(
    grammar: Grammar, weights: Mapping[str, float], penalties: Penalties
) -> Floats:
    """Return the score of each rule of `grammar` under `weights` and `penalties`."""
    columns, source_ids = grammar.columns, grammar.source_ids
    scores = np.zeros(len(grammar)) + penalties.compute_score(
        count_words(columns.targets),
        count_words(grammar.sources)[source_ids],
        count_children(grammar.sources)[source_ids],
    )
    weight_by_id = np.array([weights.get(name, 0.0) for name in grammar.feature_names])
    is_weighted = (weight_by_id != 0)[columns.feature_ids.values]
    ids = columns.feature_ids.where(is_weighted)
    products = weight_by_id[ids.values] * columns.feature_values.values[is_weighted]
    return scores + np.bincount(ids.row_indices, products, len(grammar))


def _replace_features(grammar: Grammar, is_kept: NDArray[np.bool_], offsets: Floats) -> Grammar:
    """Return `grammar` with the features for which `is_kept` is true, and the nonzero `offsets`."""
    columns = grammar.columns
    names = [name for name, kept in zip(grammar.feature_names, is_kept, strict=True) if kept]
    is_kept_value = is_kept[columns.feature_ids.values]
    ids = columns.feature_ids.where(is_kept_value)
    new_ids = (np.cumsum(is_kept, dtype=np.int32) - 1)[ids.values]
    values, has_offset = columns.feature_values.values[is_kept_value], offsets != 0
    row_ends, starts = ids.starts[1:][has_offset], compute_row_starts(ids.lengths + has_offset)
    columns = columns._replace(
        feature_ids=Ragged(starts, np.insert(new_ids, row_ends, len(names))),
        feature_values=Ragged(starts, np.insert(values, row_ends, offsets[has_offset])),
    )
    return replace(grammar, feature_names=[*names, OFFSET_FEATURE], columns=columns)
