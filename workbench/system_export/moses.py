"""Writes a phrase-based or chart system that both Moses and Moses2 read."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.core.escapes import escape_moses
from engine.core.files import write_text
from engine.core.progress import Progress
from engine.core.ragged import Ragged
from engine.core.views import Floats
from engine.corpus.pairs import MAX_WORDS
from engine.features.reordering_table import REORDERING_FEATURE, ReorderingModel, ReorderingTable
from engine.features.toolkit_scales import MOSES_LM_SCALE, UNKNOWN_WORD_VALUE
from engine.grammar.dialects import moses as dialect
from engine.grammar.dialects.reordering_table import write_reordering_table
from engine.grammar.dialects.text import TextDialect
from engine.grammar.grammar import count_words
from engine.grammar.symbols import Kind, Symbol
from engine.lm.model import BEGIN, END
from workbench.system_export import fallbacks, toolkit
from workbench.system_export.glue import build_glue_grammar
from workbench.system_export.labels import PLAIN_LABEL
from workbench.system_export.language_models import check_language_models, write_language_models
from workbench.system_export.model import (
    ModelKind,
    Penalties,
    SystemModel,
    UnsupportedModel,
)
from workbench.system_export.rule_limits import apply_rule_limit
from workbench.system_export.scoring import (
    OFFSET_FEATURE,
    ScoredTable,
    choose_penalties,
    rescore_table,
)
from workbench.system_export.tables import (
    MAX_DENSE_FEATURES,
    collect_weights,
    find_empty_target,
    list_unary_rules,
    with_dense_scores,
    write_tables,
)
from workbench.system_export.toolkit import Toolkit, WrittenSystem, format_number

_MAX_LOG = 85
"""Moses reads a probability in single precision, which holds up to about e to this power."""
_USUAL_COLUMNS = ("fgep", "fgel", "egfp", "egfl")
_FACTORS = "input-factor=0 output-factor=0"
_DEFAULT_MAX_PHRASE_LENGTH = 20


class _Configuration:
    def __init__(self) -> None:
        self.sections: dict[str, list[object]] = {"input-factors": [0]}
        self.features: list[object] = []
        self.weights: list[object] = []
        self.feature_sources: dict[str, str] = {}

    def append(self, section: str, value: object) -> None:
        self.sections.setdefault(section, []).append(value)

    def add_feature(self, kind: str, name: str, weights: Sequence[float], *options: str) -> None:
        self.features.append(" ".join([kind, f"name={name}", *options]))
        self.weights.append(" ".join([f"{name}=", *map(format_number, weights)]))

    def format(self) -> str:
        sections = self.sections | {"feature": self.features, "weight": self.weights}
        return "\n".join(
            "".join(f"{line}\n" for line in (f"[{key}]", *values))
            for key, values in sections.items()
        )


def _check_model(model: SystemModel) -> None:
    if model.kind is ModelKind.TREE_INPUT:
        raise UnsupportedModel("its phrase-based and chart decoders do not match input trees")
    if unary_rules := list_unary_rules(model):
        raise UnsupportedModel(f"its chart decoder ignores a unary rule, such as {unary_rules[0]}")
    if not (model.copying.keeps_numbers and model.copying.policy == "uncovered"):
        fallbacks.reject_dropped_words(model)
    fallbacks.reject_marked_words(model)
    # Moses2 has no count of unknown words.
    check_language_models(model, escape_moses, shifts_unknown=True)


def _write_model(model: SystemModel, directory: Path, progress: Progress) -> WrittenSystem:
    configuration, native = _Configuration(), choose_penalties(model, has_rule_penalty=True)
    fallback_weight = fallbacks.compute_fallback_score(model, native) / UNKNOWN_WORD_VALUE
    configuration.add_feature("UnknownWordPenalty", "UnknownWordPenalty0", [fallback_weight])
    configuration.add_feature("WordPenalty", "WordPenalty0", [-native.target_word])
    configuration.add_feature("PhrasePenalty", "PhrasePenalty0", [native.rule])
    if model.copying.drops_words:
        configuration.append("drop-unknown", 1)
    _write_tables(model, native, directory, configuration, progress)
    if model.kind is ModelKind.PHRASE_BASED:
        _configure_phrase_search(model, directory, configuration, progress)
    else:
        configuration.append("search-algorithm", 3)
        configuration.append("non-terminals", PLAIN_LABEL)
    names = write_language_models(model, directory, escape_moses, progress, shifts_unknown=True)
    for index, (lm, name) in enumerate(zip(model.language_models, names, strict=True)):
        options = "factor=0", f"path={name}", f"order={lm.model.order}"
        configuration.add_feature("KENLM", f"LM{index}", [lm.weight / MOSES_LM_SCALE], *options)
    write_text(directory / MOSES.configuration_name, configuration.format())
    return WrittenSystem(configuration.feature_sources, _list_differences(model))


def _write_tables(
    model: SystemModel,
    native: Penalties,
    directory: Path,
    configuration: _Configuration,
    progress: Progress,
) -> None:
    is_chart = model.kind is not ModelKind.PHRASE_BASED
    notation = _create_chart_dialect(model.copying.label) if is_chart else dialect.PHRASES

    def write_table(parts: list[ScoredTable], name: str, span_limit: int, rule_limit: int) -> None:
        index = len(configuration.sections.get("mapping", ()))
        columns = _write_scores(parts, directory / name, notation, progress)
        options = f"num-features={len(columns)}", f"path={name}", f"table-limit={rule_limit}"
        feature = f"TranslationModel{index}"
        weights = [*columns.values()]
        configuration.add_feature("PhraseDictionaryMemory", feature, weights, *options, _FACTORS)
        configuration.feature_sources[feature] = ", ".join(columns)
        configuration.append("mapping", f"{index} T {index}")
        if is_chart:
            configuration.append("max-chart-span", span_limit or MAX_WORDS + 2)

    for index, table in enumerate(model.tables):
        is_pruned = _needs_pruning(model, index)
        grammar = apply_rule_limit(table, model) if is_pruned else table.grammar
        parts = [rescore_table(grammar, model, native, max_feature_count=MAX_DENSE_FEATURES)]
        parts += fallbacks.build_copy_tables(model, native) if index == 0 else []
        name = f"{'rule' if is_chart else 'phrase'}-table{index or ''}.gz"
        write_table(parts, name, table.span_limit, 0 if is_pruned else table.rule_limit)
    if is_chart:
        write_table([build_glue_grammar(model, native, True).table], "glue-grammar", 0, 0)


def _needs_pruning(model: SystemModel, table_index: int) -> bool:
    """Return whether the table gets copying rules, which Moses' own limit would count."""
    return table_index == 0 and model.copying.policy == "all"


def _write_scores(
    parts: list[ScoredTable], path: Path, notation: TextDialect, progress: Progress
) -> dict[str, float]:
    """Write `parts` to `path`, and return the description and the weight of each column."""
    weights = collect_weights(parts) or {OFFSET_FEATURE: 1.0}
    names = [name for name in dict.fromkeys([*_USUAL_COLUMNS, *weights]) if name in weights]
    divisors = [_compute_divisor(parts, name) for name in names]

    def convert_scores(scores: Floats) -> Floats:
        logs = scores / divisors
        return np.where(
            logs == dialect.MIN_LOG_PROBABILITY, 0.0, dialect.convert_to_probabilities(logs, True)
        )

    notation = with_dense_scores(
        notation,
        names,
        convert_scores,
        lambda batch: [batch.format_links(), batch.format_counts(reverse=True)],
    )
    write_tables(parts, path, notation, progress)
    return {
        name if divisor == 1 else f"{name} / {divisor}": weights[name] * divisor
        for name, divisor in zip(names, divisors, strict=True)
    }


def _compute_divisor(parts: list[ScoredTable], name: str) -> int:
    """Return the number that brings the values of feature `name` into the range of Moses' logs."""
    grammars = (part.grammar for part in parts)
    values = np.concatenate([g.columns.get_feature_values(g.feature_names, name) for g in grammars])
    if np.abs(values[values != dialect.MIN_LOG_PROBABILITY]).max(initial=0) <= _MAX_LOG:
        return 1
    return math.ceil(np.abs(values).max() / _MAX_LOG)


def _create_chart_dialect(copy_label: str) -> TextDialect:
    """Return a notation with target labels only, in which a copied word is an X, as in Moses."""
    swapped_labels = {copy_label: PLAIN_LABEL, PLAIN_LABEL: copy_label}

    def format_symbol(symbol: Symbol, on_source: bool) -> str:
        if symbol.kind is Kind.WORD and symbol.name in (BEGIN, END):
            return f" {symbol.name}"
        if symbol.kind is not Kind.WORD and symbol.name:
            labels = PLAIN_LABEL, swapped_labels.get(symbol.name, symbol.name)
            name, other_name = labels if on_source else labels[::-1]
            symbol = symbol._replace(name=name, other_name=other_name)
        return dialect.RULES.format_symbol(symbol, on_source)

    return replace(dialect.RULES, format_symbol=format_symbol)


def _configure_phrase_search(
    model: SystemModel, directory: Path, configuration: _Configuration, progress: Progress
) -> None:
    configuration.append("search-algorithm", 1)
    configuration.append("distortion-limit", model.distortion_limit)
    max_length = max(count_words(table.grammar.sources).max() for table in model.tables)
    if max_length > _DEFAULT_MAX_PHRASE_LENGTH:
        configuration.append("max-phrase-length", max_length)
    configuration.add_feature("Distortion", "Distortion0", [model.distortion_weight])
    for index, (table, weights) in enumerate(model.reorderings):
        name = f"reordering-table{index or ''}.gz"
        _write_reordering(table, directory / name, progress)
        model_type = _format_reordering_type(table.model)
        options = f"num-features={len(weights)}", f"type={model_type}", f"path={name}"
        feature = f"LexicalReordering{index}"
        configuration.add_feature("LexicalReordering", feature, weights, *options, _FACTORS)


def _write_reordering(table: ReorderingTable, path: Path, progress: Progress) -> None:
    pairs, score_count = table.pairs, table.model.score_count
    pairs.verify_all()
    values, columns = pairs.columns.feature_values, np.arange(score_count, dtype=np.int32)
    scores = values.values[values.starts[:-1, np.newaxis] + columns]
    pairs = replace(
        pairs,
        feature_names=[f"{REORDERING_FEATURE}_{column}" for column in columns],
        columns=pairs.columns._replace(
            feature_ids=Ragged.from_matrix(np.tile(columns, (len(pairs), 1))),
            feature_values=Ragged.from_matrix(scores),
        ),
    )
    write_reordering_table(
        pairs, path, with_targets=table.model.depends_on_target, progress=progress
    )


def _format_reordering_type(model: ReorderingModel) -> str:
    direction = "forward" if model.has_forward else "backward"
    direction = "bidirectional" if model.has_backward and model.has_forward else direction
    return f"wbe-{model.orientations}-{direction}-{'fe' if model.depends_on_target else 'f'}-allff"


def _list_differences(model: SystemModel) -> list[str]:
    differences = fallbacks.describe_forced_fallbacks(model, "Moses")
    differences += toolkit.describe_pruned_tables(
        table for index, table in enumerate(model.tables) if _needs_pruning(model, index)
    )
    if any(lm.unknown_weight for lm in model.language_models):
        differences.append(
            "The weight of a language model's unknown words is included in its probability of "
            "<unk>. Scores are equal under the present weights."
        )
    if not all(reordering.table.model.depends_on_target for reordering in model.reorderings):
        differences.append("Moses2 cannot read a reordering table of type f; use Moses.")
    if model.copying.drops_words:
        differences.append("Moses2 ignores [drop-unknown]; use Moses.")
    if model.kind is ModelKind.PHRASE_BASED and find_empty_target(model):
        differences.append(
            "Moses2 omits the language model's score of </s> if the last phrase has an empty "
            "target. Moses needs -phrase-drop-allowed for such phrases."
        )
    return differences


MOSES = Toolkit(
    "moses",
    "Moses",
    "moses.ini",
    "moses2 -f moses.ini",
    _check_model,
    _write_model,
    escape_moses,
    "The characters & | < > ' \" [ ] are escaped in all files and in the output, as Moses' "
    "tokenizer escapes them.",
)
