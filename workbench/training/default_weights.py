"""The weights that training writes, until tuning replaces them."""

import re
from collections.abc import Iterable
from pathlib import Path

from engine.core.errors import EspalierError
from engine.core.files import read_lines
from engine.grammar import DEFAULT_WEIGHTS, Grammar
from engine.grammar.weights import DISTORTION_FEATURE, LOG_PROBABILITY, Weights, find_unused_weights

REORDERING_WEIGHTS = {f"reordering_{index}": 0.1 for index in range(6)}
_WEIGHTS_WITH_REORDERING = {**DEFAULT_WEIGHTS, DISTORTION_FEATURE: 0.04, **REORDERING_WEIGHTS}
"""The reordering model also penalizes jumps, so distortion needs less weight."""
_EXTRA_LM_SHARE = 1 / 6
"""Text from another domain loses much more at a higher share than similar text gains."""


def get_default_weights(
    grammar: Grammar, has_reordering: bool, extra_lm_count: int = 0
) -> dict[str, float]:
    """Return the default weights of the features that apply to `grammar`."""
    unused_features = find_unused_weights(DEFAULT_WEIGHTS, grammar.feature_names)
    unused_features += [] if grammar.shape.is_phrasal else [DISTORTION_FEATURE]
    weights = _share_lm_weight(
        _WEIGHTS_WITH_REORDERING if has_reordering else DEFAULT_WEIGHTS, extra_lm_count
    )
    return {name: weight for name, weight in weights.items() if name not in unused_features}


def has_default_weights(path: Path) -> bool:
    """Return whether `path` is as training wrote it, omitting only inapplicable features."""
    try:
        lines = set(read_lines(path))
    except EspalierError:
        return False
    extra_lm_count = sum(bool(re.match(r"lm\d+=", line)) for line in lines)
    return any(
        lines | _format_lines(weights, (DISTORTION_FEATURE, LOG_PROBABILITY))
        == _format_lines(weights, weights)
        for base_weights in (DEFAULT_WEIGHTS, _WEIGHTS_WITH_REORDERING)
        for weights in [_share_lm_weight(base_weights, extra_lm_count)]
    )


def _share_lm_weight(weights: Weights, extra_lm_count: int) -> Weights:
    """Return `weights` with a part of the weight of `lm` divided among the further models."""
    if not extra_lm_count:
        return weights
    extra_weight = weights["lm"] * _EXTRA_LM_SHARE
    return {
        **weights,
        "lm": round(weights["lm"] - extra_weight, 6),
        **{f"lm{i + 2}": round(extra_weight / extra_lm_count, 6) for i in range(extra_lm_count)},
    }


def _format_lines(weights: Weights, names: Iterable[str]) -> set[str]:
    return {f"{name}={weights[name]}" for name in names}
