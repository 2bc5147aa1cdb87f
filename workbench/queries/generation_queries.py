"""Queries that generate sentence pairs from the grammar."""

from itertools import islice
from typing import NamedTuple

from engine.core.progress import Progress
from engine.generate import Limits, Pair
from engine.grammar import Rule
from engine.grammar.categories import Category
from engine.grammar.derived import DerivationTree, Slot
from workbench.queries.model_cache import Model, get_model_cache
from workbench.reporting import diagnostics

MAX_REWRITES = 500


class GenerationResult(NamedTuple):
    pairs: list[Pair]
    step_scores: list[list[float]]
    warnings: list[str]


class Rewrites(NamedTuple):
    category: Category
    rules: list[tuple[Rule, float]]
    is_normalized: bool


def generate(
    model: Model,
    pair_count: int,
    seed: int | None,
    limits: Limits,
    normalize: bool | None,
    *,
    progress: Progress,
) -> GenerationResult:
    """Sample `pair_count` pairs with `seed`, or return the best pairs if `seed` is None."""
    progress("Generating", 0, 0)
    generator = get_model_cache(model).get_generator(normalize, model.files.edits)
    if seed is None:
        pairs = generator.best(pair_count, limits)
    else:
        pairs = list(islice(generator.sample(seed, limits), pair_count))
    warnings = diagnostics.check_generation(generator, seed is not None, len(pairs), pair_count)
    return GenerationResult(pairs, [generator.scores(pair.steps) for pair in pairs], warnings)


def list_rewrites(
    model: Model, steps: DerivationTree, slot: Slot, normalize: bool | None, *, progress: Progress
) -> Rewrites:
    generator = get_model_cache(model).get_generator(normalize, model.files.edits)
    category = generator.category(steps, slot)
    return Rewrites(category, generator.rewrites(category, MAX_REWRITES), generator.is_normalized)
