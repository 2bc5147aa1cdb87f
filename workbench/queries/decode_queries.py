"""Queries about one input: its search, its forest, its alternatives and its pair parse."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from engine.core.errors import EspalierError
from engine.core.progress import Progress, ignore_progress
from engine.corpus import ParseForest, Tree
from engine.grammar import Edits, Grammar
from engine.grammar.derived import DerivationTree
from engine.search import NoParse
from workbench import explaining
from workbench.batch import Translation
from workbench.explaining import Explanation
from workbench.forest_export import describe_forest, write_forest
from workbench.queries.model_cache import Model, get_model_cache, get_translator
from workbench.replay.history import History
from workbench.replay.pair import PairSteps
from workbench.reporting import formatting


@dataclass(frozen=True)
class DecodeResult:
    best: Translation
    derivation: DerivationTree
    history: History
    seconds: float
    grammar: Grammar | None
    """The grammar for replaying the search, or None if it is the model's unedited grammar."""
    unedited: Translation | None
    tree: Tree | None
    """The input tree, as given or as parsed, or the best tree of a parse forest."""
    input_values: list[dict[str, float]]
    """The values that a lattice or a parse forest adds to each step of `derivation`."""


def export_forest(
    model: Model, source: str, path: Path, output_format: str, *, progress: Progress
) -> list[str]:
    forest = describe_forest(get_translator(model, source, progress), source)
    write_forest(forest, path, output_format)
    return [f"Wrote a forest of {formatting.format_count(len(forest['edges']), 'edge')} to {path}"]


def decode(
    model: Model, source: str, decoder: str, beam: int | None, window: int, *, progress: Progress
) -> DecodeResult | NoParse:
    translator, base_translator = (
        get_translator(model, source, progress),
        get_model_cache(model).translator,
    )
    progress("Decoding", 0, 0)
    start_time, parsed_input = time.perf_counter(), translator.interpret_input(source)
    try:
        [best], recording = translator.record(parsed_input, decoder, beam, window=window)
    except NoParse as failure:
        return failure
    seconds, unedited = time.perf_counter() - start_time, None
    if model.files.edits:
        unedited_model = model._replace(files=replace(model.files, edits=Edits()))
        unedited = _translate_unedited(unedited_model, source, decoder, beam)
    tree = parsed_input.best_tree if isinstance(parsed_input, ParseForest) else parsed_input
    return DecodeResult(
        Translation.from_derivation(best),
        best.steps,
        History(recording),
        seconds,
        None if translator.grammar is base_translator.grammar else translator.grammar,
        unedited,
        tree if isinstance(tree, Tree) else None,
        best.collect_input_values(),
    )


@lru_cache(maxsize=1)
def _translate_unedited(
    model: Model, source: str, decoder: str, beam: int | None
) -> Translation | None:
    with suppress(EspalierError):
        return Translation.from_derivation(
            get_translator(model, source, ignore_progress).translate(source, decoder, beam)
        )
    return None


def explain(
    model: Model, source: str, expected: str, decoder: str, beam: int | None, *, progress: Progress
) -> Explanation:
    translator = get_translator(model, source, progress)
    progress("Explaining", 0, 0)
    return explaining.explain(translator, source, expected, decoder, beam)


def biparse(model: Model, source: str, target: str, *, progress: Progress) -> PairSteps | NoParse:
    translator = get_translator(model, None, progress)
    progress("Parsing the pair", 0, 0)
    try:
        return PairSteps(translator.biparse(source, target))
    except NoParse as failure:
        return failure
