"""The actions that save the project, the grammar's text and the alignments."""

from functools import partial
from pathlib import Path

from workbench.project import FILE_NAME, examples
from workbench.session.prompts import Continuation
from workbench.tasks import project_tasks
from workbench.ui.core.context import ActionSpec, WindowContext, has_corpus, has_grammar
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.widgets.prompts import prompt_for_output_file, show_prompt

_ALIGNMENT_FILE_NAME = "edited.links"


def save_all(context: WindowContext) -> None:
    """Save whichever of the alignments, the grammar's text and the project need it."""
    session = context.session
    if session.corpus.is_unsaved:
        has_more = session.file or session.text.is_unsaved or session.project_state.is_unsaved
        save_alignments(context, partial(save_all, context) if has_more else lambda: None)
    elif not session.file and session.text.is_unsaved and not session.project_state.is_unsaved:
        save_grammar(context)
    else:
        save_project(context)


def save_project(context: WindowContext, on_success: Continuation = lambda: None) -> None:
    session, save_as = context.session, partial(save_project_as, context, on_success)
    if not session.file:
        save_as()
        return
    has_changed = session.project_state.has_changed_on_disk
    write = partial(session.save_project, session.file, on_success, force=has_changed)
    save = partial(_confirm_grammar_overwrite, context, write)
    if has_changed:
        _confirm_overwrite(context, session.file, save, save_as)
    else:
        save()


def save_project_as(context: WindowContext, on_success: Continuation = lambda: None) -> None:
    def save(path: Path, _: str) -> None:
        write = partial(session.save_project, path, on_success, force=True)
        _confirm_grammar_overwrite(context, write)

    session, formats = context.session, {"Projects (*.toml)": ""}
    guarded_save = session.guard_output(save, session.file)
    prompt_for_output_file(context.window, "Save Project", FILE_NAME, formats, guarded_save)


def save_grammar(context: WindowContext, on_success: Continuation = lambda: None) -> None:
    if (file := context.session.text.file) is None:
        save_grammar_as(context, on_success)
    else:
        document = context.session.grammar_document
        _confirm_grammar_overwrite(context, lambda: document.save(file) and on_success())


def save_grammar_as(context: WindowContext, on_success: Continuation = lambda: None) -> None:
    def save(path: Path, _: str) -> None:
        if session.grammar_document.save(path):
            on_success()

    session, formats = context.session, {"Espalier rules (*)": ""}
    guarded_save = session.guard_output(save, session.text.file)
    prompt_for_output_file(context.window, "Save Grammar", "grammar.txt", formats, guarded_save)


def save_alignments(context: WindowContext, on_success: Continuation = lambda: None) -> None:
    corpus, save_as = context.session.corpus, partial(save_alignments_as, context, on_success)
    if not (file := corpus.writable_links_file) or examples.is_bundled_example(file):
        save_as()
    elif file == corpus.saved_file:
        corpus.save(file, on_success)
    else:
        show_prompt(
            context.window,
            f"Saving the edited alignments would replace the original {file}.",
            {"Save As…": save_as, "Overwrite": partial(corpus.save, file, on_success)},
        )


def save_alignments_as(context: WindowContext, on_success: Continuation = lambda: None) -> None:
    def save(path: Path, _: str) -> None:
        text_paths = (files.source, files.target, files.sentences) if files else ()
        if path.resolve() in [text_path.resolve() for text_path in text_paths if text_path]:
            session.report_error(
                f"{path} holds the sentences, so the alignments need a file of their own."
            )
        else:
            session.corpus.save(path, on_success)

    session, title, name = context.session, "Save Alignments", _ALIGNMENT_FILE_NAME
    files = session.project.corpus
    if files and not examples.is_bundled_example(corpus_path := files.links or files.source):
        name = str(corpus_path.with_name(name))
        if files.links and not session.corpus.writable_links_file:
            title += " to a New File: The Original Has Changed or Has Another Format"
    guarded_save = session.guard_output(save, files.links if files else None)
    prompt_for_output_file(context.window, title, name, {"Word alignments (*)": ""}, guarded_save)


def pack_project(context: WindowContext) -> None:
    """Pack the project with its unsaved edits. Text and alignments need their files first."""

    def submit_job(path: Path, output_format: str) -> None:
        if output_format == "zip" and path.suffix.lower() != ".zip":
            path = path.with_name(f"{path.name}.zip")
        job = project_tasks.pack_open_project, session.snapshot_project(), session.file, path
        session.background_queue.submit(*job, on_success=session.report_diagnostics)

    session, retry = context.session, partial(pack_project, context)
    if session.corpus.is_unsaved:
        question = "The edited alignments must be saved before they can be packed."
        show_prompt(context.window, question, {"Save": partial(save_alignments, context, retry)})
    elif session.text.is_unsaved:
        question = "The edited grammar must be saved before it can be packed."
        show_prompt(context.window, question, {"Save": partial(save_grammar, context, retry)})
    else:
        formats = {"ZIP archive (*.zip)": "zip", "New directory (*)": "directory"}
        prompt_for_output_file(context.window, "Pack Project", "packed", formats, submit_job)


def _confirm_grammar_overwrite(context: WindowContext, save: Continuation) -> None:
    if (text := context.session.text).has_changed_on_disk:
        _confirm_overwrite(context, text.file, save, partial(save_grammar_as, context))
    else:
        save()


def _confirm_overwrite(
    context: WindowContext, file: Path | None, overwrite: Continuation, save_as: Continuation
) -> None:
    question = f"{file} has changed since it was opened here."
    show_prompt(context.window, question, {"Overwrite": overwrite, "Save As…": save_as})


ACTIONS = (
    ActionSpec(
        "file.save",
        "&Save",
        MenuGroup.SAVE,
        save_all,
        "Ctrl+S",
        icon="content-save-outline",
        tool_tip="Save the edited grammar and alignments, and the project",
    ),
    ActionSpec(
        "file.save_project_as", "Save Project &As…", MenuGroup.SAVE, save_project_as, "Ctrl+Shift+S"
    ),
    ActionSpec(
        "file.pack",
        "&Pack Project…",
        MenuGroup.SAVE,
        pack_project,
        tool_tip="Copy the project with all its files and runs, to share it",
        is_enabled=lambda context: has_grammar(context) or has_corpus(context),
    ),
    ActionSpec(
        "file.save_grammar_as",
        "Save Gra&mmar As…",
        MenuGroup.SAVE,
        save_grammar_as,
        is_enabled=lambda context: context.session.text.content,
    ),
    ActionSpec(
        "file.save_alignments",
        "Save Alignments",
        MenuGroup.SAVE,
        save_alignments,
        icon="content-save-outline",
        is_enabled=lambda context: context.session.corpus.is_unsaved,
    ),
    ActionSpec(
        "file.save_alignments_as",
        "Save Alignments As…",
        MenuGroup.SAVE,
        save_alignments_as,
        is_enabled=has_corpus,
    ),
)
