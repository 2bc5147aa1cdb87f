"""The input that is being debugged, its decoding, and the user's position in its search."""

from dataclasses import replace

from engine.core.files import split_words
from engine.corpus import Tree
from engine.corpus.plf import is_lattice
from engine.search import NoParse
from workbench.project import Debugger
from workbench.queries import decode_queries, model_cache
from workbench.replay import Replay, replay
from workbench.reporting.tree_text import format_tree
from workbench.session.context import SessionContext
from workbench.session.input_state import InputState
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.session.selection import Selection
from workbench.tasks.translation_tasks import InputEntry
from workbench.workers.process import Failed
from workbench.workers.signals import create_signal

_JOB_KEY = "decode"


class DecodeController:
    """Whoever runs the event loop answers `result_outdated` by calling `request_decode`.

    Opening a project outdates the result several times, so that call should be deferred.
    """

    input_index: int | None
    """The index of the selected input entry, or None if the source is `typed_source`."""
    typed_source: str
    result: decode_queries.DecodeResult | None
    replay: Replay | None
    failure: NoParse | Failed | None
    """Why there is no `result`. None with no result means that decoding has not finished."""
    position: Debugger
    """The forced target and the step. A new result starts there."""

    source_changed = create_signal()
    result_outdated = create_signal()
    result_changed = create_signal()

    def __init__(
        self,
        context: SessionContext,
        project: ProjectState,
        model: ModelState,
        input_state: InputState,
        selection: Selection,
    ) -> None:
        self._queue = context.decoder_queue
        self._project, self._model, self._input = project, model, input_state
        self.input_index, self.typed_source, self.position = None, "", Debugger()
        self.result = self.replay = self.failure = None
        self._entries: list[InputEntry] = []
        self._bookmark: Debugger | None = None
        """The project's stored position, until the grammar and the input have loaded."""
        self._start_position = Debugger()
        self._requested_settings: object = None
        self._has_newer_edits = False
        project.opened.connect(self._read_bookmark)
        project.changed.connect(self._on_project_changed)
        model.changed.connect(self._on_model_changed)
        model.edits_changed.connect(self._on_edits_changed)
        input_state.changed.connect(self._on_input_changed)
        selection.input_requested.connect(lambda index: self._select_source(index, ""))
        selection.source_requested.connect(lambda source: self._select_source(None, source))

    @property
    def entry(self) -> InputEntry:
        """The selected or typed input, without any correction of its tree."""
        if self.input_index is None:
            return InputEntry(text=self.typed_source, sentence=self.typed_source)
        return self._entries[self.input_index]

    @property
    def words(self) -> tuple[str, ...]:
        return split_words(self.entry.sentence)

    @property
    def corrected_tree(self) -> Tree | None:
        words = None if is_lattice(self.entry.text) else self.words
        return next(
            (tree for tree in self._project.current.debugger.trees if tree.words == words), None
        )

    @property
    def source(self) -> str:
        """The text to decode: the input or, if its tree has been corrected, that tree."""
        return self.entry.text if (tree := self.corrected_tree) is None else format_tree(tree)

    @property
    def reference(self) -> str:
        """The reference of the selected input, or an empty string if there is none."""
        index, references = self.input_index, self._input.references
        return references[index] if index is not None and index < len(references) else ""

    @property
    def search_arguments(self) -> tuple[str, str, int | None]:
        """The source, the decoder's name and the beam."""
        return self.source, self._model.decoder.name, self._project.current.decode.beam

    def request_decode(self) -> None:
        """Decode `source`, superseding any earlier request."""
        self._has_newer_edits, self._requested_settings = False, self._get_settings()
        self._queue.discard_jobs(_JOB_KEY)
        if self._model.grammar is None:
            return
        if self.input_index is not None and not self.entry.sentence:
            self._publish(Failed("this input is empty or its parse failed"))
        elif not self.source.strip():
            self._publish(Failed("type a sentence or a tree in the toolbar, or open an input file"))
        else:
            self._queue.submit(
                decode_queries.decode,
                self._model.get_query_model(),
                *self.search_arguments,
                self._start_position.window,
                on_success=self._publish,
                on_error=self._publish,
                job_key=_JOB_KEY,
            )

    def prepare_for_edits(self) -> None:
        """Have the worker filter the grammar for `source` now, so that the first edit is fast."""
        if self.result:
            query = model_cache.prepare_for_edits, self._model.get_query_model(), self.source
            self._queue.submit(*query, on_success=lambda _: None, job_key="preparing")

    def select_trace_window(self, window_index: int) -> None:
        """Decode again, recording the window of the search's events at `window_index`."""
        self._start_position = Debugger(whole_search=True, window=window_index)
        self.result_outdated.emit()

    def start_at_event(self, event: int) -> None:
        """Decode again, and show the result at `event` of the whole search."""
        self._start_position = Debugger(whole_search=True, event=event)
        self.result_outdated.emit()

    def set_step(self, whole_search: bool, event: int) -> None:
        """Record that the user is at `event`, on the whole search or on the best derivation."""
        self.position = replace(self.position, whole_search=whole_search, event=event)

    def set_forced_target(self, target: str | None) -> None:
        self.position = replace(self.position, forced_target=target)

    def correct_tree(self, tree: Tree | None) -> None:
        """Use `tree` for every input with the current words. None removes the correction."""
        if tree is not None and tree.words != self.words:  # Then it is another input.
            self._select_source(None, format_tree(tree))
            return
        stored = self._project.current.debugger
        trees = [other for other in stored.trees if other.words != self.words]
        trees += [] if tree is None else [tree]
        self._project.update(debugger=replace(stored, trees=tuple(trees)))

    def get_debugger_state(self) -> Debugger:
        """Return the project's debugger state, with the current input and position."""
        stored = self._project.current.debugger
        if self._bookmark:
            return stored
        return replace(
            self.position if self.result or self.failure else self._start_position,
            sentence=None if self.input_index is None else self.input_index + 1,
            typed_input=self.typed_source or None,
            breakpoints=stored.breakpoints,
            trees=stored.trees,
        )

    def _get_settings(self) -> object:
        return self._project.current.decode, self._project.current.debugger.trees

    def _select_source(self, input_index: int | None, typed_source: str) -> None:
        self._queue.discard_jobs(_JOB_KEY)
        self.input_index, self.typed_source = input_index, typed_source
        self.source_changed.emit()
        self.result_outdated.emit()

    def _read_bookmark(self) -> None:
        stored = self._project.current.debugger
        self._bookmark = stored if stored.sentence or stored.typed_input else None
        self._start_position = Debugger()

    def _restore_bookmark(self) -> None:
        """Go to the project's stored position, if the grammar and the input have loaded."""
        bookmark, path = self._bookmark, self._project.current.decode.input
        is_input_pending = not self._entries and path and path.exists()
        if bookmark is None or self._model.grammar is None or is_input_pending:
            return
        self._bookmark, self._start_position = None, bookmark
        if bookmark.typed_input:
            self._select_source(None, bookmark.typed_input)
        elif bookmark.sentence and bookmark.sentence <= len(self._entries):
            self._select_source(bookmark.sentence - 1, "")

    def _on_project_changed(self) -> None:
        if self._get_settings() != self._requested_settings:
            self.result_outdated.emit()

    def _on_input_changed(self) -> None:
        previous_entries, self._entries = self._entries, self._input.entries
        if self._entries and self._entries == previous_entries:
            self.result_outdated.emit()
        else:
            self._select_source(0 if self._entries else None, "")
        self._restore_bookmark()

    def _on_model_changed(self) -> None:
        self._queue.discard_jobs(_JOB_KEY)
        self.result = self.replay = self.failure = None
        self.result_changed.emit()
        self._restore_bookmark()
        self.result_outdated.emit()

    def _on_edits_changed(self) -> None:
        # A slider moves faster than the worker responds, and each result should still be shown.
        if self._queue.has_pending_job(_JOB_KEY):
            self._has_newer_edits = True
        else:
            self.result_outdated.emit()

    def _publish(self, outcome: decode_queries.DecodeResult | NoParse | Failed) -> None:
        if self._has_newer_edits:
            self._has_newer_edits = False
            self.result_outdated.emit()
        self.result = self.replay = self.failure = None
        if isinstance(outcome, decode_queries.DecodeResult):
            grammar = self._model.grammar if outcome.grammar is None else outcome.grammar
            assert grammar is not None
            self.result, self.replay = outcome, replay(outcome.history, grammar)
        else:
            self.failure = outcome
        self.position, self._start_position = self._start_position, Debugger()
        self.result_changed.emit()
