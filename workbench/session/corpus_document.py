"""The open corpus: its edited alignment links, and the gold links that they are compared with."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from engine.core.errors import EspalierError
from engine.corpus import Corpus, SentencePair, Tree
from engine.corpus.agreement import agreement
from engine.corpus.concordance import Concordance
from engine.corpus.links import Link
from engine.extract.methods import binarize_pair
from engine.grammar.grammar import LEARNED_BINARIZATION
from workbench.project import CorpusFiles
from workbench.project.file_detection import detect_file_kind
from workbench.session.context import SessionContext
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.session.prompts import Continuation
from workbench.session.undo import UndoCommand, UndoStack
from workbench.tasks import corpus_tasks
from workbench.tasks.corpus_tasks import GoldAlignments, LoadedCorpus, PickledSequence
from workbench.workers.process import Failed
from workbench.workers.signals import create_signal


class CorpusDocument:
    content: Corpus
    has_trees: bool
    has_links: bool
    digest: int | None
    """A checksum of the sentences."""
    learned_trees: PickledSequence[Tree | None] | None
    """The trees of EM binarization."""
    concordance: Concordance | None
    gold: GoldAlignments | None

    changed = create_signal()
    pair_edited = create_signal(int)
    gold_changed = create_signal()

    def __init__(self, context: SessionContext, project: ProjectState, model: ModelState) -> None:
        self._context, self._project, self._model = context, project, model
        self.undo_stack = UndoStack()
        self.edit_count = 0
        self.clear()

    def __len__(self) -> int:
        return len(self.content)

    @property
    def is_unsaved(self) -> bool:
        return not self.undo_stack.is_clean

    @property
    def writable_links_file(self) -> Path | None:
        """The file of links, if saving there would lose nothing."""
        files = self._project.current.corpus
        if files and self.content.has_plain_links and _get_mtime(files.links) == self._links_mtime:
            return files.links
        return None

    def clear(self) -> None:
        self._pairs = PickledSequence[SentencePair]()
        self.content, self.has_trees, self.has_links = Corpus(self._pairs), False, False
        self.concordance = self.gold = self.learned_trees = self.digest = None
        self._links_mtime: int | None = None
        self.saved_file: Path | None = None
        """Where this session last saved the links, and may save again without a prompt."""
        self.unsaved_links: set[tuple[int, Link]] = set()
        """The links that differ from their file, each with the index of its pair."""
        self.undo_stack.clear()

    def load(self, files: CorpusFiles) -> None:
        """Open the corpus `files`. The user confirms the direction of a table that has none."""
        is_table = False
        if files.source == files.target and not (files.source_column or files.target_column):
            with suppress(EspalierError):  # Reading the corpus reports it.
                is_table = detect_file_kind(files.source) == "table"
        if is_table:
            self._context.prompts.choose_columns(files, self._read_files)
        else:
            self._read_files(files)

    def _read_files(self, files: CorpusFiles) -> None:
        def submit(formats: dict[str, Any], on_error: Callable[[Failed], None]) -> None:
            declared = replace(files, **formats)
            context.background_queue.submit(
                *(corpus_tasks.load_corpus, declared),
                on_success=partial(on_loaded, declared),
                on_error=on_error,
                job_key="corpus",
            )

        def on_loaded(declared: CorpusFiles, result: LoadedCorpus) -> None:
            assert isinstance(result.corpus.pairs, PickledSequence)
            self.clear()
            self.content, self.has_trees, self.has_links, self.digest, self.concordance, notes = (
                result
            )
            self._pairs, self._links_mtime = result.corpus.pairs, links_mtime
            self._project.update(corpus=declared)
            self.changed.emit()
            context.report_diagnostics(notes)

        context, links_mtime = self._context, _get_mtime(files.links)
        context.prompts.confirm_discard_links(partial(context.submit_with_formats, submit))

    def set_learned_trees(self, trees: PickledSequence[Tree | None] | None) -> None:
        self.learned_trees = trees

    def get_binarized_corpus(self, direction: str) -> Corpus | None:
        """Return the corpus with its trees binarized in `direction` as each pair is read.

        EM binarization uses `learned_trees` or else the grammar's splits, and None is returned
        if there are neither.
        """

        def get_pair(index: int) -> SentencePair:
            pair = self.content[index]
            if trees:
                return replace(pair, tree=trees[index])
            return binarize_pair(pair, direction, splits)

        grammar, is_learned = self._model.grammar, direction == LEARNED_BINARIZATION
        trees, splits = is_learned and self.learned_trees, grammar.splits if grammar else {}
        if is_learned and not (trees or splits):
            return None
        return replace(self.content, pairs=_LazyPairs(len(self), get_pair))

    def toggle_link(self, index: int, link: Link) -> None:
        original = self.content[index]
        words = f"{original.source[link[0]]} – {original.target[link[1]]}"
        text = f"{'Unlink' if link in original.links else 'Link'} {words}"
        undo, redo = (
            partial(self._set_pair, index, link, pair)
            for pair in (original, original.toggled(link))
        )
        self.undo_stack.push(UndoCommand(text, undo, redo))

    def save(self, path: Path, on_success: Continuation) -> None:
        """Write the links to `path`, from which the project then reads them."""

        def on_saved(diagnostics: list[str]) -> None:
            assert files
            self.content = replace(self.content, has_plain_links=True)
            self._links_mtime, self.saved_file = _get_mtime(path), path
            self.unsaved_links = self.unsaved_links ^ written_links
            self._project.record_links_file(files, path)
            self._context.report_diagnostics(diagnostics)
            if self.edit_count == initial_edit_count:
                self.undo_stack.mark_clean()
                on_success()
            else:
                self.undo_stack.invalidate_clean_state()

        files, initial_edit_count = self._project.current.corpus, self.edit_count
        written_links = set(self.unsaved_links)
        job = (corpus_tasks.save_links, self.content, files, path, self._project.file)
        self._context.background_queue.submit(*job, on_success=on_saved, job_key="links")

    def load_gold(self, path: Path | None, reverse: bool | None = None) -> None:
        """Load gold links from `path`. `reverse` defaults to the corpus's `reverse_links`."""

        def on_loaded(gold: GoldAlignments | None) -> None:
            self.gold = gold
            self.gold_changed.emit()

        if path and (files := self._project.current.corpus):
            is_reversed = files.reverse_links if reverse is None else reverse
            job = (corpus_tasks.load_gold, self.content, path, is_reversed)
            self._context.background_queue.submit(*job, on_success=on_loaded, job_key="gold")
        else:
            on_loaded(None)

    def _set_pair(self, index: int, toggled_link: Link, pair: SentencePair) -> None:
        self.unsaved_links ^= {(index, toggled_link)}
        if gold := self.gold:
            old, new = (
                agreement([version.alignment], [gold.alignments[index]])
                for version in (self.content[index], pair)
            )
            self.gold = gold._replace(agreement=gold.agreement.replace_counts(old, new))
        self._pairs[index], self.edit_count = pair, self.edit_count + 1
        self.pair_edited.emit(index)


@dataclass(frozen=True)
class _LazyPairs(Sequence[SentencePair]):
    length: int
    get_pair: Callable[[int], SentencePair]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return self.get_pair(index)


def _get_mtime(path: Path | None) -> int | None:
    return path.stat().st_mtime_ns if path and path.exists() else None
