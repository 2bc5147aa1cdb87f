"""Features under another toolkit's names and scales."""

from collections.abc import Iterable, MutableMapping, Sequence

from engine.features.interface import Feature
from engine.grammar.weights import Weights


class RenamedFeature(Feature):
    """Weights and reports the feature `original` as `name`, with its value times `factor`.

    A rule feature that is already called `name` is added to it.
    """

    kind = "rule"
    default_weight = 0.0

    def __init__(self, original: str, name: str, factor: float = 1.0) -> None:
        self.original, self.name, self.factor = original, name, factor
        self.feature_names = (name,)


def list_renamings(features: Iterable[Feature]) -> list[RenamedFeature]:
    return [feature for feature in features if isinstance(feature, RenamedFeature)]


def get_reported_name(name: str, features: Iterable[Feature]) -> str:
    """Return the name under which a model with `features` weights the feature `name`."""
    renamings = list_renamings(features)
    return next((renaming.name for renaming in renamings if renaming.original == name), name)


def add_original_weights(weights: Weights, features: Iterable[Feature]) -> Weights:
    """Return `weights`, together with the weight of each renamed feature's original values."""
    original_weights: dict[str, float] = {}
    for renaming in list_renamings(features):
        weight = weights.get(renaming.name, 0.0) * renaming.factor
        original_weights[renaming.original] = original_weights.get(renaming.original, 0.0) + weight
    return {**weights, **original_weights} if original_weights else weights


def rename_values(values: MutableMapping[str, float], renamings: Sequence[RenamedFeature]) -> None:
    """Replace the original features among `values` with their renamed ones."""
    original_values = {
        name: values.pop(name)
        for name in {renaming.original for renaming in renamings} & values.keys()
    }
    for renaming in renamings:
        if (value := original_values.get(renaming.original)) is not None:
            values[renaming.name] = values.get(renaming.name, 0.0) + value * renaming.factor
