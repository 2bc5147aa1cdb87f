"""Writes a tree-to-string or string system for Travatar."""

import re
from dataclasses import replace
from pathlib import Path

from engine.core.files import write_text
from engine.core.progress import Progress
from engine.corpus import Tree
from engine.corpus.pairs import MAX_WORDS
from engine.grammar.dialects.travatar import LABELLED, TREE_TO_STRING
from engine.grammar.merging import concatenate_grammars
from engine.grammar.symbols import Kind
from engine.grammar.weights import FALLBACK_FEATURE
from workbench.system_export import fallbacks, toolkit
from workbench.system_export.glue import build_glue_grammar
from workbench.system_export.labels import list_source_names
from workbench.system_export.language_models import check_language_models, write_language_models
from workbench.system_export.model import ModelKind, Penalties, SystemModel, UnsupportedModel
from workbench.system_export.rule_limits import apply_rule_limit
from workbench.system_export.scoring import ScoredTable, rescore_table
from workbench.system_export.tables import (
    find_empty_target,
    reject_colliding_sources,
    reject_unary_cycles,
    rename_symbols,
    write_tables,
)
from workbench.system_export.toolkit import Toolkit, WrittenSystem, format_number
from workbench.system_export.trees import describe_brackets, escape_brackets, format_tree

_TABLE_NAME, _GLUE_NAME = "rule-table.gz", "glue-table.gz"
_match_builtin_feature = re.compile(r"lm(unk)?\d*|parse").fullmatch


def _check_tree(tree: Tree) -> None:
    for node in range(len(tree)):
        children = list(tree.children(node))
        if len(children) > 1 and any(map(tree.is_word, children)):
            raise UnsupportedModel(
                f"it needs a node above each single word, and a {tree.labels[node]} node of the "
                "input has a word among several children"
            )


def _format_tree(tree: Tree) -> str:
    _check_tree(tree)  # The model has the input's trees, but not those that a parser makes.
    return format_tree(tree, escape_brackets, escape_brackets)


def _check_model(model: SystemModel) -> None:
    toolkit.reject_phrase_reordering(model, "it has no phrase-based decoder")
    fallbacks.reject_dropped_words(model)
    fallbacks.reject_marked_words(model)
    if model.kind is ModelKind.TREE_INPUT:
        _check_tree_rules(model)
    else:
        _check_string_rules(model)
    check_language_models(model, str)


def _check_tree_rules(model: SystemModel) -> None:
    if replace(model.penalties, rule=0.0) != Penalties():
        raise UnsupportedModel("it cannot apply a word or arity penalty to its fallback rules")
    reject_colliding_sources(model, escape_brackets)
    for tree in model.input_trees:
        _check_tree(tree)


def _check_string_rules(model: SystemModel) -> None:
    if limit := max(table.span_limit for table in model.tables):
        raise UnsupportedModel(
            f"it limits the span of a variable, and the model that of a rule, to {limit} words"
        )
    reject_unary_cycles(model)
    if _has_other_heads(model):
        fallbacks.reject_cheap_copies(model)


def _has_other_heads(model: SystemModel) -> bool:
    """Return whether a word may have a rule, but none with the label under which it is copied."""
    heads = {
        label for table in model.tables for label in list_source_names(table.grammar, Kind.HEAD)
    }
    return heads != {model.copying.label}


def _write_model(model: SystemModel, directory: Path, progress: Progress) -> WrittenSystem:
    # Travatar needs the tree rules of each source side together in one file.
    grammar = concatenate_grammars([apply_rule_limit(table, model) for table in model.tables])
    table = rescore_table(grammar, model, Penalties(), _match_builtin_feature)
    write_rules = _write_tree_rules if model.kind is ModelKind.TREE_INPUT else _write_string_rules
    sections, weights = write_rules(table, model, directory, progress)
    weights[FALLBACK_FEATURE] = fallbacks.compute_fallback_score(model, Penalties())
    lm_files = write_language_models(model, directory, str, progress)
    for index, lm in enumerate(model.language_models):
        name, unknown_name = f"lm{index or ''}", f"lmunk{index or ''}"
        lm_files[index] += f"|lm_feat={name},lm_unk_feat={unknown_name}" if index else ""
        weights |= {name: lm.weight, unknown_name: lm.unknown_weight}
    sections |= {
        "lm_file": lm_files,
        "search": ["cp"] * (len(lm_files) > 1),  # The default search takes only one model.
        "weight_vals": [f"{name}={format_number(weight)}" for name, weight in weights.items()],
    }
    text = "".join(
        "\n".join([f"[{key}]", *lines, "\n"]) for key, lines in sections.items() if lines
    )
    write_text(directory / TRAVATAR.configuration_name, text)
    differences = [
        *fallbacks.describe_forced_fallbacks(model, "Travatar"),
        *toolkit.describe_pruned_tables(model.tables),
        *describe_brackets(model),
    ]
    if model.kind is not ModelKind.TREE_INPUT and _has_other_heads(model):
        differences += fallbacks.describe_extra_fallbacks(model, "Travatar")
    if model.language_models and find_empty_target(model):
        differences.append(
            "Some rules have an empty target. Travatar recombines a node's empty translation with "
            "one of words that the language model lacks, and then misscores the sentence or aborts."
        )
    return WrittenSystem({}, differences)


def _write_tree_rules(
    table: ScoredTable, model: SystemModel, directory: Path, progress: Progress
) -> tuple[dict[str, list[str]], dict[str, float]]:
    """Write `table`, and return the sections of the configuration and the weights that it needs."""
    notation = rename_symbols(
        TREE_TO_STRING,
        lambda word, on_source: escape_brackets(word) if on_source else word,
        escape_brackets,
    )
    is_native = model.tree_binarization in TRAVATAR.binarizations
    sections = {
        "tm_file": [_TABLE_NAME],
        "binarize": [model.tree_binarization if is_native else "none"],
        "all_unk": ["true"] * (model.copying.policy == "all"),
    }
    return sections, write_tables([table], directory / _TABLE_NAME, notation, progress)


def _write_string_rules(
    table: ScoredTable, model: SystemModel, directory: Path, progress: Progress
) -> tuple[dict[str, list[str]], dict[str, float]]:
    tables = [table, *fallbacks.build_copy_tables(model, Penalties())]
    glue, goal = build_glue_grammar(model, Penalties(), has_markers=False)
    sections = {
        "tm_file": [_TABLE_NAME, _GLUE_NAME],
        "tm_storage": ["fsm"],
        "hiero_span_limit": [str(MAX_WORDS)] * 2,
        "in_format": ["word"],
        "binarize": ["none"],
        "root_symbol": [goal],
        "unk_symbol": [model.copying.label],
    }
    weights = write_tables(tables, directory / _TABLE_NAME, LABELLED, progress)
    return sections, weights | write_tables([glue], directory / _GLUE_NAME, LABELLED, progress)


TRAVATAR = Toolkit(
    "travatar",
    "Travatar",
    "travatar.ini",
    "travatar -config_file travatar.ini",
    _check_model,
    _write_model,
    str,
    "",
    format_tree=_format_tree,
    binarizations=("none", "left", "right"),
    empty_tree="()",
)
