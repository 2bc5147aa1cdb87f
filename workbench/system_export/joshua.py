"""Writes a chart system for Joshua."""

from dataclasses import replace
from pathlib import Path

from engine.core.escapes import JOSHUA_ESCAPES
from engine.core.files import write_lines
from engine.core.progress import Progress
from engine.corpus.pairs import MAX_WORDS
from engine.features.toolkit_scales import CDEC_WORD_VALUE, UNKNOWN_WORD_VALUE
from engine.grammar.dialects import cdec as dialect
from engine.grammar.symbols import Kind, Symbol
from workbench.system_export import fallbacks, toolkit
from workbench.system_export.glue import build_glue_grammar
from workbench.system_export.language_models import check_language_models, write_language_models
from workbench.system_export.model import ModelKind, SystemModel, UnsupportedModel
from workbench.system_export.rule_limits import apply_rule_limit
from workbench.system_export.scoring import (
    OFFSET_FEATURE,
    ScoredTable,
    choose_penalties,
    rescore_table,
)
from workbench.system_export.tables import (
    MAX_DENSE_FEATURES,
    find_empty_target,
    reject_colliding_sources,
    reject_unary_cycles,
    with_dense_scores,
    write_tables,
)
from workbench.system_export.toolkit import Toolkit, WrittenSystem, format_number

_COPY_SUFFIX = "_OOV"
_ESCAPES = str.maketrans(JOSHUA_ESCAPES)


def _escape_word(word: str) -> str:
    return word.translate(_ESCAPES)


def _check_model(model: SystemModel) -> None:
    if model.kind is ModelKind.TREE_INPUT:
        raise UnsupportedModel("it does not match input trees")
    toolkit.reject_phrase_reordering(
        model, "its distortion feature also scores a jump to the end of the sentence"
    )
    fallbacks.reject_dropped_words(model)
    if model.copying.suffix != _COPY_SUFFIX:
        fallbacks.reject_marked_words(model)
    fallbacks.reject_cheap_copies(model)
    reject_unary_cycles(model)
    if rule := find_empty_target(model):
        raise UnsupportedModel(f"it reads an empty target as a word, as in the rule {rule}")
    reject_colliding_sources(model, _escape_word)
    check_language_models(model, _escape_word)


def _write_model(model: SystemModel, directory: Path, progress: Progress) -> WrittenSystem:
    native = choose_penalties(model, has_rule_penalty=False)
    settings, feature_sources = [], {}
    weights = {
        "OOVPenalty": fallbacks.compute_fallback_score(model, native) / UNKNOWN_WORD_VALUE,
        "WordPenalty": native.target_word / CDEC_WORD_VALUE,
    }

    def write_table(table: ScoredTable, owner: str, name: str, span_limit: int) -> None:
        columns = table.weights or {OFFSET_FEATURE: 1.0}
        notation = with_dense_scores(
            replace(dialect.JOSHUA, format_symbol=_format_symbol),
            [*columns],
            lambda scores: 0 - scores,
            lambda batch: [batch.format_links()],
            trim=True,
        )
        write_tables([table], directory / name, notation, progress)
        settings.append(f"tm = thrax -owner {owner} -maxspan {span_limit} -path {name}")
        for index, (feature, weight) in enumerate(columns.items()):
            weights[f"tm_{owner}_{index}"] = weight
            feature_sources[f"tm_{owner}_{index}"] = feature

    for index, table in enumerate(model.tables):
        grammar, suffix = apply_rule_limit(table, model), index or ""
        scored = rescore_table(grammar, model, native, max_feature_count=MAX_DENSE_FEATURES)
        write_table(scored, f"pt{suffix}", f"grammar{suffix}.gz", table.span_limit or MAX_WORDS)
    glue, goal = build_glue_grammar(model, native, has_markers=True)
    write_table(glue, "glue", "glue-grammar", -1)
    names = write_language_models(model, directory, _escape_word, progress)
    for index, (lm, name) in enumerate(zip(model.language_models, names, strict=True)):
        options = f"-lm_type kenlm -lm_order {lm.model.order} -lm_file {name}"
        weights[f"lm_{index}"] = lm.weight
        if lm.unknown_weight:
            options += " -oov_feature"
            weights[f"lm_{index}_oov"] = lm.unknown_weight
        settings.append(f"feature-function = LanguageModel {options}")
    settings += [
        "feature-function = OOVPenalty",
        "feature-function = WordPenalty",
        f"goal-symbol = {goal}",
        f"default-non-terminal = {model.copying.label}",
        "num-translation-options = 0",
        f"maxlen = {model.max_input_words or MAX_WORDS}",
        f"mark-oovs = {'true' if model.copying.suffix else 'false'}",
        "top-n = 1",  # With 0, the output keeps its escapes.
        "output-format = %s",
        "",
        *(f"{name} {format_number(weight)}" for name, weight in weights.items()),
    ]
    write_lines(directory / JOSHUA.configuration_name, settings)
    differences = [
        *fallbacks.describe_forced_fallbacks(model, "Joshua"),
        *fallbacks.describe_extra_fallbacks(model, "Joshua"),
        *toolkit.describe_pruned_tables(model.tables),
    ]
    return WrittenSystem(feature_sources, differences)


def _format_symbol(symbol: Symbol, on_source: bool) -> str:
    """Unlike the dialect, accept a word such as -lsb-, which is the same in the input."""
    if symbol.kind is Kind.WORD:
        return f" {_escape_word(symbol.name or '')}"
    return dialect.JOSHUA.format_symbol(symbol, on_source)


JOSHUA = Toolkit(
    "joshua",
    "Joshua",
    "joshua.config",
    "joshua -c joshua.config",
    _check_model,
    _write_model,
    _escape_word,
    "The rules and the language model have -lsb-, -rsb- and -pipe- for [, ] and |.",
    escapes_output=False,
)
