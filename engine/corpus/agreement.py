"""Precision, recall and alignment error rate against gold alignments (Och and Ney 2003)."""

from collections.abc import Iterable
from itertools import product, starmap
from typing import NamedTuple

from engine.core.files import FilePath
from engine.corpus.detection import TEXT, AmbiguousFormat
from engine.corpus.links import Alignment, read_links
from engine.corpus.pairs import read_corpus
from engine.corpus.readers import AS_TEXT, get_common_length


class Agreement(NamedTuple):
    """The link counts from which the metrics follow. With no links, precision or recall is 1.

    >>> gold = Alignment(((0, 0), (1, 1), (1, 2)), possible=((1, 2),))
    >>> print(agreement([Alignment(((0, 0), (1, 2)))], [gold]))
    precision 100.0%, recall 50.0%, AER 25.0%
    """

    links: int
    sure: int
    """The number of sure links in the gold alignments."""
    sure_found: int
    allowed: int
    """The number of predicted links that are sure or possible in the gold alignments."""

    @property
    def precision(self) -> float:
        return self.allowed / self.links if self.links else 1.0

    @property
    def recall(self) -> float:
        return self.sure_found / self.sure if self.sure else 1.0

    @property
    def error_rate(self) -> float:
        total = self.links + self.sure
        return 1 - (self.sure_found + self.allowed) / total if total else 0.0

    def replace_counts(self, old: Agreement, new: Agreement) -> Agreement:
        """Return this total with the counts `old` of one pair replaced by `new`."""
        return Agreement(*(a - b + c for a, b, c in zip(self, old, new, strict=True)))

    def __str__(self) -> str:
        return (
            f"precision {self.precision:.1%}, recall {self.recall:.1%}, AER {self.error_rate:.1%}"
        )


def agreement(predicted: Iterable[Alignment], gold: Iterable[Alignment]) -> Agreement:
    """Compare each alignment in `predicted` with the corresponding one in `gold`."""
    totals = [0, 0, 0, 0]
    for alignment, reference in zip(predicted, gold, strict=True):
        links, sure = set(alignment.links), set(reference.links) - set(reference.possible)
        for index, link_set in enumerate((links, sure, links & sure, links & set(reference.links))):
            totals[index] += len(link_set)
    return Agreement(*totals)


def compare_alignment_files(
    links: FilePath, gold: FilePath, *, reverse_gold: bool = False
) -> Agreement:
    """Compare the alignment file `links` with the file `gold`.

    If either contains the sentences, they determine the direction and the index base of both.
    """
    files = read_links(links, (AS_TEXT, AS_TEXT)), read_links(gold, (AS_TEXT, AS_TEXT))
    pair_count = get_common_length([file.records for file in files])
    if text_path := next((file.records.path for file in files if file.sentences), None):
        try:
            corpus = read_corpus(text_path, text_path, text_path)
        except AmbiguousFormat:  # An aligner has taken each token for a word.
            corpus = read_corpus(
                text_path, text_path, text_path, source_format=TEXT, target_format=TEXT
            )
        predicted, reference = (
            [pair.alignment for pair in corpus.with_links_from_file(path, reverse_links=reverse)]
            for path, reverse in ((links, False), (gold, reverse_gold))
        )
        return agreement(predicted, reference)
    interpretations = (
        [
            [file[index].transform_links(reverse, -base) for index in range(pair_count)]
            for base in range(file.is_one_based, 1 + file.may_be_one_based)
        ]
        for file, reverse in zip(files, (False, reverse_gold), strict=True)
    )
    # A short file with no position 0 may be 0-based or 1-based. The wrong base rarely agrees.
    return min(starmap(agreement, product(*interpretations)), key=lambda result: result.error_rate)
