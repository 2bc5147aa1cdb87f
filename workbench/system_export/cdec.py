"""Writes a string or tree-to-string system for cdec."""

import re
from pathlib import Path

from engine.core.files import write_lines
from engine.core.progress import Progress
from engine.corpus import Tree
from engine.corpus.pairs import MAX_WORDS
from engine.features.toolkit_scales import CDEC_WORD_VALUE
from engine.grammar.dialects.cdec import CDEC as RULES
from engine.grammar.dialects.cdec import CDEC_TREES as TREE_RULES
from workbench.system_export import fallbacks, toolkit
from workbench.system_export.glue import build_glue_grammar
from workbench.system_export.language_models import check_language_models, write_language_models
from workbench.system_export.model import ModelKind, Penalties, SystemModel, UnsupportedModel
from workbench.system_export.rule_limits import apply_rule_limit
from workbench.system_export.scoring import choose_penalties, compute_copy_score, rescore_table
from workbench.system_export.tables import (
    reject_colliding_sources,
    reject_unary_cycles,
    rename_symbols,
    write_tables,
)
from workbench.system_export.toolkit import Toolkit, WrittenSystem, format_number
from workbench.system_export.trees import describe_brackets, escape_brackets, format_tree

_LABEL_ESCAPES = str.maketrans({",": "COMMA", "[": "-LSB-", "]": "-RSB-"})
_WORD_ESCAPES = str.maketrans({"[": "-LSB-", "]": "-RSB-", "|": "-PIPE-"})
_match_rule_syntax = re.compile(r"\[.+\]|\|\|\|").fullmatch
_match_builtin_feature = re.compile(
    r"(Source)?WordPenalty|PassThrough.*|LanguageModel.*|Arity_\d+"
).fullmatch


def _escape_word(word: str) -> str:
    """Escape `word` if cdec would read it as a variable or as the end of a field."""
    return word.translate(_WORD_ESCAPES) if _match_rule_syntax(word) else word


def _escape_tree_word(word: str, on_source: bool = True) -> str:
    return _escape_word(escape_brackets(word) if on_source else word)


def _escape_label(label: str) -> str:
    return escape_brackets(label).translate(_LABEL_ESCAPES)


def _format_tree(tree: Tree) -> str:
    return format_tree(tree, _escape_tree_word, _escape_label)


def _check_model(model: SystemModel) -> None:
    toolkit.reject_phrase_reordering(model, "it has no distortion feature")
    fallbacks.reject_dropped_words(model)
    fallbacks.reject_marked_words(model)
    fallbacks.reject_cheap_copies(model)
    if model.kind is not ModelKind.TREE_INPUT:
        reject_unary_cycles(model)
    elif any(model.penalties.by_rank.values()):
        raise UnsupportedModel("its arity penalty also scores the goal of a tree's forest")
    if len(limits := {table.span_limit for table in model.tables}) > 1:
        listed_limits = " and ".join(str(limit or "none") for limit in sorted(limits))
        raise UnsupportedModel(f"it has one span limit, and the tables have {listed_limits}")
    has_trees = model.kind is ModelKind.TREE_INPUT
    reject_colliding_sources(model, _escape_tree_word if has_trees else _escape_word)
    check_language_models(model, _escape_word)


def _write_model(model: SystemModel, directory: Path, progress: Progress) -> WrittenSystem:
    has_trees = model.kind is ModelKind.TREE_INPUT
    # A tree's fallback rules differ in their numbers of words, so no weight can offset a penalty.
    penalties = model.penalties if has_trees else choose_penalties(model, has_rule_penalty=False)
    native = Penalties(penalties.target_word, model.penalties.source_word)
    if has_trees:
        notation = rename_symbols(TREE_RULES, _escape_tree_word, _escape_label)
    else:
        notation = rename_symbols(RULES, lambda word, _: _escape_word(word), _escape_label)
    tables = [
        rescore_table(apply_rule_limit(table, model), model, native, _match_builtin_feature)
        for table in model.tables
    ]
    weights = write_tables(tables, directory / "grammar.gz", notation, progress)
    settings = [f"formalism={'t2s' if has_trees else 'scfg'}", "grammar=grammar.gz"]
    if not has_trees:
        glue, goal = build_glue_grammar(model, native, has_markers=False)
        weights |= write_tables([glue], directory / "glue-grammar", notation, progress)
        settings += [
            f"scfg_max_span_limit={model.tables[0].span_limit or MAX_WORDS}",
            "scfg_extra_glue_grammar=glue-grammar",
            "scfg_no_hiero_glue_grammar=true",
            f"scfg_default_nt={_escape_label(model.copying.label)}",
            f"goal={goal}",
        ]
    if model.copying.policy != "none":
        settings.append("add_pass_through_rules=true")
        weights["PassThrough"] = compute_copy_score(model, native)
    for name, score in (
        ("WordPenalty", native.target_word),
        ("SourceWordPenalty", native.source_word),
    ):
        if score:
            settings.append(f"feature_function={name}")
            weights[name] = score / CDEC_WORD_VALUE
    file_names = write_language_models(model, directory, _escape_word, progress)
    for index, (lm, file_name) in enumerate(zip(model.language_models, file_names, strict=True)):
        name = f"LanguageModel{index or ''}"
        settings.append(f"feature_function=KLanguageModel {f'-n {name} ' * bool(index)}{file_name}")
        weights |= {name: lm.weight, f"{name}_OOV": lm.unknown_weight}
    write_lines(directory / CDEC.configuration_name, [*settings, "weights=weights"])
    # cdec fails on a file of fewer than five bytes.
    weight_lines = (f"{name} {format_number(weight)}" for name, weight in weights.items())
    write_lines(directory / "weights", ["# Feature weights", *weight_lines])
    differences = [
        *fallbacks.describe_extra_fallbacks(model, "cdec"),
        *toolkit.describe_pruned_tables(model.tables),
        *describe_brackets(model),
    ]
    return WrittenSystem({}, differences)


CDEC = Toolkit(
    "cdec",
    "cdec",
    "cdec.ini",
    "cdec -c cdec.ini",
    _check_model,
    _write_model,
    _escape_word,
    "A word in square brackets has -LSB- and -RSB- for them, and a label has COMMA for a comma.",
    format_tree=_format_tree,
    skips_empty_lines=True,
)
