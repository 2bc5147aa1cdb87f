"""Keeps the model's grammar consistent with its file, the editor's text and its direction."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine.core.errors import EspalierError
from engine.grammar import Edits
from engine.grammar.tolerant_parsing import detect_typed_dialect
from engine.grammar.weights import CDEC_SCORE_PREFIX, JOSHUA_SCORE_PREFIX, has_weight_with_prefix
from workbench.project import About, Decoding, ModelFiles, examples
from workbench.session.context import SessionContext
from workbench.session.grammar_text import GrammarText
from workbench.session.input_state import InputState
from workbench.session.model_edits import ModelEdits
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.session.selection import Selection
from workbench.session.transforms import GrammarTransforms
from workbench.tasks import grammar_tasks
from workbench.workers.process import Failed
from workbench.workers.signals import create_signal


class GrammarDocument:
    sign_requested = create_signal()
    """The grammar's scores may be cdec's or Joshua's, and only the user knows which."""
    load_failed = create_signal(object, str)
    """The grammar's path, and the error message."""

    def __init__(
        self,
        context: SessionContext,
        project: ProjectState,
        model: ModelState,
        edits: ModelEdits,
        input_state: InputState,
        selection: Selection,
    ) -> None:
        self._context, self._project, self._model = context, project, model
        self._edits, self._input, self._selection = edits, input_state, selection
        self.text, self.transforms = GrammarText(), GrammarTransforms(context, project, model)
        self._pending_text: str | None = None
        """Typed text that is not yet the grammar. It survives a cancel and a failed load."""
        context.background_queue.busy_changed.connect(self._compile_pending_text)
        self.text.replaced.connect(partial(self.use_text, None))

    def open_file(self, path: Path) -> None:
        """Load the grammar in `path`, once the user has saved or discarded the edited text."""
        self._project.file_used.emit(path)
        self._context.prompts.confirm_discard_text(partial(self.load, ModelFiles(path)))

    def load(self, files: ModelFiles, on_finished: Callable[[], None] = lambda: None) -> None:
        """Load the grammar of `files`, and call `on_finished` whether or not that succeeds."""

        def on_compiled(compiled: grammar_tasks.CompiledGrammar) -> None:
            if self.text.content == initial_text:
                use_compiled(compiled)
            else:  # The user typed while the grammar was compiling.
                self._context.prompts.confirm_discard_text(partial(use_compiled, compiled))

        def use_compiled(compiled: grammar_tasks.CompiledGrammar) -> None:
            path = files.grammar
            is_writable = path and compiled.is_file_text and not examples.is_bundled_example(path)
            self.text.replace(compiled.text, path if is_writable else None)
            if files.grammar != self._project.current.model.grammar:
                if self._project.file is None:  # An example's description is of its own grammar.
                    self._project.update(about=About())
                self._edits.discard_edits("rules", Edits(self._edits.current.weights))
            self._use_grammar_files(files)
            self._use_grammar(files, compiled)
            on_finished()

        def on_error(failure: Failed) -> None:
            if not failure.details and (files.system or files.extra_grammars):
                self._context.report_error(failure.message)
            elif not failure.details:
                self.load_failed.emit(files.grammar, failure.message)
            on_finished()

        initial_text = self.text.content
        self._compile_grammar(files, on_compiled, on_error)

    def open_as_text(self, path: Path, text: str) -> None:
        """Open `text`, the content of a file with errors, in the editor, and unload the grammar."""
        model = self._model
        model.grammar, model.files = None, replace(model.files, grammar=None)
        self.transforms.clear()
        self._use_grammar_files(ModelFiles(path))
        self.text.replace(text, path)
        model.grammar_changed.emit()
        model.commit_change()

    def use_text(self, text: str | None) -> None:
        """Make `text` the grammar, once no other is loading. The grammar's file is not written."""
        self._pending_text = text
        self._compile_pending_text()

    def invert_direction(self) -> None:
        """Translate from target to source, with the references as the input."""
        project = self._project
        files, decode = project.current.model.inverted(), project.current.decode.inverted()
        if self.text.is_unsaved:
            files = self._write_scratch_grammar(files, self.text.content or "")

        def on_compiled(compiled: grammar_tasks.CompiledGrammar) -> None:
            self._input.set_entries([], [], decode)
            self._edits.undo_stack.clear()
            self._model.set_edits(files.edits)
            self._use_grammar(files, compiled)
            self._model.update_files(
                extra_lms=files.extra_lms,
                reordering=files.reordering,
                source_text=files.source_text,
                target_text=files.target_text,
            )
            project.update_model(
                inverse_lm=files.inverse_lm,
                inverse_extra_lms=files.inverse_extra_lms,
                inverse_reordering=files.inverse_reordering,
                inverse_weights=files.inverse_weights,
            )
            if files.weights != project.current.model.weights:
                self._edits.load_weights(files.weights)
            self._model.load_language_model(files.lm)
            self._input.load(decode)

        self._compile_grammar(files, on_compiled, None)

    def save(self, path: Path) -> bool:
        """Write the text to `path`, and return whether that succeeded."""
        try:
            self.text.save(path)
        except EspalierError as error:
            self._context.report_error(str(error))
            return False
        self._project.update_model(grammar=path, dialect=None)
        self._project.file_used.emit(path)
        self._context.report_diagnostics([f"Saved the grammar as {path}"])
        return True

    def _use_grammar_files(self, files: ModelFiles) -> None:
        """Record the grammars of `files`, and the other files that belong to those rules."""
        previous = self._project.current.model
        self._project.update_model(
            grammar=files.grammar, extra_grammars=files.extra_grammars, dialect=files.dialect
        )
        self._model.update_files(
            system=files.system, omitted=files.omitted, unknown_labels=files.unknown_labels
        )
        if files.grammar == previous.grammar and files.system == previous.system:
            # The project keeps its entry for a table that is missing.
            reordering = files.reordering or self._model.files.reordering
            self._model.files = replace(self._model.files, reordering=reordering)
        else:
            self._model.update_files(reordering=files.reordering)
            self._project.update_model(inverse_reordering=files.inverse_reordering)
        if previous.system and not files.system:
            self._project.update(decode=Decoding().with_files_of(self._project.current.decode))
            self._edits.load_weights(previous.weights)

    def _compile_pending_text(self) -> None:
        def on_finished(result: grammar_tasks.CompiledGrammar | Failed) -> None:
            if self._pending_text is None:  # The text has been replaced.
                return
            if self._pending_text == text:
                self._pending_text = None
            if isinstance(result, grammar_tasks.CompiledGrammar):
                self._use_grammar(files, result)
            elif not result.details:
                self._context.failed.emit(result)

        text = self._pending_text
        if text is not None and not self._context.background_queue.has_pending_job("grammar"):
            files = self._write_scratch_grammar(self._project.current.model, text)
            self._compile_grammar(files, on_finished, on_finished)

    def _write_scratch_grammar(self, files: ModelFiles, text: str) -> ModelFiles:
        (path := self._context.allocate_scratch_path()).write_text(text, "utf-8")
        return replace(files, grammar=path, dialect=detect_typed_dialect(text))

    def _compile_grammar(
        self,
        files: ModelFiles,
        on_success: Callable[[grammar_tasks.CompiledGrammar], None],
        on_error: Callable[[Failed], None] | None,
    ) -> None:
        job = (grammar_tasks.compile_grammar, files, self._context.allocate_scratch_path())
        queue = self._context.background_queue
        queue.submit(*job, on_success=on_success, on_error=on_error, job_key="grammar")

    def _use_grammar(self, files: ModelFiles, compiled: grammar_tasks.CompiledGrammar) -> None:
        self._selection.select_rule(None)
        self._project.update_model(invert=files.invert)
        self.transforms.set_original(
            compiled, binarize_trees=files.binarize_trees, start=files.start
        )
        assert self._model.grammar is not None
        if self._model.grammar.provenance.sign_unknown:
            if has_weight_with_prefix(self._model.weights, CDEC_SCORE_PREFIX):
                self.load(replace(files, dialect="cdec"))
            elif has_weight_with_prefix(self._model.weights, JOSHUA_SCORE_PREFIX):
                self.load(replace(files, dialect="joshua"))
            else:
                self.sign_requested.emit()
