"""Transformations of the whole grammar. Each result stays on disk, so undo is immediate."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from engine.grammar import Grammar, read_grammar
from engine.transform import SCHEMES
from workbench.model import load_grammar
from workbench.session.context import SessionContext
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.session.undo import UndoCommand, UndoStack
from workbench.tasks import grammar_tasks


class GrammarTransforms:
    """Each transformation applies to `original`, the grammar of the file or the editor."""

    def __init__(self, context: SessionContext, project: ProjectState, model: ModelState) -> None:
        self._context, self._project, self._model = context, project, model
        self.undo_stack = UndoStack()
        self.original: Grammar | None = None
        self.original_path: Path | None = None
        self.current: grammar_tasks.TransformedGrammar | None = None

    def clear(self) -> None:
        self._context.background_queue.discard_jobs("transform")
        if self.current:
            self._context.diagnostics_outdated.emit()
        self.undo_stack.clear()
        self.original = self.original_path = self.current = None

    def set_original(self, compiled: grammar_tasks.CompiledGrammar, **model_fields: Any) -> None:
        """Use the new grammar `compiled`, and set `model_fields` of the model's files."""
        self.clear()
        self.original, self.original_path = read_grammar(compiled.path), compiled.path
        self._model.update_files(**model_fields)
        if compiled.transformed:
            self._push_result(compiled.transformed)
        else:
            self._use_result(None)

    def apply_scheme(self, scheme: str) -> None:
        output_path = self._context.allocate_scratch_path()
        job = (grammar_tasks.transform_grammar, self.original_path, scheme, output_path)
        queue = self._context.background_queue
        queue.submit(*job, on_success=self._push_result, job_key="transform")

    def _push_result(self, result: grammar_tasks.TransformedGrammar) -> None:
        undo, redo = (partial(self._use_result, state) for state in (self.current, result))
        self.undo_stack.push(UndoCommand(SCHEMES[result.scheme].title, undo, redo))

    def _use_result(self, result: grammar_tasks.TransformedGrammar | None) -> None:
        model, self.current = self._model, result
        model.files = replace(model.files, grammar=result.path if result else self.original_path)
        model.grammar = load_grammar(model.files)
        model.describe_features()
        self._project.update_model(transform=result.scheme if result else None)
        model.grammar_changed.emit()
        model.commit_change()
        if result or self.undo_stack.command_count:
            self._context.diagnostics_outdated.emit()
            self._context.report_diagnostics(
                result.notes if result else ["the original grammar is in use"]
            )
