"""Finds the unsupported parts of a system that only its other files show."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from engine.core.errors import InputError
from engine.core.files import open_input
from engine.grammar.weights import Weights
from engine.lm.model import BINARY_MAGIC
from workbench.systems.records import System, Unsupported

_SAMPLE_BYTES = 1 << 18
_BINARY_ORDER_OFFSET = 88
_find_orders = re.compile(rb"^ngram +(\d+) *=", re.MULTILINE).findall
_find_source_heads = re.compile(rb"^(?:(?!\|\|\|).)*\[([^\s\[\]]+)\] +\|\|\|", re.MULTILINE).findall


def list_unsupported(system: System, weights: Weights) -> list[Unsupported]:
    """Return all that `system` with `weights` needs and Espalier lacks. Files may be missing."""
    unsupported = [*system.unsupported, *_check_orders(system), *_check_source_labels(system)]
    for name, weight in weights.items() if (pattern := system.unsupported_weights) else ():
        if weight and re.fullmatch(pattern or "", name):
            unsupported.append(Unsupported(name, None, "this feature is not supported"))
    return unsupported


def _check_orders(system: System) -> Iterator[Unsupported]:
    for lm in system.lms:
        sample = _read_sample(lm.path) if lm.max_order else b""
        if sample.startswith(BINARY_MAGIC):
            order = max(sample[_BINARY_ORDER_OFFSET : _BINARY_ORDER_OFFSET + 1], default=0)
        else:
            order = max(map(int, _find_orders(sample)), default=0)
        if lm.max_order and order > lm.max_order:
            description = f"truncating {lm.path.name} to order {lm.max_order} is not supported"
            line = system.lines_by_path.get(lm.path)
            yield Unsupported("lm_order", line, description, f"its order {order} is used")


def _check_source_labels(system: System) -> Iterator[Unsupported]:
    if system.toolkit == "Moses" and not system.is_phrase_based:
        for path in system.grammar_paths:
            if set(_find_source_heads(_read_sample(path))) - {system.default_label.encode()}:
                description = f"{path.name} has source labels, which Moses matches to input trees"
                fallback = "any span of the input may have any label"
                line = system.lines_by_path.get(path)
                yield Unsupported("source-labels", line, description, fallback)


def _read_sample(path: Path) -> bytes:
    with suppress(InputError), open_input(path) as stream:
        return stream.read(_SAMPLE_BYTES)
    return b""
