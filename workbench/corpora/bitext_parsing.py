"""Bitext parsing in batches: reading the sentence pairs, and writing the results."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from engine.core.errors import InputError, SentenceError
from engine.core.files import FilePath, read_entry_lines, split_tokens
from engine.core.parallel import map_in_parallel
from engine.core.progress import Progress, ignore_progress
from engine.corpus.detection import TEXT, TREES, FormatHint, is_tree
from engine.corpus.layout import Record
from engine.corpus.links import Alignment
from engine.corpus.readers import Records, get_common_length, read_records
from engine.search import NoParse, Translator
from workbench.reporting.records import build_weight_fields, write_records

Words = tuple[str, ...]

_split_fields = re.compile(r"(?<!\S)\|\|\|(?!\S)", re.ASCII).split


class BiparseResult(NamedTuple):
    """The result for one pair. Scores are natural logs of weights, or None with no derivation."""

    derivations: int | None
    """The number of derivations, or None if the parse was aborted."""
    best_score: float | None = None
    total_score: float | None = None
    alignment: Sequence[tuple[int, int]] = ()
    problem: str | None = None


def read_pairs(
    source: FilePath, target: FilePath | None, hints: Sequence[FormatHint]
) -> list[tuple[Words, Words]]:
    """Read sentence pairs from the parallel files `source` and `target`.

    If `target` is None, `source` has `source ||| target` lines, or is a TSV of generated pairs.
    """
    if target:
        files = list(map(read_records, (source, target), hints, strict=True))
        return [
            (files[0].get_words(index), files[1].get_words(index))
            for index in range(get_common_length(files))
        ]
    records = [Record(*entry) for entry in enumerate(read_entry_lines(source), 1)]
    while records and not records[-1].text.strip():
        records.pop()
    is_table = bool(records) and records[0].text.split("\t")[:2] == ["source", "target"]

    def parse_words(line: int, text: str, hint: FormatHint) -> Words:
        if hint.declared_format != TEXT and is_tree(text, hint):
            return Records(source, [Record(line, text.strip())], TREES).get_words(0)
        return tuple(split_tokens(text))

    pairs = []
    for line, text in records[is_table:]:
        sides: list[str] = (
            next(csv.reader([text], csv.excel_tab)) if is_table else _split_fields(text)
        )
        if text.strip() and len(sides) < 2:
            raise InputError(source, line, "expected source ||| target, or a second file")
        source_text, target_text, *_ = (*sides, "", "")
        pairs.append(
            (parse_words(line, source_text, hints[0]), parse_words(line, target_text, hints[1]))
        )
    return pairs


def biparse_all(
    translator: Translator,
    pairs: Sequence[tuple[Words, Words]],
    *,
    jobs: int | None = None,
    progress: Progress = ignore_progress,
) -> Iterator[BiparseResult]:
    def parse_pair(pair: tuple[Words, Words]) -> BiparseResult:
        try:
            parse = translator.biparse(*pair)
        except SentenceError as error:
            return BiparseResult(0 if isinstance(error, NoParse) else None, problem=str(error))
        return BiparseResult(parse.count, parse.best.score, parse.total_score, parse.alignment)

    translator.forests.get_index("none")
    return map_in_parallel(parse_pair, pairs, jobs, "Parsing pairs", progress)


def write_biparse_results(
    results: Iterable[BiparseResult], path: FilePath, output_format: str
) -> None:
    columns = ["pair", "derivations", "best_weight", "total_weight", "alignment", "problem"]
    records = (
        {
            "pair": index,
            "derived": None if result.derivations is None else result.derivations > 0,
            "derivations": result.derivations,
            **build_weight_fields("best_", result.best_score),
            **build_weight_fields("total_", result.total_score),
            "alignment": str(Alignment(tuple(result.alignment))),
            "problem": result.problem,
        }
        for index, result in enumerate(results)
    )
    write_records(records, columns, path, output_format)
