"""Aggregates rule instances into distinct rules with their counts, one partition at a time.

A side is identified by a 64-bit digest. Instances are partitioned by `given`, which is the source
side, without its labels if the input will have none. A partition therefore contains all rules with
the same source. The target totals need a second partitioning, by target, after which the rules
return to their original partitions.

The columns `seen`, `source_seen` and `target_seen` hold the counts of a rule and of its sides. For
Kneser-Ney, `target_rules` and `target_discount` hold a target's number of rules and its total
discount.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.core.ragged import Ragged
from engine.core.spill import BucketedTable, Spill, Table, take_rows
from engine.extract.instances import Instances
from engine.extract.smoothing import MAX_DISCOUNT_COUNT, Discounts, compute_counts_of_counts
from engine.grammar.packing import KIND_MASK
from engine.grammar.repack import invert_rows
from engine.grammar.symbols import Kind

PART_SIZE = 750_000

PartMapper = Callable[[Callable[[range], Any], list[range], str], Iterator[Any]]
"""Maps a function over partitions, and reports progress under a stage name."""

_NUMERIC_COLUMNS = ("source", "given", "target", "seen", "serial", "egfl", "fgel")
_COUNT_SCALE = 2.0**30
"""Counts are multiples of the inverse of this, so that their sums are exact in any order."""


def tabulate_instances(
    instances: Instances, first_pair: int, invert: bool, extra_columns: Table
) -> BucketedTable:
    """Return `instances` and `extra_columns` as a table that is bucketed by `given`.

    `first_pair` is the index of the batch's first pair. If `invert` is true, the sides of each
    instance are swapped first.
    """
    sources, targets, links = invert_rows(*instances.get_rows()) if invert else instances.get_rows()
    egfl, fgel = (instances.target_weights, instances.source_weights)[:: -1 if invert else 1]
    table: Table = {
        "source": (digests := sources.compute_digests()),
        "given": _strip_labels(sources).compute_digests() if invert else digests,
        "target": targets.compute_digests(),
        "seen": np.round(_COUNT_SCALE / instances.group_sizes.array()) / _COUNT_SCALE,
        "serial": np.arange(len(instances)) + (first_pair << 32),
        "egfl": egfl.array(),
        "fgel": fgel.array(),
        "sources": sources,
        "targets": targets,
        "links": links,
        "pair": instances.pair_indices.array(),
        **extra_columns,
    }
    return BucketedTable.from_table(table, table["given"])


def count_rules(instances: Spill, rules: Spill, smoothing: str, map_parts: PartMapper) -> Discounts:
    """Write the distinct rules of `instances` to `rules`, and return the `smoothing` discounts.

    A rule's `row` is that of its first instance within its partition of `instances`.
    """

    def merge_part(part: range) -> tuple[BucketedTable, NDArray[Any]]:
        table = _merge_instances(instances.read(part, _NUMERIC_COLUMNS))
        return BucketedTable.from_table(table, table["target"]), compute_counts_of_counts(
            table["seen"]
        )

    def add_target_totals(part: range) -> BucketedTable:
        table = by_target.read(part)
        target_ids, rule_counts = assign_ids(table.pop("target")), table["seen"]
        table["target_seen"] = np.bincount(target_ids, rule_counts)[target_ids]
        if smoothing == "kneser-ney":
            table["target_rules"] = np.bincount(target_ids)[target_ids]
            table["target_discount"] = np.bincount(
                target_ids, discounts.compute_discounts(rule_counts)
            )[target_ids]
        return BucketedTable.from_table(table, table["given"])

    with closing(Spill()) as by_target:
        counts_of_counts = np.zeros(MAX_DISCOUNT_COUNT + 1, np.int64)
        for table, part_counts in map_parts(
            merge_part, instances.partition_buckets(PART_SIZE), "Counting rules"
        ):
            by_target.add(table)
            counts_of_counts += part_counts
        discounts = Discounts(smoothing, counts_of_counts)
        for table in map_parts(
            add_target_totals, by_target.partition_buckets(PART_SIZE), "Counting targets"
        ):
            rules.add(table)
    return discounts


def assign_ids(digests: NDArray[Any]) -> NDArray[Any]:
    """Return an ID for each of `digests`, numbered from 0 in order of first occurrence."""
    return pa.array(digests).dictionary_encode().indices.to_numpy()


def assign_rule_ids(instances: Table) -> NDArray[Any]:
    """Return an ID for the rule of each of `instances`, as `assign_ids` numbers them."""
    # Multiply by an odd constant, or the XOR of two equal digests would be 0.
    return assign_ids(instances["source"] * 0x2545F4914F6CDD1D ^ instances["target"])


def _merge_instances(instances: Table) -> Table:
    """Return the distinct rules of `instances`, with the best lexical weight in each direction."""
    rule_ids = assign_rule_ids(instances)
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(rule_ids), prepend=-1))
    rules = take_rows(instances, first_rows)
    rules["row"], rules["seen"] = (
        first_rows.astype(np.int32),
        np.bincount(rule_ids, instances["seen"]),
    )
    for column in "egfl", "fgel":
        np.maximum.at(rules[column], rule_ids, instances[column])
    return rules


def _strip_labels(sides: Ragged) -> Ragged:
    kinds = sides.values & KIND_MASK
    return Ragged(sides.starts, np.where(kinds == Kind.WORD, sides.values, kinds))
