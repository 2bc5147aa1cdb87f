"""The model that the decoder worker keeps loaded from one query to the next."""

from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from engine.core.progress import Progress
from engine.generate import Generator
from engine.grammar import DEFAULT_WEIGHTS, Edits
from engine.lm.model import LanguageModel, read_language_model
from engine.search import Parsing, Translator
from workbench.model import check_model_weights, load_generator, load_translator
from workbench.project import ModelFiles

MAX_RULES_COPIED = 20_000
"""An edit of a larger grammar is applied only to the rules that the sentence might use."""


class Model(NamedTuple):
    files: ModelFiles
    version: int
    parsing: Parsing


class ModelCache:
    def __init__(self, files: ModelFiles) -> None:
        self._files = files
        self.get_generator = lru_cache(maxsize=2)(self._load_generator)
        self.get_edited_translator = lru_cache(maxsize=2)(self._apply_edits)
        self._apply_rule_edits = lru_cache(maxsize=2)(lambda edits, base: base.edited(edits))
        self.get_narrowed_translator = lru_cache(maxsize=2)(self._narrow)

    @cached_property
    def translator(self) -> Translator:
        # The edits may hold the weights that are missing, so `_apply_edits` checks them.
        return load_translator(self._files, read_lm=_read_cached_lm, requires_weights=False)

    def _narrow(self, source: str, forest_threshold: float | None) -> Translator:
        translator = copy(self.translator)
        translator.parsing = replace(translator.parsing, forest_threshold=forest_threshold)
        return translator.narrowed(source)

    def _apply_edits(
        self, edits: Edits, source: str | None, forest_threshold: float | None
    ) -> Translator:
        base = self.translator
        if edits.rule_edits and source is not None and len(base.grammar) > MAX_RULES_COPIED:
            base = self.get_narrowed_translator(source, forest_threshold)
        translator = self._apply_rule_edits(edits.rule_edits, base)
        check_model_weights(self._files, {**DEFAULT_WEIGHTS, **edits.weights}, translator.grammar)
        return translator.edited(Edits(edits.weights))

    def _load_generator(self, normalize: bool | None, edits: Edits) -> Generator:
        return load_generator(replace(self._files, edits=edits), normalize=normalize)


def _read_cached_lm(path: Path) -> LanguageModel:
    """Return the language model of `path`, cached across grammar edits until the file changes."""
    return _read_lm_version(
        path, (path.stat().st_ctime_ns, path.stat().st_size) if path.exists() else None
    )


@lru_cache(maxsize=2)
def _read_lm_version(path: Path, file_version: object) -> LanguageModel:
    return read_language_model(path)


@lru_cache(maxsize=1)
def _get_cache_for_files(files: ModelFiles, version: int) -> ModelCache:
    return ModelCache(files)


def get_model_cache(model: Model) -> ModelCache:
    return _get_cache_for_files(replace(model.files, edits=Edits()), model.version)


def get_translator(model: Model, source: str | None, progress: Progress) -> Translator:
    """Return the translator of `model` with its edits.

    If `source` is given, the translator may have only the rules for that input.
    """
    progress("Loading the model", 0, 0)
    translator = get_model_cache(model).get_edited_translator(
        model.files.edits, source, model.parsing.forest_threshold
    )
    translator.parsing = model.parsing
    return translator.with_sentence_grammars(source)


def prepare_for_edits(model: Model, source: str, *, progress: Progress) -> None:
    """Cache the rules for `source`, so that the first edit is as fast as later ones."""
    if len((cache := get_model_cache(model)).translator.grammar) > MAX_RULES_COPIED:
        cache.get_narrowed_translator(source, model.parsing.forest_threshold)
