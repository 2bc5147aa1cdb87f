"""Computes the features of the counted rules, keeps the best rules, and builds a grammar."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from tempfile import gettempdir
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import EspalierError
from engine.core.parallel import map_on_threads
from engine.core.progress import Progress
from engine.core.ragged import Ragged, compute_row_starts
from engine.core.spill import BucketedTable, Spill, Table, concatenate_on_disk, take_rows
from engine.extract import counting, reordering
from engine.extract.counting import assign_ids
from engine.extract.settings import Settings
from engine.extract.smoothing import Discounts
from engine.grammar.grammar import Grammar, RuleColumns, Shape, compute_shape, count_words
from engine.grammar.provenance import Provenance

FEATURES = ("egfp", "fgep", "egfl", "fgel", "p", "w")
_MAX_THREADS = 4
"""Each thread holds one partition in memory."""


def score_instances(
    batches: Iterable[BucketedTable],
    token_texts: list[str],
    provenance: Provenance,
    settings: Settings,
    core_count: int,
    progress: Progress,
    has_orientations: bool,
) -> tuple[Grammar, Grammar | None]:
    """Count and score the rule instances in `batches`, and return their grammar and, if
    `has_orientations`, its reordering table.

    If there are several partitions, the grammar's columns are stored in temporary files.
    """

    def map_parts(function: Any, parts: list[range], stage: str) -> Iterator[Any]:
        return map_on_threads(function, parts, min(core_count, _MAX_THREADS), stage, progress)

    def generate_columns() -> Iterator[list[Ragged]]:
        score_part = partial(_score_part, instances, rules, settings, discounts, has_orientations)
        for sources, starts, rule_columns, reordering_columns in filter(
            None, map_parts(score_part, parts, "Scoring rules")
        ):
            shapes.append(compute_shape(token_texts, sources, starts, rule_columns.targets))
            rules_per_source.append(np.diff(starts))
            yield [sources, *rule_columns, *reordering_columns]

    shapes: list[Shape] = []
    rules_per_source: list[NDArray[Any]] = []
    try:
        with closing(Spill()) as instances, closing(Spill()) as rules:
            for batch in batches:
                instances.add(batch)
            if not len(instances):
                raise EspalierError(
                    "no rule could be extracted: no pair has a rule within the size limits"
                )
            discounts = counting.count_rules(instances, rules, settings.smoothing, map_parts)
            parts = instances.partition_buckets(counting.PART_SIZE)
            joined_columns = (
                concatenate_on_disk(generate_columns())
                if parts[1:]
                else next(generate_columns(), [])
            )
    except OSError as error:
        cause = f"{error.strerror}; set TMPDIR to another directory"
        raise EspalierError(f"cannot count the rules in {gettempdir()}: {cause}") from error
    if not joined_columns:
        raise EspalierError(f"no rule was seen at least {settings.min_count:g} times")
    progress("Indexing rules", 0, 0)
    starts = compute_row_starts(np.concatenate(rules_per_source))
    rule_columns_end = 1 + len(RuleColumns._fields)
    rule_columns = RuleColumns(*joined_columns[1:rule_columns_end])
    grammar = Grammar.assemble(
        token_texts, FEATURES, joined_columns[0], starts, rule_columns, provenance
    )
    grammar = replace(grammar, stored_shape=Shape(*map(any, zip(*shapes, strict=True))))
    if not has_orientations:
        return grammar, None
    # The source sides are distinct, so assembling has kept the order of the rules.
    return grammar, reordering.build_reordering_table(grammar, *joined_columns[rule_columns_end:])


def _score_part(
    instances: Spill,
    counted_rules: Spill,
    settings: Settings,
    discounts: Discounts,
    has_orientations: bool,
    part: range,
) -> tuple[Ragged, NDArray[Any], RuleColumns, Sequence[Ragged]] | None:
    """Return the source sides of partition `part`, the first rule index of each, the rules and, if
    `has_orientations`, their reordering features.

    Return None if `settings` keeps no rule.
    """
    rules = counted_rules.read(part)
    rules = take_rows(rules, np.argsort(rules.pop("serial")))
    _estimate_probabilities(rules, discounts)
    rules = take_rows(rules, _select_rows(rules, settings))
    if not (rule_count := len(rows := rules["row"])):
        return None
    first_rules = np.flatnonzero(np.diff(rules["side"], prepend=-1))
    first_instances = take_rows(instances.read(part, ("targets", "links", "pair")), rows)
    target_lengths = count_words(first_instances["targets"])
    features = _pack_features(
        [*(rules[name] for name in FEATURES[:4]), np.ones(rule_count), target_lengths]
    )
    columns = RuleColumns(
        first_instances["targets"],
        *features,
        _round_columns([rules[name] for name in ("seen", "source_seen", "target_seen")]),
        first_instances["links"],
        Ragged.from_matrix(first_instances["pair"][:, None]),
    )
    sources = instances.read(part, ["sources"])["sources"].take(rows[first_rules])
    reordering_columns = (
        _pack_features(reordering.estimate_orientations(instances, part, rows))
        if has_orientations
        else ()
    )
    return sources, np.append(first_rules, rule_count).astype(np.int32), columns, reordering_columns


def _estimate_probabilities(rules: Table, discounts: Discounts) -> None:
    """Replace the digest columns of `rules` with log probabilities, in place."""
    given, source, rule_counts = rules.pop("given"), rules.pop("source"), rules["seen"]
    rules["side"] = assign_ids(source)
    source_ids = rules["side"] if np.array_equal(given, source) else assign_ids(given)
    rules["source_seen"] = np.bincount(source_ids, rule_counts)[source_ids]
    forward = backward = rule_counts - (rule_discounts := discounts.compute_discounts(rule_counts))
    if discounts.method == "kneser-ney":
        source_discounts, rules_per_source = (
            np.bincount(source_ids, rule_discounts)[source_ids],
            np.bincount(source_ids)[source_ids],
        )
        forward = forward + source_discounts * rules.pop("target_rules") / discounts.rule_count
        backward = backward + rules.pop("target_discount") * rules_per_source / discounts.rule_count
    rules["egfp"] = np.log(forward / rules["source_seen"])
    rules["fgep"] = np.log(backward / rules["target_seen"])


def _select_rows(rules: Table, settings: Settings) -> NDArray[np.intp]:
    """Return the rows of `rules` that `settings` keeps, by source side and descending count.

    Among rules with equal counts, those with higher lexical weights come first.
    """
    rows = np.flatnonzero(rules["seen"] + 1e-6 >= settings.min_count)
    rows = rows[np.argsort(rules["side"][rows], kind="stable")]
    sides, max_rules = rules["side"][rows], settings.keep
    shares_source = np.bincount(sides)[sides] > 1
    competing_rows = rows[shares_source]
    lexical_weights = rules["egfl"][competing_rows] + rules["fgel"][competing_rows]
    rows[shares_source] = competing_rows[
        np.lexsort((-lexical_weights, -rules["seen"][competing_rows], sides[shares_source]))
    ]
    if max_rules is None or max_rules >= len(rows):
        return rows
    return rows[np.append(np.ones(max_rules, bool), sides[max_rules:] != sides[:-max_rules])]


def _pack_features(columns: list[NDArray[Any]]) -> tuple[Ragged, Ragged]:
    """Return the feature IDs and the feature values of rules that have one value per column."""
    values = _round_columns(columns)
    ids = np.tile(np.arange(len(columns), dtype=np.int32), len(values))
    return Ragged(values.starts, ids), values


def _round_columns(columns: list[NDArray[Any]]) -> Ragged:
    """Return `columns` as a matrix that is rounded to six decimals.

    Rounding keeps text formats short, and makes a grammar identical in every format.
    """
    matrix = np.column_stack(columns)
    matrix.round(6, out=matrix)
    matrix += 0.0
    return Ragged.from_matrix(matrix)
