"""A word-aligned corpus, optionally with trees on one side, whose files are cross-checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from engine.core.errors import InputError
from engine.core.files import FilePath, decode_entry_lines, read_bytes, split_tokens
from engine.core.progress import Progress, ignore_progress
from engine.corpus.columns import Columns
from engine.corpus.detection import FormatHint
from engine.corpus.links import (
    LINK,
    Alignment,
    Link,
    LinkFile,
    has_links_field,
    is_a3_comment,
    read_links,
    split_columns,
    split_fields,
    write_links,
)
from engine.corpus.readers import AS_TEXT, Records, get_common_length, read_records
from engine.corpus.tables import ANY_COLUMNS, TableSides, extract_sides, parse_table
from engine.corpus.tree import Tree

MAX_WORDS = 1000
"""The maximum length of a sentence, for training and for parsing."""

_SAMPLED_PAIR_COUNT = 20


@dataclass(frozen=True, slots=True)
class SentencePair:
    """An optional source tree, its translation, and the source-target alignment.

    `links` is sorted and deduplicated. `source` defaults to the words of `tree`.
    """

    tree: Tree | None
    target: tuple[str, ...]
    links: tuple[Link, ...]
    source: tuple[str, ...] = ()
    possible: tuple[Link, ...] = ()
    """The subset of `links` that is possible and not sure."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "links", tuple(sorted(set(self.links))))
        if self.tree and not self.source:
            object.__setattr__(self, "source", self.tree.words)

    @property
    def alignment(self) -> Alignment:
        return Alignment(self.links, self.possible)

    def get_unusable_reason(self, needs_tree: bool = False) -> str | None:
        """Return the reason that no rule can be extracted from this pair, or None."""
        if needs_tree and self.tree is None:
            return "failed parse"
        if not (self.source and self.target):
            return "empty sentence"
        if max(len(self.source), len(self.target)) > MAX_WORDS:
            return f"more than {MAX_WORDS:,} words"
        return None if self.links else "no links"

    def with_links(self, alignment: Alignment) -> SentencePair:
        return replace(self, links=alignment.links, possible=alignment.possible)

    def toggled(self, link: Link) -> SentencePair:
        """Return a copy with `link` added if it is absent, or removed if it is present."""
        possible = tuple(other for other in self.possible if other != link)
        return self.with_links(Alignment(tuple(set(self.links) ^ {link}), possible))

    def swap_sides(self) -> SentencePair:
        """Return a copy with the source and target swapped, and without the tree."""
        links, possible = self.alignment.transform_links(reverse=True)
        return SentencePair(None, self.source, links, self.target, possible)


@dataclass(frozen=True)
class Corpus:
    """Sentence pairs in file order. An unusable pair keeps its index."""

    pairs: Sequence[SentencePair]
    inverted: bool = False
    """Whether the trees are on the target side. Each pair then has its sides swapped."""
    has_plain_links: bool = True
    """Whether the alignment file contains only 0-based links, as `write_links` writes them."""
    links_count_from_one: bool = False
    blank_lines: int = 0
    """The number of blank lines after the last alignment. Other toolkits may count them."""
    columns: Columns = ANY_COLUMNS
    """The columns that were read, if the corpus is from a table."""
    notes: tuple[str, ...] = ()
    """What the user should know about how the files were read."""

    @property
    def has_trees(self) -> bool:
        return any(pair.tree for pair in self)

    @property
    def has_links(self) -> bool:
        return any(pair.links for pair in self)

    @property
    def source_to_target_pairs(self) -> Sequence[SentencePair]:
        """The pairs in the original source-to-target direction."""
        return [pair.swap_sides() for pair in self] if self.inverted else self.pairs

    @property
    def target_sentences(self) -> list[tuple[str, ...]]:
        return [pair.source if self.inverted else pair.target for pair in self]

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> SentencePair:
        return self.pairs[index]

    def __iter__(self) -> Iterator[SentencePair]:
        return iter(self.pairs)

    def find_unusable_pairs(self, needs_trees: bool = False) -> dict[str, list[int]]:
        """Map each reason that a pair is unusable to the 1-based numbers of those pairs."""
        problems: dict[str, list[int]] = {}
        has_trees = self.has_trees
        for number, pair in enumerate(self, 1):
            if problem := pair.get_unusable_reason(has_trees and (needs_trees or not pair.source)):
                problems.setdefault(problem, []).append(number)
        return problems

    def write_links(self, path: FilePath, *, reverse_links: bool = False) -> None:
        """Write the alignments to `path` as source-target, or target-source if `reverse_links`."""
        alignments = [
            pair.alignment.transform_links(reverse_links != self.inverted) for pair in self
        ]
        write_links(alignments + [Alignment(())] * self.blank_lines, path)

    def with_links_from_file(self, links: FilePath, *, reverse_links: bool = False) -> Corpus:
        """Return a copy with the alignments of the file `links`."""
        records = (file := read_links(links)).records
        if not len(records) <= len(self) <= len(records) + records.trailing_blank_count:
            cause = (
                f"the file has alignments for {len(records):,} pairs, and the corpus has "
                f"{len(self):,}"
            )
            raise InputError(links, None, cause)
        return _attach_links(self.pairs, self.inverted, file, reverse_links)


def read_corpus(
    source: FilePath,
    target: FilePath,
    links: FilePath | None = None,
    *,
    reverse_links: bool = False,
    sentences: FilePath | None = None,
    source_format: str | None = None,
    target_format: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    progress: Progress = ignore_progress,
) -> Corpus:
    """Read the files `source`, `target` and, if given, `links`.

    If both sides are trees, the source trees are used. A file that contains several of the three is
    passed for each. `sentences` is the parsed side as text, for the pairs whose parse failed.
    `source_format` and `target_format` are `text` or `trees`, for an ambiguous file.
    `source_column` and `target_column` are a number, a header or a language in a TSV, CSV or TMX
    file that is both `source` and `target`.
    """
    hints = FormatHint(source_format, "source"), FormatHint(target_format, "target")
    link_file = read_links(links, hints) if links else None
    sides = _read_sides(source, target, link_file, hints, Columns(source_column, target_column))
    first, second = (sides.source, sides.target) if isinstance(sides, TableSides) else sides
    if inverted := second.are_trees and not first.are_trees:
        first, second = second, first
    fallback = read_records(sentences, AS_TEXT) if sentences else first
    pair_count = get_common_length(
        [first, second, *([link_file.records] if link_file else ()), fallback]
    )
    pairs = []
    for index in range(pair_count):
        if index % 1000 == 0:
            progress("Reading the corpus", index, pair_count)
        tree = first.get_tree(index) if first.are_trees else None
        if sentences and (
            not first.are_trees or (tree and len(tree.words) != len(fallback.get_words(index)))
        ):
            cause = f"the file must have the same words as the trees in {first.path}"
            raise InputError(sentences, fallback[index].line, cause)
        pairs.append(
            SentencePair(
                tree, second.get_words(index), (), () if tree else fallback.get_words(index)
            )
        )
    corpus = (
        _attach_links(pairs, inverted, link_file, reverse_links)
        if link_file
        else Corpus(pairs, inverted)
    )
    if isinstance(sides, TableSides):
        return replace(corpus, columns=sides.columns, notes=(sides.note,))
    return corpus


def _read_sides(
    source: FilePath,
    target: FilePath,
    link_file: LinkFile | None,
    hints: Sequence[FormatHint],
    columns: Columns,
) -> Sequence[Records] | TableSides:
    path, embedded = (link_file.records.path, link_file.sentences) if link_file else (None, None)
    if path and path in (source, target) and not embedded:
        cause = (
            "the file contains only alignments, so the source and the target need separate files"
        )
        raise InputError(path, None, cause)
    if source == target:
        if embedded and source == path:
            return embedded
        if table := parse_table(source, data := read_bytes(source), columns):
            return extract_sides(table, columns, hints)
        return _read_sides_of_file(source, data, AS_TEXT, hints, needs_both=True)
    sides = [
        embedded
        if embedded and side == path
        else _read_sides_of_file(side, read_bytes(side), hint, hints)
        for side, hint in zip((source, target), hints, strict=True)
    ]
    first, second = sides[0][0], sides[1][-1]
    # A file that contains both sides supplies the side that the other file lacks.
    if sides[1][1:] and not sides[0][1:] and _compare_similarity(first, *sides[1]) < 0:
        second = sides[1][0]
    if sides[0][1:] and not sides[1][1:] and _compare_similarity(second, *sides[0]) > 0:
        first = sides[0][1]
    return first, second


def _read_sides_of_file(
    path: FilePath,
    data: bytes,
    hint: FormatHint,
    side_hints: Sequence[FormatHint],
    needs_both: bool = False,
) -> Sequence[Records]:
    file = Records.from_lines(path, lines := decode_entry_lines(data, path), AS_TEXT)
    texts = [text for _, text in file.records if text] or [""]
    if is_a3_comment(texts[0]) or has_links_field(texts[0]):
        return read_links(path, side_hints).sentences or ()
    if len(texts) > _SAMPLED_PAIR_COUNT and all(
        map(LINK.fullmatch, split_tokens(" ".join(texts[:_SAMPLED_PAIR_COUNT])))
    ):
        raise InputError(
            path, None, "expected sentences or trees, but the file contains word alignments"
        )
    if needs_both and not split_fields(texts[0])[1:]:
        raise InputError(
            path,
            None,
            "the file contains only one side of the corpus, so the other side needs a separate "
            "file",
        )
    is_joined = needs_both or all(len(split_fields(text)) == 2 for text in texts)
    if is_joined:
        return split_columns(file, side_hints)
    (side := Records.from_lines(path, lines, hint)).check_unambiguous(hint.role)
    return [side]


def _compare_similarity(file: Records, first: Records, second: Records) -> int:
    """Return a positive number if `file` starts more like `first` than like `second`."""
    sampled = [(n, file.get_words(n)) for n in range(min(len(file), _SAMPLED_PAIR_COUNT))]
    return sum(
        (words == first.get_words(n)) - (words == second.get_words(n)) for n, words in sampled
    )


def _attach_links(
    pairs: Sequence[SentencePair], inverted: bool, file: LinkFile, reverse_links: bool
) -> Corpus:
    reverse = (reverse_links or _is_target_to_source(pairs, inverted, file)) != inverted
    sizes = [(len(pair.source), len(pair.target))[:: -1 if reverse else 1] for pair in pairs]
    invalid_link = _find_out_of_range_link(file, sizes, 0)
    is_one_based = file.may_be_one_based and (file.is_one_based or invalid_link is not None)
    if invalid_link := _find_out_of_range_link(file, sizes, 1) if is_one_based else invalid_link:
        (index, link), pair = invalid_link, pairs[invalid_link[0]]
        lengths = (len(pair.source), len(pair.target))[:: -1 if inverted else 1]
        cause = "the link {}-{} is out of range for {} source and {} target words".format(
            *link, *lengths
        )
        if not _find_out_of_range_link(file, [size[::-1] for size in sizes], is_one_based):
            remedy = "do not reverse" if reverse_links else "reverse"
            cause += (
                f"; all links are in range in the opposite direction, so {remedy} them "
                "(--reverse-links)"
            )
        else:
            cause += "; links are source-target and count from 0"
        raise InputError(file.records.path, file.records[index].line, cause)
    aligned_pairs = [
        pair.with_links(file[n].transform_links(reverse, -is_one_based))
        for n, pair in enumerate(pairs)
    ]
    blank_lines = len(file.records) + file.records.trailing_blank_count - len(pairs)
    is_plain = not (is_one_based or file.sentences or file.is_numbered)
    return Corpus(aligned_pairs, inverted, is_plain, is_one_based, blank_lines)


def _is_target_to_source(pairs: Sequence[SentencePair], inverted: bool, file: LinkFile) -> bool:
    """Return whether the sentences in `file` show that its links are target-source."""
    if file.sentences is None:
        return False
    votes = 0
    for index, pair in enumerate(pairs[:_SAMPLED_PAIR_COUNT]):
        source, target = (pair.source, pair.target)[:: -1 if inverted else 1]
        words = file.sentences[0].get_words(index)
        votes += (words == target) - (words == source)
    return votes > 0


def _find_out_of_range_link(
    file: LinkFile, sizes: list[tuple[int, ...]], base: int
) -> tuple[int, Link] | None:
    """Return the first (pair index, link) of `file` that exceeds `sizes`, or None.

    Positions count from `base`. A pair with an empty side is not checked.
    """
    for index, (first_length, second_length) in enumerate(sizes):
        for link in file[index].links if first_length and second_length else ():
            if link[0] - base >= first_length or link[1] - base >= second_length:
                return index, link
    return None
