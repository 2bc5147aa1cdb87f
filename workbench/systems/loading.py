"""Reads the files of a system into the grammar, the features and the weights of a translator."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.core.errors import InputError
from engine.core.files import read_lines, split_tokens
from engine.core.progress import Progress
from engine.core.ragged import Ragged
from engine.core.vocabulary import Vocabulary
from engine.features import (
    Feature,
    RenamedFeature,
    RuleFeature,
)
from engine.grammar import Grammar, Rule, parse_grammar, read_grammar, read_weights
from engine.grammar.dialects.moses import MIN_LOG_PROBABILITY, get_score_name
from engine.grammar.dialects.text import UnnamedValue
from engine.grammar.merging import add_rule_feature, merge_grammars
from engine.grammar.packing import KIND_BITS
from engine.grammar.provenance import Provenance
from engine.grammar.symbols import Kind
from engine.grammar.weights import DISTORTION_FEATURE, FALLBACK_FEATURE
from engine.lm.model import END
from workbench.systems.records import System, Table


class CopyPenalty(RuleFeature):
    """Gives a copied word the value of its target label in `values`."""

    def __init__(self, name: str, values: Mapping[str, float]) -> None:
        self.feature_names, self._values = (name,), values

    def score_rule(self, rule: Rule) -> Mapping[str, float]:
        is_copy = FALLBACK_FEATURE in rule.features
        return {self.feature_names[0]: self._values[rule.target.label]} if is_copy else {}


def load_system_grammar(system: System, progress: Progress) -> Grammar:
    """Return the rules of all the tables of `system`, with its conventions and its goal."""
    if not system.tables:
        raise InputError(system.path, None, "the system has no grammar")
    tables = [_read_table(table, system, progress) for table in system.tables]
    has_source_labels = system.toolkit == "Joshua"
    conventions = system.conventions._replace(
        tables=tuple(table.limits for table in system.tables),
        copy_labels=tuple(
            (label if has_source_labels else system.default_label, label)
            for label in _read_copy_values(system) or [system.default_label]
        ),
    )
    start = system.start or (_find_goal(tables, system) if conventions.has_sentence_markers else ())
    provenance = Provenance("imported", system.tree_binarization or "none", start)
    return replace(merge_grammars(tables), provenance=provenance).with_conventions(conventions)


def _read_table(table: Table, system: System, progress: Progress) -> Grammar:
    if isinstance(table.source, str):
        grammar = parse_grammar(table.source, table.dialect)
    else:
        grammar = read_grammar(table.source, table.dialect, progress=progress)
        if table.dialect.variants[-1].unnamed_value == UnnamedValue.FACTOR:
            grammar = _convert_moses_scores(grammar, table, system)
    for name, value in table.added_features.items():
        grammar = add_rule_feature(grammar, name, value)
    return grammar


def _convert_moses_scores(grammar: Grammar, table: Table, system: System) -> Grammar:
    """Return `grammar` with the feature names of `table`, and without the implied `p` and `w`."""
    names, count = grammar.feature_names, len(table.dense_names)
    dense_names = {get_score_name(index): name for index, name in enumerate(table.dense_names)}
    if count and len(grammar) and (get_score_name(count) in names or dense_names.keys() - names):
        assert isinstance(table.source, Path)
        cause = f"num-features is {count}, but {table.source.name} has another number of scores"
        raise InputError(system.path, system.lines_by_path.get(table.source), cause)
    new_names = Vocabulary()
    new_ids = [
        -1 if name in ("p", "w") else new_names[dense_names.get(name, table.sparse_prefix + name)]
        for name in names
    ]
    ids, values = grammar.columns.feature_ids, grammar.columns.feature_values
    is_dense = np.array([name in dense_names for name in names], bool)[ids.values]
    scores = np.where(is_dense, np.maximum(values.values, MIN_LOG_PROBABILITY), values.values)
    ids = Ragged(ids.starts, np.array(new_ids, np.int32)[ids.values])
    kept_ids = ids.where(is_kept := ids.values >= 0)
    columns = grammar.columns._replace(
        feature_ids=kept_ids, feature_values=Ragged(kept_ids.starts, scores[is_kept])
    )
    return replace(grammar, feature_names=new_names.strings, columns=columns)


def _find_goal(tables: list[Grammar], system: System) -> tuple[str, ...]:
    """Return the labels at the head of the rules that end a sentence."""
    goals = set()
    for grammar in tables:
        token = grammar.names.get(END, -1) << KIND_BITS | Kind.WORD
        for side in np.flatnonzero(grammar.sources.count(grammar.sources.values == token)):
            for row in range(*grammar.rule_starts[side : side + 2]):
                goals.add(tuple(rule_side.label for rule_side in grammar[row].sides))
    if len(goals) != 1:
        cause = f"the glue rules with {END} must have one left-hand side, found {len(goals)}"
        raise InputError(system.path, None, cause)
    return goals.pop()


def _read_copy_values(system: System) -> dict[str, float]:
    """Return the log probability of each label of a copied word, if the system has any."""
    probabilities = dict(system.copy_probabilities)
    if path := system.unknown_labels_path:
        for line_number, line in enumerate(read_lines(path), 1):
            try:
                label, text = split_tokens(line) or ("", "0")
                probabilities[label.strip("[]")] = float(text)
            except ValueError:
                cause = f"expected a label and its probability, found {line[:40]!r}"
                raise InputError(path, line_number, cause) from None
    return {
        label: max(math.log(value), MIN_LOG_PROBABILITY) if value > 0 else MIN_LOG_PROBABILITY
        for label, value in probabilities.items()
        if label
    }


def build_features(system: System) -> list[Feature]:
    """Return the features of `system` besides its further language models and its reordering."""
    features = list(system.features)
    renamings = []
    if system.copy_feature and (values := _read_copy_values(system)):
        features.append(CopyPenalty(system.copy_feature[0], values))
        renamings.append((FALLBACK_FEATURE, system.copy_feature[0], 0.0))
    elif system.copy_feature:
        renamings.append((FALLBACK_FEATURE, *system.copy_feature))
    for lm in system.lms[:1]:
        renamings.append(("lm", lm.name, lm.scale))
        # A toolkit that does not count unknown words should not report them either.
        renamings.append(("lmunk", lm.unknown_name or lm.name, float(bool(lm.unknown_name))))
    return features + [RenamedFeature(*item) for item in renamings if item[0] != item[1]]


def load_system_weights(system: System, path: Path | None) -> dict[str, float]:
    """Return the weights of `system` with those in `path`. A feature that has none gets 0."""
    names = [name for lm in system.lms for name in (lm.name, lm.unknown_name) if name]
    names += [name for feature in system.features for name in feature.feature_names]
    names += [system.copy_feature[0] if system.copy_feature else FALLBACK_FEATURE]
    has_distortion = any(isinstance(feature, RenamedFeature) for feature in system.features)
    names += [DISTORTION_FEATURE] * (system.is_phrase_based and not has_distortion)
    file_weights = read_weights(path, keeps_names=True) if path else {}
    # Joshua's configuration overrides its own weights file. Any other file overrides both.
    overrides = system.weights if path == system.weights_path else file_weights
    return dict.fromkeys(names, 0.0) | system.weights | file_weights | overrides
