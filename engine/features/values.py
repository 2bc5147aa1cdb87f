"""Checking, weighting and summing the values that feature functions return."""

import inspect
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from engine.core.errors import EspalierError
from engine.core.tracebacks import describe_exception, find_error_line
from engine.features.interface import Feature, Values
from engine.grammar.weights import MAX_MAGNITUDE, Weights


class FeatureError(EspalierError):
    """A feature function raised an exception, or returned an invalid result."""


def call_feature[Result](
    feature: Feature, method: Callable[..., Result], *arguments: object
) -> Result:
    """Return `method(*arguments)`, or raise a `FeatureError` with the line that failed."""
    try:
        return method(*arguments)
    except Exception as error:
        class_name = type(feature).__name__
        if method.__module__ == Feature.__module__:
            raise FeatureError(f"{class_name} must define the method {method.__name__}") from None
        code = inspect.unwrap(method).__code__
        line_number = find_error_line(error, code.co_filename) or code.co_firstlineno
        raise FeatureError(
            f"{code.co_filename}:{line_number}: {class_name}.{method.__name__} raised "
            f"{describe_exception(error)}"
        ) from error


def check_values(feature: Feature, values: Any) -> Values:
    """Return a copy of the `values` that `feature` returned, or raise `FeatureError`."""
    class_name = type(feature).__name__
    if not isinstance(values, Mapping):
        raise FeatureError(f"{class_name} must return a dict of feature values, got {values!r}")
    for name, value in values.items():
        if name not in feature.feature_names:
            raise FeatureError(f"{class_name} returned {name!r}, which is not in its feature_names")
        if not (isinstance(value, Real) and math.fabs(value) < MAX_MAGNITUDE):
            raise FeatureError(f"{class_name} must return a finite {name}, got {value!r}")
    return {name: float(value) for name, value in values.items()}


def compute_weighted_sum(values: Values, weights: Weights) -> float:
    return sum([weights.get(name, 0.0) * value for name, value in values.items()])


def add_values(totals: defaultdict[str, float], values: Values) -> None:
    for name, value in values.items():
        totals[name] += value
