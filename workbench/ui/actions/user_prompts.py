"""The dialogs that answer the session's questions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine.corpus.detection import CORPUS_FORMATS
from workbench.project import CorpusFiles, Project
from workbench.project.plugins import UntrustedPlugin
from workbench.reporting.formatting import format_count
from workbench.session.prompts import Continuation
from workbench.systems import Unsupported
from workbench.tasks import grammar_tasks
from workbench.ui.actions.export_actions import export_translations
from workbench.ui.actions.save_actions import save_alignments, save_grammar, save_project
from workbench.ui.core.context import WindowContext
from workbench.ui.dialogs.corpus_dialog import CorpusDialog
from workbench.ui.widgets.prompts import open_dialog, prompt_for_input_file, show_prompt
from workbench.ui.widgets.text_formatting import strip_cli_flags


class WindowPrompts:
    """Implements `UserPrompts`, and shows the choices that the session's signals offer."""

    def __init__(self, context: WindowContext) -> None:
        self._context, self._window, self._session = context, context.window, context.session
        session = context.session
        session.format_requested.connect(self._prompt_for_format)
        session.input_unrecognised.connect(self._confirm_open_as_input)
        session.grammar_document.sign_requested.connect(self._prompt_for_score_sign)
        session.grammar_document.load_failed.connect(self._offer_to_edit_grammar)

    def confirm_discard_text(self, proceed: Continuation) -> None:
        question = "The grammar has changes that are not saved."
        self._confirm_discard(self._session.text.is_unsaved, question, save_grammar, proceed)

    def confirm_discard_links(self, proceed: Continuation) -> None:
        question = "The alignments have edits that are not saved."
        self._confirm_discard(self._session.corpus.is_unsaved, question, save_alignments, proceed)

    def confirm_discard_project(self, proceed: Continuation) -> None:
        state = self._session.project_state
        is_edited = state.current.model.edits != state.stored.model.edits
        changes = "edits to its rules or weights" if is_edited else "files, trees or breakpoints"
        question = f"The project has {changes} that are not saved."
        self._confirm_discard(state.is_unsaved, question, save_project, proceed)

    def confirm_discard_run(self, proceed: Continuation) -> None:
        needs_export = self._session.translation.needs_export
        question = "The translations have not been exported."
        self._confirm_discard(needs_export, question, export_translations, proceed, "Export…")

    def locate_missing_files(self, project: Project, proceed: Callable[[Project], None]) -> None:
        def relocate_file(path: Path) -> None:
            self.locate_missing_files(project.relocate_file(missing[0], path), proceed)

        if not (missing := project.find_missing_paths()):
            proceed(project)
            return
        others = f", nor {format_count(len(missing) - 1, 'other file')}" * (len(missing) > 1)
        choices: dict[str, Continuation] = {
            "Locate…": partial(
                prompt_for_input_file, self._window, f"Locate {missing[0].name}", relocate_file
            ),
            "Open Without": partial(proceed, project),
        }
        show_prompt(self._window, f"The project cannot find {missing[0]}{others}.", choices)

    def choose_columns(self, files: CorpusFiles, proceed: Callable[[CorpusFiles], None]) -> None:
        dialog = CorpusDialog(self._window, files)
        open_dialog(dialog, lambda: proceed(dialog.get_corpus_files()))

    def confirm_omitting(self, unsupported: Sequence[Unsupported], proceed: Continuation) -> None:
        lines = ["The system uses what Espalier lacks, so its scores would differ.", ""]
        lines += [f"• {item}" for item in unsupported]
        show_prompt(self._window, "\n".join(lines), {"Open Without": proceed})

    def confirm_plugin(self, error: UntrustedPlugin, proceed: Continuation) -> None:
        question = (
            f"This project runs the Python file {error.plugin}, which can do anything that you "
            "can do on this computer. Open the project only if you trust that file."
        )
        show_prompt(self._window, question, {"Trust and Open": proceed})

    def _confirm_discard(
        self,
        is_unsaved: bool,
        question: str,
        save: Callable[[WindowContext, Continuation], None],
        proceed: Continuation,
        save_label: str = "Save",
    ) -> None:
        if is_unsaved:
            save_first = partial(save, self._context, proceed)
            show_prompt(self._window, question, {save_label: save_first, "Discard": proceed})
        else:
            proceed()

    def _offer_to_edit_grammar(self, path: Path, message: str) -> None:
        def open_in_editor(text: str) -> None:
            self._session.grammar_document.open_as_text(path, text)
            self._session.selection.request_editor()

        def prompt_to_edit(text: str | None) -> None:
            if text is None:
                self._session.report_error(message)
            else:
                show_prompt(
                    self._window, message, {"Open in the Editor": partial(open_in_editor, text)}
                )

        self._session.background_queue.submit(
            grammar_tasks.read_editable_text,
            path,
            None,
            on_success=prompt_to_edit,
            job_key="grammar",
        )

    def _prompt_for_format(self, message: str, use_format: Callable[[str], None]) -> None:
        choices = {f"Read as {name.title()}": partial(use_format, name) for name in CORPUS_FORMATS}
        show_prompt(self._window, f"{strip_cli_flags(message)}.", choices)

    def _confirm_open_as_input(self, path: Path, open_as_input: Continuation) -> None:
        question = (
            f"{path.name} is not a grammar, a model or a file of trees, and most of its words are "
            "unknown to the grammar. Should it replace the open input?"
        )
        show_prompt(self._window, question, {"Use as Input": open_as_input})

    def _prompt_for_score_sign(self) -> None:
        files, load = self._session.project.model, self._session.grammar_document.load
        show_prompt(
            self._window,
            "These scores have no names. cdec counts such scores as written, and Joshua counts "
            "them negated. Which of the two is this grammar for?",
            {
                name: partial(load, replace(files, dialect=name.lower()))
                for name in ("cdec", "Joshua")
            },
        )
