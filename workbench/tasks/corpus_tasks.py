"""Worker tasks that load, save and measure a corpus."""

import pickle
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.core.progress import Progress
from engine.corpus import Corpus
from engine.corpus.agreement import Agreement, agreement
from engine.corpus.concordance import Concordance
from engine.corpus.links import Alignment
from engine.corpus.nltk_corpora import list_installed_corpora
from workbench.coverage import Coverage, measure_coverage_of_files
from workbench.project import CorpusFiles, Decoding, ModelFiles, update_project
from workbench.reporting import diagnostics, formatting


class PickledSequence[Item](Sequence[Item]):
    """A sequence that unpickles items on access, so that receiving it never blocks the window."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        pickles = [pickle.dumps(item) for item in items]
        self._bytes = np.frombuffer(b"".join(pickles), np.uint8)
        self._starts = np.cumsum([0, *map(len, pickles)])
        self._changed: dict[int, Item] = {}

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: Any) -> Any:
        if (index := range(len(self))[index]) in self._changed:
            return self._changed[index]
        return pickle.loads(self._bytes[self._starts[index] : self._starts[index + 1]].data)

    def __setitem__(self, index: int, item: Item) -> None:
        self._changed[index] = item


class LoadedCorpus(NamedTuple):
    corpus: Corpus
    """The corpus, with its pairs in a `PickledSequence`."""
    has_trees: bool
    has_links: bool
    digest: int
    concordance: Concordance
    notes: list[str]


class GoldAlignments(NamedTuple):
    path: Path
    alignments: PickledSequence[Alignment]
    agreement: Agreement


def load_corpus(files: CorpusFiles, *, progress: Progress) -> LoadedCorpus:
    corpus = files.read(progress)
    packed = replace(corpus, pairs=PickledSequence(corpus))
    words = "\n".join(" ".join(side) for pair in corpus for side in (pair.source, pair.target))
    properties = corpus.has_trees, corpus.has_links, zlib.crc32(words.encode(), corpus.inverted)
    return LoadedCorpus(packed, *properties, Concordance(corpus), diagnostics.check_corpus(corpus))


def save_links(
    corpus: Corpus, files: CorpusFiles, path: Path, project: Path | None, *, progress: Progress
) -> list[str]:
    """Write the alignments of `corpus` to `path`.

    If the file `project` has the corpus `files`, only its alignment path is updated.
    """
    progress("Writing the alignments", 0, 0)
    corpus.write_links(path, reverse_links=files.reverse_links)
    if project and path != files.links:
        updated_files = replace(files, links=path)
        update_project(
            project,
            lambda stored: (
                replace(stored, corpus=updated_files) if stored.corpus == files else stored
            ),
        )
    return [f"Wrote the alignments of {formatting.format_count(len(corpus), 'pair')} to {path}"]


def load_gold(corpus: Corpus, path: Path, reverse: bool, *, progress: Progress) -> GoldAlignments:
    progress("Comparing the alignments", 0, 0)
    corpus = unpack_corpus(corpus)
    gold = [pair.alignment for pair in corpus.with_links_from_file(path, reverse_links=reverse)]
    return GoldAlignments(
        path, PickledSequence(gold), agreement([pair.alignment for pair in corpus], gold)
    )


def measure_coverage(
    corpus: Corpus,
    test: Decoding,
    systems: list[str],
    baseline: str,
    model: ModelFiles | None = None,
    *,
    progress: Progress,
) -> Coverage:
    return measure_coverage_of_files(
        unpack_corpus(corpus), test, systems, baseline, model=model, progress=progress
    )


def export_coverage(
    coverage: Coverage, path: Path, output_format: str, *, progress: Progress
) -> list[str]:
    coverage.write(path, output_format)
    return [f"Wrote the coverage to {path}"]


def list_nltk_corpora(*, progress: Progress) -> dict[str, list[str]]:
    progress("Looking for NLTK's corpora", 0, 0)
    return list_installed_corpora()


def unpack_corpus(corpus: Corpus) -> Corpus:
    return replace(corpus, pairs=list(corpus))
