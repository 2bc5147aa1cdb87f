"""Checks, prunes and writes rule tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine.core.files import open_output
from engine.core.progress import Progress
from engine.core.views import Floats
from engine.grammar.dialects.text import TextDialect
from engine.grammar.grammar import Grammar, count_children, count_words
from engine.grammar.rule import Rule
from engine.grammar.symbols import Kind, Symbol
from workbench.system_export.labels import list_source_names
from workbench.system_export.language_models import Escape, reject_collisions
from workbench.system_export.model import SystemModel, UnsupportedModel
from workbench.system_export.scoring import ScoredTable

if TYPE_CHECKING:
    import pyarrow as pa

    from engine.grammar.dialects.rule_batch import RuleBatch

MAX_DENSE_FEATURES = 30
"""A dense file has a column for each feature of any rule, so sparse features are summed instead."""


def list_unary_rules(model: SystemModel) -> list[Rule]:
    """Return a rule for each source side that is a single variable."""
    rules = []
    for grammar in (table.grammar for table in model.tables):
        is_unary = (count_children(grammar.sources) == 1) & (count_words(grammar.sources) == 0)
        rules += [grammar[row] for row in grammar.rule_starts[:-1][is_unary].tolist()]
    return rules


def reject_unary_cycles(model: SystemModel) -> None:
    sorter = TopologicalSorter[str]()
    for rule in list_unary_rules(model):
        sorter.add(rule.source.label, *rule.tails)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        raise UnsupportedModel(f"its parser does not follow the unary cycle {cycle}") from None


def reject_colliding_sources(model: SystemModel, escape: Escape) -> None:
    """Raise `UnsupportedModel` if `escape` gives two source words of `model` the same form."""
    words = {word for table in model.tables for word in list_source_names(table.grammar, Kind.WORD)}
    reject_collisions(ordered_words := sorted(words), map(escape, ordered_words))


def find_rule(
    model: SystemModel, select_rows: Callable[[Grammar], NDArray[np.bool_]]
) -> Rule | None:
    """Return the first rule of `model` for which `select_rows` is true."""
    for table in model.tables:
        if (is_selected := select_rows(table.grammar)).any():
            return table.grammar[int(is_selected.argmax())]
    return None


def find_empty_target(model: SystemModel) -> Rule | None:
    return find_rule(model, lambda grammar: grammar.columns.targets.lengths == 0)


def rename_symbols(
    dialect: TextDialect,
    format_word: Callable[[str, bool], str],
    format_label: Callable[[str], str] = str,
) -> TextDialect:
    """Return `dialect` with words and labels rewritten. `format_word` also receives `on_source`."""

    def format_symbol(symbol: Symbol, on_source: bool) -> str:
        if symbol.kind is Kind.WORD:
            symbol = symbol._replace(name=format_word(symbol.name or "", on_source))
        elif symbol.name:
            other_name = symbol.other_name and format_label(symbol.other_name)
            symbol = symbol._replace(name=format_label(symbol.name), other_name=other_name)
        return dialect.format_symbol(symbol, on_source)

    return replace(dialect, format_symbol=format_symbol)


def write_tables(
    tables: Sequence[ScoredTable], path: Path, dialect: TextDialect, progress: Progress
) -> dict[str, float]:
    """Write `tables` as one file, and return the weights of their features."""
    from engine.grammar.dialects.printer import write_text  # Arrow is slow to import.

    with open_output(path) as stream:
        for table in tables:
            write_text(table.grammar, dialect, stream, progress)
    return collect_weights(tables)


def collect_weights(tables: Sequence[ScoredTable]) -> dict[str, float]:
    return {name: weight for table in tables for name, weight in table.weights.items()}


def with_dense_scores(
    dialect: TextDialect,
    names: Sequence[str],
    convert_scores: Callable[[Floats], Floats],
    format_other_fields: Callable[[RuleBatch], list[pa.Array]],
    trim: bool = False,
) -> TextDialect:
    """Return `dialect` with one unnamed score for each of `names`, after `convert_scores`.

    With `trim`, trailing empty fields are omitted.
    """

    def format_lines(batch: RuleBatch) -> pa.Array:
        scores = convert_scores(np.column_stack([*map(batch.get_feature_values, names)]))
        return batch.join_fields(
            batch.format_matrix(scores), *format_other_fields(batch), trim=trim
        )

    return replace(dialect, format_lines=format_lines)
