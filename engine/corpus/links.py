"""Reads and writes word alignment files, in these formats:

0-0 1-2 2p1 2?3 0-1-P                       Pharaoh's, perhaps with possible links
le chat ||| the cat ||| 0-0 1-1             joined to the two sentences
NULL ({ }) the ({ 1 }) cat ({ 2 })          GIZA++'s A3, after a comment and the other sentence
7  0-0 1-2                                  after the pair's number
7 1 2 S                                     NAACL 2003: a pair's number and one link, from 1
S 0 1                                       RWTH's: one link, after a line SENT: 6
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.core.errors import InputError
from engine.core.files import SPACE, FilePath, read_entry_lines, split_tokens, write_lines
from engine.corpus.detection import FormatHint
from engine.corpus.layout import Record
from engine.corpus.numbered_links import join_numbered_links
from engine.corpus.readers import AS_TEXT, Records

Link = tuple[int, int]

SIDE_HINTS = FormatHint(role="source"), FormatHint(role="target")
LINK = re.compile(r"(\d{1,9})([-p?])(\d{1,9})(?:-([SP]))?", re.ASCII)
split_fields = re.compile(r"(?<!\S)\|\|\|(?!\S)", re.ASCII).split

is_a3_comment = re.compile(r"#\s*Sentence\s+pair").match
_A3_WORD = re.compile(r"\s*(\S+)\s+\(\{([\d\s]*)\}\)", re.ASCII)
_MIN_LINKS_TO_INFER_BASE = 100
"""A file with this many links and no position 0 is taken to be 1-based."""


class Alignment(NamedTuple):
    links: tuple[Link, ...]
    possible: tuple[Link, ...] = ()
    """The subset of `links` that is possible and not sure."""

    def transform_links(self, reverse: bool, offset: int = 0) -> Alignment:
        """Return the alignment with `offset` added to all positions, transposed if `reverse`."""
        if not (reverse or offset):
            return self
        links, possible = (
            tuple(
                (j + offset, i + offset) if reverse else (i + offset, j + offset)
                for i, j in link_set
            )
            for link_set in self
        )
        return Alignment(links, possible)

    def __str__(self) -> str:
        return " ".join(
            f"{i}{'p' if (i, j) in self.possible else '-'}{j}" for i, j in sorted(self.links)
        )


@dataclass(frozen=True)
class LinkFile:
    records: Records
    alignments: list[Alignment]
    """The alignments with the direction and positions that the records have."""
    sentences: tuple[Records, Records] | None
    """The source and target sentences, if the file contains them."""
    is_numbered: bool = False
    """Whether it names each pair by number."""
    is_base_known: bool = False
    """Whether its format fixes the first position, so that `alignments` count from 0."""

    def __getitem__(self, index: int) -> Alignment:
        return self.alignments[index] if index < len(self.alignments) else Alignment(())

    @property
    def may_be_one_based(self) -> bool:
        links = (link for alignment in self.alignments for link in alignment.links)
        return not (self.is_base_known or any(0 in link for link in links))

    @property
    def is_one_based(self) -> bool:
        """Whether the positions are 1-based, as far as the links alone show."""
        return (
            self.may_be_one_based
            and sum(len(a.links) for a in self.alignments) >= _MIN_LINKS_TO_INFER_BASE
        )


def read_links(path: FilePath, hints: Sequence[FormatHint] = SIDE_HINTS) -> LinkFile:
    """Read the alignments in `path`. `hints` apply to the two sides, if the file contains them."""
    records, sentences = Records.from_lines(path, read_entry_lines(path), AS_TEXT), None
    first_text = next((record.text for record in records.records if record.text), "")
    if is_a3_comment(first_text):
        source, target, records = _parse_a3(records)
        sentences = source, target
    elif split_fields(first_text)[1:]:
        source, target, records = split_columns(records, [*hints, AS_TEXT])
        sentences = source, target
    records, is_base_known = (numbered := join_numbered_links(records)) or (records, False)
    link_cache: dict[str, tuple[Link, bool]] = {}  # A corpus has few distinct link tokens.
    alignments = [_parse_alignment(path, record, link_cache) for record in records.records]
    return LinkFile(records, alignments, sentences, bool(numbered), is_base_known)


def has_links_field(line: str) -> bool:
    """Return whether `line` has the form `source ||| target ||| links`."""
    parts = split_fields(line)
    return len(parts) == 3 and all(map(LINK.fullmatch, split_tokens(parts[2])))


def write_links(alignments: Iterable[Alignment], path: FilePath) -> None:
    write_lines(path, alignments)


def split_columns(file: Records, hints: Sequence[FormatHint]) -> list[Records]:
    """Split each line of `file` at `|||`, and return a `Records` for each of `hints`."""
    column_count = len(hints)
    rows = [split_fields(text) if text else [""] * column_count for _, text in file.records]
    for record, row in zip(file.records, rows, strict=True):
        if len(row) != column_count:
            expected = " ||| ".join(("source", "target", "links")[:column_count])
            raise InputError(file.path, record.line, f"expected {expected}")
    return [
        Records.from_lines(
            file.path, [*(row[n] for row in rows), *[""] * file.trailing_blank_count], hint
        )
        for n, hint in enumerate(hints)
    ]


def _parse_alignment(
    path: FilePath, record: Record, link_cache: dict[str, tuple[Link, bool]]
) -> Alignment:
    tokens = split_tokens(record.text)
    for token in tokens:
        if token not in link_cache:
            if not (link := LINK.fullmatch(token)):
                cause = f"expected a link such as 0-1, found {token[:40]!r}"
                raise InputError(path, record.line, cause)
            link_cache[token] = (int(link[1]), int(link[3])), link[2] != "-" or link[4] == "P"
    parsed_links = [link_cache[token] for token in tokens]
    links, possible = (
        [link for link, _ in parsed_links],
        [link for link, is_possible in parsed_links if is_possible],
    )
    if possible:
        possible = sorted(
            set(possible) - {link for link, is_possible in parsed_links if not is_possible}
        )
    return Alignment(tuple(links), tuple(possible))


def _parse_a3(file: Records) -> Sequence[Records]:
    """Return the source, target and links of an A3 `file`. The annotated words are the source."""
    columns: tuple[list[Record], ...] = [], [], []
    for start in range(0, len(file), 3):
        comment, target, (line, text) = (file[start + n] for n in range(3))
        if not is_a3_comment(comment.text):
            raise InputError(
                file.path,
                comment.line,
                'expected a "# Sentence pair" header, which is every third line of a GIZA++ file',
            )
        words = _A3_WORD.findall(text)
        if _A3_WORD.sub("", text).strip(SPACE) or not words or words[0][0] != "NULL":
            raise InputError(
                file.path, line, "expected NULL ({ }) and then each word with its links"
            )
        links = (
            f"{i}-{int(j) - 1}"
            for i, (_, positions) in enumerate(words[1:])
            for j in positions.split()
        )
        texts = " ".join(word for word, _ in words[1:]), target.text, " ".join(links)
        for column, cell in zip(columns, texts, strict=True):
            column.append(Record(line, cell))
    return [Records(file.path, column) for column in columns]
