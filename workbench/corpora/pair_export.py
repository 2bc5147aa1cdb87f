"""Writing generated pairs."""

from collections.abc import Iterable

from engine.core.files import FilePath
from engine.corpus.links import Alignment
from engine.generate import Pair
from engine.grammar.derived import SOURCE, TARGET
from workbench.reporting.records import Record, build_weight_fields, write_records
from workbench.reporting.tree_text import format_escaped_tree


def write_pairs(pairs: Iterable[Pair], path: FilePath, output_format: str) -> int:
    def build_record(pair: Pair) -> Record:
        fields = {"source": " ".join(pair.source), "target": " ".join(pair.target)}
        fields |= build_weight_fields("", pair.score)
        if output_format == "jsonl":
            fields["alignment"] = str(Alignment(tuple(pair.steps.alignment())))
            for name, side in ("source_tree", SOURCE), ("target_tree", TARGET):
                fields[name] = format_escaped_tree(pair.steps.derived(side).trim_to_words())
        return fields

    return write_records(
        map(build_record, pairs), ["source", "target", "weight"], path, output_format
    )
