"""Worker tasks that learn alignments and trees.

The learned model stays in the session's scratch directory, and the window receives only the data
that it displays.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from engine.core.files import read_text, write_text
from engine.core.progress import Progress
from engine.corpus import Corpus, Tree
from engine.corpus.agreement import Agreement
from engine.corpus.links import Link
from engine.extract.bar_forest import Part
from engine.extract.em_trees import PackedPart
from engine.forest.em import EmIteration, Running
from engine.grammar import write_grammar
from engine.learn.itg import ItgAnalysis
from workbench.aligning import Learned, Learning, TableSize, build_preference_table, learn
from workbench.reporting import formatting
from workbench.reporting.tables import TextTable
from workbench.tasks.corpus_tasks import PickledSequence, unpack_corpus


class CorpusVersion(NamedTuple):
    settings: Learning
    path: Path
    """The file of the learned alignments or trees."""
    reverse_links: bool
    notes: list[str]
    iterations: list[EmIteration]
    link_count: int
    agreement: Agreement | None
    """The agreement of the learned alignments with the original ones."""
    sizes: list[TableSize]
    trees: PickledSequence[Tree | None] | None
    preferences: TextTable | None


class PackedTree(NamedTuple):
    tree: Tree
    parts: dict[Part, PackedPart]


def learn_version(
    corpus: Corpus,
    settings: Learning,
    path: Path,
    reverse_links: bool,
    *,
    progress: Progress,
    send: Callable[[EmIteration], None],
) -> CorpusVersion:
    def report_iteration(iteration: EmIteration) -> None:
        iterations.append(iteration)
        send(iteration)

    iterations: list[EmIteration] = []
    original = unpack_corpus(corpus)
    learned = learn(original, settings, Running(None, progress, report_iteration))
    progress("Saving the result", 0, 0)
    path.parent.mkdir()
    learned.write(path, reverse_links=reverse_links)
    _get_pickle_path(path).write_bytes(pickle.dumps(replace(learned, corpus=Corpus([]))))
    _get_links_path(path).write_bytes(pickle.dumps([pair.links for pair in learned.corpus]))
    trees = learned.trees
    return CorpusVersion(
        *(
            settings,
            path,
            reverse_links,
            learned.notes,
            iterations,
            sum(len(pair.links) for pair in learned.corpus),
        ),
        learned.compute_agreement(original),
        [TableSize.from_itg(learned.itg)] if learned.itg and settings.method == "itg" else [],
        PickledSequence(trees.trees) if trees else None,
        build_preference_table(trees) if trees else None,
    )


def analyze_pair(path: Path, index: int, *, progress: Progress) -> ItgAnalysis | PackedTree | None:
    """Return the analysis of pair `index` by the model of `path`, or None if it was skipped."""
    learned = _load_learned(path)
    if learned.itg and index in learned.itg_pair_indices:
        return learned.itg.analyze_pair(learned.itg_pair_indices.index(index))
    if learned.trees and (parts := learned.trees.get_packed_parts(index)):
        return PackedTree(learned.trees.get_original_tree(index), parts)
    return None


def get_learned_links(path: Path, index: int, *, progress: Progress) -> Sequence[Link]:
    return _load_links(path)[index]


def compare_priors(path: Path, *, progress: Progress) -> Iterator[TableSize]:
    return _load_learned(path).compute_table_sizes(running=Running(None, progress))


def save_version(path: Path, output: Path, *, progress: Progress) -> list[str]:
    write_text(output, read_text(path))
    return [f"Wrote {output}"]


def export_rules(is_table: bool, path: Path, output: Path, *, progress: Progress) -> list[str]:
    learned = _load_learned(path)
    grammar = learned.phrase_table() if is_table else learned.itg_grammar()
    write_grammar(grammar, output, progress=progress)
    return [f"Wrote {formatting.format_count(len(grammar), 'rule')} to {output}"]


@lru_cache(1)
def _load_learned(path: Path) -> Learned:
    return pickle.loads(_get_pickle_path(path).read_bytes())


@lru_cache(1)
def _load_links(path: Path) -> list[Sequence[Link]]:
    return pickle.loads(_get_links_path(path).read_bytes())


def _get_links_path(path: Path) -> Path:
    return path.with_name("links")


def _get_pickle_path(path: Path) -> Path:
    return path.with_name("learned")
