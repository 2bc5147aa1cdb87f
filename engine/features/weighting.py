"""The names and the weights of all the features of a model."""

import math
from collections.abc import Collection, Sequence
from numbers import Real

from engine.core.errors import EspalierError
from engine.features.interface import Feature
from engine.features.renaming import RenamedFeature, list_renamings
from engine.grammar.conventions import TABLE_FEATURE
from engine.grammar.grammar import Grammar
from engine.grammar.weights import DECODER_FEATURES, Weights, resolve_weights


def list_feature_names(grammar: Grammar, features: Sequence[Feature]) -> list[str]:
    """Return the names that a model of `grammar` and `features` may weight and report."""
    hidden_names = {TABLE_FEATURE, *(renaming.original for renaming in list_renamings(features))}
    names = [
        name for name in (*grammar.feature_names, *DECODER_FEATURES) if name not in hidden_names
    ]
    return list(dict.fromkeys([*names, *get_default_weights(features)]))


def get_default_weights(features: Sequence[Feature]) -> dict[str, float]:
    return {
        name: feature.get_default_weight(name)
        for feature in features
        for name in feature.feature_names
    }


def resolve_model_weights(
    weights: Weights | None, grammar: Grammar, has_lm: bool, features: Sequence[Feature]
) -> dict[str, float]:
    """Return `resolve_weights`, with the defaults of `features` and without renamed features."""
    check_features(grammar, features)
    renamed = {renaming.original for renaming in list_renamings(features)}
    return resolve_weights(weights, grammar, has_lm, get_default_weights(features), renamed)


def check_features(grammar: Grammar, features: Sequence[Feature]) -> None:
    """Raise `EspalierError` if one of `features` is invalid, or does not suit `grammar`."""
    used_names = set(DECODER_FEATURES)
    for feature in features:
        check_feature_attributes(feature)
        names = feature.feature_names
        if not isinstance(feature, RenamedFeature):
            if repeated_names := sorted(used_names.intersection(names)):
                raise EspalierError(f"two feature functions are named {repeated_names[0]}")
            used_names.update(names)
        if cause := feature.get_validation_error(grammar):
            raise EspalierError(cause)


def check_feature_attributes(feature: object) -> None:
    """Raise `EspalierError` unless `feature` has a kind, valid names and a default weight."""
    if not (isinstance(feature, Feature) and hasattr(feature, "kind")):
        raise EspalierError(
            "a feature function must be an instance of a subclass of RuleFeature, "
            f"BottomUpFeature or LeftToRightFeature, got {feature!r}"
        )
    names = feature.feature_names
    is_list = isinstance(names, Collection) and not isinstance(names, str)
    if not (is_list and names and all(str(name).split() == [name] for name in names)):
        raise EspalierError(
            f"feature_names of {type(feature).__name__} must be a list of names without "
            f"spaces, got {names!r}"
        )
    if not (isinstance(weight := feature.default_weight, Real) and math.isfinite(weight)):
        raise EspalierError(
            f"default_weight of {type(feature).__name__} must be a finite number, got {weight!r}"
        )
