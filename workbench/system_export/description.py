"""Reduces a translator to a `SystemModel`, or refuses what no toolkit can hold."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.corpus import Tree
from engine.corpus.pairs import MAX_WORDS
from engine.corpus.parse_forest import ParseForest
from engine.corpus.segments import Segment
from engine.corpus.word_lattice import WordLattice
from engine.features.renaming import add_original_weights
from engine.grammar.conventions import TABLE_FEATURE, TableLimits
from engine.grammar.grammar import Grammar
from engine.grammar.packing import KIND_BITS
from engine.grammar.repack import flatten
from engine.grammar.rule import Rule
from engine.grammar.symbols import Kind
from engine.grammar.weights import DISTORTION_FEATURE
from engine.lm.model import BEGIN, END
from engine.search import Parsing, Translator
from engine.search.translator import Input
from workbench.project import Project
from workbench.system_export.features import describe_features
from workbench.system_export.glue import is_glue_grammar, read_glue
from workbench.system_export.labels import (
    PLAIN_LABEL,
    create_label_joiner,
    flatten_targets,
    join_labels,
    list_source_names,
    unify_labels,
)
from workbench.system_export.model import (
    Copying,
    GlueKind,
    GlueRule,
    ModelKind,
    SystemModel,
    Table,
    UnsupportedModel,
)
from workbench.system_export.tables import find_rule
from workbench.translation.inputs import read_sources


def describe_model(translator: Translator, project: Project) -> SystemModel:
    """Return the model that `translator` applies with the decoder and the input of `project`."""
    grammar, parsing = translator.original, translator.parsing.for_grammar(translator.grammar)
    grammar.verify_all()
    if grammar.shape.has_gaps:
        raise UnsupportedModel("it has no rules with gaps or adjunction")
    sources = _read_inputs(translator, project)
    kind = _find_kind(translator, project, sources)
    weights = add_original_weights(translator.weights, translator.features)
    features = describe_features(translator, weights)
    if features.reorderings and kind is not ModelKind.PHRASE_BASED:
        raise UnsupportedModel("it has lexicalized reordering only in a phrase-based decoder")
    conventions = grammar.provenance.conventions
    model = SystemModel(
        kind=kind,
        tables=(),
        weights=weights,
        penalties=features.penalties,
        copying=Copying(
            _resolve_copy_policy(conventions.copy_policy, kind, parsing),
            features.fallback_score,
            PLAIN_LABEL,
            conventions.drops_copies,
            conventions.keeps_numbers,
            conventions.copy_suffix,
        ),
        max_input_words=conventions.max_input_words,
        language_models=features.language_models,
        reorderings=features.reorderings,
        input_trees=tuple(source for source in sources if isinstance(source, Tree)),
    )
    match kind:
        case ModelKind.PHRASE_BASED:
            model = _add_phrases(model, translator, parsing)
        case ModelKind.STRING_INPUT:
            model = _add_chart_rules(model, translator, parsing, features.glue_rule_score)
        case ModelKind.TREE_INPUT:
            model = _add_tree_rules(model, translator)
    if not model.tables:
        raise UnsupportedModel("it needs rules other than glue")
    if rule := find_rule(model, lambda rules: (rules.sources.lengths == 1)[rules.source_ids]):
        raise UnsupportedModel(f"it has no rules with an empty source side, such as {rule}")
    return model


def _read_inputs(translator: Translator, project: Project) -> list[Input]:
    path = project.decode.input
    sources = [*filter(None, read_sources(path, translator, project)[1])] if path else []
    parses_forests = translator.tree_parser and translator.parsing.forest_threshold
    if parses_forests or any(isinstance(source, ParseForest) for source in sources):
        raise UnsupportedModel("the model translates parse forests, which are not exported")
    if any(isinstance(source, WordLattice) for source in sources):
        raise UnsupportedModel("the model translates lattices, which are not exported")
    if any(isinstance(source, Segment) and source.grammar_paths for source in sources):
        raise UnsupportedModel("the input has per-sentence grammars, which are not exported")
    return sources


def _find_kind(translator: Translator, project: Project, sources: list[Input]) -> ModelKind:
    if translator.get_decoder(project.decode.decoder).supported_rules == "phrases":
        return ModelKind.PHRASE_BASED
    has_trees = translator.tree_parser or not sources or isinstance(sources[0], Tree)
    if has_trees and translator.original.shape.matches_trees:
        return ModelKind.TREE_INPUT
    return ModelKind.STRING_INPUT


def _resolve_copy_policy(policy: str, kind: ModelKind, parsing: Parsing) -> str:
    if kind is not ModelKind.TREE_INPUT:  # The `copy` setting overrides the conventions.
        policy = "none" if not parsing.copy else "default" if policy == "none" else policy
    if policy != "default":
        return policy
    return "all" if kind is ModelKind.STRING_INPUT else "uncovered"


def _add_phrases(model: SystemModel, translator: Translator, parsing: Parsing) -> SystemModel:
    """Add the phrases, and the glue with which a chart decoder concatenates them in order."""
    return replace(
        model,
        tables=tuple(_split_tables(unify_labels(translator.original))),
        glue=tuple(GlueRule(kind, PLAIN_LABEL, 0.0) for kind in (GlueKind.FIRST, GlueKind.NEXT)),
        distortion_weight=model.weights.get(DISTORTION_FEATURE, 0.0),
        distortion_limit=parsing.distortion_limit or 0,
    )


def _add_tree_rules(model: SystemModel, translator: Translator) -> SystemModel:
    grammar = translator.original
    if grammar.shape.target_labels:
        raise UnsupportedModel("it does not match the target labels of tree rules")
    tables = tuple(_split_tables(flatten_targets(grammar)))
    return replace(model, tables=tables, tree_binarization=grammar.provenance.tree_binarization)


def _add_chart_rules(
    model: SystemModel, translator: Translator, parsing: Parsing, glue_rule_score: float
) -> SystemModel:
    grammar, conventions = translator.original, translator.original.provenance.conventions
    if grammar.shape.source_trees or grammar.shape.target_trees:
        grammar = flatten(grammar)
    join = create_label_joiner(grammar)
    copy_label, *other_labels = (join(*labels) for labels in conventions.copy_labels)
    if other_labels and model.copying.policy != "none":
        raise UnsupportedModel(f"it has one label for unknown words, not {len(other_labels) + 1}")
    model = replace(model, copying=model.copying._replace(label=copy_label))
    grammar = join_labels(grammar, join)
    tables, has_markers = (
        _split_tables(grammar, parsing.span_limit or 0),
        conventions.has_sentence_markers,
    )
    if parsing.glue:
        if has_markers:
            raise UnsupportedModel("it does not apply Espalier's glue to sentence markers")
        labels = [
            *list_source_names(grammar, Kind.HEAD),
            *[copy_label] * (model.copying.policy != "none"),
        ]
        glue = _create_default_glue(model, [*dict.fromkeys(labels)], glue_rule_score)
    else:
        goal = join(*translator.forests.get_index("none").patterns.start.labels)
        tables, glue = _separate_glue(model, tables, goal, has_markers)
    model = replace(model, tables=tuple(tables), glue=tuple(glue))
    if any(table.starts_sentence for table in tables):
        raise UnsupportedModel("only its glue rules can be limited to the start of the sentence")
    if rule := find_rule(model, _has_markers):
        raise UnsupportedModel(f"only its glue rules can have sentence markers, unlike {rule}")
    return model


def _split_tables(grammar: Grammar, main_span_limit: int | None = None) -> list[Table]:
    """Return the nonempty tables of `grammar`. Without `main_span_limit`, no span is limited."""
    all_limits = grammar.provenance.conventions.tables or (TableLimits(),)
    if any(limits.variable_span_limit for limits in all_limits):
        raise UnsupportedModel("the model limits the spans of variables (hiero_span_limit)")
    indices = grammar.columns.get_feature_values(grammar.feature_names, TABLE_FEATURE)
    tables = []
    for index, (span_limit, rule_limit, starts_sentence, _) in enumerate(all_limits):
        rows = np.flatnonzero(indices.clip(0, len(all_limits) - 1) == index)
        if index == 0 or main_span_limit is None:
            span_limit = main_span_limit or 0
        if len(rows):
            rules = grammar if len(rows) == len(grammar) else grammar.select(rows)
            span_limit *= span_limit < MAX_WORDS
            tables.append(Table(rules, span_limit, rule_limit, starts_sentence))
    return tables


def _create_default_glue(
    model: SystemModel, labels: list[str], rule_score: float
) -> list[GlueRule]:
    first_score = rule_score + model.penalties.compute_score(0, 0, 1)
    next_score = (
        rule_score + model.penalties.compute_score(0, 0, 2) + model.weights.get("glue", 0.0)
    )
    return [
        *(GlueRule(GlueKind.FIRST, label, first_score) for label in labels),
        *(GlueRule(GlueKind.NEXT, label, next_score) for label in labels),
    ]


def _separate_glue(
    model: SystemModel, tables: list[Table], goal: str, has_markers: bool
) -> tuple[list[Table], list[GlueRule]]:
    """Return the `tables` that are not glue, and the ways in which the others derive `goal`."""

    def score_rule(rule: Rule) -> float:
        counts = len(rule.target.words), len(rule.source.words), rule.rank
        weighted_values = (model.weights.get(name, 0.0) * x for name, x in rule.features.items())
        return float(sum(weighted_values) + model.penalties.compute_score(*counts))

    other_tables, glue_rules = [], list[Rule]()
    for table in tables:
        if not table.span_limit and is_glue_grammar(table.grammar, goal, has_markers):
            glue_rules += table.grammar
        else:
            other_tables.append(table)
    glue = read_glue(glue_rules, goal, has_markers, score_rule)
    grammars = [table.grammar for table in other_tables]
    if glue_rules and any(
        goal in list_source_names(grammar, Kind.VARIABLE) for grammar in grammars
    ):
        raise UnsupportedModel(f"its glue cannot derive {goal}, which other rules have as a child")
    if not has_markers and (
        not glue or any(goal in list_source_names(g, Kind.HEAD) for g in grammars)
    ):
        glue.append(GlueRule(GlueKind.FIRST if glue else GlueKind.WHOLE, goal, 0.0))
    if not glue:
        raise UnsupportedModel(f"it needs glue rules that derive {goal} between sentence markers")
    return other_tables, glue


def _has_markers(grammar: Grammar) -> NDArray[np.bool_]:
    tokens = [
        grammar.names[word] << KIND_BITS | Kind.WORD
        for word in (BEGIN, END)
        if word in grammar.names
    ]
    sources, targets = grammar.sources, grammar.columns.targets
    source_counts = sources.count(np.isin(sources.values, tokens))[grammar.source_ids]
    return source_counts + targets.count(np.isin(targets.values, tokens)) > 0
