"""Files of gold alignments that name each sentence pair by its number."""

import re
from collections import defaultdict
from collections.abc import Iterator

from engine.core.errors import InputError
from engine.corpus.layout import Record
from engine.corpus.readers import Records

_NUMBER = r"(\d{1,9})"
_NAACL = re.compile(rf"{_NUMBER}\s+{_NUMBER}\s+{_NUMBER}(?:\s+([SP]))?(?:\s+[\d.]+)?", re.ASCII)
_RWTH_HEADER = re.compile(rf"SENT:\s*{_NUMBER}", re.ASCII)
_RWTH_LINK = re.compile(rf"([SP])\s+{_NUMBER}\s+{_NUMBER}", re.ASCII)
_NUMBERED_LINE = re.compile(rf"{_NUMBER}[:.]?(?:\s+(.*))?", re.ASCII)
_MAX_PAIRS_PER_LINE = 1000

type _Entry = tuple[int, Record]
"""A pair's number, and some of its links in Pharaoh's notation."""


def join_numbered_links(file: Records) -> tuple[Records, bool] | None:
    """Return a record for each pair, and whether the positions are known to count from 0.

    Return None if `file` has no pair numbers. They count from 1, unless one of them is 0.
    """
    records = [record for record in file.records if record.text]
    first = records[0].text if records else ""
    if is_naacl := bool(_NAACL.fullmatch(first)):
        entries = _read_naacl(file, records)
    elif _RWTH_HEADER.fullmatch(first):
        entries = _read_rwth(file, records)
    elif _NUMBERED_LINE.fullmatch(first):
        entries = _read_numbered_lines(file, records)
    else:
        return None
    by_pair: dict[int, list[Record]] = defaultdict(list)
    for number, record in entries:
        if number > _MAX_PAIRS_PER_LINE * len(records):
            cause = f"the pair number {number:,} is too large for {len(records):,} alignment lines"
            raise InputError(file.path, record.line, cause)
        by_pair[number].append(record)
    numbers = range(0 if 0 in by_pair else 1, max(by_pair) + 1)
    groups = (by_pair.get(number) or [Record(0, "")] for number in numbers)
    joined = [Record(group[0].line, " ".join(text for _, text in group)) for group in groups]
    return Records(file.path, joined), is_naacl


def _match(pattern: re.Pattern[str], file: Records, record: Record, example: str) -> re.Match[str]:
    if match := pattern.fullmatch(record.text):
        return match
    raise InputError(file.path, record.line, f"expected {example}, found {record.text[:40]!r}")


def _format_link(source: int, target: int, confidence: str | None) -> str:
    return f"{source}{'p' if confidence == 'P' else '-'}{target}"


def _read_naacl(file: Records, records: list[Record]) -> Iterator[_Entry]:
    example = "a pair number, two positions and S or P"
    matches = [_match(_NAACL, file, record, example) for record in records]
    # From 1, the link 0 0 would join no word to no word.
    base = 0 if any(int(match[2]) == int(match[3]) == 0 for match in matches) else 1
    for record, match in zip(records, matches, strict=True):
        source, target = int(match[2]) - base, int(match[3]) - base
        is_null = min(source, target) < 0  # Position 0 marks an unaligned word.
        link = "" if is_null else _format_link(source, target, match[4])
        yield int(match[1]), Record(record.line, link)


def _read_rwth(file: Records, records: list[Record]) -> Iterator[_Entry]:
    number = 0
    for record in records:
        if header := _RWTH_HEADER.fullmatch(record.text):
            yield (number := int(header[1])), Record(record.line, "")
        else:
            match = _match(_RWTH_LINK, file, record, "SENT: and a number, or a link such as S 0 1")
            yield number, Record(record.line, _format_link(int(match[2]), int(match[3]), match[1]))


def _read_numbered_lines(file: Records, records: list[Record]) -> Iterator[_Entry]:
    for record in records:
        match = _match(_NUMBERED_LINE, file, record, "a pair number and then its links")
        yield int(match[1]), Record(record.line, match[2] or "")
