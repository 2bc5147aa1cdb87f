"""Several grammars as one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.core.ragged import Ragged, compute_row_starts
from engine.core.vocabulary import Vocabulary
from engine.grammar.conventions import TABLE_FEATURE
from engine.grammar.grammar import Grammar, RuleColumns, Shape
from engine.grammar.normalization import renumber_names


def concatenate_grammars(grammars: Sequence[Grammar]) -> Grammar:
    """Return the grammar of all the rules of `grammars`, with the provenance of the first."""
    first, *others = grammars
    if not others:
        return first
    for grammar in grammars:
        grammar.verify_all()
    names, features = Vocabulary(first.name_texts), Vocabulary(first.feature_names)
    sources, columns = [first.sources], [first.columns]
    for grammar in others:
        sources.append(renumber_names(grammar.sources, grammar.name_texts, names))
        new_ids = np.array([features[name] for name in grammar.feature_names], np.int32)
        ids, targets = grammar.columns.feature_ids, grammar.columns.targets
        columns.append(
            grammar.columns._replace(
                targets=renumber_names(targets, grammar.name_texts, names),
                feature_ids=Ragged(ids.starts, new_ids[ids.values]),
            )
        )
    combined = Grammar.assemble(
        names.strings,
        features.strings,
        Ragged.concatenate(sources),
        compute_row_starts(np.concatenate([np.diff(grammar.rule_starts) for grammar in grammars])),
        RuleColumns(*map(Ragged.concatenate, zip(*columns, strict=True))),
        first.provenance._replace(
            sign_unknown=any(grammar.provenance.sign_unknown for grammar in grammars)
        ),
    )
    shapes = (grammar.shape for grammar in grammars)
    return replace(combined, stored_shape=Shape(*map(max, *shapes, strict=True)))


def merge_grammars(grammars: Sequence[Grammar], first_table: int = 0) -> Grammar:
    """Concatenate `grammars`, and record each one's index, from `first_table` on, in its rules."""
    return concatenate_grammars(
        [
            add_rule_feature(grammar, TABLE_FEATURE, index) if index else grammar  # 0 is implied.
            for index, grammar in enumerate(grammars, first_table)
        ]
    )


def add_rule_feature(grammar: Grammar, name: str, value: float) -> Grammar:
    """Return `grammar` with the feature `name` at `value` as the last feature of every rule."""
    grammar.verify_all()
    names = Vocabulary(grammar.feature_names)

    def append_to_rows(column: Ragged, item: float) -> Ragged:
        starts = column.starts + np.arange(len(grammar) + 1, dtype=np.int32)
        return Ragged(starts, np.insert(column.values, column.starts[1:], item))

    columns = grammar.columns._replace(
        feature_ids=append_to_rows(grammar.columns.feature_ids, names[name]),
        feature_values=append_to_rows(grammar.columns.feature_values, value),
    )
    return replace(grammar, feature_names=names.strings, columns=columns)
