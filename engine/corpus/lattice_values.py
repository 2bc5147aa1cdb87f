"""How the numbers on a lattice's arcs become features.

PLF does not say what a value without a name means. Moses writes probabilities, and cdec and Joshua
use the values as they are written.
"""

import math
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from engine.core.errors import EspalierError
from engine.corpus.word_lattice import WordLattice

LATTICE_FEATURE = "lattice"
DEFAULT_LATTICE_WEIGHTS = {LATTICE_FEATURE: 1.0} | {
    f"{LATTICE_FEATURE}_{n}": 1.0 for n in range(1, 10)
}

_MIN_LOG_PROBABILITY = -100.0
_ROUNDING_ERROR = 1e-5
"""A recognizer's log probabilities may exceed 0 by this much, and its probabilities 1."""


def _compute_log_probability(value: float) -> float:
    if value < 0:
        raise EspalierError(f"the lattice's values are read as probabilities, but one is {value:g}")
    return max(math.log(value), _MIN_LOG_PROBABILITY) if value else _MIN_LOG_PROBABILITY


def _format_default_name(index: int, _count: int) -> str:
    return f"{LATTICE_FEATURE}_{index}" if index else LATTICE_FEATURE


class _Convention(NamedTuple):
    convert: Callable[[float], float] | None
    """None infers the conversion from the values."""
    format_name: Callable[[int, int], str] = _format_default_name
    """Returns the feature name of a value, given its index and the number of values."""


_INFERRED = _Convention(None)
LATTICE_VALUES = {
    "probabilities": _Convention(_compute_log_probability),
    "logs": _Convention(float),
    "costs": _Convention(lambda value: -value),
    "moses": _Convention(
        _compute_log_probability, lambda index, count: "InputFeature0" + f"_{index}" * (count > 1)
    ),
    "cdec": _Convention(float, lambda index, _: f"LatticeCost_{index}"),
    "joshua": _Convention(float, lambda index, _: "SourcePath" + f"_{index}" * (index > 0)),
}


def check_lattice_values(name: str | None) -> None:
    if name not in (None, *LATTICE_VALUES):
        raise EspalierError(
            f"lattice_values must be one of {', '.join(LATTICE_VALUES)}, got {name!r}"
        )


def infer_lattice_values(weight_names: Container[str]) -> str | None:
    """Return the toolkit in `LATTICE_VALUES` whose first feature is in `weight_names`, if any."""
    for name, (_, format_name) in LATTICE_VALUES.items():
        first_features = {format_name(0, 1), format_name(0, 2)} - {LATTICE_FEATURE}
        if any(feature in weight_names for feature in first_features):
            return name
    return None


def list_lattice_features(lattice: WordLattice, lattice_values: str | None) -> list[str]:
    """Return the names of the features of `lattice`: its values' in order, then the named ones."""
    count = max(len(arc.values) for arc in lattice.arcs)
    format_name = LATTICE_VALUES.get(lattice_values or "", _INFERRED).format_name
    names = [format_name(index, count) for index in range(count)]
    return list(dict.fromkeys(names + [name for arc in lattice.arcs for name, _ in arc.features]))


def compute_arc_features(
    lattice: WordLattice, lattice_values: str | None
) -> list[dict[str, float]]:
    """Return the features of each arc, under the entry `lattice_values` of `LATTICE_VALUES`.

    >>> from engine.corpus import parse_lattice
    >>> compute_arc_features(parse_lattice("((('a',1,-2,1),('b',{'f':3},1)))"), None)
    [{'lattice': 0.0, 'lattice_1': -2.0}, {'f': 3.0}]
    """
    convert, format_name = LATTICE_VALUES.get(lattice_values or "", _INFERRED)
    features = [dict(arc.features) for arc in lattice.arcs]
    count = max(len(arc.values) for arc in lattice.arcs)
    for index in range(count):
        column = [
            (arc_features, arc.values[index])
            for arc_features, arc in zip(features, lattice.arcs, strict=True)
            if index < len(arc.values)
        ]
        convert_value = convert or _infer_conversion([value for _, value in column])
        name = format_name(index, count)
        for arc_features, value in column:
            arc_features[name] = arc_features.get(name, 0.0) + convert_value(value)
    return features


def _infer_conversion(values: Sequence[float]) -> Callable[[float], float]:
    low, high = min(values), max(values)
    if high <= _ROUNDING_ERROR:
        return float
    if low > 0 and high <= 1 + _ROUNDING_ERROR:
        return _compute_log_probability
    raise EspalierError(
        f"the lattice's values range from {low:g} to {high:g}, so they are not evidently "
        "probabilities or log probabilities; specify probabilities, logs or costs "
        "(--lattice-values, or Lattice values in the window's search settings)"
    )
