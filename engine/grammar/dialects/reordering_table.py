"""Writes a lexicalized reordering table in Moses' format.

le chat ||| the cat ||| 0.6 0.2 0.2 0.2 0.2 0.6
"""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from engine.core.errors import EspalierError
from engine.core.files import FilePath, open_output
from engine.core.progress import Progress, ignore_progress
from engine.grammar.dialects import moses
from engine.grammar.grammar import Grammar

if TYPE_CHECKING:
    import pyarrow as pa

    from engine.grammar.dialects.rule_batch import RuleBatch


def write_reordering_table(
    table: Grammar,
    path: FilePath,
    *,
    with_targets: bool = True,
    progress: Progress = ignore_progress,
) -> None:
    """Write `table`, whose features are the log probabilities `reordering_0` on, to `path`.

    A model that depends on the source phrase alone is written without `with_targets`.
    """
    from engine.grammar.dialects.printer import write_text  # Arrow is slow to import.

    names = list(table.feature_names)
    if not (table.shape.is_phrasal and names and set(names) == set(_list_score_names(table))):
        raise EspalierError(
            "a reordering table must have phrase pairs whose features are reordering_0, "
            f"reordering_1 and so on; the features of table are {', '.join(names) or 'none'}"
        )
    table.verify_all()
    with open_output(path) as stream:
        format_lines = partial(_format_lines, with_targets=with_targets)
        write_text(table, replace(moses.PHRASES, format_lines=format_lines), stream, progress)


def _list_score_names(table: Grammar) -> list[str]:
    return [f"reordering_{index}" for index in range(len(table.feature_names))]


def _format_lines(batch: RuleBatch, with_targets: bool) -> pa.Array:
    logs = np.column_stack([*map(batch.get_feature_values, _list_score_names(batch.grammar))])
    are_rounded = batch.grammar.provenance.origin == "extracted"
    scores = batch.format_matrix(moses.convert_to_probabilities(logs, are_rounded))
    if with_targets:
        return batch.join_fields(scores)
    return batch.concatenate(batch.format_sources(), " ||| ", scores)
