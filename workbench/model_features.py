"""The feature functions that a model's files define."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

from engine.core.files import read_lines
from engine.features import Feature, LanguageModelFeature, LexicalReordering, read_reordering_table
from engine.features.inference import (
    find_language_model_names,
    find_reordering_name,
    infer_features,
)
from engine.features.reordering_table import DEFAULT_MODEL_TYPE, ReorderingModel, ReorderingTable
from engine.features.word_list import WordListFeature
from engine.grammar import Grammar, parse_grammar
from engine.grammar.weights import Weights
from engine.lm.model import LanguageModel, read_language_model
from engine.text.characters import BOUNDARY
from workbench.project import ModelFiles
from workbench.project.plugins import load_plugins
from workbench.project.system_files import open_system
from workbench.systems.berkeley import read_berkeley_model
from workbench.systems.loading import build_features

type LanguageModelReader = Callable[[Path], LanguageModel]


def load_language_models(
    files: ModelFiles, read_lm: LanguageModelReader = read_language_model
) -> list[LanguageModel]:
    entries = open_system(files).lms if files.system else []
    berkeley_paths = {entry.path for entry in entries if entry.is_berkeley}
    return [
        read_berkeley_model(path, read_lm) if path in berkeley_paths else read_lm(path)
        for path in files.lms
    ]


def load_features(
    files: ModelFiles,
    weights: Weights,
    lms: list[LanguageModel],
    read_table: Callable[[Path, str], ReorderingTable] = read_reordering_table,
    read_words: Callable[[Path], list[str]] = read_lines,
) -> list[Feature]:
    """Return the feature functions of `files` besides the first of its models `lms`.

    Those that no system names get the names that they have in `weights`.
    """
    system = open_system(files) if files.system else None
    features = build_features(system) if system else []
    for index, model in enumerate(lms[1:], 1):
        if system and system.lms:
            entry = system.lms[index]
            feature = LanguageModelFeature(model, entry.name, entry.unknown_name, entry.scale)
            if entry.unknown_name == "lmunk":  # Travatar's models share that count by default.
                feature.feature_names = (entry.name,)
        else:
            feature = LanguageModelFeature(model, *find_language_model_names(weights, index))
        features.append(feature)
    if files.reordering:
        name, model_type = find_reordering_name(weights), DEFAULT_MODEL_TYPE
        if system and system.reordering:
            name, model_type = system.reordering.name, system.reordering.model_type
        features.append(LexicalReordering(read_table(files.reordering, model_type), name))
    if files.target_text.word_list:
        features.append(WordListFeature(read_words(files.target_text.word_list), BOUNDARY))
    return features + load_plugins(files.plugins)


def describe_features(files: ModelFiles, weights: Weights, grammar: Grammar) -> list[Feature]:
    """Return the `features` of the translator of `files`, without their models and tables.

    They cannot score anything, but have the names, kinds and default weights.
    """
    lms = cast("list[LanguageModel]", [None] * len(files.lms))
    features = load_features(files, weights, lms, _create_empty_table, lambda _: [])
    return features + infer_features(weights, grammar, features)


def _create_empty_table(path: Path, model_type: str) -> ReorderingTable:
    return ReorderingTable(parse_grammar(""), ReorderingModel.parse(model_type))
